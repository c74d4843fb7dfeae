"""Questions that were declined or got "Not helpful", grouped by meaning."""

from dataclasses import dataclass

from sqlalchemy import Connection

from ...agents.flow.run import Services
from ...agents.flow.templates import as_text
from ...memory.database import Database, key_values
from ...memory.history import browse
from ...memory.records import runs, saved_answers
from ..formatting import clock, shortened
from . import run_trace

NEWEST = 300  # each is embedded again
SAME_MEANING = 0.65
SHOWN = 20


@dataclass(frozen=True)
class Gap:
    run_id: str
    question: str
    place: str
    asked: float


def _open(connection: Connection) -> list[Gap]:
    newest = runs.newest_gaps(connection, NEWEST)
    return [Gap(run.id, as_text(run.state.get("input", "")), run.place, run.created) for run in newest]


def _written(connection: Connection) -> dict[str, float]:
    """When each document and each saved answer last changed."""
    saved = {answer.source: answer.saved for answer in saved_answers.everything(connection)}
    return browse.times_indexed(connection) | saved


def _was_given(connection: Connection, gap: Gap, quote: str) -> bool:
    run = runs.find(connection, id=gap.run_id)
    return run is not None and any(hit["quote"] == quote for hit in run_trace.of(connection, run).passages)


async def _close_covered(database: Database, services: Services) -> None:
    """A gap is covered by something that was written since, and that its asker was not given."""
    written = await database.read(_written)
    newest = max(written.values(), default=0)
    if newest == await database.read(key_values.get, "gaps_checked"):
        return
    for gap in await database.read(_open):
        if gap.asked < newest and not (found := await services.search(gap.question, place=gap.place)).declined:
            best = found.hits[0]
            if written.get(best.source, 0) > gap.asked and not await database.read(_was_given, gap, best.quote):
                await database.write(runs.note, gap.run_id, is_gap=False)
    await database.write(key_values.put, "gaps_checked", newest)


async def grouped(database: Database, services: Services) -> list[list[Gap]]:
    """The largest group first, and in each the newest question."""
    await _close_covered(database, services)
    gaps = await database.read(_open)
    if not gaps:
        return []
    vectors = await services.embedder_in_use().embed([gap.question for gap in gaps])
    groups: dict[int, list[Gap]] = {}
    for at, gap in enumerate(gaps):
        first = next((other for other in groups if vectors[other] @ vectors[at] >= SAME_MEANING), at)
        groups.setdefault(first, []).append(gap)
    return sorted(groups.values(), key=len, reverse=True)


async def report(database: Database, services: Services) -> str:
    groups = (await grouped(database, services))[:SHOWN]
    if not groups:
        return "There are no open gaps."
    lines = [
        f"{len(group):>3} × {shortened(group[0].question, 120)}  (last {clock(group[0].asked)})" for group in groups
    ]
    return "\n".join([*lines, "Close one with /sayso answers add QUESTION | ANSWER, or in the documents."])
