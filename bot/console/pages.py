"""The pages that only read: Overview, Conversations and Approvals."""

import csv
import io
from collections import Counter
from operator import itemgetter
from typing import Any

from aiohttp import web
from sqlalchemy import Connection

from ...memory.history import browse
from ...memory.records import audit, daily_stats, runs
from ..admin import audit_export, listings, run_trace
from ..formatting import duration
from . import diagrams
from .rendering import NEWEST, ROWS, PageRequest

DAYS = 14
TURNS = 10
OUTCOMES = (
    "answered",
    "offered",
    "declined",
    "unanswered",
    "not helpful",
    "handed over",
    "with staff",
    "waiting",
    "replied",
    "smalltalk",
    "chatter",
    "failed",
)


async def overview(page_request: PageRequest) -> web.Response:
    """Render the Overview page: the health checks, and charts of the last days."""
    days = await page_request.database.read(daily_stats.by_day, DAYS)
    charts = [
        *(
            diagrams.chart(name.capitalize(), days, itemgetter(name), "{:,.0f}".format)
            for name in ("answered", "offered", "declined", "escalated")
        ),
        diagrams.chart("Mean answer time", days, listings.answer_seconds, duration),
        diagrams.chart("Mean time to approval", days, listings.decision_seconds, duration),
        diagrams.chart("Tokens", days, itemgetter("tokens"), "{:,.0f}".format),
    ]
    totals = sum(days.values(), Counter[str]())
    health = await page_request.bot.health()
    return page_request.page("overview", health=health, charts=charts, totals=totals, days=DAYS)


async def conversations(page_request: PageRequest) -> web.Response:
    """Render the list of turns, filtered by text, outcome and platform."""
    wanted = (page_request.asked("q"), page_request.asked("outcome"), page_request.asked("platform"))
    rows, before = await page_request.database.read(browse.turns, *wanted, page_request.number("before"), ROWS)
    older = before and page_request.with_query(before=before)
    platforms = list(dict.fromkeys([*page_request.bot.platform_names, "local"]))
    return page_request.page("conversations", rows=rows, older=older, outcomes=OUTCOMES, platforms=platforms)


def _turns(connection: Connection, conversation: str, before: int) -> list[dict[str, Any]]:
    """Read a conversation's latest turns before the turn `before`. A run's trace goes with the last of its turns."""
    by_turn = browse.transcript(connection, conversation, before, TURNS + 1)
    last = {lines[0].run_id: turn for turn, lines in by_turn.items()}
    run_by_turn = {turn: runs.find(connection, id=run_id) for run_id, turn in last.items()}
    turns: list[dict[str, Any]] = []
    for turn, lines in by_turn.items():
        run = run_by_turn.get(turn)
        trace = run_trace.of(connection, run) if run else None
        turns.append({"number": turn, "lines": lines, "trace": trace})
    return turns


async def conversation(page_request: PageRequest) -> web.Response:
    """Render one conversation. The parameter `at` is a turn to show, with a few on each side."""
    at = page_request.number("at")
    later_turn = await page_request.database.read(browse.turn_after, page_request.asked("id"), at, 4)
    before = page_request.number("before", later_turn or NEWEST)
    turns = await page_request.database.read(_turns, page_request.asked("id"), before)
    earlier = page_request.with_query(before=turns[1]["number"]) if len(turns) > TURNS else None
    shown = [
        turn | {"picture": diagrams.of_flow(page_request.bot.profile.flow, turn["trace"])} for turn in turns[-TURNS:]
    ]
    status = 200 if turns else 404
    return page_request.page("conversation", status, turns=shown, earlier=earlier, at=at, has_later=before < NEWEST)


async def approvals(page_request: PageRequest) -> web.Response:
    """Render the Approvals page: what is waiting, and the audit record."""
    records = await page_request.database.read(audit.newest, page_request.number("before"), ROWS + 1)
    skip = min(page_request.number("skip", 0), 10**6)
    waiting = await page_request.database.read(listings.waiting, skip + ROWS + 1)
    more = older = None
    if len(waiting) > skip + ROWS:
        more = page_request.with_query(skip=skip + ROWS)
    if len(records) > ROWS:
        older = page_request.with_query(before=records[ROWS - 1]["id"])
    return page_request.page(
        "approvals",
        waiting=waiting[skip : skip + ROWS],
        more=more,
        records=[audit_export.as_row(record) for record in records[:ROWS]],
        older=older,
    )


async def audit_file(page_request: PageRequest) -> web.StreamResponse:
    """Stream the whole audit record as a CSV download."""
    headers = {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": 'attachment; filename="audit.csv"'}
    response = web.StreamResponse(headers=headers)
    await response.prepare(page_request.request)
    first_line = "\ufeff" + ",".join(audit_export.COLUMNS) + "\r\n"  # Excel needs the byte order mark to read UTF-8
    await response.write(first_line.encode())
    async for row in audit_export.every_row(page_request.database):
        line = io.StringIO()
        csv.writer(line).writerow(audit_export.as_cells(row))
        await response.write(line.getvalue().encode())
    return response
