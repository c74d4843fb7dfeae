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
from ..admin import audit_export, reports, run_trace
from ..formatting import duration
from . import diagrams
from .rendering import NEWEST, ROWS, PageRequest

DAYS = 14
TURNS = 10
OUTCOMES = ("answered", "declined", "not helpful", "handed over", "with staff", "waiting", "replied", "failed")


async def overview(page_request: PageRequest) -> web.Response:
    days = await page_request.database.read(daily_stats.by_day, DAYS)
    charts = [
        *(
            diagrams.chart(name.capitalize(), days, itemgetter(name), "{:,.0f}".format)
            for name in ("answered", "declined", "escalated")
        ),
        diagrams.chart("Mean answer time", days, reports.answer_seconds, duration),
        diagrams.chart("Mean time to approval", days, reports.decision_seconds, duration),
        diagrams.chart("Tokens", days, itemgetter("tokens"), "{:,.0f}".format),
    ]
    totals = sum(days.values(), Counter[str]())
    return page_request.page(
        "overview", health=await page_request.bot.health(), charts=charts, totals=totals, days=DAYS
    )


async def conversations(page_request: PageRequest) -> web.Response:
    wanted = (page_request.asked("q"), page_request.asked("outcome"), page_request.asked("platform"))
    rows, before = await page_request.database.read(browse.turns, *wanted, page_request.number("before"), ROWS)
    older = before and page_request.with_query(before=before)
    platforms = list(dict.fromkeys([*page_request.bot.platform_names, "local"]))
    return page_request.page("conversations", rows=rows, older=older, outcomes=OUTCOMES, platforms=platforms)


def _turns(connection: Connection, conversation: str, before: int) -> list[dict[str, Any]]:
    """A run's trace stands with the last of its turns."""
    by_turn = browse.transcript(connection, conversation, before, TURNS + 1)
    last = {lines[0].run_id: turn for turn, lines in by_turn.items()}
    found = {turn: run for run_id, turn in last.items() if (run := runs.find(connection, id=run_id))}
    return [
        {"number": turn, "lines": lines, "trace": run_trace.of(connection, found[turn]) if turn in found else None}
        for turn, lines in by_turn.items()
    ]


async def conversation(page_request: PageRequest) -> web.Response:
    """`at` is a turn to show, with a few on each side."""
    at = page_request.number("at")
    before = page_request.number(
        "before", await page_request.database.read(browse.turn_after, page_request.asked("id"), at, 4) or NEWEST
    )
    turns = await page_request.database.read(_turns, page_request.asked("id"), before)
    earlier = page_request.with_query(before=turns[1]["number"]) if len(turns) > TURNS else None
    shown = [
        turn | {"picture": diagrams.of_flow(page_request.bot.profile.flow, turn["trace"])} for turn in turns[-TURNS:]
    ]
    return page_request.page(
        "conversation", 200 if turns else 404, turns=shown, earlier=earlier, at=at, has_later=before < NEWEST
    )


async def approvals(page_request: PageRequest) -> web.Response:
    records = await page_request.database.read(audit.newest, page_request.number("before"), ROWS + 1)
    skip = min(page_request.number("skip", 0), 10**6)
    waiting = await page_request.database.read(reports.waiting, skip + ROWS + 1)
    return page_request.page(
        "approvals",
        waiting=waiting[skip : skip + ROWS],
        more=page_request.with_query(skip=skip + ROWS) if len(waiting) > skip + ROWS else None,
        records=[audit_export.as_row(record) for record in records[:ROWS]],
        older=page_request.with_query(before=records[ROWS - 1]["id"]) if len(records) > ROWS else None,
    )


async def audit_file(page_request: PageRequest) -> web.StreamResponse:
    headers = {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": 'attachment; filename="audit.csv"'}
    await (response := web.StreamResponse(headers=headers)).prepare(page_request.request)
    await response.write(("\ufeff" + ",".join(audit_export.COLUMNS) + "\r\n").encode())  # Excel needs the mark
    async for row in audit_export.every_row(page_request.database):
        csv.writer(line := io.StringIO()).writerow(audit_export.as_cells(row))
        await response.write(line.getvalue().encode())
    return response
