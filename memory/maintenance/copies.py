"""The other SQLite files that sayso has left in the data folder: from an upgrade, a restore, a backup or `migrate`."""

import mmap
import sqlite3
from collections.abc import Generator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from ..database import migrations
from ..database.backend import BUSY_SECONDS
from ..database.sqlite import FILE, connection_over
from ..database.upgrade import UNFINISHED


def in_folder(data_dir: Path, is_on_postgres: bool) -> list[Path]:
    """List the copies in a data folder. Another bot's data folder, which has a lock file, is left out."""
    found = [*data_dir.glob(f"*/**/{FILE}"), *data_dir.glob(f"backup-*/{UNFINISHED}")]
    copies: list[Path] = []
    if is_on_postgres and (data_dir / FILE).exists():  # left from before the move to PostgreSQL
        copies.append(data_dir / FILE)
    return copies + sorted(file for file in found if not file.with_name("sayso.lock").exists())


@dataclass(frozen=True)
class Copy:
    """An open copy, inside a transaction. `own_format` is the revision that its file has."""

    connection: Connection
    own_format: str

    def rewrite(self) -> None:
        """Keep the changes, in the copy's own format, and leave no byte of what they deleted."""
        if self.own_format != migrations.newest():
            migrations.migrate_back(self.connection, self.own_format)
        for statement in ("COMMIT", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
            self.connection.exec_driver_sql(statement)


@contextmanager
def opened(file: Path) -> Generator[Copy]:
    """Open a copy, migrated to the newest format. The file is unchanged unless `rewrite` is called."""
    address = f"{file.absolute().as_uri()}?mode=rw"
    with (
        closing(sqlite3.connect(address, BUSY_SECONDS, isolation_level=None, uri=True)) as driver,
        connection_over(driver) as connection,
    ):
        driver.executescript("PRAGMA secure_delete=ON; BEGIN IMMEDIATE")
        own_format = migrations.format_of(connection)
        if own_format is None:
            raise sqlite3.DatabaseError("it has no tables")
        if own_format != migrations.newest():
            migrations.migrate(connection)
        yield Copy(connection, own_format)


def remove_if_holding(file: Path, text: str) -> bool:
    """Delete a copy and its side files if their bytes hold `text`, and return whether it was deleted.

    This is for a copy that does not open, so that single rows cannot be erased from it.
    """
    parts = list(file.parent.glob(f"{file.name}*"))
    if not any(_holds(part, text) for part in parts):
        return False
    for part in parts:
        part.unlink(missing_ok=True)
    return True


def _holds(file: Path, text: str) -> bool:
    with suppress(ValueError, FileNotFoundError), file.open("rb") as opened:  # an empty file cannot be mapped
        return mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ).find(text.encode()) >= 0
    return False
