"""Commands that read what a bot has recorded. They work beside a running bot."""

import asyncio
import csv
import sys
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from .options import DEFAULT_CONFIG, ConfigFile, opened_database

COLUMNS = ("time", "approval_id", "event", "asker_id", "person_id", "person_name", "action", "arguments", "detail")
PAGE = 1000


def as_cell(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def audit(
    config: ConfigFile = DEFAULT_CONFIG,
    as_csv: Annotated[bool, typer.Option("--csv", help="Write CSV.")] = False,
) -> None:
    """Print the record of requests, presses and results, oldest first."""
    from ...memory import audit as records
    from ..approvals.cards import as_shown, visible

    def show(record: dict[str, Any]) -> None:
        time = datetime.fromtimestamp(record["time"], UTC).isoformat(timespec="seconds")
        row = {key: visible(str(value)) for key, value in record.items()} | {
            "time": time,
            "arguments": as_shown(record["arguments"]),
        }
        if as_csv:
            writer.writerow(as_cell(row[column]) for column in COLUMNS)
            return
        by = f" by {row['person_name']} ({row['person_id']})" if row["person_id"] else ""
        what = f"{row['action']} {row['arguments']}  {row['detail']}".rstrip()
        print(f"{time}  {row['approval_id'][:8]}  {row['event']}{by}  {what}")

    async def show_all() -> None:
        async with opened_database(config) as (_, database):
            if as_csv:
                writer.writerow(COLUMNS)
            after = 0
            while page := await database.read(records.page, after, PAGE):
                for record in page:
                    show(record)
                after = page[-1]["id"]

    writer = csv.writer(sys.stdout)
    asyncio.run(show_all())
