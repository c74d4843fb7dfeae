"""Fetches the messages that were written while the bot was not listening. The inbox drops any duplicates."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from ...adapters.adapter import CLOCK_TOLERANCE_SECONDS, CanReadHistory, Undeliverable
from ...adapters.background import Background
from ...config.errors import describe
from ...memory.database import Database, StorageError, key_values
from ...memory.messages import Incoming
from ...memory.queues import inbox
from ...memory.records.failures import ServiceOutcomes
from ..retrying import until_it_works

OVERLAP_SECONDS = 180  # a socket can be dead for a minute before it shows, and clocks differ
WATERMARK_EVERY_SECONDS = 30
KNOWN_PLACES_SECONDS = 7 * 86400
MOST_DIRECT = 1000  # how many older direct-message channels are read, at one request each
TURN_WAITS_SECONDS = 20
QUICK_TRIES = 3  # failed reads of one place, after which the sweep goes on without it
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30
CHANNEL_LIST = "the list of channels"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Read:
    """The task that reads one place. `has_tried` is set when it is done, or has failed often enough to be skipped."""

    task: asyncio.Task[None]
    has_tried: asyncio.Event


class Backfill:
    """Fetches one platform's missed messages after each new connection, and passes them to `receive`.

    It stores a watermark: the time up to which every message has been received. All its times are on the platform's
    clock, because they are compared with those of messages.
    """

    def __init__(
        self,
        database: Database,
        platform: str,
        adapter: CanReadHistory,
        receive: Callable[[Incoming], Awaitable[None]],
        most_seconds: float,
    ) -> None:
        self._database = database
        self._platform = platform
        self._adapter = adapter
        self._receive = receive
        self._most_seconds = most_seconds
        self._watermark_key = f"{key_values.WATERMARK}{platform}"
        self._first_start_key = f"{key_values.FIRST_START}{platform}"
        self._sweep_requested = asyncio.Event()
        self._has_clock = asyncio.Event()
        self._is_behind = False
        self._background = Background()
        self._early: list[Incoming] = []
        self._reads: dict[str, _Read] = {}
        self._threads: list[str] = []
        self.outcomes = ServiceOutcomes()

    async def prepare(self, is_first_start: bool) -> None:
        """Get ready to run. Call this before connecting.

        Nothing from before the bot's first start on a platform is ever answered.
        """
        self._started = time.monotonic()
        self._is_first_start = is_first_start
        if self._database.has_workers_for(self._platform):
            self._early = await self._database.write_with_retry(inbox.unreleased_early, self._platform)

    async def _set_clock(self) -> None:
        """Set the clock from the platform's time at the login, and load the stored times.

        After that, a correction of this machine's clock changes nothing.
        """
        self._clock_origin = time.time() - time.monotonic() + self._adapter.clock_offset()
        self._first_start, self._watermark = await self._database.write_with_retry(self._load_times)
        self._has_clock.set()

    def _now(self) -> float:
        return self._clock_origin + time.monotonic()

    def _load_times(self, connection: Connection) -> tuple[float, float]:
        """Return the time of the bot's first start on this platform, and the watermark.

        A stored time in the future was written by a clock that was fast, and says nothing of what has been received.
        """
        first_start = key_values.get(connection, self._first_start_key) or 0
        watermark = key_values.get(connection, self._watermark_key) or 0
        if self._is_first_start:
            first_start = self._clock_origin + self._started
        elif first_start > self._now() + CLOCK_TOLERANCE_SECONDS:
            # What came before a restore may have been acted on, so it is better missed than answered again.
            first_start = self._now()
            if not key_values.get(connection, key_values.RESTORED):
                first_start -= self._most_seconds
        key_values.put(connection, self._first_start_key, first_start)
        if watermark > self._now() + CLOCK_TOLERANCE_SECONDS:
            return first_start, first_start
        return first_start, max(first_start, watermark)

    def request(self) -> None:
        """Ask for a new sweep of all places, and abandon any that is under way. Does nothing if `catch_up` is 0."""
        if self._most_seconds:
            self._is_behind = True
            self._sweep_requested.set()
            self._cancel_reads()

    async def before_turn(self, place: str) -> None:
        """Wait a limited time for a place to be read, so that a new message does not overtake a missed one."""
        if self._is_behind:
            with suppress(TimeoutError):
                async with asyncio.timeout(TURN_WAITS_SECONDS):
                    await self._wait_until_read(place, until_read=True)

    @property
    def holds_workers_back(self) -> bool:
        """Whether a new message must be hidden from the workers, which cannot call `before_turn`.

        Such a message is stored as early, and waits until `release_early` releases it.
        """
        return self._is_behind and self._database.has_workers_for(self._platform)

    def release_early(self, message: Incoming) -> None:
        """Release an early message to the workers, in the background, once `before_turn` has returned for its place."""

        async def in_its_turn() -> None:
            await self.before_turn(message.place)
            await self._database.locking(message.conversation).write_with_retry(inbox.release_early, message)

        self._background.start(in_its_turn())

    async def run(self) -> None:
        """Sweep on each request, and advance the watermark, until cancelled. Call it after the adapter connects."""
        try:
            await self._set_clock()
            if self._early and self._most_seconds and not self._is_behind:
                self.request()
            while self._early:
                self.release_early(self._early.pop())
            while True:
                await self._wait_for_request()
                began = self._now()
                if self._sweep_requested.is_set():
                    self._sweep_requested.clear()
                    await self._with_retry(CHANNEL_LIST, self._sweep, asyncio.Event())
                # While a place is unread the watermark stays, so that a restart reads that place from the same time.
                is_complete = not self._threads and all(read.task.done() for read in self._reads.values())
                if is_complete and not self._sweep_requested.is_set() and await self._adapter.is_listening():
                    self._is_behind = False
                    self._watermark = began
                    self._reads.clear()
                    with suppress(StorageError):
                        await self._database.locking(self._watermark_key).write(
                            key_values.put, self._watermark_key, began
                        )
        finally:
            self._cancel_reads()
            await self._background.stop()

    async def _wait_for_request(self) -> None:
        """Wait until a sweep is requested, or it is time to advance the watermark.

        Then read any threads that a late read of a channel has found meanwhile.
        """
        seconds = 1 if self._is_behind else WATERMARK_EVERY_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._sweep_requested.wait()
        await self._read_threads()

    def _cancel_reads(self) -> None:
        for read in self._reads.values():
            read.task.cancel()
            read.has_tried.set()
        self._reads.clear()
        self._threads.clear()

    @property
    def _since(self) -> float:
        """The time from which messages are fetched."""
        return max(self._first_start, self._watermark - OVERLAP_SECONDS, self._now() - self._most_seconds)

    async def _sweep(self) -> None:
        """Read each place that may have missed messages. Stop early if another sweep is requested."""
        used_since = time.time() - (self._now() - self._since + KNOWN_PLACES_SECONDS)
        known = await self._database.read(inbox.known_places, self._platform, used_since, MOST_DIRECT)
        async for place in self._adapter.places_to_read(known, self._since):
            await self._wait_until_read(place)
            await self._read_threads()
            if self._sweep_requested.is_set():
                return

    async def _read_threads(self) -> None:
        while self._threads and not self._sweep_requested.is_set():
            await self._wait_until_read(self._threads.pop(0))

    async def _wait_until_read(self, place: str, until_read: bool = False) -> None:
        """Start reading a place unless that has begun, and wait until it is read.

        Without `until_read`, also return if the read keeps failing. It is then retried in the background.
        """
        await self._has_clock.wait()
        while True:
            if place not in self._reads:
                has_tried = asyncio.Event()
                reading = self._with_retry(place, partial(self._read, place), has_tried)
                self._reads[place] = _Read(asyncio.create_task(reading), has_tried)
            read = self._reads[place]
            if until_read:
                await asyncio.wait([read.task])
            else:
                await read.has_tried.wait()
            # A new request for a sweep cancels the read, and the place must then be read again.
            if self._reads.get(place) is read or (read.task.done() and not read.task.cancelled()):
                return

    async def _read(self, place: str) -> None:
        found = await self._adapter.messages_since(place, self._since)
        for message in await self._database.read(inbox.unknown, found):
            await self._receive(message)
        self._threads += await self._adapter.threads_with_news(place, self._since)

    async def _with_retry(self, what: str, work: Callable[[], Awaitable[None]], has_tried: asyncio.Event) -> None:
        """Retry a read until it works or is refused. `has_tried` is set at the end, or earlier if it keeps failing."""
        failures = 0

        def note_failure(error: Exception) -> None:
            nonlocal failures
            if isinstance(error, StorageError):
                return self._database.log_outage(error)
            log.warning("Catching up on %s failed, and will be tried again: %s", what, describe(error))
            failures += 1
            if failures >= QUICK_TRIES:
                problem = f"{what} cannot be read ({describe(error)[:200]}), so missed messages wait"
                self.outcomes.failed(what, f"{problem}. It is being tried again. Check the platform's status")
                has_tried.set()

        try:
            await until_it_works(work, note_failure, Undeliverable, FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)
        except Undeliverable as error:
            log.debug("Cannot catch up on %s: %s", what, error)
        self.outcomes.succeeded(what)
        has_tried.set()
