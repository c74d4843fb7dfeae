"""Copies all of a bot's data from PostgreSQL to a SQLite file, row for row. Both are in the same format."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from .. import migrations
from ..prepared import driver_of
from ..sqlite import connection_over
from .connection import NO_IDLE_TIMEOUT


def columns_of(file: sqlite3.Connection) -> dict[str, list[str]]:
    """Return each table's quoted column names. Tables that others refer to come first."""
    names = [name for (name,) in file.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    own = [name for name in names if not name.startswith(("sqlite_", "alembic_"))]
    own.sort(key=lambda name: bool(file.execute(f'PRAGMA foreign_key_list("{name}")').fetchall()))
    return {name: [f'"{column[1]}"' for column in file.execute(f'PRAGMA table_info("{name}")')] for name in own}


def id_sequence(driver: Any, table: str, columns: list[str]) -> str | None:
    """Return the name of the PostgreSQL sequence that numbers the table's rows, if it has one."""
    query = "SELECT pg_get_serial_sequence(%s, 'id')"
    if '"id"' in columns:
        return driver.execute(query, [table]).fetchone()[0]
    return None


def to_sqlite(connection: Connection, path: Path) -> None:
    """Write a consistent snapshot of the database to a new SQLite file."""
    driver = driver_of(connection)
    with closing(sqlite3.connect(path, isolation_level=None)) as file, connection_over(file) as target:
        file.execute("BEGIN")
        migrations.migrate(target, migrations.format_of(connection) or "head")
        with driver.transaction():
            driver.execute(f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; {NO_IDLE_TIMEOUT}")
            for table, columns in columns_of(file).items():
                names = ", ".join(columns)
                placeholders = ",".join("?" * len(columns))
                with driver.cursor("everything") as rows:
                    rows.execute(f"SELECT {names} FROM {table}")
                    file.executemany(f"INSERT INTO {table} ({names}) VALUES ({placeholders})", rows)
                counter = id_sequence(driver, table, columns)
                if counter:
                    (issued,) = driver.execute(f"SELECT last_value FROM {counter}").fetchone()
                    file.execute("DELETE FROM sqlite_sequence WHERE name = ?", [table])
                    file.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [table, issued])
        file.execute("COMMIT")
