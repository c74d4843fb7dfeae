"""Health reports what really fails, and a failure has a way out."""

import asyncio
import itertools
import json
import time
from collections import Counter

import pytest

from sayso.agents import Agent, Answer, ModelError
from sayso.agents.models.factory import as_model
from sayso.agents.models.model import ModelRequest
from sayso.bot import Bot
from sayso.bot.admin import doctor
from sayso.bot.inbound import backfill
from sayso.bot.observability import recent_failures
from sayso.bot.testing import ScriptedModel
from sayso.config import ConfigError
from sayso.config.loading.loader import load_config
from sayso.memory import Message
from sayso.memory.database import key_values
from tests.chatting import refunds
from tests.fakes.discord import GUILD, SUPPORT
from tests.fakes.server import until
from tests.nodes import echo, saying
from tests.process import sayso

HELLO = ModelRequest([Message(role="user", text="Hello")])


async def failing(bot):
    return " ".join((await bot.health()).failures)


async def recovers(bot):
    async def is_healthy():
        return not await failing(bot)

    return await until(is_healthy)


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (429, "429. It is rate limited"),
        (500, "500. The fault is the provider's"),
        (400, "400"),
        (402, "credit"),
        ("", "empty"),
    ],
)
async def test_a_model_that_lists_its_models_and_answers_nothing_is_unhealthy(open_chat, model_server, answer, advice):
    model_server.respond = lambda _: answer
    async with open_chat(Agent(), llm=model_server.settings(), memory={"recall": False}) as chat:
        await chat.send("Hello?")
        assert advice in await failing(chat.bot)
        model_server.respond = lambda _: "Fine."
        await chat.send("Hello?")
        assert await failing(chat.bot) == ""


async def test_a_model_recovers_with_no_customer_asking(open_chat, model_server, monkeypatch):
    monkeypatch.setattr(recent_failures, "TRY_AGAIN_SECONDS", 0)
    model_server.respond = lambda _: 500
    async with open_chat(Agent(), llm=model_server.settings(), memory={"recall": False}) as chat:
        await chat.send("Hello?")
        assert "500" in await failing(chat.bot)
        model_server.respond = lambda _: "Fine."
        assert await failing(chat.bot) == ""


async def test_a_failure_in_a_worker_shows_in_the_chat_and_in_a_shell(slack_stage, postgres, model_server, tmp_path):
    slack_stage.url, model_server.respond = await postgres.database(), lambda _: 402
    config = {"name": "x", "database": slack_stage.url, "llm": model_server.settings()}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    chat = await slack_stage.start(Agent(), llm=model_server.settings(), memory={"recall": False})
    await slack_stage.replies(await chat.direct("ana", "Hello?"))
    assert "402" in await until(lambda: failing(slack_stage.bot))
    assert "out of credit" in (await sayso(tmp_path, "health")).out


async def test_a_spent_budget_is_unhealthy(open_chat):
    model = ScriptedModel(Answer("Hi.", input_tokens=10))
    async with open_chat(Agent(model), limits={"daily_tokens": 10}, memory={"recall": False}) as chat:
        await chat.send("Hello?")
        assert "limits.daily_tokens" in await failing(chat.bot)


async def test_a_hosted_embedder_that_is_down_is_unhealthy_until_it_is_back(
    open_chat, model_server, help_folder, monkeypatch
):
    rag = {"documents": str(help_folder), "embedding_model": "openai_compatible:fake"}
    rag |= {"embedding_base_url": f"{model_server.url}/v1", "embedding_api_key": model_server.key}
    async with open_chat(Agent(), rag=rag) as chat:
        model_server.is_down = True
        await chat.send("How do I reset my password?")
        assert "embedder: " in await failing(chat.bot) and "503" in await failing(chat.bot)
        model_server.is_down = False
        monkeypatch.setattr(recent_failures, "TRY_AGAIN_SECONDS", 0)
        assert await failing(chat.bot) == ""


async def test_a_stream_that_never_ends_is_cut_off(model_server):
    pauses = [asyncio.Event() for _ in range(200)]
    model_server.script = [[piece for pause in pauses for piece in ("more ", pause)]]
    model, next_pause = as_model(model_server.settings(stream_timeout=0.5)), iter(pauses)

    def keep_it_going(_):
        asyncio.get_running_loop().call_later(0.05, next(next_pause).set)

    async with model.in_use():
        with pytest.raises(ModelError, match=r"llm\.stream_timeout"):
            await model.request(ModelRequest(HELLO.messages, on_text=keep_it_going))


async def test_openai_is_told_not_to_store_the_conversation(model_server):
    model = as_model(model_server.settings("openai"))
    async with model.in_use():
        await model.request(HELLO)
    assert model_server.seen[0].body["store"] is False


async def test_a_channel_whose_history_fails_holds_up_no_other_and_is_named(slack_stage, monkeypatch):
    monkeypatch.setattr(backfill, "LONGEST_WAIT_SECONDS", 0.2)
    slack = await slack_stage.start(echo)
    await slack_stage.stop()
    places = {channel: await slack.mention("ana", channel, channel) for channel in ("C0A", "C0B", "C0C")}
    slack.refusal = lambda method, given: "history" in method and given["channel"] == "C0B" and "internal_error"
    await slack_stage.start(echo)
    for channel in ("C0A", "C0C"):
        await slack_stage.replies(places[channel])
    assert "catch-up: " in await until(lambda: failing(slack_stage.bot))
    assert "slack:C0B" in await failing(slack_stage.bot)
    slack.refusal = lambda *_: None
    await slack_stage.replies(places["C0B"])
    await recovers(slack_stage.bot)


