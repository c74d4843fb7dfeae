"""Fills PostgreSQL from a SQLite file, row for row, for `migrate` and `restore`."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection

from ...config.errors import SaysoError
from ..database import key_values
from ..database.postgres.connection import NO_IDLE_TIMEOUT
from ..database.postgres.transfer import columns_of, id_sequence
from ..database.prepared import driver_of
from ..knowledge import postgres_fts
from ..queues import inbox

# A worker or a command that has merely started leaves these tables empty.
_SIGNS_OF_USE = ("inbox", "messages", "runs", "answers")


def holds_data(connection: Connection) -> bool:
    """Whether a bot has used this database."""
    return any(driver_of(connection).execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in _SIGNS_OF_USE)


def from_sqlite(connection: Connection, path: Path) -> dict[str, int]:
    """Replace all data with that of a SQLite file, and return how many rows each table has. Call it in a write."""
    driver = driver_of(connection)
    counts = dict[str, int]()
    driver.execute(NO_IDLE_TIMEOUT)
    with closing(sqlite3.connect(path, isolation_level=None)) as file:
        file.execute("BEGIN")
        tables = columns_of(file)
        issued = dict(file.execute("SELECT name, seq FROM sqlite_sequence").fetchall())
        driver.execute(f"TRUNCATE {', '.join(tables)}, procrastinate_jobs CASCADE")
        for table, columns in tables.items():
            with driver.cursor() as cursor, cursor.copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as copy:
                for row in file.execute(f"SELECT {', '.join(columns)} FROM {table}"):
                    copy.write_row(row)
            (counts[table],) = driver.execute(f"SELECT count(*) FROM {table}").fetchone()
            if file.execute(f"SELECT count(*) FROM {table}").fetchone()[0] != counts[table]:
                raise SaysoError(f"Not every row of {table} arrived. Nothing was changed.")
            counter = id_sequence(driver, table, columns)
            if counter:  # an id is never used again, even if its row is gone
                restart = f"SELECT setval(%s, greatest(max(id), %s, 0) + 1, false) FROM {table}"
                driver.execute(restart, [counter, issued.get(table, 0)])
    for (source,) in driver.execute("SELECT source FROM documents").fetchall():
        postgres_fts.add(connection, source)
    key_values.remove(connection, key_values.INDEX_READY)
    inbox.signal_pending(connection)
    driver.execute("ANALYZE")
    return counts
