import asyncio
import sqlite3
from contextlib import closing

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from sayso.config import SaysoError
from sayso.memory.database import Database, key_values
from sayso.memory.database.sqlite import FILE
from sayso.memory.database.tables import metadata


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
