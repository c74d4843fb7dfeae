"""Health reports what really fails."""

import json

import httpx
import pytest

from sayso.agents import Agent, Answer
from sayso.bot import Bot
from sayso.bot.observability import recent_failures
from sayso.bot.testing import Chat, ScriptedModel
from tests.chatting import failing, recovers
from tests.fakes.server import free_port, until
from tests.nodes import echo
from tests.process import sayso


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


async def test_a_failure_in_a_worker_shows_in_the_chat_and_in_a_shell(slack_harness, postgres, model_server, tmp_path):
    slack_harness.url, model_server.respond = await postgres.database(), lambda _: 402
    config = {"name": "x", "database": slack_harness.url, "llm": model_server.settings()}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    chat = await slack_harness.start(Agent(), llm=model_server.settings(), memory={"recall": False})
    await slack_harness.replies(await chat.direct("ana", "Hello?"))
    assert "402" in await until(lambda: failing(slack_harness.bot))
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
        assert "embedder: " in await failing(chat.bot)
        assert "503" in await failing(chat.bot)
        model_server.is_down = False
        monkeypatch.setattr(recent_failures, "TRY_AGAIN_SECONDS", 0)
        assert await failing(chat.bot) == ""


async def test_a_refused_reply_shows_in_health_until_one_arrives_there(slack_harness):
    slack = await slack_harness.start(echo)
    slack.closed_channels.add("D0ANA")
    await slack.direct("ana", "hi")
    assert "sends: " in await until(lambda: failing(slack_harness.bot))
    slack.closed_channels.clear()
    await slack.direct("ana", "hi")
    await recovers(slack_harness.bot)


async def test_healthz_and_readyz_show_no_detail(tmp_path, model_server):
    port = free_port()
    bot = Bot(llm=model_server.settings(), data_dir=tmp_path, http={"port": port})
    async with bot.running([], is_service=True), httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}") as client:
        assert (await client.get("/readyz")).status_code == 200
        model_server.is_down = True
        ready = await client.get("/readyz")
        assert (ready.status_code, ready.json()["checks"]["model"]) == (503, "failing")
        assert model_server.url not in ready.text
        assert (await client.get("/healthz")).status_code == 200


@pytest.mark.usefixtures("hashing_embedder")
async def test_health_finds_a_real_fault_in_each_part(tmp_path, help_folder):
    bot = Bot(documents=help_folder, data_dir=tmp_path, health={"max_memory_percent": 0.001})
    async with Chat(bot):
        assert [failure.split(":")[0] for failure in (await bot.health()).failures] == ["memory"]
        store = bot.runtime.profile.services.index._store
        await store.remove(await store.keys())
        await bot.runtime.database.write(
            lambda connection: connection.exec_driver_sql(
                "CREATE TRIGGER broken BEFORE INSERT ON marks BEGIN SELECT RAISE(ABORT, 'broken'); END"
            )
        )
        health = await bot.health()
    assert not health.is_healthy
    assert [failure.split(":")[0] for failure in health.failures] == ["database", "index", "memory"]


async def test_health_works_on_a_bot_that_is_not_started(tmp_path):
    assert (await Bot(echo, data_dir=tmp_path).health()).is_healthy
