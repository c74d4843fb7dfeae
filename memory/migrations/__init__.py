"""Brings a database up to the newest format, with Alembic."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from ...config.errors import SaysoError

FOLDER = Path(__file__).parent


def revisions() -> list[str]:
    """Oldest first. Each file's name starts with its revision."""
    return sorted(file.name.partition("_")[0] for file in (FOLDER / "versions").glob("[0-9]*.py"))


def migrate(connection: Connection) -> None:
    current = None
    if inspect(connection).has_table("alembic_version"):
        current = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if current == revisions()[-1]:
        return
    if current is not None and current not in revisions():
        raise SaysoError(f"This data was written by a newer sayso (format {current}). Upgrade sayso.")

    from alembic import command  # slow to import, and seldom needed
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")
