"""Questions that were declined or got "Not helpful", grouped by meaning."""

from dataclasses import dataclass

from sqlalchemy import Connection, select, true

from ...agents.flow.run import Services
from ...agents.templates import as_text
from ...config.fields import PLAYGROUND
from ...memory import answers, marks, runs, tables
from ...memory.database import Database
from ..approvals.cards import clock, shortened
from . import traces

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
    run = tables.runs.c
    query = select(tables.runs).where(run.is_gap.is_(true()), ~run.place.startswith(f"{PLAYGROUND}:"))
    rows = connection.execute(query.order_by(run.created.desc()).limit(NEWEST))
    return [Gap(row.id, as_text(row.state.get("input", "")), row.place, row.created) for row in rows]


def _written(connection: Connection) -> dict[str, float]:
    """When each source last changed."""
    indexed = connection.execute(select(tables.documents.c.source, tables.documents.c.indexed))
    return {row.source: row.indexed for row in indexed} | {
        one.source: one.saved for one in answers.everything(connection)
    }


def _was_given(connection: Connection, gap: Gap, quote: str) -> bool:
    run = runs.find(connection, id=gap.run_id)
    return run is not None and any(hit["quote"] == quote for hit in traces.of(connection, run).passages)


async def _close_covered(database: Database, services: Services) -> None:
    """A gap is covered by something that was written since, and that its asker was not given."""
    written = await database.read(_written)
    if (newest := max(written.values(), default=0)) == await database.read(marks.get, "gaps_checked"):
        return
    for gap in await database.read(_open):
        if gap.asked < newest and not (found := await services.search(gap.question, place=gap.place)).declined:
            best = found.hits[0]
            if written.get(best.source, 0) > gap.asked and not await database.read(_was_given, gap, best.quote):
                await database.write(runs.note, gap.run_id, is_gap=False)
    await database.write(marks.put, "gaps_checked", newest)


async def grouped(database: Database, services: Services) -> list[list[Gap]]:
    """The largest group first, and in each the newest question."""
    await _close_covered(database, services)
    if not (gaps := await database.read(_open)):
        return []
    vectors = await services.embedder_in_use().embed([gap.question for gap in gaps])
    groups: dict[int, list[Gap]] = {}
    for at, gap in enumerate(gaps):
        first = next((other for other in groups if vectors[other] @ vectors[at] >= SAME_MEANING), at)
        groups.setdefault(first, []).append(gap)
    return sorted(groups.values(), key=len, reverse=True)


async def report(database: Database, services: Services) -> str:
    if not (groups := (await grouped(database, services))[:SHOWN]):
        return "There are no open gaps."
    lines = [
        f"{len(group):>3} × {shortened(group[0].question, 120)}  (last {clock(group[0].asked)})" for group in groups
    ]
    return "\n".join([*lines, "Close one with /sayso answers add QUESTION | ANSWER, or in the documents."])
