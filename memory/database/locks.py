"""What a write locks on PostgreSQL, so that writes about different conversations run side by side.

A lock's name is an id, such as a conversation's or a person's. A write names its locks through `Database.locking`, and
a plain `Database.write` excludes all others. A function that changes a record states the lock that guards it, so a
write that has named too few is still correct. SQLite has one writer, and there these functions do nothing.
"""

import hashlib
from typing import Any

from sqlalchemy import Connection

from .prepared import driver_of

Locks = frozenset[str]

EVERYTHING = "*"
WIDE: Locks = frozenset([EVERYTHING])
_NONE: Locks = frozenset()
HELD = "locks"  # the key of a connection's `info`, under which a transaction has the locks that it began with


class LockNeeded(Exception):
    """Makes the Database roll a write back, and run it again with these locks as well."""

    def __init__(self, names: Locks) -> None:
        self.names = names


def require(connection: Connection, *names: str) -> None:
    """Make sure that this write has held these locks from its start, so that what it has read under them is current."""
    missing = _missing(connection, names)
    if missing:
        raise LockNeeded(missing)


def take(connection: Connection, name: str) -> None:
    """Hold a lock from here to the commit. Rows that are added under it get their ids in the order of their commits."""
    missing = _missing(connection, (name,))

    def check(rows: list[Any]) -> None:
        if not rows[0][0]:  # to wait for it, with other locks in hand, could deadlock
            raise LockNeeded(missing)

    if missing:
        driver_of(connection).batch.add("SELECT pg_try_advisory_xact_lock(%s::bigint)", [number_of(name)], check)


def _missing(connection: Connection, names: tuple[str, ...]) -> Locks:
    if connection.dialect.name == "sqlite":
        return _NONE
    held: Locks = connection.info.get(HELD, WIDE)
    return _NONE if EVERYTHING in held else frozenset(names) - held


def overlap(first: Locks, second: Locks) -> bool:
    return bool(first and second) and (EVERYTHING in first or EVERYTHING in second or not first.isdisjoint(second))


def number_of(name: str) -> int:
    """Return the number of the advisory lock that stands for a name."""
    digest = hashlib.blake2b(name.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
