"""Collects what has really failed in this process, and reports for health what has failed in any."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from ...config.errors import SaysoError
from ...memory.database import Database, StorageError
from ...memory.records import failures
from ...memory.records.failures import Key, ServiceOutcome, ServiceOutcomes
from ..formatting import duration

STORE_EVERY_SECONDS = 1
TRY_AGAIN_SECONDS = 30  # with no customer's request since, after which health itself tries a service that was down
MOST_NAMED = 3

Sources = Callable[[], Iterable[tuple[str, ServiceOutcomes]]]
"""Each with the part of health that it belongs to."""


class RecentFailures:
    def __init__(self, database: Database, sources: Sources) -> None:
        self._database = database
        self._sources = [sources]
        self._unstored: dict[Key, ServiceOutcome] = {}
        self._storing = asyncio.Lock()

    def watch(self, part: str, outcomes: ServiceOutcomes) -> None:
        self._sources.append(lambda: [(part, outcomes)])

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            await asyncio.sleep(STORE_EVERY_SECONDS)
            with suppress(StorageError):
                await self._store()

    async def require_none(
        self,
        part: str,
        subjects: Iterable[str] | None = None,
        try_again: Callable[[str], Awaitable[object]] | None = None,
    ) -> None:
        """Raise with the part's recent failures, if any. `subjects` leaves out what the bot no longer uses."""
        wanted = None if subjects is None else set(subjects)
        found = await self._of(part, wanted)
        stale = [name for name, one in found.items() if one.is_outage and one.created < time.time() - TRY_AGAIN_SECONDS]
        if stale and try_again:
            await asyncio.gather(*map(try_again, stale), return_exceptions=True)
            found = await self._of(part, wanted)
        problems = [f"{duration(time.time() - one.created)} ago, {one.problem}" for one in found.values()]
        if problems:
            more = f" And {len(problems) - MOST_NAMED} more." if len(problems) > MOST_NAMED else ""
            raise SaysoError(" ".join(f"{problem.rstrip('.')}." for problem in problems[-MOST_NAMED:]) + more)

    async def _of(self, part: str, wanted: set[str] | None) -> dict[str, ServiceOutcome]:
        await self._store()
        recent = await self._database.read(failures.recent)
        return {name: one for (own, name), one in recent.items() if own == part and (wanted is None or name in wanted)}

    async def _store(self) -> None:
        """A success is written only if it ends a failure, so that a healthy bot writes nothing."""
        async with self._storing:
            for part, outcomes in (pair for source in self._sources for pair in source()):
                self._unstored |= {(part, subject): one for subject, one in outcomes.take().items()}
            if not self._unstored:
                return
            known = await self._database.read(failures.recent)
            changes = {key: one for key, one in self._unstored.items() if one.problem or key in known}
            if changes:
                await self._database.write(failures.store, changes)
            self._unstored = {}
