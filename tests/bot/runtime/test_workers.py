"""`sayso run`, `sayso worker` and `sayso migrate` as processes, on a real PostgreSQL."""

import asyncio
import gc
import json
import signal
import sqlite3
import time
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest

from sayso.memory.database.postgres import jobs
from sayso.memory.database.tables import metadata
from tests.fakes.server import free_port, until
from tests.fakes.slack import FakeSlack
from tests.harness import BotHarness
from tests.postgres import query
from tests.process import SAYSO, Service, sayso

HANDLERS = """
import asyncio, os, pathlib
from sayso.agents import tool

@tool(approval=True)
async def pay(order: str) -> None:
    pathlib.Path("paying").write_text(str(os.getpid()))
    while os.path.exists("hang"):
        await asyncio.sleep(0.02)
    with open("ledger", "a") as ledger:
        print(order, file=ledger)

async def answer(ctx):
    if ctx.state["input"].isdigit():
        await pay(ctx.state["input"])
    ctx.state["response"] = " + ".join([*(m.text for m in ctx.history if m.role == "user"), ctx.state["input"]])
"""


@pytest.fixture
async def slack():
    async with FakeSlack() as fake:
        yield fake


def write_bot(folder, slack, **settings):
    graph = {"nodes": [{"name": "answer", "handler": "handlers::answer"}], "edges": [{"from": "START", "to": "answer"}]}
    config = {"name": "x", "database": "${DATABASE_URL:-}", "graph": graph, "tools": ["handlers::pay"]}
    config |= {"adapters": {"slack": slack.settings()}, "admins": [slack.person("admin")]}
    config |= {"approvals": {"approvers": [slack.person("lead")], "channel": slack.staff_channel}}
    (folder / "config.yaml").write_text(json.dumps(config | settings))
    (folder / "handlers.py").write_text(HANDLERS)
    (folder / "ledger").touch()


def worker(folder, url, name, *options, cold=False):
    return Service(folder, (SAYSO, "worker", *options), f"{name}.log", cold, DATABASE_URL=url)


@pytest.mark.long
async def test_a_frozen_worker_loses_its_job_cannot_commit_and_is_not_repeated(tmp_path, slack, postgres):
    write_bot(tmp_path, slack)
    url, seen = await postgres.database(), BotHarness(slack, tmp_path)
    async with (
        Service(tmp_path, DATABASE_URL=url) as run,
        worker(tmp_path, url, "a", cold=True) as a,
        worker(tmp_path, url, "b") as b,
    ):
        await asyncio.gather(run.start(), a.start(), b.start())
        place = await slack.direct("ana", "1001")
        (tmp_path / "hang").touch()
        await slack.press("lead", await seen.card(), "Approve")
        paying = int(await until(lambda: (tmp_path / "paying").exists() and (tmp_path / "paying").read_text()))
        frozen = a if a.process.pid == paying else b
        frozen.process.send_signal(signal.SIGSTOP)

        card = await seen.card("Run again")
        await slack.press("lead", card, "Run again")
        assert "may still be running" in await seen.told_privately("lead")
        await slack.write("ana", "anyone?", place)
        await until(lambda: slack.said(place)[-1].text == "1001 + anyone?")

        (tmp_path / "hang").unlink()
        steps_of_the_turn = "SELECT count(*) FROM checkpoints WHERE key NOT LIKE '%!late'"
        steps, run_again = query(url, steps_of_the_turn), card.buttons["Run again"]
        frozen.process.send_signal(signal.SIGCONT)
        await until(lambda: "taken over" in frozen.log)
        await until(lambda: not query(url, "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ShareLock'"))
        assert query(url, steps_of_the_turn) == steps
        await until(lambda: "has ended after all" in card.text and list(card.buttons) == ["Mark as done"])
        await slack.press("lead", card, "Run again", run_again)
        assert "Check again" in await seen.told_privately("lead", 2)
        await slack.press("lead", card, "Mark as done")
        await until(lambda: slack.said(place)[-1].text.endswith("+ 1001"))
        assert await asyncio.gather(a.stop(), b.stop(), run.stop()) == [0, 0, 0]
    assert (tmp_path / "ledger").read_text() == "1001\n"
    assert "Traceback" not in a.log + b.log + run.log
    assert query(url, "SELECT * FROM procrastinate_jobs") == []


@pytest.fixture
async def on_sqlite(tmp_path, slack):
    """A running bot with a conversation, and a card that waits."""
    write_bot(tmp_path, slack)
    seen = BotHarness(slack, tmp_path)
    async with Service(tmp_path) as run:
        await run.start()
        await seen.replies(place := await slack.direct("ana", "hello"))
        await slack.write("ana", "1001", place)
        yield SimpleNamespace(run=run, place=place, card=await seen.card())


@pytest.fixture
async def moved(on_sqlite, tmp_path, postgres):
    """The URL of the database to which that bot has moved."""
    await on_sqlite.run.stop()
    url = postgres.empty_database()
    assert "approvals (1)" in (await sayso(tmp_path, "migrate", DATABASE_URL=url)).out
    return url


async def test_a_running_bot_is_not_moved(on_sqlite, tmp_path, postgres):
    refused = await sayso(tmp_path, "migrate", postgres.empty_database())
    assert "The bot is running" in refused.err


