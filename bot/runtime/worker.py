"""`sayso worker`: takes the turns of a bot on PostgreSQL. It opens no socket to a platform, and posts no reply."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial

from sqlalchemy import Connection

from ...adapters.adapter import Adapter, CanLogIn
from ...adapters.background import Background
from ...config.addresses import platform_of
from ...config.errors import ConfigError, SaysoError, describe
from ...memory.database import fetch_ahead, key_values
from ...memory.database.postgres import jobs
from ...memory.database.signals import queue_name
from ...memory.history.long_term import Share
from ...memory.queues import inbox
from ...memory.queues.inbox import Event
from ...memory.queues.job_worker import run_jobs
from ..profile import Profile
from ..retrying import until_it_works
from ..turns.crash_guard import CrashGuard
from ..turns.runner import TurnRunner
from . import checks, reload
from .resources import Resources, open_resources

POLL_SECONDS = 1
LONGEST_LOG_IN_WAIT_SECONDS = 5
PUT_BACK_SECONDS = 5  # after the grace period, for returning unfinished jobs to the queue

log = logging.getLogger(__name__)


async def serve_as_worker(
    profile: Profile,
    adapters: Sequence[Adapter],
    grace: float,
    metrics_port: int | None = None,
    on_ready: Callable[[], None] = lambda: None,
) -> None:
    """Take turns until cancelled. Running turns then get `grace` seconds to finish."""
    checks.check(profile, needs_documents=False)
    async with AsyncExitStack() as stack:
        resources = await stack.enter_async_context(open_resources(profile, "worker", metrics_port is not None))
        if resources.telemetry.metrics and metrics_port:
            stack.enter_context(resources.telemetry.metrics.served(profile.settings.http, metrics_port))
        for adapter in adapters:
            if isinstance(adapter, CanLogIn):
                stack.push_async_callback(adapter.stop)
                await _log_in(adapter, adapter.log_in)
        await resources.warm_up()
        await _Worker(resources, adapters).serve(grace, on_ready)


async def _log_in(adapter: Adapter, log_in: Callable[[], Awaitable[None]]) -> None:
    """Log an adapter in, and retry until that works. Only a ConfigError is raised."""

    async def attempt() -> None:
        try:
            await log_in()
        except Exception:
            await adapter.stop()
            raise

    def note_failure(error: Exception) -> None:
        log.error("Cannot reach %s, and will keep trying: %s", adapter.platform, describe(error))

    await until_it_works(attempt, note_failure, ConfigError, 1, LONGEST_LOG_IN_WAIT_SECONDS)


class _Worker:
    """Runs the turns of the jobs that it takes from PostgreSQL."""

    def __init__(self, resources: Resources, adapters: Sequence[Adapter]) -> None:
        self._resources = resources
        self._database = resources.database
        self._adapters = {adapter.platform: adapter for adapter in adapters}
        self._turns = TurnRunner(
            self._database, resources.current_profile, self._adapters, resources.recall, resources.memory_jobs.note_turn
        )
        self._crash_guard = CrashGuard(self._database, resources.current_settings)
        self._is_stopping = False
        self._id: int | None = None

    async def serve(self, grace: float, on_ready: Callable[[], None]) -> None:
        settings = self._resources.current_settings()
        last_reload = await self._database.read(key_values.get, reload.RELOADED_KEY)
        background = Background()
        background.start(self._resources.memory_jobs.run())
        background.start(self._resources.failures.run())
        background.start(self._turns.stop_cancelled_runs())
        background.start(self._follow(last_reload))
        names = [queue_name(platform, "turns") for platform in self._adapters]
        most = settings.limits.concurrent_turns
        working = asyncio.create_task(run_jobs(self._database, names, self._work, most, grace, self._note_id))
        try:
            on_ready()
            log.info("A worker of %s is ready, for %d turns at a time", settings.name, most)
            await asyncio.shield(working)
        finally:
            self._is_stopping = True
            working.cancel()
            await asyncio.wait([working], timeout=grace + PUT_BACK_SECONDS)
            await background.stop()

    def _note_id(self, worker_id: int) -> None:
        self._id = worker_id

    async def _follow(self, last_reload: float | None) -> None:
        """Reload whenever `sayso run` has. Also share out a platform's limit on edits, and the messages to embed."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            position, count = await self._database.read(jobs.share_of, self._id)
            self._turns.share_edits_among(count)
            self._resources.recall.embed_only(Share(position, count))
            reloaded = await self._database.read(key_values.get, reload.RELOADED_KEY)
            if reloaded == last_reload:
                continue
            last_reload = reloaded
            try:
                log.info("%s", await self._resources.reload())
            except SaysoError as error:
                log.error("%s", describe(error))

    async def _work(self, queue: str, lane: str, was_begun: bool) -> bool:
        """Run a conversation's waiting turns in order. Returns False if the worker is stopping and left some undone.

        It stops at a message that is marked as early, which gets a new job when the backfill lets it through.
        """
        run_turn = partial(self._turns.run, self._adapters[platform_of(queue)])
        while True:
            waiting, is_index_ready = await self._database.read(_next_in, lane)
            if not waiting or inbox.EARLY in waiting[0].body:
                return True
            if self._is_stopping:
                return False
            if self._resources.documents and not is_index_ready:
                await asyncio.sleep(POLL_SECONDS)
                continue
            await self._crash_guard.run(waiting[0], was_begun, run_turn)
            if len(waiting) == 1:  # whatever has come since has a job of its own
                return True
            was_begun = False


def _next_in(connection: Connection, lane: str) -> tuple[list[Event], bool]:
    """Return a conversation's first two waiting events, and whether the bot has its documents indexed."""

    def look_up(_: Connection) -> tuple[list[Event], bool]:
        return inbox.waiting_in(connection, lane, 2), bool(key_values.get(connection, key_values.INDEX_READY))

    fetch_ahead(connection, look_up)
    return look_up(connection)
