"""The Overview page: what needs attention now, and then the report and the daily charts."""

import time
from collections import Counter
from dataclasses import dataclass
from operator import itemgetter

from aiohttp import web
from cachetools import LRUCache
from sqlalchemy import Connection

from ...config.errors import SaysoError
from ...memory.records import approvals, daily_stats, document_sets, flags, handovers, proposals
from ...memory.records.daily_stats import DAY
from ..admin import listings
from ..formatting import duration
from ..observability.health import describe_pauses
from ..reports import figures, gaps, writing
from ..reports.figures import ALL, Report
from . import diagrams
from .rendering import PageRequest

DAYS = 14
REPORT_DAYS = 7
LONGEST_REPORT_DAYS = 3660
COUNTED_REQUESTS = 500
MANY_CONVERSATIONS = 500
REUSED_SECONDS = 300  # a report on so many, which is slow to count


@dataclass(frozen=True)
class Concern:
    """Something that needs attention, with the page on which to see to it."""

    text: str
    path: str = ""
    is_serious: bool = False


def _concerns(connection: Connection) -> list[Concern]:
    found = [Concern(describe_pauses(connection), is_serious=True)]
    found += [Concern(f"Customers get this notice: {text}") for text in flags.of_kind(connection, "notice").values()]
    recent = sum(daily_stats.by_day(connection, 2).values(), Counter[str]())
    cases = handovers.all_open(connection)
    requests = approvals.longest_pending(connection, COUNTED_REQUESTS)
    unknown = sum(bool(request.request.unknown) for request in requests)
    of_those = f", of the oldest {COUNTED_REQUESTS}" if len(requests) == COUNTED_REQUESTS else ""
    pending = "/approvals?status=pending"
    serious = [
        ("Urgent cases", sum(case.priority == "urgent" for case in cases), "/inbox"),
        (f"Actions with an unknown outcome{of_those}", unknown, pending),
        ("Turns that failed, today and yesterday", recent["failed"], "/conversations?outcome=failed"),
        ("Failures of a model or a tool, today and yesterday", recent["alerts"], "/conversations"),
    ]
    problems = sum(len(sync.problems) for sync in document_sets.latest(connection))
    others = [
        ("Cases in which the customer waits for us", sum(bool(case.asked) for case in cases), "/inbox"),
        (f"Requests that wait for approval{of_those}", len(requests) - unknown, pending),
        ("Problems with documents", problems, "/knowledge#sources"),
        ("Proposed answers", proposals.count_open(connection), "/knowledge#proposed"),
    ]
    for rows in (serious, others):
        found += [Concern(f"{what}: {count:,}", path, rows is serious) for what, count, path in rows if count]
    return [concern for concern in found if concern.text]


class Overview:
    """Serves the page, and keeps the reports that were slow to count."""

    def __init__(self) -> None:
        self._reports = LRUCache[tuple[float | None, float | None], tuple[Report, float]](8)

    async def page(self, page_request: PageRequest) -> web.Response:
        bot = page_request.bot
        health = await bot.health()
        report = counted_at = None
        problem = ""
        try:
            report, counted_at = await self._report(page_request)
        except ValueError as error:
            problem = str(error)
        kind, _, name = page_request.asked("of").partition(" ")
        group = (kind, name) if name else ALL
        top: list[list[gaps.Gap]] = []
        if report and group == ALL:
            top = await gaps.top(bot.database, bot.profile.settings, bot.profile.services, report.start, report.end)
        days = await page_request.database.read(daily_stats.by_day, DAYS)
        return page_request.page(
            "overview",
            health=health,
            concerns=await page_request.database.read(_concerns),
            report=report,
            counted_at=counted_at,
            problem=problem,
            group=group,
            labels=writing.LABELS,
            in_words=writing.in_words,
            top_gaps=top,
            charts=_charts(days),
            totals=sum(days.values(), Counter[str]()),
            days=DAYS,
        )

    async def _report(self, page_request: PageRequest) -> tuple[Report, float | None]:
        """Return the report for the chosen days, and when it was counted if that was earlier.

        Raises ValueError if the days make no period.
        """
        try:
            first, last = page_request.midnight("from"), page_request.midnight("to")
        except SaysoError as error:
            raise ValueError(str(error)) from None
        kept = self._reports.get((first, last))
        if kept and time.time() - kept[1] < REUSED_SECONDS and not page_request.asked("afresh"):
            return kept
        end = time.time() if first is None and last is None else (last or time.time() // DAY * DAY) + DAY
        days = REPORT_DAYS if first is None else round((end - first) / DAY)
        if end > time.time() + LONGEST_REPORT_DAYS * DAY:
            raise ValueError("The last day is over ten years from now. Choose an earlier one.")
        if not 0 < days <= LONGEST_REPORT_DAYS or end < 2 * days * DAY:
            raise ValueError("Choose a first day that is not after the last, and at most ten years before it.")
        report = await page_request.database.read(figures.report, page_request.bot.profile.settings, end, days)
        if sum(period.conversations for period in report.of(ALL)) >= MANY_CONVERSATIONS:
            self._reports[first, last] = report, time.time()
        return report, None


def _charts(days: dict[int, Counter[str]]) -> list[diagrams.Chart]:
    return [
        *(
            diagrams.chart(name.capitalize(), days, itemgetter(name), "{:,.0f}".format)
            for name in ("answered", "offered", "declined", "escalated")
        ),
        diagrams.chart("Mean answer time", days, listings.answer_seconds, duration),
        diagrams.chart("Mean time to approval", days, listings.decision_seconds, duration),
        diagrams.chart("Tokens", days, itemgetter("tokens"), "{:,.0f}".format),
    ]
