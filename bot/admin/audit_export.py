"""The audit record as rows of plain text, for a terminal, a page or a spreadsheet."""

from collections.abc import AsyncGenerator
from datetime import UTC, datetime
from typing import Any

from ...memory.database import Database
from ...memory.records import audit
from ..formatting import as_shown, visible

COLUMNS = ("time", "approval_id", "event", "asker_id", "person_id", "person_name", "action", "arguments", "detail")
PAGE = 1000


def as_cell(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def as_row(record: dict[str, Any]) -> dict[str, str]:
    time = datetime.fromtimestamp(record["time"], UTC).isoformat(timespec="seconds")
    plain = {key: visible(str(value)) for key, value in record.items()}
    return plain | {"time": time, "arguments": as_shown(record["arguments"]) if record["arguments"] else ""}


def as_cells(row: dict[str, str]) -> list[str]:
    return [as_cell(row[column]) for column in COLUMNS]


async def every_row(database: Database) -> AsyncGenerator[dict[str, str]]:
    after = 0
    while page := await database.read(audit.page, after, PAGE):
        for record in page:
            yield as_row(record)
        after = page[-1]["id"]
