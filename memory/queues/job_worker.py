"""Runs Procrastinate's worker so that it survives an outage of PostgreSQL, and its late writes are fenced."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

import psycopg
from procrastinate import App, JobContext, PsycopgConnector, RetryStrategy
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager, NotificationCallback
from psycopg_pool import AsyncConnectionPool

from ...config.errors import SaysoError, describe
from ..database import Database
from ..database.database import Fence, Writer, fence
from ..database.postgres import connection as connections
from ..database.postgres import jobs

POLL_SECONDS = 0.5  # for a job that was put back, of which no notice is sent
RETRY_SECONDS = 1
DAY = 86400

Work = Callable[[str, str, bool], Awaitable[bool]]
"""Takes a queue, a conversation, and whether its next turn may have been begun. False if it left turns undone."""

log = logging.getLogger(__name__)


def _writer_of(database: Database, job: Job) -> Writer:
    return database.locking(job.lock or "")


class _Manager(JobManager):
    """A JobManager that finishes or retries a job only while this worker still holds it.

    A worker that froze and woke would otherwise do so to a job that another one has taken over.
    """

    def __init__(self, connector: PsycopgConnector, database: Database, on_registered: Callable[[int], None]) -> None:
        super().__init__(connector)
        self._on_registered = on_registered
        self._database = database
        self.worker_id: int | None = None
        self._held: set[tuple[int | None, int]] = set()
        self._may_have_missed_one = False
        self._notify: NotificationCallback | None = None

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> Job | None:
        try:
            if self._may_have_missed_one:  # it was given to us, and the answer was lost
                for job in await self.list_jobs_async(status=Status.DOING.value, worker_id=worker_id):
                    if (job.id, job.attempts) not in self._held:
                        await _writer_of(self._database, job).write_with_retry(jobs.retry, job)
                self._may_have_missed_one = False
            job = await super().fetch_job(queues, worker_id)
            if job:
                self._held.add((job.id, job.attempts))
            return job
        except ConnectorException as error:
            if not isinstance(error.__cause__, psycopg.OperationalError):
                raise
            self._may_have_missed_one = True
            return None

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        await self._release(job, self._database.locking(), jobs.finish)

    async def retry_job(self, job: Job, retry_at: datetime | None = None, *_: Any, **__: Any) -> None:  # pyright: ignore
        await self._release(job, _writer_of(self._database, job), partial(jobs.retry, at=retry_at))

    async def _release(self, job: Job, writer: Writer, how: Callable[[Any, Job], object]) -> None:
        with suppress(SaysoError):  # stopping during an outage: the job is then taken over as stalled
            await writer.write_with_retry(how, job)
        self._held.remove((job.id, job.attempts))
        if self._notify:  # the conversation's next job has been waiting for this lock
            await self._notify(channel="", notification={"type": "job_inserted", "job_id": 0})

    async def register_worker(self) -> int:
        registering = asyncio.create_task(super().register_worker())
        try:
            worker_id = await asyncio.shield(registering)
        except asyncio.CancelledError:
            # Procrastinate does not unregister a worker that is stopped this early, so it would count as running.
            with suppress(ConnectorException):
                await self.unregister_worker(await registering)
            raise
        self.worker_id = worker_id
        self._on_registered(worker_id)
        return worker_id

    async def unregister_worker(self, worker_id: int) -> None:
        with suppress(ConnectorException):
            await super().unregister_worker(worker_id)

    async def listen_for_jobs(
        self, *, on_notification: NotificationCallback, queues: Iterable[str] | None = None
    ) -> None:
        self._notify = on_notification
        while True:
            with suppress(ConnectorException):
                await super().listen_for_jobs(on_notification=on_notification, queues=queues)
            await asyncio.sleep(RETRY_SECONDS)


class _Unfinished(Exception):
    """Raised to make Procrastinate put the job back in its queue."""


async def run_jobs(
    database: Database,
    queues: Sequence[str],
    work: Work,
    concurrency: int,
    grace: float,
    on_registered: Callable[[int], None],
) -> None:
    """Call `work` for the jobs in these queues, until cancelled. `on_registered` is given the worker's id.

    Running jobs then get `grace` seconds, and go back to the queue if that is not enough.
    """
    url = database.url
    assert url
    pool: dict[str, Any] = {"min_size": 1, "max_size": 1, "timeout": 2, "reconnect_timeout": 2}
    connector = PsycopgConnector(
        conninfo="", kwargs=connections.options(url), configure=_configure, pool_factory=_unchecked_pool, **pool
    )
    app = App(connector=connector)
    manager = app.job_manager = _Manager(connector, database, on_registered)

    @app.task(name=jobs.TASK, pass_context=True, retry=RetryStrategy(wait=RETRY_SECONDS))
    async def take(context: JobContext) -> None:  # pyright: ignore[reportUnusedFunction]
        job = context.job
        token = fence.set(Fence(job.lock or "", partial(jobs.require_held, job=job)))
        try:
            is_done = await work(job.queue, job.lock or "", job.attempts > 0)
        except jobs.JobLost:
            return log.warning("A turn in %s was taken over by another worker, as this one had stalled.", job.lock)
        except Exception as error:
            log.error("Work in %s failed, and will be tried again: %s", job.lock, describe(error))
            log.debug("Its traceback", exc_info=error)
            is_done = False
        finally:
            fence.reset(token)
        if not is_done:
            raise _Unfinished

    async with app.open_async():
        background = [_rescue_stalled(manager, database), beat(url, lambda: manager.worker_id)]
        tasks = [asyncio.create_task(one) for one in background]
        try:
            while True:
                try:
                    await app.run_worker_async(
                        queues=list(queues),
                        concurrency=concurrency,
                        install_signal_handlers=False,
                        shutdown_graceful_timeout=grace,
                        fetch_job_polling_interval=POLL_SECONDS,
                        abort_job_polling_interval=DAY,  # sayso aborts none
                        update_heartbeat_interval=DAY,
                        stalled_worker_timeout=DAY,  # for forgetting a worker, not for taking its jobs
                    )
                except ConnectorException as error:
                    log.error("%s Trying again.", connections.storage_error(error.__cause__ or error))
                await asyncio.sleep(RETRY_SECONDS)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


def _unchecked_pool(**options: Any) -> AsyncConnectionPool:
    """Make a pool that does not test a connection before each use, which would double the round trips for a job."""
    options["check"] = None
    return AsyncConnectionPool(**options)


async def _configure(connection: psycopg.AsyncConnection[Any]) -> None:
    """Set up a pooled connection. It autocommits, so that a frozen worker holds no lock on a job's row."""
    await connection.set_autocommit(True)
    await connection.execute(connections.SESSION.encode())


