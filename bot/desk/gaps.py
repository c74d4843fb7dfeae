"""Questions that were declined or got "Not helpful", grouped by meaning."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, literal_column, select

from ...agents.flow.run import Services
from ...agents.templates import as_text
from ...memory import answers, runs, tables
from ...memory.database import Database
from ..approvals.cards import clock, shortened

NEWEST = 300  # each is searched for again
SAME_MEANING = 0.65
SHOWN = 20


@dataclass(frozen=True)
class Gap:
    run_id: str
    question: str
    place: str
    asked: float
    seen: list[str]
    """The passages that it was answered from."""


def _open(connection: Connection) -> list[Gap]:
    query = (
        select(tables.runs).where(tables.runs.c.is_gap.is_(literal_column("1"))).order_by(tables.runs.c.created.desc())
    )
    return [
        Gap(row.id, as_text(row.state.get("input", "")), row.place, row.created, _quotes(connection, row.id))
        for row in connection.execute(query.limit(NEWEST)).all()
    ]


def _quotes(connection: Connection, run_id: str) -> list[str]:
    lookups = [step.value for step in runs.saved_steps(connection, run_id) if step.kind == "lookup"]
    return [hit["quote"] for hits in lookups for hit in hits if "quote" in hit]


def _written(connection: Connection, source: str) -> float:
    saved = [one.saved for one in answers.everything(connection) if one.source == source]
    indexed = select(func.max(tables.documents.c.indexed)).where(tables.documents.c.source == source)
    return saved[0] if saved else connection.scalar(indexed) or 0


async def _is_covered(database: Database, services: Services, gap: Gap) -> bool:
    """By something written since."""
    from ...memory.knowledge.search import Found

    found = await services.index.search(gap.question, place=gap.place) if services.index else Found([], True)
    found = await services.saved_answers.before(found, gap.question) if services.saved_answers else found
    if found.declined or found.hits[0].quote in gap.seen:
        return False
    return await database.read(_written, found.hits[0].source) > gap.asked


async def report(database: Database, services: Services) -> str:
    gaps: list[Gap] = []
    for gap in await database.read(_open):
        if await _is_covered(database, services, gap):
            await database.write(runs.note, gap.run_id, is_gap=False)
        else:
            gaps.append(gap)
    if not gaps:
        return "There are no open gaps."
    vectors = await services.embedder_in_use().embed([gap.question for gap in gaps])
    groups: dict[int, list[Gap]] = {}
    for at, gap in enumerate(gaps):
        first = next((other for other in groups if vectors[other] @ vectors[at] >= SAME_MEANING), at)
        groups.setdefault(first, []).append(gap)
    largest = sorted(groups.values(), key=len, reverse=True)[:SHOWN]
    lines = [
        f"{len(group):>3} × {shortened(group[0].question, 120)}  (last {clock(group[0].asked)})" for group in largest
    ]
    return "\n".join([*lines, "Close one with /sayso answers add QUESTION | ANSWER, or in the documents."])
