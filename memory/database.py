"""The SQLite file, with one reading connection and one writer that commits in groups."""

import asyncio
import json
import logging
import sqlite3
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import aiosqlite
from sqlalchemy import Connection, StaticPool, create_engine
from sqlalchemy.exc import DBAPIError, OperationalError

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
        self._writer, self._reader = _Worker(self._commit, self._signal), _Worker(_read_each)
        async with AsyncExitStack() as stack:
            try:
                for worker in (self._writer, self._reader):
                    await worker.open(self.path, stack)
                await self._writer.call(_prepare)
            except (DBAPIError, sqlite3.Error) as error:
                raise StorageError(
                    f"Cannot open {self.path}: {getattr(error, 'orig', error)}. Check data_dir."
                ) from error
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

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
        return results

    def _signal(self, connection: Connection) -> None:
        for name in connection.info.pop("signals", ()):
            self.on_signal(name)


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
    driver: Any = connection.connection.driver_connection
    driver.execute("BEGIN IMMEDIATE")
    try:
        result = job(connection)
        driver.execute("COMMIT")
    except Exception:
        if driver.in_transaction:  # SQLite rolls back by itself on a full disk
            driver.execute("ROLLBACK")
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
    """Owns a connection, so that a cancelled caller never leaves it in mid-statement.

    A whole group of jobs runs on aiosqlite's thread. Going there for each statement costs more than the statements.
    """

    def __init__(
        self, run: Callable[[Connection, list[Job]], list[Any]], then: Callable[[Connection], None] = lambda _: None
    ) -> None:
        self._run, self._then = run, then
        self._waiting: deque[tuple[Job, asyncio.Future[Any]]] = deque()
        self._task: asyncio.Task[None] | None = None
        self._closed = False

    async def open(self, path: Path, stack: AsyncExitStack) -> None:
        # Transactions are begun by hand, to take the write lock first.
        opening = aiosqlite.connect(path, timeout=BUSY_SECONDS, isolation_level=None, cached_statements=512)
        self._thread: Any = await stack.enter_async_context(opening)
        engine = create_engine(
            "sqlite://",
            creator=lambda: self._thread._conn,
            poolclass=StaticPool,
            isolation_level="AUTOCOMMIT",
            json_serializer=_compact_json,
            hide_parameters=True,
        )
        self._connection: Connection = await self._thread._execute(engine.connect)
        stack.push_async_callback(self._thread._execute, self._connection.close)
        stack.push_async_callback(self._finish)

    async def call(self, job: Callable[..., T], *args: Any) -> T:
        return await self._thread._execute(job, self._connection, *args)

    def submit(self, job: Job) -> asyncio.Future[Any]:
        if self._closed:
            raise SaysoError("The database is closed: the bot has stopped.")
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return future

    async def _finish(self) -> None:
        self._closed = True
        if self._task:
            await self._task

    async def _drain(self) -> None:
        while self._waiting:
            group = [self._waiting.popleft() for _ in range(min(len(self._waiting), LARGEST_GROUP))]
            results = await self.call(self._run, [job for job, _ in group])
            self._then(self._connection)
            for (_, future), result in zip(group, results, strict=True):
                if future.cancelled():
                    continue
                if isinstance(result, OperationalError | sqlite3.OperationalError):
                    problem = (
                        f"The database failed: {getattr(result, 'orig', result)}. Check the disk that holds data_dir."
                    )
                    future.set_exception(StorageError(problem))
                elif isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)
