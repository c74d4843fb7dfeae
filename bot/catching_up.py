"""Fetches what was written while the bot was not listening. The inbox drops what it has already."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from sqlalchemy import Connection

from ..adapters.adapter import Adapter, TryLater, Undeliverable
from ..adapters.background import Background
from ..config.errors import describe
from ..memory import inbox, marks
from ..memory.database import Database, StorageError
from ..memory.messages import Incoming

OVERLAP_SECONDS = 180  # a socket can be dead for a minute before it shows, and clocks differ
MARK_EVERY_SECONDS = 30
KNOWN_PLACES_SECONDS = 7 * 86400
TURN_WAITS_SECONDS = 20

log = logging.getLogger(__name__)


class CatchingUp:
    def __init__(
        self, database: Database, adapter: Adapter, receive: Callable[[Incoming], Awaitable[None]], most_seconds: float
    ) -> None:
        self._database = database
        self._adapter = adapter
        self._receive = receive
        self._most_seconds = most_seconds
        self._heard_mark, self._first_mark = f"heard:{adapter.platform}", f"first_start:{adapter.platform}"
        self._gap = asyncio.Event()
        self._is_behind = False
        self._background = Background()
        self._early: list[Incoming] = []
        self._reading: dict[str, asyncio.Task[None]] = {}

    async def prepare(self) -> None:
        """Call before connecting. Nothing from before the first start is ever answered."""
        self._first, self._heard = await self._database.write_patiently(self._marks)
        if self._database.has_workers_for(self._adapter.platform):
            self._early = await self._database.write_patiently(inbox.take_over_early, self._adapter.platform)

    def _marks(self, connection: Connection) -> tuple[float, float]:
        if (first := marks.get(connection, self._first_mark)) is None:
            marks.put(connection, self._first_mark, first := time.time())
        return first, marks.get(connection, self._heard_mark) or first

    def note_gap(self) -> None:
        if self._most_seconds:
            self._is_behind = True
            self._gap.set()
            self._cancel_reads()

    async def before_turn(self, place: str) -> None:
        """So that a new message does not overtake one that was missed in the same place."""
        if self._is_behind:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._caught_up(place), TURN_WAITS_SECONDS)

    @property
    def holds_workers_back(self) -> bool:
        """They cannot call `before_turn`, so a message is then stored as early, until `let_through`."""
        return self._is_behind and self._database.has_workers_for(self._adapter.platform)

    def let_through(self, message: Incoming) -> None:
        async def in_its_turn() -> None:
            await self.before_turn(message.place)
            await self._database.write_patiently(inbox.let_through, message)

        self._background.start(in_its_turn())

    async def run(self) -> None:
        try:
            if self._early and self._most_seconds and not self._is_behind:
                self.note_gap()
            while self._early:
                self.let_through(self._early.pop())
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._gap.wait(), MARK_EVERY_SECONDS)
                began = time.time()
                if self._gap.is_set():
                    self._gap.clear()
                    await self._patiently("the list of channels", self._sweep)
                if not self._gap.is_set() and await self._adapter.is_listening():
                    self._is_behind, self._heard = False, began
                    self._reading.clear()
                    with suppress(StorageError):
                        await self._database.write(marks.put, self._heard_mark, began)
        finally:
            self._cancel_reads()
            await self._background.stop()

    def _cancel_reads(self) -> None:
        for task in self._reading.values():
            task.cancel()
        self._reading.clear()

    @property
    def _since(self) -> float:
        return max(self._first, self._heard - OVERLAP_SECONDS, time.time() - self._most_seconds)

    async def _sweep(self) -> None:
        known = await self._database.read(
            inbox.active_places, self._adapter.platform, self._since - KNOWN_PLACES_SECONDS
        )
        places: AsyncIterator[str] = self._adapter.places_to_read(known, self._since)
        async for place in places:
            await self._caught_up(place)
            if self._gap.is_set():
                return

    async def _caught_up(self, place: str) -> None:
        while True:
            if place not in self._reading:
                self._reading[place] = asyncio.create_task(self._patiently(place, lambda: self._read(place)))
            reading = self._reading[place]
            await asyncio.wait([reading])
            if not reading.cancelled():
                return

    async def _read(self, place: str) -> None:
        found = await self._adapter.messages_since(place, self._since)
        for message in await self._database.read(inbox.unknown, found):
            await self._receive(message)

    async def _patiently(self, what: str, work: Callable[[], Awaitable[None]]) -> None:
        wait = 0.25
        while True:
            try:
                return await work()
            except Undeliverable as error:
                return log.debug("Cannot catch up on %s: %s", what, error)
            except TryLater as error:
                await asyncio.sleep(error.seconds)
            except StorageError as error:
                self._database.complain(error)
                await asyncio.sleep(1)
            except Exception as error:
                log.warning("Catching up on %s failed, and will be tried again: %s", what, describe(error))
                await asyncio.sleep(wait := min(wait * 2, 30))
