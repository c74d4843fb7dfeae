import asyncio
import sqlite3
from contextlib import closing

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import create_engine

from sayso.adapters.local import local_message
from sayso.config import SaysoError
from sayso.memory import Message, ToolCall
from sayso.memory.database import Database, key_values
from sayso.memory.database.sqlite import FILE
from sayso.memory.database.tables import metadata
from sayso.memory.history import transcript
from sayso.memory.records import runs


async def test_the_migrations_make_exactly_the_tables_that_the_code_uses(tmp_path, url):
    def is_ours(name, kind, _):
        return kind != "table" or not name.startswith(("passage_words", "procrastinate", "receipts"))

    def differences(connection):
        options = {"include_name": is_ours}
        return compare_metadata(MigrationContext.configure(connection, opts=options), metadata)

    async with Database(tmp_path, url) as database:
        assert await database.read(differences) == []


async def test_each_commit_is_synced(tmp_path):
    async with Database(tmp_path) as database:
        assert await database.write(lambda connection: connection.exec_driver_sql("PRAGMA synchronous").scalar()) == 2


async def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "sayso.db").write_text("not a database, but long enough to be read as a header" * 10)
    with pytest.raises(SaysoError, match=r"Cannot open .*sayso\.db"):
        await Database(tmp_path).__aenter__()


async def test_writes_that_wait_together_share_a_commit_and_one_cannot_fail_the_rest(tmp_path, url):
    def committed(connection, name):
        key_values.put(connection, name, 1)
        with closing(psycopg.connect(url) if url else sqlite3.connect(tmp_path / FILE)) as outside:
            return outside.execute("SELECT count(*) FROM marks").fetchone()[0]

    def failing(connection):
        key_values.put(connection, "half", 1)
        raise ValueError

    async with Database(tmp_path, url) as database:
        assert await asyncio.gather(*(database.write(committed, str(n)) for n in range(20))) == [0] * 20
        jobs = [database.write(key_values.put, "a", 1), database.write(failing), database.write(key_values.put, "b", 1)]
        assert isinstance((await asyncio.gather(*jobs, return_exceptions=True))[1], ValueError)
        assert [await database.read(key_values.get, name) for name in ("a", "half", "b")] == [1, None, 1]


turns = st.lists(st.tuples(st.sampled_from(["ana", "ben"]), st.sampled_from("xy"), st.integers(0, 3)), max_size=12)


@pytest.fixture(scope="module")
def engine():
    """One for all examples, each of which is rolled back."""
    engine = create_engine("sqlite://")
    metadata.create_all(engine)
    yield engine
    engine.dispose()


@given(turns, st.integers(0, 6))
def test_the_window_is_the_last_whole_turns_without_other_peoples_tools(engine, turns, size):
    expected = []
    with engine.connect() as connection:
        for number, (name, conversation, calls) in enumerate(turns):
            run = runs.create(connection, number, local_message("", name, conversation), {})
            said = [Message(role="user", text=f"q{number}")]
            said += [Message(role="tool", text=f"r{number}.{n}", call=ToolCall(name="t")) for n in range(calls)]
            said += [Message(role="assistant", text=f"a{number}")]
            for message in said:
                transcript.add(connection, run, number, message)
            if conversation == "x":
                expected.append([(m.text, m.call) for m in said if name == "ana" or not m.call])
        window = transcript.window(connection, "local:x", len(turns), size, "local:ana")
    assert [[(m.text, m.call) for m in turn] for turn in window] == expected[max(0, len(expected) - size) :]
