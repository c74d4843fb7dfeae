"""Commands that read what a bot has recorded. They work beside a running bot."""

import asyncio
import csv
import sys
from typing import Annotated

import typer

from .options import DEFAULT_CONFIG, ConfigFile, opened_database


def audit(
    config: ConfigFile = DEFAULT_CONFIG,
    as_csv: Annotated[bool, typer.Option("--csv", help="Write CSV.")] = False,
) -> None:
    """Print the record of requests, presses and results, oldest first."""
    from ..audit_rows import COLUMNS, as_cells, every_row

    async def show_all() -> None:
        async with opened_database(config) as (_, database):
            if as_csv:
                writer.writerow(COLUMNS)
            async for row in every_row(database):
                if as_csv:
                    writer.writerow(as_cells(row))
                    continue
                by = f" by {row['person_name']} ({row['person_id']})" if row["person_id"] else ""
                by = by or (row["person_name"] and f" by {row['person_name']}")  # an erased person
                what = f"{row['action']} {row['arguments']}  {row['detail']}".rstrip()
                print(f"{row['time']}  {row['approval_id'][:8]:8}  {row['event']}{by}  {what}")

    writer = csv.writer(sys.stdout)
    asyncio.run(show_all())
