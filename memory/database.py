"""The SQLite file, with one reading connection and one writer that commits in groups."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from sqlalchemy import URL, Connection
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from ..config.errors import SaysoError
from .migrations import migrate

P = ParamSpec("P")
T = TypeVar("T")
Job = Callable[[Connection], Any]

FILE = "sayso.db"
BUSY_SECONDS = 30  # another process, such as `sayso ingest`, writes for milliseconds at a time
LARGEST_GROUP = 500  # bounds how long the first job of a group waits for its commit
PATIENT_RETRY_SECONDS = 1

log = logging.getLogger(__name__)


class StorageError(SaysoError):
    """The database cannot be used just now, as when the disk is full."""


class Database:
    """Runs plain functions of a connection. A function may be run twice, so it only touches the database."""

    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / FILE
        self.wording: Mapping[str, str] = {}
        self.on_signal: Callable[[str], None] = lambda _: None

    async def __aenter__(self) -> Self:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise StorageError(f"Cannot create {self.path.parent} ({error.strerror}). Check data_dir.") from error
        self._engine = create_async_engine(
            URL.create("sqlite+aiosqlite", database=str(self.path)),
            isolation_level="AUTOCOMMIT",  # transactions are begun by hand, to take the write lock first
            connect_args={"timeout": BUSY_SECONDS},
            json_serializer=_compact_json,
            hide_parameters=True,
        )
        connections: list[AsyncConnection] = []
        try:
            connections += [await self._engine.connect(), await self._engine.connect()]
            await connections[0].run_sync(_prepare)
        except BaseException as error:
            for connection in connections:
                await connection.close()
            await self._engine.dispose()
            if isinstance(error, DBAPIError):
                raise StorageError(f"Cannot open {self.path}: {error.orig}. Check data_dir.") from error
            raise
        self._writer = _Worker(connections[0], self._commit)
        self._reader = _Worker(connections[1], _read_each)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._reader.close()
        await self._writer.close()
        await self._engine.dispose()

    async def read(self, job: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._reader.submit(lambda connection: job(connection, *args, **kwargs))

    async def write(self, job: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Returns once the job's changes are on disk, all or none."""
        return await self._writer.submit(lambda connection: job(connection, *args, **kwargs))

    async def write_patiently(
        self, job: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """For recording what has already happened: waits out a full disk instead of failing."""
        while True:
            try:
                return await self.write(job, *args, **kwargs)
            except StorageError as error:
                log.error("%s Trying again.", error)
                await asyncio.sleep(PATIENT_RETRY_SECONDS)

    async def scrub(self) -> None:
        """Rewrite the file and empty its log, so that no byte of a deleted row is left. Writes wait meanwhile."""
        await self.read(_scrub)

    async def copy_to(self, file: Path) -> None:
        """A consistent copy, while others write."""
        await self.read(lambda connection: connection.exec_driver_sql("VACUUM INTO ?", (str(file),)).close())

    def _commit(self, connection: Connection, jobs: list[Job]) -> list[Any]:
        connection.info["wording"] = self.wording
        try:
            results = _in_transaction(connection, lambda _: [job(connection) for job in jobs])
        except Exception as error:
            if len(jobs) == 1:
                return [error]
            # One bad job must not fail the others.
            return [self._commit(connection, [job])[0] for job in jobs]
        for name in connection.info.pop("signals", ()):
            self.on_signal(name)
        return results


def signal(connection: Connection, name: str) -> None:
    """Have `on_signal` called once this write is committed, to wake whatever works on the new rows."""
    connection.info.setdefault("signals", set()).add(name)


def _compact_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _prepare(connection: Connection) -> None:
    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    connection.exec_driver_sql("PRAGMA synchronous=FULL")
    connection.exec_driver_sql("PRAGMA secure_delete=ON")
    _in_transaction(connection, migrate)
    connection.exec_driver_sql("PRAGMA foreign_keys=ON")


def _scrub(connection: Connection) -> None:
    connection.exec_driver_sql("VACUUM")
    if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
        raise StorageError("Another program holds the database, so erased text is still in its log. Try again.")


def _in_transaction(connection: Connection, job: Callable[[Connection], T]) -> T:
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    try:
        result = job(connection)
        connection.exec_driver_sql("COMMIT")
    except Exception:
        driver: Any = connection.connection.driver_connection
        if driver.in_transaction:  # SQLite rolls back by itself on a full disk
            connection.exec_driver_sql("ROLLBACK")
        raise
    return result


def _read_each(connection: Connection, jobs: list[Job]) -> list[Any]:
    results: list[Any] = []
    for job in jobs:
        try:
            results.append(job(connection))
        except Exception as error:
            results.append(error)
    return results


class _Worker:
    """Owns a connection, so that a cancelled caller never leaves it in mid-statement."""

    def __init__(self, connection: AsyncConnection, run: Callable[[Connection, list[Job]], list[Any]]) -> None:
        self._connection = connection
        self._run = run
        self._waiting: deque[tuple[Job, asyncio.Future[Any]]] = deque()
        self._task: asyncio.Task[None] | None = None
        self._closed = False

    def submit(self, job: Job) -> asyncio.Future[Any]:
        if self._closed:
            raise SaysoError("The database is closed: the bot has stopped.")
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return future

    async def close(self) -> None:
        self._closed = True
        if self._task:
            await self._task
        await self._connection.close()

    async def _drain(self) -> None:
        while self._waiting:
            group = [self._waiting.popleft() for _ in range(min(len(self._waiting), LARGEST_GROUP))]
            results = await self._connection.run_sync(self._run, [job for job, _ in group])
            for (_, future), result in zip(group, results, strict=True):
                if future.cancelled():
                    continue
                if isinstance(result, OperationalError):
                    problem = f"The database failed: {result.orig}. Check the disk that holds data_dir."
                    future.set_exception(StorageError(problem))
                elif isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)
