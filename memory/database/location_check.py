"""Checks that the settings point at the database that holds the bot's data, whether SQLite or PostgreSQL.

With two copies in use a refund could be paid twice, and a request in the wrong copy is never seen.
"""

import logging
import sqlite3
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from ...config.errors import ConfigError
from .sqlite import FILE

MOVED = "moved-to-postgresql"

_USED = "SELECT 1 FROM messages"
# A start on PostgreSQL would lose these for good, since `migrate` takes only a database that no bot has used.
_NEEDED = (
    "SELECT 1 FROM approvals WHERE status = 'pending' UNION ALL SELECT 1 FROM inbox WHERE status = 'pending' "
    "UNION ALL SELECT 1 FROM messages WHERE conversation NOT LIKE 'local:%' AND conversation NOT LIKE 'playground:%'"
)

log = logging.getLogger(__name__)


def check(data_dir: Path, is_on_postgres: bool, refuses_old_copy: bool) -> None:
    """Raise ConfigError or warn if the settings name one database while the data is in the other.

    Without `refuses_old_copy`, a SQLite file whose data has moved gets only a warning, so that it can be inspected.
    """
    file = data_dir / FILE
    moved_marker = data_dir / MOVED
    if moved_marker.exists() and not is_on_postgres:
        is_refused = refuses_old_copy
        problem = f"this bot's data has moved to PostgreSQL, and {file} is an old copy. Set `database`."
        problem += " That copy would ask again for what has been paid since. To go back to SQLite, take a"
        problem += " `sayso backup` with `database` set, and `sayso restore` it without."
    elif is_on_postgres and not moved_marker.exists():
        is_refused = _has_rows(file, _NEEDED)
        if not is_refused and not _has_rows(file, _USED):
            return
        holds = "customers' history or waiting requests" if is_refused else "history from the terminal"
        problem = f"`database` is set, but {file} holds {holds}."
        problem += " Bring that over with `sayso migrate` before the bot first runs, or move the file away."
    else:
        return
    if is_refused:
        raise ConfigError(problem)
    _warn_once(problem)


@cache
def _warn_once(problem: str) -> None:
    log.warning("%s", problem)


def _has_rows(file: Path, query: str) -> bool:
    if file.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as driver:
            return driver.execute(f"{query} LIMIT 1").fetchone() is not None
    return False