async def test_a_worker_needs_a_database(tmp_path, slack):
    write_bot(tmp_path, slack)
    alone = await sayso(tmp_path, "worker")
    assert (alone.status, "needs `database`" in alone.err) == (2, True)


async def test_nothing_starts_on_postgresql_before_the_move(on_sqlite, tmp_path, postgres):
    await on_sqlite.run.stop()
    url = postgres.empty_database()
    for command in ("run", "worker", "pause"):
        too_early = await sayso(tmp_path, command, DATABASE_URL=url)
        assert too_early.status == 2, command
        assert "sayso migrate" in too_early.err, command
    assert (await sayso(tmp_path, "migrate", DATABASE_URL=url)).status == 0


async def test_every_row_is_moved_once(moved, tmp_path, postgres):
    url = moved
    with closing(sqlite3.connect(tmp_path / "data" / "sayso.db")) as file:
        for table in metadata.tables:
            order = ", ".join(metadata.tables[table].primary_key.columns.keys())
            everything = f"SELECT * FROM {table} ORDER BY {order}"
            assert query(url, everything) == file.execute(everything).fetchall(), table
    assert "moved already" in (await sayso(tmp_path, "migrate", postgres.empty_database())).err


async def test_what_waited_before_the_move_goes_on_once_a_worker_runs(on_sqlite, moved, tmp_path, slack):
    port = free_port()
    async with (
        Service(tmp_path, DATABASE_URL=moved) as run,
        worker(tmp_path, moved, "a", f"--metrics-port={port}") as a,
    ):
        await run.start()
        await slack.press("lead", on_sqlite.card, "Approve")
        assert "FAILING workers: none is running" in await slack.command("admin", "health")
        await a.start()
        await until(lambda: slack.said(on_sqlite.place)[-1].text == "hello + 1001 + 1001")
        assert "workers: 1 running" in await slack.command("admin", "health")
        async with httpx.AsyncClient() as client:
            assert 'sayso_turns_total{outcome="ok"} 1' in (await client.get(f"http://127.0.0.1:{port}/metrics")).text
    assert (tmp_path / "ledger").read_text() == "1001\n"


async def test_a_worker_follows_a_reload(tmp_path, slack, postgres):
    write_bot(tmp_path, slack)
    url = await postgres.database()
    async with Service(tmp_path, DATABASE_URL=url) as run, worker(tmp_path, url, "a") as a:
        await asyncio.gather(run.start(), a.start())
        await BotHarness(slack, tmp_path).replies(place := await slack.direct("ana", "hello"))
        write_bot(
            tmp_path, slack, graph={"nodes": [{"name": "a", "say": "New."}], "edges": [{"from": "START", "to": "a"}]}
        )
        await slack.command("admin", "reload")
        await until(lambda: "Reloaded" in a.log)
        await slack.write("ana", "hello", place)
        assert await until(lambda: slack.said(place)[-1].text == "New.")


@pytest.mark.long
async def test_a_worker_keeps_its_turn_while_it_blocks_and_while_it_shuts_down(tmp_path, slack, postgres, monkeypatch):
    monkeypatch.setattr(jobs, "STALLED_SECONDS", 2)
    monkeypatch.setattr("sayso.memory.queues.job_worker.HEARTBEAT_SECONDS", 0.1)
    starts, url = [], await postgres.database()

    async def slow(ctx):
        starts.append(ctx.state["input"])
        time.sleep(2.5)
        for _ in range(2):
            assert query(url, "SELECT bool_and(last_heartbeat > now() - interval '2s') FROM procrastinate_workers")[0][
                0
            ]
            await asyncio.sleep(2.5)
        ctx.state["response"] = "done"

    async with BotHarness(slack, tmp_path, url, grace=20) as harness:
        await harness.start(slow)
        place = await slack.direct("ana", "hello")
        await until(lambda: starts)
        for one in harness.workers:
            one.cancel()
        await asyncio.wait(harness.workers)
        assert (await harness.replies(place))[0].text == "done"
        assert starts == ["hello"]


async def test_a_persons_rate_limit_is_shared_by_the_workers(tmp_path, slack, postgres):
    workers = set()

    async def slowly(ctx):
        workers.add(id(ctx.run.services))
        await until(lambda: len(workers) == 2)
        ctx.state["response"] = "answered"

    async with BotHarness(slack, tmp_path, await postgres.database()) as harness:
        await harness.start(slowly, middleware=[{"name": "rate_limiting", "rpm": 3}], limits={"concurrent_turns": 2})
        places = [await slack.mention("ana", str(number)) for number in range(8)]
        replies = [(await harness.replies(place))[0].text for place in places]
    assert replies.count("answered") == 3


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # Chroma's HTTP client leaves its sockets open
async def test_workers_answer_from_the_chroma_server(tmp_path, slack, postgres, help_folder, chroma_url):
    rag = {"documents": help_folder, "vector_store": {"url": chroma_url}}
    async with BotHarness(slack, tmp_path, await postgres.database()) as harness:
        await harness.start(None, rag=rag)
        place = await slack.direct("ana", "Can I send my purchase back?")
        assert "30 days" in (await harness.replies(place))[0].text
    assert not (tmp_path / "data" / "chroma").exists()
    gc.collect()
