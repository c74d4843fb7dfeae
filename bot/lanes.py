"""Works off one queue: each lane in order, and the lanes side by side."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Generic, Protocol, TypeVar

from sqlalchemy import Connection

from ..config.errors import describe
from ..memory import queues
from ..memory.database import Database, StorageError

RETRY_SECONDS = 1

log = logging.getLogger(__name__)


class Item(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def lane(self) -> str: ...


T = TypeVar("T", bound=Item)
R = TypeVar("R")


class Lanes(Generic[T]):
    """`work` must take its item out of the queue. It is told whether the item may have been begun before."""

    def __init__(
        self,
        database: Database,
        queue: str,
        heads: Callable[[Connection, str, Collection[str], int], Sequence[T]],
        work: Callable[[T, bool], Awaitable[None]],
        limit: int,
    ) -> None:
        self.queue = queue
        self._database = database
        self._heads = heads
        self._work = work
        self._limit = limit
        self._busy: dict[str, asyncio.Task[None]] = {}
        self._woken = asyncio.Event()
        self._waiting: dict[str | None, list[asyncio.Future[None]]] = {}
        self._pump: asyncio.Task[None] | None = None
        self._interrupted: set[int] = set()

    async def note_inherited(self) -> None:
        """Call before anything is added: what now heads a lane, an earlier process may have begun."""
        self._interrupted = await self._database.read(queues.head_ids, self.queue)

    def start(self) -> None:
        self._pump = asyncio.create_task(self._run())
        self.wake()

    def wake(self) -> None:
        self._woken.set()

    async def stop(self, grace: float) -> None:
        """Start nothing new, give what is running some seconds, and leave the rest for the next start."""
        if self._pump:
            self._pump.cancel()
            await asyncio.wait([self._pump])
        if self._busy and grace:
            await asyncio.wait(self._busy.values(), timeout=grace)
        for task in self._busy.values():
            task.cancel()
        if self._busy:
            await asyncio.wait(self._busy.values(), timeout=5)

    async def drained(self, lane: str | None = None, through: int | None = None) -> None:
        """Wait until the lane, or the whole queue, has nothing pending up to this id."""
        await self.read_when_drained(lambda _: None, lane, through)

    async def read_when_drained(
        self, job: Callable[[Connection], R], lane: str | None, through: int | None = None
    ) -> R:
        def look(connection: Connection) -> list[R]:
            oldest = queues.oldest_pending(connection, self.queue, lane)
            return [job(connection)] if oldest is None or (through and oldest[0] > through) else []

        while True:
            released, waiting = asyncio.get_running_loop().create_future(), self._waiting.setdefault(lane, [])
            waiting.append(released)
            try:
                if (through or lane not in self._busy) and (found := await self._database.read(look)):
                    return found[0]
                await released
            finally:
                waiting.remove(released)
                if not waiting:
                    del self._waiting[lane]

    async def _run(self) -> None:
        while await self._woken.wait():
            self._woken.clear()
            if (free := self._limit - len(self._busy)) <= 0:
                continue
            try:
                items = await self._database.read(self._heads, self.queue, set(self._busy), free)
            except StorageError as error:
                self._database.complain(error)
                continue
            for item in items:
                self._busy[item.lane] = asyncio.create_task(self._take(item))

    async def _take(self, item: T) -> None:
        try:
            await self._work(item, item.id in self._interrupted)
            self._interrupted.discard(item.id)
        except Exception as error:
            log.error("Work in %s failed, and will be tried again: %s", item.lane, describe(error))
            log.debug("Its traceback", exc_info=error)
            if not isinstance(error, StorageError):
                self._interrupted.add(item.id)
            await asyncio.sleep(RETRY_SECONDS)
        finally:
            del self._busy[item.lane]
            for released in (*self._waiting.get(item.lane, ()), *self._waiting.get(None, ())):
                if not released.done():
                    released.set_result(None)
            self.wake()
