"""`sayso run --standby`, as processes on a real PostgreSQL."""

import asyncio
import json
import signal
from types import SimpleNamespace

import pytest

from sayso.config import SaysoError
from sayso.memory.database import Database
from tests.bot.runtime.test_workers import worker, write_bot
from tests.chatting import MARKER, files_holding, texts
from tests.fakes.server import until
from tests.fakes.slack import FakeSlack
from tests.harness import BotHarness
from tests.postgres import query
from tests.process import SAYSO, Service, sayso


@pytest.fixture
async def pair(tmp_path, postgres):
    """A running bot, its standby with a data folder of its own, and a worker."""
    url = await postgres.database()
    standing_by = (SAYSO, "run", "--standby")
    async with (
        FakeSlack() as slack,
        Service(tmp_path, cold=True, DATABASE_URL=url, DATA="first") as first,
        Service(tmp_path, standing_by, "standby.log", DATABASE_URL=url, DATA="second") as standby,
        worker(tmp_path, url, "worker") as working,
    ):
        write_bot(tmp_path, slack, data_dir="${DATA:-data}")
        await asyncio.gather(first.start(), working.start())
        await standby.start()
        assert len(slack.sockets) == 1
        yield SimpleNamespace(slack=slack, first=first, standby=standby, url=url, seen=BotHarness(slack, tmp_path))
        assert "Traceback" not in first.log + standby.log


@pytest.mark.long
async def test_after_a_kill_it_answers_what_was_missed_with_the_reloaded_config(pair, tmp_path):
    slack = pair.slack
    place = await slack.direct("ana", "1001")
    card = await pair.seen.card()
    config = json.loads((tmp_path / "config.yaml").read_text())
    config["approvals"]["approvers"] = [slack.person("chief")]
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    await slack.command("admin", "reload")
    await until(lambda: "Reloaded" in pair.standby.log)
    await pair.first.stop(signal.SIGKILL)
    await slack.write("ana", "anyone?", place)
    await until(lambda: slack.said(place)[-1].text == "1001 + anyone?", 40)
    await slack.press("lead", card, "Approve")
    assert "not an approver" in await pair.seen.told_privately("lead")
    await slack.press("chief", card, "Approve")
    await until(lambda: (tmp_path / "ledger").read_text() == "1001\n")
    assert await pair.standby.stop() == 0


@pytest.mark.long
async def test_a_frozen_bot_is_replaced_and_sends_nothing_when_it_wakes(pair):
    slack = pair.slack
    slack.dice = lambda call: 429 if call == "chat.postMessage" else None
    place = await slack.direct("ana", "hello")
    await until(lambda: "chat.postMessage" in slack.calls)  # so the old bot holds a reply, and waits to try again
    pair.first.process.send_signal(signal.SIGSTOP)
    slack.dice = lambda _: None
    await until(lambda: slack.said(place), 60)
    assert await pair.standby.stop() == 0  # the lock is free again, and still not the old bot's
    calls = slack.calls.count("chat.postMessage")
    pair.first.process.send_signal(signal.SIGCONT)
    assert await pair.first.process.wait() == 1
    assert "has taken this database over" in pair.first.log
    assert slack.calls.count("chat.postMessage") == calls
    assert texts(slack.said(place)) == ["hello"]


@pytest.mark.long
async def test_an_erasure_reaches_the_copies_in_the_standbys_folder(pair, tmp_path):
    await pair.seen.replies(await pair.slack.direct("ana", MARKER))
    assert (await sayso(tmp_path, "backup", "second/copy", DATABASE_URL=pair.url, DATA="second")).status == 0
    assert files_holding(tmp_path / "second")
    await pair.slack.command("ana", "forget me")
    await until(lambda: not files_holding(tmp_path / "second"))


async def test_a_standby_needs_postgresql(tmp_path):
    (tmp_path / "config.yaml").write_text("name: x\n")
    refused = await sayso(tmp_path, "run", "--standby")
    assert (refused.status, "needs `database`" in refused.err) == (2, True)


async def test_a_send_is_cut_off_when_the_lease_runs_out(tmp_path, postgres, monkeypatch):
    monkeypatch.setattr("sayso.memory.database.postgres.lease.LEASE_SECONDS", 1.5)
    url = await postgres.database()
    name = url.rpartition("/")[2]

    async def send(database):
        async with database.while_lock_is_held():
            query(postgres.url("postgres"), f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            query(
                postgres.url("postgres"),
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s",
                name,
            )
            await asyncio.sleep(30)

    async with Database(tmp_path, url, is_exclusive=True) as database:
        with pytest.raises(SaysoError, match="only running bot"):
            await send(database)
