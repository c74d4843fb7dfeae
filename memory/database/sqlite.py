"""The SQLite backend, which keeps the data in one file in the data folder."""

import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import aiosqlite
from sqlalchemy import Connection, StaticPool, create_engine
from sqlalchemy.exc import DBAPIError

from .backend import BUSY_SECONDS, Backend, DbFunction, StorageError, T
from .lock import is_in_use
from .locks import WIDE, Locks
from .signals import signals

FILE = "sayso.db"
_SETTINGS = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA foreign_keys=ON"


def connection_over(driver: sqlite3.Connection) -> Connection:
    """Wrap a sqlite3 connection for SQLAlchemy. Callers begin their own transactions, to take the write lock first."""
    options = {"poolclass": StaticPool, "isolation_level": "AUTOCOMMIT", "hide_parameters": True}
    return create_engine("sqlite://", creator=lambda: driver, **options).connect()


def is_intact(connection: Connection) -> bool:
    """Whether SQLite's quick check finds no damage in the file."""
    return connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"


class SqliteBackend(Backend):
    """The Backend for SQLite. `holds_lock` says whether this process holds the data folder's lock."""

    def __init__(self, data_dir: Path, holds_lock: bool) -> None:
        self._path = data_dir / FILE
        self._holds_lock = holds_lock

    async def open(self, stack: AsyncExitStack) -> None:
        try:
            opening = aiosqlite.connect(self._path, timeout=BUSY_SECONDS, isolation_level=None, cached_statements=512)
            self._thread: Any = await stack.enter_async_context(opening)
            self._driver: sqlite3.Connection = self._thread._conn
            self.connection = await self.on_thread(connection_over, self._driver)
            stack.push_async_callback(self.on_thread, self.connection.close)
            await self._thread.executescript(_SETTINGS)
        except (DBAPIError, sqlite3.Error) as error:
            raise StorageError(f"Cannot open {self._path}: {getattr(error, 'orig', error)}. Check data_dir.") from error

    def on_thread(self, work: Callable[..., T], *args: Any) -> Awaitable[T]:
        """Call `work` on aiosqlite's thread, in one trip.

        aiosqlite's own methods make a trip for each statement, which costs more than the statement.
        """
        return self._thread._execute(work, *args)

    def read(self, job: DbFunction[T]) -> T:
        return job(self.connection)

    def write(self, job: DbFunction[T], names: Locks = WIDE) -> T:
        self._driver.execute("BEGIN IMMEDIATE")
        try:
            result = job(self.connection)
            self._driver.execute("COMMIT")
        except Exception:
            if self._driver.in_transaction:  # SQLite rolls back by itself on a full disk
                self._driver.execute("ROLLBACK")
            raise
        return result

    def migrate(self) -> None:
        """Migrate with foreign keys off. SQLite changes a table by dropping and recreating it, which they forbid."""
        self._driver.execute("PRAGMA foreign_keys=OFF")
        try:
            super().migrate()
        finally:
            self._driver.execute("PRAGMA foreign_keys=ON")

    def take_signalled(self) -> set[str]:
        queues = {queue for queue, _ in signals(self.connection)}
        signals(self.connection).clear()
        return queues

    def storage_error(self, error: Exception) -> StorageError | None:
        cause = getattr(error, "orig", error)
        if isinstance(cause, sqlite3.OperationalError):
            return StorageError(f"The database failed: {cause}. Check the disk that holds data_dir.")
        return None

    def is_used_by_older_version(self) -> bool:
        return not self._holds_lock and is_in_use(self._path.parent)

    def scrub(self, rewrites: bool) -> None:
        if rewrites:
            self._driver.execute("VACUUM")
        if self._driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise StorageError("Another program holds the database, so erased text is still in its log. Try again.")

    def copy_to(self, file: Path) -> None:
        self._driver.execute("VACUUM INTO ?", (str(file),))
