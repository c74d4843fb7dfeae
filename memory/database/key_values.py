"""A key-value store for single numbers, such as times and counters, in the table `marks`."""

import secrets

from sqlalchemy import Connection, delete

from . import locks
from .prepared import put_row, row_with
from .tables import marks

BACKED_UP = "backed_up"
FIRST_START, WATERMARK = (
    "first_start:",
    "heard:",
)  # prefixes, before a platform's name, of the times that backfill keeps
RESTORED = "restored"
TO_FINISH = "erasure_to_finish"  # the ledger's file, the copies and the write-ahead log are out of date
INDEX_READY = "index_ready"  # workers wait for it


def get(connection: Connection, name: str) -> float | None:
    row = row_with(connection, marks, name=name)
    return row and row.value


def put(connection: Connection, name: str, value: float) -> None:
    locks.require(connection, name)
    put_row(connection, marks, {"name": name, "value": value})


def remove(connection: Connection, name: str) -> None:
    connection.execute(delete(marks).filter_by(name=name))


def remove_all(connection: Connection, prefix: str) -> None:
    connection.execute(delete(marks).where(marks.c.name.startswith(prefix, autoescape=True)))


def owner(connection: Connection) -> str:
    """Return the random name that identifies this database. It is made on first use, and never changes."""
    number = get(connection, "owner")
    if number is None:
        number = secrets.randbits(48)
        put(connection, "owner", number)
    return f"{int(number):012x}"


def put_if_missing(connection: Connection, name: str, value: float) -> bool:
    """Store the value unless the name has one. Returns whether it was stored."""
    is_missing = get(connection, name) is None
    if is_missing:
        put(connection, name, value)
    return is_missing
