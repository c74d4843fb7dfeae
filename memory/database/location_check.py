"""A bot's data has one home. From two copies a refund could be paid twice, and in the wrong one it is never seen."""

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
    """Raises or warns where the settings lead past the data. An old copy may be let through, to be looked into."""
    file = data_dir / FILE
    sign = data_dir / MOVED
    if sign.exists() and not is_on_postgres:
        is_refused = refuses_old_copy
        problem = f"this bot's data has moved to PostgreSQL, and {file} is an old copy. Set `database`."
        problem += " That copy would ask again for what has been paid since. To go back to SQLite, take a"
        problem += " `sayso backup` with `database` set, and `sayso restore` it without."
    elif is_on_postgres and not sign.exists() and ((is_refused := _finds(file, _NEEDED)) or _finds(file, _USED)):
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


def _finds(file: Path, query: str) -> bool:
    if file.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as driver:
            return driver.execute(f"{query} LIMIT 1").fetchone() is not None
    return False
