"""Single named numbers."""

import secrets

from sqlalchemy import Connection, select
from sqlalchemy.dialects.sqlite import insert

from .tables import marks


def get(connection: Connection, name: str) -> float | None:
    return connection.scalar(select(marks.c.value).filter_by(name=name))


def put(connection: Connection, name: str, value: float) -> None:
    statement = insert(marks).values(name=name, value=value)
    connection.execute(statement.on_conflict_do_update(["name"], set_={"value": value}))


def owner(connection: Connection) -> str:
    """A random name that this database keeps for good."""
    if (number := get(connection, "owner")) is None:
        put(connection, "owner", number := secrets.randbits(48))
    return f"{int(number):012x}"
