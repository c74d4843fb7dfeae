"""The interface that SQLite and PostgreSQL each implement: one connection, and the thread on which it is used."""

import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Connection

from ...config.errors import SaysoError
from . import key_values, migrations
from .locks import WIDE, Locks

T = TypeVar("T")
DbFunction = Callable[[Connection], T]

BUSY_SECONDS = 30  # another process, such as `sayso ingest`, writes for milliseconds at a time


class StorageError(SaysoError):
    """The database cannot be used just now, as when the disk is full."""


class Backend(ABC):
    """One connection to a database. Its synchronous methods block, so call them through `on_thread`."""

    connection: Connection
    is_closing = False

    async def check_route(self) -> None:
        """Raise if the way to the database is one that sayso cannot work with. Call it once, before `open`."""
        return

    @abstractmethod
    async def open(self, stack: AsyncExitStack) -> None:
        """Connect, and leave it to `stack` to close the connection."""

    @abstractmethod
    def on_thread(self, work: Callable[..., T], *args: Any) -> Awaitable[T]:
        """Call `work` on the connection's own thread."""

    @abstractmethod
    def read(self, job: DbFunction[T]) -> T:
        """Run the job without starting a transaction."""

    @abstractmethod
    def write(self, job: DbFunction[T], names: Locks = WIDE) -> T:
        """Run the job in one transaction, while no other connection writes under any of these locks."""

    @abstractmethod
    def storage_error(self, error: Exception) -> StorageError | None:
        """Return the error to show an operator if the database is at fault, or None if the job is."""

    def migrate(self) -> None:
        self.write(migrations.migrate)

    def back_up(self, file: Path) -> None:
        """Copy the data to a SQLite file. The time is stored first, which is how `restore` recognises a backup."""
        self.write(lambda connection: key_values.put(connection, key_values.BACKED_UP, time.time()))
        self.copy_to(file)

    def is_down(self, error: Exception) -> bool:
        """Whether any other job would now fail in the same way."""
        return False

    @abstractmethod
    def take_signalled(self) -> set[str]:
        """Return and forget the queues that writes have signalled since the last call. It does not block."""

    @abstractmethod
    def is_used_by_older_version(self) -> bool:
        """Whether an older sayso is running on this data, so that it must not be migrated."""

    @abstractmethod
    def scrub(self, rewrites: bool) -> None:
        """Clear deleted rows out of the write-ahead log, and with `rewrites`, out of the whole database."""

    @abstractmethod
    def copy_to(self, file: Path) -> None:
        """Write a consistent copy as a SQLite file, while others write."""


def is_postgres(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"
