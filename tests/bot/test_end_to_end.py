"""`sayso run` as a process, over both platforms at once, with real help pages and a real kill -9."""

import asyncio
import json
import shutil
import signal

import pytest

from tests.fakes.discord import FakeDiscord
from tests.fakes.model import Call
from tests.fakes.server import SHARED, until
from tests.fakes.slack import FakeSlack
from tests.process import Service, sayso

ARTICLES = SHARED / "data" / "support" / "articles"
HANDLERS = """
import os, time
from sayso.agents import tool

def pay(ctx, order: str) -> str:
    with open("ledger", "a") as ledger:
        print(order, ctx.user.id, file=ledger)
    while os.path.exists("hang"):
        time.sleep(0.05)
    return "paid"

refund_slack = tool(name="refund_slack", approval=True)(pay)
refund_discord = tool(name="refund_discord", approval=%r)(pay)
"""


def respond(seen):
    role, text = seen.lines[-1]
    if role == "tool":
        return f"Result: {text}"
    if text.startswith("refund"):
        _, platform, order = text.split()
        return Call(f"refund_{platform}", {"order": order})
    return "You asked: " + " / ".join(text for role, text in seen.lines if role == "user") + " [1]"


@pytest.fixture
async def platforms():
    async with FakeSlack() as slack, FakeDiscord() as discord:
        yield slack, discord


def write_bot(folder, platforms, model_server, documents):
    slack, discord = platforms
    model_server.respond = respond
    (folder / "handlers.py").write_text(
        HANDLERS % {"approvers": [discord.person("lead")], "channel": discord.staff_channel}
    )
    config = {
        "name": "support",
        "llm": model_server.settings(),
        "adapters": {"slack": slack.settings(), "discord": discord.settings()},
        "admins": [platform.person("admin") for platform in platforms],
        "approvals": {"approvers": [slack.person("lead")], "channel": slack.staff_channel},
        "rag": {"documents": str(documents)},
        "agent": {"tools": ["handlers::refund_slack", "handlers::refund_discord"]},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    (folder / "ledger").touch()


async def newest(platform, place, text):
    return (await until(lambda: [post for post in platform.said(place) if text in post.text]))[-1]


@pytest.mark.skipif(not ARTICLES.is_dir(), reason="the help pages are not in ../shared/data")
@pytest.mark.timeout(500)
@pytest.mark.long
async def test_the_main_job(tmp_path, platforms, model_server):
    (tmp_path / "help").mkdir()
    for page in [ARTICLES / "dmv-register-a-moped.md", *sorted(ARTICLES.iterdir())[::6]]:  # `make bench-path` has all
        shutil.copy(page, tmp_path / "help")
    write_bot(tmp_path, platforms, model_server, tmp_path / "help")
    threads, cards = {}, {}
    async with Service(tmp_path, cold=True) as service:
        await service.start(seconds=400)
        for platform in platforms:
            thread = threads[platform] = await platform.mention("ana", "Do I have to register my moped?")
            assert "Source: dmv-register-a-moped.md" in (await newest(platform, thread, "You asked")).text
            await platform.write("ana", "What do I need to bring?", thread)
            follow_up = await newest(platform, thread, "moped? / What do I need to bring?")
            assert "Source: dmv-register-a-moped.md" in follow_up.text
            await platform.write("ana", f"refund {platform.name} A1", thread)
            await newest(platform, thread, "for approval")
            cards[platform] = await newest(platform, platform.staff_place, 'order = "A1"')

        await service.stop(signal.SIGKILL)
        await service.start()
        for platform, card in cards.items():
            await platform.press("stranger", card, "Approve")
            await until(lambda p=platform: "not an approver" in str(p.private))
            assert platform.name not in (tmp_path / "ledger").read_text()
            approve = card.buttons["Approve"]
            await asyncio.gather(*(platform.press("lead", card, "Approve", approve) for _ in range(2)))
            await newest(platform, threads[platform], "Result: paid")
            await until(lambda p=platform, c=card: "Approved by lead" in c.text and "already decided" in str(p.private))
            health = await platform.command("admin", "health")
            assert "Healthy" in health
            assert "ok      slack" in health
            assert "ok      discord" in health
        assert await service.stop() == 0

    assert (tmp_path / "ledger").read_text().splitlines() == [f"A1 {p.person('ana')}" for p in platforms]
    assert [len(platform.said(thread)) for platform, thread in threads.items()] == [4, 4]
    assert not any(secret in service.log for secret in (FakeSlack.bot_token, FakeDiscord.token, "Traceback", "ERROR"))


@pytest.mark.long
async def test_a_payment_cut_off_by_kill_9_and_other_commands_beside_the_bot(
    tmp_path, platforms, model_server, help_folder
):
    write_bot(tmp_path, platforms, model_server, help_folder)
    ledger = tmp_path / "ledger"
    async with Service(tmp_path, cold=True) as service:
        await service.start()
        (tmp_path / "hang").touch()
        for platform in platforms:
            await platform.mention("ana", f"refund {platform.name} B2")
            await platform.press("lead", await newest(platform, platform.staff_place, "B2"), "Approve")
        await until(lambda: ledger.read_text().count("B2") == 2)
        await service.stop(signal.SIGKILL)
        (tmp_path / "hang").unlink()
        await service.start()
        for platform in platforms:
            card = await newest(platform, platform.staff_place, "outcome unknown")
            assert list(card.buttons) == ["Mark as done", "Run again", "Cancel"]
        assert ledger.read_text().count("B2") == 2

        second = await sayso(tmp_path, "invoke", "--input", "hi")
        assert second.status == 1
        assert "Another sayso is running" in second.err
        (help_folder / "gifts.md").write_text("# Gift wrapping\n\nGift wrapping costs 3 USD.")
        assert (await sayso(tmp_path, "ingest")).status == 0
        place = await platforms[0].direct("ben", "How much is gift wrapping?")
        await newest(platforms[0], place, "Source: gifts.md")
