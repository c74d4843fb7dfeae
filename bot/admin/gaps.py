"""Finds the gaps: questions that were declined or got "Not helpful". They are grouped by meaning."""

from dataclasses import dataclass

from sqlalchemy import Connection

from ...agents.flow.run import Services
from ...agents.flow.templates import as_text
from ...memory.database import Database, key_values
from ...memory.history import browse
from ...memory.records import runs, saved_answers
from ..formatting import clock, shortened
from . import run_trace

NEWEST = 300  # how many gaps are read, since each has to be embedded again
SAME_MEANING = 0.65  # the similarity from which two questions share a group
SHOWN = 20


@dataclass(frozen=True)
class Gap:
    """A question that got no good answer, with where and when it was asked."""

    run_id: str
    question: str
    place: str
    asked: float


def _open_gaps(connection: Connection) -> list[Gap]:
    newest = runs.newest_gaps(connection, NEWEST)
    return [Gap(run.id, as_text(run.state.get("input", "")), run.place, run.created) for run in newest]


def _change_times(connection: Connection) -> dict[str, float]:
    """Return when each document and each saved answer last changed, by its source."""
    saved = {answer.source: answer.saved for answer in saved_answers.everything(connection)}
    return browse.times_indexed(connection) | saved


def _was_given(connection: Connection, gap: Gap, quote: str) -> bool:
    """Whether the gap's run had already found this passage."""
    run = runs.find(connection, id=gap.run_id)
    return run is not None and any(hit["quote"] == quote for hit in run_trace.of(connection, run).passages)


async def _close_covered(database: Database, services: Services) -> None:
    """Close each gap whose best passage was written after the question, and was not found for its asker."""
    written = await database.read(_change_times)
    newest = max(written.values(), default=0)
    if newest == await database.read(key_values.get, "gaps_checked"):
        return
    for gap in await database.read(_open_gaps):
        if gap.asked >= newest:
            continue
        found = await services.search(gap.question, place=gap.place)
        if found.declined:
            continue
        best = found.hits[0]
        is_newer = written.get(best.source, 0) > gap.asked
        if is_newer and not await database.read(_was_given, gap, best.quote):
            await database.write(runs.note, gap.run_id, is_gap=False)
    await database.write(key_values.put, "gaps_checked", newest)


async def grouped(database: Database, services: Services) -> list[list[Gap]]:
    """Return the open gaps, grouped by meaning. The largest group comes first, and in each the newest question."""
    await _close_covered(database, services)
    gaps = await database.read(_open_gaps)
    if not gaps:
        return []
    vectors = await services.embedder_in_use().embed([gap.question for gap in gaps])
    groups: dict[int, list[Gap]] = {}
    for at, gap in enumerate(gaps):
        first = next((other for other in groups if vectors[other] @ vectors[at] >= SAME_MEANING), at)
        groups.setdefault(first, []).append(gap)
    return sorted(groups.values(), key=len, reverse=True)


async def report(database: Database, services: Services) -> str:
    """Return the answer to `/sayso gaps`."""
    groups = (await grouped(database, services))[:SHOWN]
    if not groups:
        return "There are no open gaps."
    lines = [
        f"{len(group):>3} × {shortened(group[0].question, 120)}  (last {clock(group[0].asked)})" for group in groups
    ]
    return "\n".join([*lines, "Close one with /sayso answers add QUESTION | ANSWER, or in the documents."])
