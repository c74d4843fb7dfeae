"""A bot's database, with one reading connection and one writer that commits in groups."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self

from sqlalchemy import Connection

from ..config.errors import SaysoError
from ..config.schema import Settings
from . import queues
from .link import Job, Link, StorageError, T
from .lock import is_in_use, locked
from .sqlite import SqliteLink
from .upgrading import bring_up_to_date

__all__ = ["Database", "StorageError", "guard"]

P = ParamSpec("P")

LARGEST_GROUP = 500  # bounds how long the first job of a group waits for its commit
PATIENT_RETRY_SECONDS = 1
COMPLAIN_EVERY_SECONDS = 10

guard: ContextVar[Job[None] | None] = ContextVar("guard", default=None)
"""Runs first in each write of this task, and raises if the task may no longer write."""

log = logging.getLogger(__name__)


class Database:
    """Runs plain functions of a connection. A function may be run twice, so it only touches the database.

    With a `url` it is on PostgreSQL. One that `is_exclusive` keeps other exclusive ones out, on any machine.
    """

    def __init__(self, data_dir: Path, url: str | None = None, is_exclusive: bool = False) -> None:
        self.data_dir, self.url = data_dir, url
        self._is_exclusive = is_exclusive
        self.waits_out_outages = False
        """Then every read and write is patient, for a process that nobody waits on."""
        self._complained = 0.0
        self.wording: Mapping[str, str] = {}
        self.on_signal: Callable[[str], None] = lambda _: None
        self.on_ousted: Callable[[Exception], None] = lambda _: None

    @classmethod
    def of(cls, settings: Settings, is_exclusive: bool = False) -> Self:
        return cls(settings.data_dir, settings.database.get_secret_value() if settings.database else None, is_exclusive)

    async def __aenter__(self) -> Self:
        try:
            self.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise StorageError(f"Cannot create {self.data_dir} ({error.strerror}). Check data_dir.") from error
        async with AsyncExitStack() as stack:
            if self._is_exclusive:
                stack.enter_context(locked(self.data_dir))
            self._writing, self._reading = self._link(), self._link()
            self._writer, self._reader = _Worker(self._writing, self._commit), _Worker(self._reading, self._read_each)
            for link, worker in ((self._writing, self._writer), (self._reading, self._reader)):
                await link.open(stack)
                stack.push_async_callback(worker.finish)
            self._writer.then = self._signal
            if self.url and self._is_exclusive:
                from .postgres.listening import Listener

                await stack.enter_async_context(Listener(self.url, self))
            await self.read(lambda _: bring_up_to_date(self._reading, self.data_dir))
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def _link(self) -> Link:
        if self.url is None:
            return SqliteLink(self.data_dir, self._is_exclusive)
        from .postgres.link import PostgresLink

        return PostgresLink(self.url)

    async def is_held(self) -> bool:
        """Whether a bot is running on it."""
        if self.url is None:
            return is_in_use(self.data_dir)
        from .postgres.listening import is_held

        return await self.read(is_held)

    def has_workers_for(self, platform: str) -> bool:
        return self.url is not None and queues.is_for_workers(queues.name(platform, "turns"))

    async def read(self, job: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._do(self._reader, lambda connection: job(connection, *args, **kwargs), False)

    async def write(self, job: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Returns once the job's changes are on disk, all or none."""
        return await self._do(self._writer, _guarded(job, args, kwargs), False)

    async def write_patiently(
        self, job: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """For recording what has already happened: waits out a full disk or an outage instead of failing."""
        return await self._do(self._writer, _guarded(job, args, kwargs), True)

    async def _do(self, worker: "_Worker", job: Job[T], is_patient: bool) -> T:
        while True:
            try:
                return await worker.submit(job)
            except StorageError as error:
                if not (is_patient or self.waits_out_outages):
                    raise
                self.complain(error)
                await asyncio.sleep(PATIENT_RETRY_SECONDS)

    def complain(self, error: StorageError) -> None:
        """An outage fails everything at once, and is logged only now and then."""
        if time.monotonic() - self._complained > COMPLAIN_EVERY_SECONDS:
            self._complained = time.monotonic()
            log.error("%s Trying again.", error)

    async def scrub(self) -> None:
        """In SQLite, no byte of a deleted row is left afterwards. Writes wait meanwhile."""
        await self.read(lambda _: self._reading.scrub())

    async def copy_to(self, file: Path) -> None:
        await self.read(lambda _: self._reading.copy_to(file))

    def _commit(self, jobs: list[Job[Any]]) -> list[Any]:
        def run_all(connection: Connection) -> list[Any]:
            connection.info["wording"] = self.wording
            return [job(connection) for job in jobs]

        try:
            return self._writing.write(run_all)
        except Exception as error:
            if len(jobs) == 1 or self._writing.is_down(error):
                return [error] * len(jobs)
            # One bad job must not fail the others.
            return [self._commit([job])[0] for job in jobs]

    def _read_each(self, jobs: list[Job[Any]]) -> list[Any]:
        results: list[Any] = []
        for job in jobs:
            try:
                results.append(self._reading.read(job))
            except Exception as error:
                results += [error] * (len(jobs) - len(results) if self._reading.is_down(error) else 1)
            if len(results) == len(jobs):
                break
        return results

    def _signal(self) -> None:
        for queue in self._writing.take_signalled():
            self.on_signal(queue)


def _guarded(job: Callable[..., T], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Job[T]:
    check = guard.get()

    def guarded(connection: Connection) -> T:
        if check:
            check(connection)
        return job(connection, *args, **kwargs)

    return guarded


class _Worker:
    """Runs whole groups of jobs on a link's thread, so that a cancelled caller never leaves it in mid-statement."""

    def __init__(self, link: Link, run: Callable[[list[Job[Any]]], list[Any]]) -> None:
        self._link, self._run = link, run
        self.then: Callable[[], None] = lambda: None
        self._waiting: deque[tuple[Job[Any], asyncio.Future[Any]]] = deque()
        self._task: asyncio.Task[None] | None = None
        self._closed = False

    def submit(self, job: Job[T]) -> asyncio.Future[T]:
        if self._closed:
            raise SaysoError("The database is closed: the bot has stopped.")
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return future

    async def finish(self) -> None:
        self._closed = self._link.is_closing = True
        if self._task:
            await self._task

    async def _drain(self) -> None:
        while self._waiting:
            group = [self._waiting.popleft() for _ in range(min(len(self._waiting), LARGEST_GROUP))]
            results = await self._link.on_thread(self._run, [job for job, _ in group])
            self.then()
            for (_, future), result in zip(group, results, strict=True):
                if future.cancelled():
                    continue
                if isinstance(result, Exception):
                    future.set_exception(self._link.storage_error(result) or result)
                else:
                    future.set_result(result)
