"""Copies all of a bot's data between a SQLite file and PostgreSQL, row for row. Both are in the same format."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from ...config.errors import SaysoError
from .. import inbox, marks, migrations
from ..sqlite import connection_over
from ..statements import driver_of
from .connecting import NO_HURRY

# A worker or a command that has merely started leaves these empty.
_SIGNS_OF_USE = ("inbox", "messages", "runs", "answers")


def _columns(file: sqlite3.Connection) -> dict[str, list[str]]:
    """Of each table, with those first that others refer to."""
    names = [name for (name,) in file.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    own = [name for name in names if not name.startswith(("sqlite_", "alembic_"))]
    own.sort(key=lambda name: bool(file.execute(f'PRAGMA foreign_key_list("{name}")').fetchall()))
    return {name: [f'"{column[1]}"' for column in file.execute(f'PRAGMA table_info("{name}")')] for name in own}


def _counter(driver: Any, table: str, columns: list[str]) -> str | None:
    query = "SELECT pg_get_serial_sequence(%s, 'id')"
    return driver.execute(query, [table]).fetchone()[0] if '"id"' in columns else None


def is_in_use(connection: Connection) -> bool:
    return any(driver_of(connection).execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in _SIGNS_OF_USE)


def from_sqlite(connection: Connection, path: Path) -> dict[str, int]:
    """In a write. Replaces everything, and returns how many rows each table has."""
    from . import words

    driver, counts = driver_of(connection), dict[str, int]()
    driver.execute(NO_HURRY)
    with closing(sqlite3.connect(path, isolation_level=None)) as file:
        file.execute("BEGIN")
        tables = _columns(file)
        issued = dict(file.execute("SELECT name, seq FROM sqlite_sequence").fetchall())
        driver.execute(f"TRUNCATE {', '.join(tables)}, procrastinate_jobs CASCADE")
        for table, columns in tables.items():
            with driver.cursor() as cursor, cursor.copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as copy:
                for row in file.execute(f"SELECT {', '.join(columns)} FROM {table}"):
                    copy.write_row(row)
            (counts[table],) = driver.execute(f"SELECT count(*) FROM {table}").fetchone()
            if file.execute(f"SELECT count(*) FROM {table}").fetchone()[0] != counts[table]:
                raise SaysoError(f"Not every row of {table} arrived. Nothing was changed.")
            if counter := _counter(driver, table, columns):  # an id is never used again, even if its row is gone
                restart = f"SELECT setval(%s, greatest(max(id), %s, 0) + 1, false) FROM {table}"
                driver.execute(restart, [counter, issued.get(table, 0)])
    for (source,) in driver.execute("SELECT source FROM documents").fetchall():
        words.add(connection, source)
    marks.remove(connection, marks.INDEX_READY)
    inbox.signal_pending(connection)
    driver.execute("ANALYZE")
    return counts


def to_sqlite(connection: Connection, path: Path) -> None:
    driver = driver_of(connection)
    with closing(sqlite3.connect(path, isolation_level=None)) as file, connection_over(file) as target:
        file.execute("BEGIN")
        migrations.migrate(target, migrations.format_of(connection) or "head")
        with driver.transaction():
            driver.execute(f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; {NO_HURRY}")
            for table, columns in _columns(file).items():
                with driver.cursor("everything") as rows:
                    rows.execute(f"SELECT {', '.join(columns)} FROM {table}")
                    file.executemany(
                        f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({','.join('?' * len(columns))})", rows
                    )
                if counter := _counter(driver, table, columns):
                    (issued,) = driver.execute(f"SELECT last_value FROM {counter}").fetchone()
                    file.execute("DELETE FROM sqlite_sequence WHERE name = ?", [table])
                    file.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [table, issued])
        file.execute("COMMIT")
