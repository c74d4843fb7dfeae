"""Stores the failures of this process's real requests, so that health can report those of every process."""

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
TRY_AGAIN_SECONDS = 30  # health itself tries a service that was down, if no request has done so for this long
MOST_NAMED = 3

Sources = Callable[[], Iterable[tuple[str, ServiceOutcomes]]]
"""Returns the outcomes of some services, each with the name of the health check that reports it."""


class RecentFailures:
    """Copies the outcomes of calls to services into the database, and reads the recent failures back."""

    def __init__(self, database: Database, sources: Sources) -> None:
        self._database = database
        self._sources = [sources]
        self._unstored: dict[Key, ServiceOutcome] = {}
        self._storing = asyncio.Lock()

    def watch(self, part: str, outcomes: ServiceOutcomes) -> None:
        """Also store these outcomes, for the health check that is named `part`."""
        self._sources.append(lambda: [(part, outcomes)])

    async def run(self) -> None:
        """Store new outcomes every second, until cancelled."""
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
        """Raise SaysoError with the part's recent failures, if there are any.

        `subjects` leaves out what the bot no longer uses. `try_again` is first called for each subject whose outage is
        stale, to see whether it has ended.
        """
        wanted = None if subjects is None else set(subjects)
        found = await self._of(part, wanted)
        stale_before = time.time() - TRY_AGAIN_SECONDS
        stale = [name for name, failure in found.items() if failure.is_outage and failure.created < stale_before]
        if stale and try_again:
            await asyncio.gather(*map(try_again, stale), return_exceptions=True)
            found = await self._of(part, wanted)
        problems = [f"{duration(time.time() - failure.created)} ago, {failure.problem}" for failure in found.values()]
        if problems:
            more = f" And {len(problems) - MOST_NAMED} more." if len(problems) > MOST_NAMED else ""
            sentences = [f"{problem.rstrip('.')}." for problem in problems[-MOST_NAMED:]]
            raise SaysoError(" ".join(sentences) + more)

    async def _of(self, part: str, wanted: set[str] | None) -> dict[str, ServiceOutcome]:
        """The part's recent failures in any process, by subject."""
        await self._store()
        recent = await self._database.read(failures.recent)
        return {
            name: failure
            for (its_part, name), failure in recent.items()
            if its_part == part and (wanted is None or name in wanted)
        }

    async def _store(self) -> None:
        """Store new outcomes. A success is written only if it ends a failure, so that a healthy bot writes nothing."""
        async with self._storing:
            for source in self._sources:
                for part, outcomes in source():
                    self._unstored |= {(part, subject): outcome for subject, outcome in outcomes.take().items()}
            if not self._unstored:
                return
            known = await self._database.read(failures.recent)
            changes = {key: outcome for key, outcome in self._unstored.items() if outcome.problem or key in known}
            if changes:
                await self._database.locking("failures").write(failures.store, changes)
            self._unstored = {}
