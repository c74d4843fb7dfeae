"""Formats the audit record as rows of plain text, for a terminal, a page or a spreadsheet."""

from collections.abc import AsyncGenerator
from datetime import UTC, datetime
from typing import Any

from ...memory.database import Database
from ...memory.records import audit
from ..formatting import as_cell, as_shown, visible

COLUMNS = ("time", "approval_id", "event", "asker_id", "person_id", "person_name", "action", "arguments", "detail")
PAGE = 1000


def as_row(record: dict[str, Any]) -> dict[str, str]:
    """Turn a stored audit row into printable text, by column."""
    time = datetime.fromtimestamp(record["time"], UTC).isoformat(timespec="seconds")
    plain = {key: visible(str(value)) for key, value in record.items()}
    arguments = as_shown(record["arguments"]) if record["arguments"] else ""
    return plain | {"time": time, "arguments": arguments}


def as_cells(row: dict[str, str]) -> list[str]:
    """Return the row's escaped CSV cells, in the order of `COLUMNS`."""
    return [as_cell(row[column]) for column in COLUMNS]


async def every_row(database: Database) -> AsyncGenerator[dict[str, str]]:
    """Yield the whole audit record, oldest first, reading a page at a time."""
    after = 0
    while page := await database.read(audit.page, after, PAGE):
        for record in page:
            yield as_row(record)
        after = page[-1]["id"]