async def _rescue_stalled(manager: JobManager, database: Database) -> None:
    """Put the jobs of workers with no heartbeat back in the queue, until cancelled.

    A job must look stalled twice in a row, since after an outage or a freeze no worker has had time for a heartbeat.
    """
    suspects: set[tuple[int | None, int]] = set()
    while True:
        try:
            stalled = list(await manager.get_stalled_jobs(seconds_since_heartbeat=jobs.STALLED_SECONDS))
            before = suspects
            suspects = {(job.id, job.attempts) for job in stalled}
            for job in stalled:
                if (job.id, job.attempts) in before and await _writer_of(database, job).write(jobs.retry, job):
                    log.warning("A worker has stopped answering. Its turn in %s goes to another.", job.lock)
            await asyncio.sleep(HEARTBEAT_SECONDS)
        except ConnectorException:
            suspects = set()
            await asyncio.sleep(jobs.STALLED_SECONDS)


HEARTBEAT_SECONDS = 1
HUNG_SECONDS = 60  # a worker whose event loop stands still for this long gives up its jobs


async def beat(url: str, worker_id: Callable[[], int | None]) -> None:
    """Send the worker's heartbeat until cancelled. A thread sends it, so that a busy event loop does not delay it."""
    stopped = threading.Event()
    loop_seen = time.monotonic()

    def on_its_thread() -> None:
        while not stopped.wait(HEARTBEAT_SECONDS):
            with suppress(psycopg.Error), connections.connect(url) as connection:
                while not stopped.is_set() and time.monotonic() - loop_seen < HUNG_SECONDS:
                    jobs.beat(connection, worker_id() or 0)
                    stopped.wait(HEARTBEAT_SECONDS)

    threading.Thread(target=on_its_thread, name="sayso-heartbeat", daemon=True).start()
    try:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            loop_seen = time.monotonic()
    finally:
        stopped.set()
