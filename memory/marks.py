"""Single named numbers."""

import secrets

from sqlalchemy import Connection, delete, select

from .statements import put_row, row_with
from .tables import marks

BACKED_UP = "backed_up"


def get(connection: Connection, name: str) -> float | None:
    row = row_with(connection, marks, name=name)
    return row and row.value


def put(connection: Connection, name: str, value: float) -> None:
    put_row(connection, marks, {"name": name, "value": value})


def remove(connection: Connection, name: str) -> None:
    connection.execute(delete(marks).filter_by(name=name))


def starting_with(connection: Connection, prefix: str) -> list[str]:
    return list(connection.scalars(select(marks.c.name).where(marks.c.name.startswith(prefix, autoescape=True))))


def owner(connection: Connection) -> str:
    """A random name that this database keeps for good."""
    if (number := get(connection, "owner")) is None:
        put(connection, "owner", number := secrets.randbits(48))
    return f"{int(number):012x}"
