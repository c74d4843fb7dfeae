"""`sayso migrate`: moves a bot's data from SQLite to PostgreSQL."""

import logging
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import Connection

from ..config.errors import ConfigError, SaysoError
from ..memory import marks
from ..memory.database import Database
from ..memory.sqlite import FILE
from . import indexing

MOVED = "moved-to-postgresql"
_SHOWN = {
    "messages": "messages",
    "runs": "runs",
    "approvals": "approvals",
    "audit": "audit rows",
    "passages": "passages",
}

log = logging.getLogger(__name__)


async def move(data_dir: Path, url: str) -> str:
    if not (file := data_dir / FILE).exists():
        raise ConfigError(f"{data_dir} holds no SQLite data to move. Check data_dir, or just set `database`.")
    was_moved = (sign := data_dir / MOVED).exists()
    async with Database(data_dir, url, is_exclusive=True) as target, Database(data_dir):
        sign.write_text("This bot's data is in PostgreSQL. While this file is here, sayso does not run on sayso.db.\n")
        try:
            counts = await target.write(_copy, file)
        except Exception:
            if not was_moved:
                sign.unlink()
            raise
    moved = ", ".join(f"{label} ({counts[table]:,})" for table, label in _SHOWN.items())
    return (
        f"Moved {sum(counts.values()):,} rows, among them {moved}.\n"
        "Now set `database` in the config to that URL, and start `sayso run` and at least one `sayso worker`.\n"
        f"{file} is unchanged. Delete it when you are sure: forgetting does not reach it."
    )


def _copy(connection: Connection, file: Path) -> dict[str, int]:
    from ..memory.postgres import copying

    if copying.is_in_use(connection):
        raise SaysoError("That database holds a bot's data already, and nothing was changed. Name an empty one.")
    counts = copying.from_sqlite(connection, file)
    marks.remove(connection, indexing.READY)
    return counts


def require_one_home(database: Database) -> None:
    """On both copies a pending refund could be paid twice, and on the wrong one it would never be seen."""
    file, is_moved = database.data_dir / FILE, (sign := database.data_dir / MOVED).exists()
    if database.url is None and is_moved:
        raise ConfigError(
            f"this bot's data has moved to PostgreSQL. Set `database`. To go back to how it was then, delete {sign}."
        )
    if database.url and not is_moved and _has_waiting_work(file):
        raise ConfigError(
            f"`database` is set, but approvals or messages still wait in {file}. Bring them over with "
            "`sayso migrate URL`, or move that file away to start afresh."
        )
    if database.url and not is_moved and file.exists():
        log.warning("%s is not used, because `database` is set. `sayso migrate URL` moves its data.", file)


def _has_waiting_work(file: Path) -> bool:
    waiting = "SELECT 1 FROM approvals WHERE status = 'pending' UNION ALL SELECT 1 FROM inbox WHERE status = 'pending'"
    if file.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as driver:
            return driver.execute(waiting).fetchone() is not None
    return False