async def test_a_rate_limit_does_not_start_the_sweep_over(slack_stage):
    slack = await slack_stage.start(echo)
    await slack_stage.stop()
    places = [await slack.mention("ana", "hi", f"C0X{number}") for number in range(6)]
    reads, numbers = Counter(), itertools.count(1)

    def every_fifth_read(method, given):
        if method == "conversations.history":
            reads[given["channel"]] += 1
            return next(numbers) % 5 == 0 and "ratelimited"

    slack.refusal = every_fifth_read
    slack.calls.clear()
    await slack_stage.start(echo)
    for place in places:
        await slack_stage.replies(place)
    assert slack.calls.count("users.conversations") == 1 and max(reads.values()) <= 4


async def test_a_bot_that_is_stopped_at_once_does_not_go_on_catching_up(slack_stage):
    def is_catching_up():
        return any(backfill.Backfill.__name__ in task.get_coro().__qualname__ for task in asyncio.all_tasks())

    for steps in range(30):
        await slack_stage.start(echo)
        for _ in range(steps):  # so that the stop falls on each early step of the event loop in turn
            await asyncio.sleep(0)
        await slack_stage.stop()
        await until(lambda: not is_catching_up(), 5)


async def test_a_first_start_by_a_fast_clock_loses_no_missed_message(stage):
    chat = await stage.start(echo)
    await stage.replies(place := await chat.direct("ana", "one"))
    for name in ("first_start", "heard"):
        await stage.runtime.database.write(key_values.put, f"{name}:{chat.name}", time.time() + 3600)
    await stage.stop()
    await chat.write("ana", "two", place)
    await stage.start(echo)
    assert [post.text for post in await stage.replies(place, 2)] == ["echo: one", "echo: two"]


async def test_the_first_start_is_marked_by_the_platforms_clock(stage):
    async def an_hour_behind(_, response):
        response.headers["Date"] = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(time.time() - 3600))

    stage.platform.on_response = an_hour_behind
    chat = await stage.start(echo)

    async def is_marked():
        first = await stage.runtime.database.read(key_values.get, f"first_start:{chat.name}")
        return 3590 < time.time() - first < 3630

    await until(is_marked)


@pytest.mark.parametrize("code", ["rate_limited", "org_login_required", "invalid_blocks"])
async def test_a_reply_that_slack_refuses_for_now_or_for_its_form_arrives(slack_stage, code):
    codes = [code]
    slack_stage.platform.refusal = lambda method, _: method == "chat.postMessage" and codes and codes.pop()
    slack = await slack_stage.start(echo)
    assert [post.text for post in await slack_stage.replies(await slack.direct("ana", "hi"))] == ["echo: hi"]


async def test_a_reply_goes_as_bare_text_if_slack_takes_no_blocks(slack_stage):
    slack_stage.platform.refusal = lambda _, given: given.get("blocks") and "invalid_blocks"
    slack = await slack_stage.start(saying("<!channel> hi"))
    (post,) = await slack_stage.replies(await slack.direct("ana", "hi"))
    assert post.text.endswith("channel> hi") and not post.pings


async def test_a_refused_reply_shows_in_health_until_one_arrives_there(slack_stage):
    slack = await slack_stage.start(echo)
    slack.closed_channels.add("D0ANA")
    await slack.direct("ana", "hi")
    assert "sends: " in await until(lambda: failing(slack_stage.bot))
    slack.closed_channels.clear()
    await slack.direct("ana", "hi")
    await recovers(slack_stage.bot)


async def test_an_approved_japanese_card_loses_its_buttons_on_slack(slack_stage):
    slack = await slack_stage.start(refunds([].append))
    await slack.direct("ana", "50 " + "返金をお願いします。" * 200)
    await slack.press("lead", card := await slack_stage.card(), "Approve")
    await until(lambda: not card.buttons)


@pytest.mark.parametrize("refusal", [(403, 50013), (400, 160006)])
async def test_where_discord_refuses_the_thread_the_customer_is_answered_in_the_channel(discord_stage, refusal):
    discord = await discord_stage.start(refunds([].append))
    discord.thread_refusal = refusal
    asked = await discord.mention("ana", "50")
    (notice,) = await discord_stage.replies(SUPPORT)
    assert str(notice.raw["message_reference"]["message_id"]) == asked
    await discord.press("lead", await discord_stage.card(), "Approve")
    assert (await discord_stage.replies(SUPPORT, 2))[1].text == "Paid 50." and not notice.buttons


async def test_doctor_works_out_discords_permissions(discord_stage):
    discord = await discord_stage.start(echo)
    bot = Bot(echo, data_dir=discord_stage.folder / "data", adapters={"discord": discord.settings()})
    assert (await doctor.examine(bot.settings, bot.health)).is_healthy
    discord.channels[SUPPORT]["permission_overwrites"] = [{"id": GUILD, "type": 0, "allow": "0", "deny": str(1 << 35)}]
    assert f"Create Public Threads in #{SUPPORT}" in " ".join((await doctor.examine(bot.settings, bot.health)).failures)


@pytest.mark.parametrize("text", ["staff:\n  channel: #support", "admins:\n  - #ops", "staff: {channel: #support}"])
def test_a_channels_name_that_yaml_reads_as_a_comment_is_an_error(tmp_path, text):
    (tmp_path / "config.yaml").write_text(f"name: x\n{text}\n")
    with pytest.raises(ConfigError, match="comment"):
        load_config(tmp_path / "config.yaml")
