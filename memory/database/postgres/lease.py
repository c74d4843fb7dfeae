"""The time for which a bot is sure that it alone holds the database's lock, and so may send."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager

from ....config.errors import SaysoError

LEASE_SECONDS = 5


class Lease:
    """Lets sends go ahead between two times of the event loop's clock. Each renewal moves the second one."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.starts = 0.0
        self._ends = 0.0
        self._renewed = asyncio.Event()
        self._guarded: set[asyncio.Timeout] = set()

    def renew(self, held_at: float) -> None:
        """Note that the lock was held at this time or later."""
        self._ends = held_at + LEASE_SECONDS
        for timeout in self._guarded:
            if not timeout.expired():
                timeout.reschedule(self._ends)
        self._renewed.set()

    @asynccontextmanager
    async def guard(self) -> AsyncGenerator[None]:
        """Wait until the lease holds, and cancel the block if it runs out."""
        while not self.starts <= self._loop.time() < self._ends:
            self._renewed.clear()
            await self._renewed.wait()
        timeout = asyncio.timeout_at(self._ends)
        try:
            async with timeout:
                self._guarded.add(timeout)
                yield
        except TimeoutError:
            if timeout.expired():
                raise SaysoError("PostgreSQL has not confirmed that this is still the only running bot") from None
            raise
        finally:
            self._guarded.discard(timeout)
