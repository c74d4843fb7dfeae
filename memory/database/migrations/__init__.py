"""Brings a database up to the newest format, with Alembic."""

import threading
from pathlib import Path

from sqlalchemy import Connection, inspect

from ....config.errors import SaysoError

FOLDER = Path(__file__).parent

_alembic = threading.Lock()  # its context is global


def revisions() -> list[str]:
    """List the revisions, oldest first. Each migration's file name starts with its revision."""
    return sorted(file.name.partition("_")[0] for file in (FOLDER / "versions").glob("[0-9]*.py"))


def newest() -> str:
    return revisions()[-1]


def format_of(connection: Connection) -> str | None:
    """Return the database's revision, or None if it is empty. Raises if a newer sayso has written it."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if found is not None and found not in revisions():
        raise SaysoError(f"This data was written by a newer sayso (format {found}). Upgrade sayso.")
    return found


def migrate(connection: Connection, to: str = "head") -> None:
    format_of(connection)  # raises if a newer sayso has migrated the data meanwhile

    _run("upgrade", connection, to)


def migrate_back(connection: Connection, to: str) -> None:
    """Downgrade a SQLite copy that was brought up to date only so that something could be erased from it."""
    _run("downgrade", connection, to)


def _run(direction: str, connection: Connection, to: str) -> None:
    from alembic import command  # slow to import, and seldom needed
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    with _alembic:
        getattr(command, direction)(config, to)
