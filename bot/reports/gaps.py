"""Finds the gaps: questions that were declined or got "Not helpful". They are grouped by meaning."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cachetools import LRUCache
from sqlalchemy import Connection

from ...agents.flow.run import Services
from ...config.errors import SaysoError, describe
from ...config.schema.settings import Settings
from ...memory import checkpoints
from ...memory.database import Database, StorageError, key_values
from ...memory.history import browse
from ...memory.records import runs, saved_answers
from ...memory.records.runs import StoredRun
from ..formatting import clock, shortened
from ..handovers import saving

if TYPE_CHECKING:
    from ...memory.knowledge.embedder import Vectors

NEWEST = 500  # how many gaps are read, since each has to be embedded
SAME_MEANING = 0.65  # the similarity from which two questions share a group
ON_A_PAGE = 50
TOP = 5

_vectors: "LRUCache[tuple[str, str], Vectors]" = LRUCache(4 * NEWEST)  # so that each page does not embed them again

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gap:
    """A question that got no good answer, and the run in which it was asked."""

    run: StoredRun
    question: str

    @property
    def asked(self) -> float:
        return self.run.created


def _open_gaps(connection: Connection) -> list[Gap]:
    return [Gap(run, runs.question_of(connection, run)) for run in runs.newest_gaps(connection, NEWEST)]


def _change_times(connection: Connection) -> dict[str, float]:
    """Return when each document and each saved answer last changed, by its source."""
    saved = {answer.source: answer.saved for answer in saved_answers.everything(connection)}
    return browse.times_indexed(connection) | saved


def _was_given(connection: Connection, gap: Gap, quote: str) -> bool:
    """Whether the gap's run had already found this passage."""
    found = checkpoints.LOOKUP.values(runs.saved_steps(connection, gap.run.id))
    return any(hit.get("quote") == quote for hits in found for hit in hits)


async def _close_covered(database: Database, settings: Settings, services: Services, gaps: Sequence[Gap]) -> bool:
    """Close each gap whose best passage was written after the question, and was not found for its asker.

    Returns False if there was nothing new to check them against.
    """
    if not (services.index or services.saved_answers):  # as in a shell, which must leave the check to the bot
        return False
    written = await database.read(_change_times)
    newest = max(written.values(), default=0)
    if newest == await database.read(key_values.get, "gaps_checked"):
        return False
    for gap in gaps:
        if gap.asked >= newest:
            continue
        run = gap.run
        scopes = saving.scopes_for(settings, run.user, run.place, run.audience)
        found = await services.search(gap.question, place=run.place, scopes=scopes)
        if found.declined:
            continue
        best = found.hits[0]
        is_newer = written.get(best.source, 0) > gap.asked
        if is_newer and not await database.read(_was_given, gap, best.quote):
            await database.write(runs.note, run.id, is_gap=False)
    await database.write(key_values.put, "gaps_checked", newest)
    return True


async def grouped(database: Database, settings: Settings, services: Services) -> list[list[Gap]]:
    """Return the open gaps, grouped by meaning. The largest group comes first, and in each the newest question.

    While the embedder is down, only equal questions share a group.
    """
    gaps = await database.read(_open_gaps)
    if not gaps:
        return []
    try:
        await _vectors_of(gaps, services)  # raises if the embedder is down, before a poor search can close a gap
        if await _close_covered(database, settings, services, gaps):
            gaps = await database.read(_open_gaps)
        keys = _first_alike(await _vectors_of(gaps, services))
    except StorageError:
        raise
    except SaysoError as error:
        log.warning("Gaps are grouped by their words alone: %s", describe(error))
        keys = [gap.question.casefold() for gap in gaps]
    groups: dict[object, list[Gap]] = {}
    for key, gap in zip(keys, gaps, strict=True):
        groups.setdefault(key, []).append(gap)
    return sorted(groups.values(), key=len, reverse=True)


def _first_alike(vectors: Sequence["Vectors"]) -> list[int]:
    """Return, for each vector, the position of the one that began its group."""
    firsts: list[int] = []
    for at, vector in enumerate(vectors):
        alike = (first for first in dict.fromkeys(firsts) if vectors[first] @ vector >= SAME_MEANING)
        firsts.append(next(alike, at))
    return firsts


async def _vectors_of(gaps: Sequence[Gap], services: Services) -> list["Vectors"]:
    embedder = services.embedder_in_use()
    new = [gap for gap in gaps if (embedder.name, gap.run.id) not in _vectors]
    for gap, vector in zip(new, await embedder.embed([gap.question for gap in new]) if new else (), strict=True):
        _vectors[embedder.name, gap.run.id] = vector
    return [_vectors[embedder.name, gap.run.id] for gap in gaps]


async def top(database: Database, settings: Settings, services: Services, start: float, end: float) -> list[list[Gap]]:
    """Return the largest groups of the gaps that are from this period and still open."""
    groups = await grouped(database, settings, services)
    within = [[gap for gap in group if start <= gap.asked < end] for group in groups]
    return sorted(filter(None, within), key=len, reverse=True)[:TOP]


async def listing(database: Database, settings: Settings, services: Services, page: int) -> str:
    """Return one page of the answer to `/sayso gaps`. A group's number is the turn of its newest question."""
    groups = await grouped(database, settings, services)
    if not groups:
        return "There are no open gaps."
    lines = [
        f"{len(group):>3} × {shortened(group[0].question, 120)}  (#{group[0].run.turn}, last {clock(group[0].asked)})"
        for group in groups[(page - 1) * ON_A_PAGE : page * ON_A_PAGE]
    ]
    if not lines:
        return f"There is no such page. There are {len(groups)} gaps, and {ON_A_PAGE} on a page."
    if len(groups) > page * ON_A_PAGE:
        lines.append(f"… and {len(groups) - page * ON_A_PAGE} more: /sayso gaps {page + 1}")
    if sum(map(len, groups)) == NEWEST:
        lines.append(f"These are from the latest {NEWEST:,} questions. Older ones show as these are closed.")
    lines.append(
        "Close one with /sayso answers add QUESTION | ANSWER, in the documents, or with /sayso gaps dismiss NUMBER."
    )
    return "\n".join(lines)


async def dismiss(database: Database, settings: Settings, services: Services, numbers: Collection[int]) -> str:
    """Close the groups that have these numbers. A question that is asked again is a new gap."""
    groups = await grouped(database, settings, services)
    by_number = {gap.run.turn: group for group in groups for gap in group}
    unknown = [number for number in numbers if number not in by_number]
    if unknown:
        raise SaysoError(f"There is no open gap #{unknown[0]}, so nothing was dismissed. /sayso gaps lists them.")
    run_ids = {gap.run.id for number in numbers for gap in by_number[number]}
    await database.write(set_open, run_ids, False)
    return f"Questions dismissed: {len(run_ids)}."


def set_open(connection: Connection, run_ids: Collection[str], is_open: bool) -> None:
    """Close the gaps of these runs, or open them again. A run that has been erased is passed over."""
    for run_id in run_ids:
        runs.note(connection, run_id, is_gap=is_open)
