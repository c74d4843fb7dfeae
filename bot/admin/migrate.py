"""`sayso migrate`: moves a bot's data from SQLite to PostgreSQL."""

from pathlib import Path

from sqlalchemy import Connection

from ...config.errors import ConfigError, SaysoError
from ...memory.database import Database
from ...memory.database.location_check import MOVED
from ...memory.database.lock import is_in_use
from ...memory.database.sqlite import FILE

_SHOWN = {
    "messages": "messages",
    "runs": "runs",
    "approvals": "approvals",
    "audit": "audit rows",
    "passages": "passages",
}


async def move(data_dir: Path, url: str) -> str:
    """Copy the SQLite data into an empty PostgreSQL database, and return what to tell the operator.

    A marker file then keeps sayso from running on the SQLite file.
    """
    file = data_dir / FILE
    if not file.exists():
        raise ConfigError(f"{data_dir} holds no SQLite data to move. Check data_dir, or just set `database`.")
    if is_in_use(data_dir):
        raise SaysoError("The bot is running. Stop it, and then move its data.")
    marker_file = data_dir / MOVED
    if marker_file.exists():
        raise SaysoError(
            "This data has been moved already. To move on from PostgreSQL, use `sayso backup` and `sayso restore`. "
            f"Only if no bot has run there since, delete {marker_file} and try again."
        )
    # Opening both databases upgrades them to the current schema.
    async with Database(data_dir), Database(data_dir, url, is_exclusive=True) as target:
        marker_file.write_text(
            "This bot's data is in PostgreSQL. While this file is here, sayso does not run on sayso.db.\n"
        )
        try:
            counts = await target.write(_copy, file)
        except Exception:
            marker_file.unlink()
            raise
    moved = ", ".join(f"{label} ({counts[table]:,})" for table, label in _SHOWN.items())
    return (
        f"Moved {sum(counts.values()):,} rows, among them {moved}.\n"
        "With `database` set to that URL, start `sayso run` and at least one `sayso worker`.\n"
        f"{file} is no longer used. Delete it when you are sure."
    )


def _copy(connection: Connection, file: Path) -> dict[str, int]:
    from ...memory.maintenance.postgres_import import from_sqlite, holds_data

    if holds_data(connection):
        raise SaysoError("That database holds a bot's data already, and nothing was changed. Name an empty one.")
    return from_sqlite(connection, file)
