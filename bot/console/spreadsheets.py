"""The requests and the audit record as CSV, with dates that a spreadsheet reads and a column for each argument."""

import csv
import io
import re
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import replace
from typing import Any

from aiohttp import web

from ...memory.records import approval_search, audit
from ...memory.records.approvals import ApprovalRecord
from ..admin import audit_export
from ..approvals import cards
from ..formatting import as_cell, as_date_cell, as_shown, visible
from .approvals import action_name, chosen_filter
from .rendering import PageRequest

PAGE = 1000
MOST_ARGUMENTS = 200  # columns. The column `arguments` has them all.

Row = tuple[Sequence[Any], dict[str, Any]]
"""The values of the fixed columns, and the arguments."""

_REQUEST_COLUMNS = (
    *("time", "approval_id", "customer_id", "customer_name", "account", "action", "title", "status", "decided_by"),
    *("carried_out", "arguments"),
)


def _cell(value: Any) -> str:
    text = visible(value) if isinstance(value, str) else "" if value is None else as_shown(value)
    return text if re.fullmatch(r"-[0-9]+(\.[0-9]+)?", text) else as_cell(text)


def _line(values: Sequence[Any]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, values))
    return line.getvalue().encode(errors="replace")


async def _download(
    page_request: PageRequest, name: str, columns: Sequence[str], rows: Callable[[], AsyncGenerator[Row]]
) -> web.StreamResponse:
    """Stream the rows. They are read twice, first for the names of their arguments."""
    names = list({argument: None async for _, arguments in rows() for argument in arguments})[:MOST_ARGUMENTS]
    headers = {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": f'attachment; filename="{name}"'}
    response = web.StreamResponse(headers=headers)
    await response.prepare(page_request.request)
    titles = [f"argument {argument}" if argument in columns else argument for argument in names]
    await response.write("\ufeff".encode() + _line([*columns, *titles]))  # Excel needs the mark to read UTF-8
    async for values, arguments in rows():
        await response.write(_line([*values, *map(arguments.get, names)]))
    return response


async def audit_file(page_request: PageRequest) -> web.StreamResponse:
    """Download the whole audit record, oldest first."""

    async def rows() -> AsyncGenerator[Row]:
        after = 0
        while records := await page_request.database.read(audit.page, after, PAGE):
            for record in records:
                shown = audit_export.as_row(record) | {"time": as_date_cell(record["time"])}
                yield [shown[column] for column in audit_export.COLUMNS], record["arguments"]
            after = records[-1]["id"]

    return await _download(page_request, "audit.csv", audit_export.COLUMNS, rows)


def _request_row(record: ApprovalRecord) -> Row:
    request = record.request
    deciders = [] if record.status == "pending" else cards.deciders(record)
    who = [record.asker.id, record.asker.name, record.review.account]
    what = [action_name(request.action), request.title, cards.OUTCOMES[record.status]]
    how = [
        "; ".join(person.label for person in deciders),
        record.carried_out and as_date_cell(record.carried_out),
        request.arguments,
    ]
    return [as_date_cell(record.created), record.id, *who, *what, *how], request.arguments


async def requests_file(page_request: PageRequest) -> web.StreamResponse:
    """Download the requests that match the page's filter, newest first."""
    chosen = await chosen_filter(page_request)

    async def rows() -> AsyncGenerator[Row]:
        wanted = chosen
        while records := await page_request.database.read(approval_search.newest, wanted, PAGE):
            for record in records:
                yield _request_row(record)
            wanted = replace(wanted, until=records[-1].created)

    return await _download(page_request, "requests.csv", _REQUEST_COLUMNS, rows)
