"""Writes side by side on PostgreSQL, and what must hold although they are."""

import asyncio
import threading
from contextlib import asynccontextmanager

import pytest

from sayso.adapters.local import local_message
from sayso.memory.database import Database, key_values
from sayso.memory.database.prepared import fetch_ahead
from sayso.memory.history import long_term, transcript
from sayso.memory.history.recall import Recall
from sayso.memory.knowledge.embedder import LocalEmbedder
from sayso.memory.maintenance.erasure import Erasure
from sayso.memory.messages import Outgoing
from sayso.memory.queues import outbox
from sayso.memory.records import daily_stats, flags, runs, usage
from tests.fakes.server import until
from tests.postgres import query


@pytest.fixture
async def address(postgres, monkeypatch):
    from sayso.memory.database.postgres import connection

    monkeypatch.setattr(connection, "SESSION", connection.SESSION.replace("'2s'", "'60s'"))
    return await postgres.database()


@pytest.fixture
async def databases(tmp_path, address):
    """Two, each with a pool of connections, as two workers have."""
    async with (
        Database(tmp_path, address, waits_out_outages=True) as one,
        Database(tmp_path, address, waits_out_outages=True) as other,
    ):
        yield one, other


@asynccontextmanager
async def left_open(writer, job=lambda connection: None):
    """A write that has done its job, and commits only at the end of the block."""
    has_begun, may_end = threading.Event(), threading.Event()

    def wait(connection):
        job(connection)
        key_values.get(connection, "sends the batch")
        has_begun.set()
        may_end.wait(30)

    writing = asyncio.ensure_future(writer.write(wait))
    try:
        await until(has_begun.is_set)
        yield
    finally:
        may_end.set()
        await writing


async def is_blocked(address, writing):
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()"
    await until(lambda: writing.done() or query(address, waiting))
    return not writing.done()


def add_line(connection, conversation, user_id, text="hi"):
    line = {"turn": 1, "user_id": user_id, "role": "user", "author": "", "text": text}
    return transcript.add_outside_runs(connection, conversation, None, **line)


def post(connection, text):
    outbox.post(connection, "slack:STAFF", Outgoing(text=text), outbox.NOBODY, None)


async def test_other_conversations_write_while_one_is_open_in_any_process(databases):
    async with left_open(
        databases[0].locking("C1", "ana"), lambda connection: daily_stats.add(connection, "", {"n": 1})
    ):
        for database in databases:
            await database.locking("C2", "ben").write(add_line, "C2", "ben")
            await database.locking("C2", "ben").write(daily_stats.add, "", {"n": 1})
    assert sum(day["n"] for day in (await databases[0].read(daily_stats.by_day, 2)).values()) == 3


@pytest.mark.parametrize(
    "job",
    [
        lambda connection: add_line(connection, "C1", "ben"),
        lambda connection: add_line(connection, "C2", "ana"),
        lambda connection: usage.admit(connection, "model", "ana", "run", 1),
        lambda connection: post(connection, "second"),
        lambda connection: flags.turn_on(connection, "pause", "*"),
        Erasure,
    ],
    ids=["its conversation", "its person", "a rate limit", "a lane of the outbox", "a pause", "an erasure"],
)
async def test_a_write_waits_for_what_it_touches_although_it_has_not_named_it(databases, address, job):
    one, other = databases
    async with left_open(one.locking("C1", "ana"), lambda connection: post(connection, "first")):
        writing = asyncio.ensure_future(other.locking("C2").write(job))
        assert await is_blocked(address, writing)
    await writing


async def test_a_wide_write_excludes_all_others(databases, address):
    one, other = databases
    async with left_open(one):
        writing = asyncio.ensure_future(other.locking("C2", "ben").write(add_line, "C2", "ben"))
        assert await is_blocked(address, writing)
    await writing


async def test_one_process_writes_a_conversation_in_order(databases, address):
    writer = databases[0].locking("C1", "ana")
    await asyncio.gather(*(writer.write(add_line, "C1", "ana", str(number)) for number in range(60)))
    assert query(address, "SELECT text FROM messages ORDER BY id") == [(str(number),) for number in range(60)]


async def test_a_limit_holds_across_a_persons_conversations_and_no_count_is_lost(databases):
    def use(connection, number):
        daily_stats.add(connection, "", dict.fromkeys("ab" if number % 3 else "ba", 1))
        return usage.admit(connection, "model", f"person{number % 4}", f"run{number}", 7)

    tries = [databases[number // 4 % 2].locking(f"C{number}").write(use, number) for number in range(120)]
    assert sum(await asyncio.gather(*tries)) == 4 * 7
    days = (await databases[0].read(daily_stats.by_day, 2)).values()
    assert [sum(day[name] for day in days) for name in "ab"] == [120, 120]


async def test_rows_that_were_fetched_ahead_are_not_used_after_a_change(databases):
    def job(connection):
        fetch_ahead(connection, lambda _: (flags.is_blocked(connection, "ana"), key_values.get(connection, "n")))
        seen = [flags.is_blocked(connection, "ana")]
        flags.turn_on(connection, "block", "ana")
        seen.append(flags.is_blocked(connection, "ana"))
        fetch_ahead(connection, flags.is_blocked, "ana")
        flags.turn_off(connection, "block", "ana")
        return [*seen, flags.is_blocked(connection, "ana")]

    assert await databases[0].write(job) == [False, True, False]


async def test_a_statement_that_fails_with_the_commit_undoes_its_write_and_no_other(databases, address):
    def create_twice(connection):
        add_line(connection, "slack:D1", "slack:ana", "lost")
        for _ in range(2):
            runs.create(connection, 1, local_message("hi", "ana", "D1", "slack"), {})

    writer = databases[0].locking("slack:D1", "slack:ana")
    writes = [writer.write(create_twice), *(writer.write(add_line, "slack:D1", "slack:ana") for _ in range(8))]
    failure, *_ = await asyncio.gather(*writes, return_exceptions=True)
    assert "duplicate key" in str(failure)
    assert query(address, "SELECT text FROM messages") == [("hi",)] * 8


async def test_recall_embeds_a_message_that_commits_after_a_later_one(
    databases, address, hashing_embedder, monkeypatch
):
    one, other = databases
    recall = Recall(other, LocalEmbedder())
    async with left_open(one.locking("C1", "ana"), lambda connection: add_line(connection, "C1", "ana")):
        await other.locking("C2", "ben").write(add_line, "C2", "ben")
        assert [await recall.embed_new(), await recall.embed_new()] == [1, 0]
    monkeypatch.setattr("sayso.memory.history.recall.LOOK_BACK_SECONDS", 0)
    assert await recall.embed_new() == 1


async def test_workers_share_out_the_messages_to_embed(databases, hashing_embedder):
    for number in range(10):
        await databases[0].write(add_line, "C1", f"person{number}")
    counts = []
    for remainder, database in enumerate(databases):
        recall = Recall(database, LocalEmbedder())
        recall.embed_only(long_term.Share(remainder, 2))
        counts.append(await recall.embed_new())
    assert counts == [5, 5]
