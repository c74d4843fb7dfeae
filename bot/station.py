"""One platform at work: its adapter, and the queues of its turns, presses and outgoing messages."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress

from sqlalchemy import Connection

from ..adapters.adapter import Adapter, Receiver
from ..config.errors import ConfigError, SaysoError, describe
from ..config.schema import Settings
from ..memory import inbox, outbox, queues, runs
from ..memory.database import Database
from ..memory.inbox import Event
from ..memory.messages import Outgoing
from . import speech, wording
from .delivery import Delivery
from .lanes import Lanes

Work = Callable[[Adapter, Event], Awaitable[None]]

SENDING_LANES = 500
PRESS_LANES = 50
SUSPECT_AFTER = 2  # restarts in mid-turn, after which a turn runs apart from other such turns
SET_ASIDE_AFTER = 5
FLUSH_SECONDS = 5
LONGEST_RECONNECT_SECONDS = 300

log = logging.getLogger(__name__)


class Station:
    def __init__(
        self, database: Database, adapter: Adapter, settings: Settings, take_turn: Work, take_press: Work
    ) -> None:
        self.adapter = adapter
        self._database = database
        self._settings = settings
        self._work = {"message": take_turn, "resume": take_turn, "press": take_press}
        self._suspects = asyncio.Lock()
        self._problem: str | None = "not started yet"
        platform, most_turns = adapter.platform, settings.limits.concurrent_turns
        deliver = Delivery(database, adapter, settings).deliver
        self.turns = Lanes(database, queues.name(platform, "turns"), inbox.heads, self._take, most_turns)
        self.presses = Lanes(database, queues.name(platform, "presses"), inbox.heads, self._take, PRESS_LANES)
        self.letters = Lanes(database, queues.name(platform, "letters"), outbox.heads, deliver, SENDING_LANES)
        self.lanes = (self.presses, self.turns, self.letters)

    @property
    def is_connected(self) -> bool:
        return self._problem is None

    async def connect(self, receiver: Receiver) -> None:
        """One try. Only a mistake in the settings is raised; an outage leaves `is_connected` false."""
        try:
            await self.adapter.start(receiver)
        except Exception as error:
            await self.adapter.stop()
            self._problem = describe(error)
            if isinstance(error, ConfigError):
                raise
            log.error("Cannot reach %s, and will keep trying: %s", self.adapter.platform, self._problem)
        else:
            self._problem = None
            self.presses.start()
            self.letters.start()

    async def keep_connecting(self, receiver: Receiver) -> None:
        wait = 1
        while not self.is_connected:
            await asyncio.sleep(wait := min(wait * 2, LONGEST_RECONNECT_SECONDS))
            await self.connect(receiver)

    async def check(self) -> str:
        if self._problem:
            raise SaysoError(self._problem)
        return await self.adapter.check()

    async def disconnect(self) -> None:
        await self.presses.stop(FLUSH_SECONDS)
        if self.is_connected:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.letters.drained(), FLUSH_SECONDS)
        await self.letters.stop(0)
        await self.adapter.stop()

    async def _take(self, event: Event, was_begun: bool) -> None:
        if event.attempts >= SET_ASIDE_AFTER:
            return await self._database.write(self._set_aside, event)
        # One at a time, so that the turn which crashes the bot does not take its neighbours with it.
        async with self._suspects if event.attempts >= SUSPECT_AFTER else nullcontext():
            if was_begun:
                await self._database.write(inbox.count_attempt, event.id)
            await self._work[event.kind](self.adapter, event)

    def _set_aside(self, connection: Connection, event: Event) -> None:
        inbox.set_aside(connection, event.id)
        problem = f"A turn was set aside, because the bot stopped or failed in it {event.attempts} times."
        if event.kind == "resume":
            run = runs.get(connection, event.body["run"])
            runs.set_status(connection, run.id, "failed", problem)
            speech.conclude(connection, run, event.id, Outgoing(text=wording.FAILED))
            problem += f" Its run is {run.id}."
        speech.alert(connection, self._settings, event.lane, problem)
