"""What SQLite and PostgreSQL each provide: one connection, and the thread on which it is used."""

import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Connection

from ...config.errors import SaysoError
from . import key_values, migrations

T = TypeVar("T")
DbFunction = Callable[[Connection], T]

BUSY_SECONDS = 30  # another process, such as `sayso ingest`, writes for milliseconds at a time


class StorageError(SaysoError):
    """The database cannot be used just now, as when the disk is full."""


class Backend(ABC):
    """Its plain methods block, and are called through `on_thread`."""

    connection: Connection
    is_closing = False

    @abstractmethod
    async def open(self, stack: AsyncExitStack) -> None: ...

    @abstractmethod
    def on_thread(self, work: Callable[..., T], *args: Any) -> Awaitable[T]: ...

    @abstractmethod
    def read(self, job: DbFunction[T]) -> T: ...

    @abstractmethod
    def write(self, job: DbFunction[T]) -> T:
        """In one transaction, while no other connection writes."""

    @abstractmethod
    def storage_error(self, error: Exception) -> StorageError | None:
        """What to tell an operator, if the database is at fault and not the job."""

    def migrate(self) -> None:
        self.write(migrations.migrate)

    def back_up(self, file: Path) -> None:
        """With the mark by which `restore` knows a backup."""
        self.write(lambda connection: key_values.put(connection, key_values.BACKED_UP, time.time()))
        self.copy_to(file)

    def is_down(self, error: Exception) -> bool:
        """Whether any other job would now fail in the same way."""
        return False

    @abstractmethod
    def take_signalled(self) -> set[str]:
        """The queues that writes have signalled since the last call. It does not block."""

    @abstractmethod
    def is_used_by_older_version(self) -> bool: ...

    @abstractmethod
    def scrub(self, rewrites: bool) -> None:
        """Clear deleted rows out of the write-ahead log, and with `rewrites`, out of the whole database."""

    @abstractmethod
    def copy_to(self, file: Path) -> None:
        """Write a consistent copy as a SQLite file, while others write."""


def is_postgres(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"
