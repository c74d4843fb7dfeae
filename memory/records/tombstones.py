"""What has been erased, in a form that names nobody. A restore uses it to erase the same again."""

import hmac
import json
import secrets
import time
from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import Connection, delete, func, insert, select

from ..database import locks
from ..database.prepared import put_row
from ..database.tables import hash_keys, tombstones

Kind = Literal["person", "decisions", "unblocked", "carried out", "message", "answer", "fact"]
"""A person was erased, or also their decisions; a block was lifted; an erased request was carried out; a message
was deleted; a saved answer or a fact was removed or changed.
A message's key is its id, and any other is a keyed hash."""


def keys(connection: Connection) -> list[str]:
    """Return the secret keys with which subjects are hashed."""
    return list(connection.scalars(select(hash_keys.c.key).order_by(hash_keys.c.key)))


def hashes(secret_keys: Sequence[str], subject: Any) -> list[str]:
    """Return the subject's keyed hash under each of the keys."""
    text = json.dumps(subject, sort_keys=True).encode()
    return [hmac.new(key.encode(), text, "sha256").hexdigest()[:32] for key in secret_keys]


def add(connection: Connection, kind: Kind, subject: Any, when: float | None = None) -> None:
    """Record that this has happened to the subject. The first hash key is made on first use."""
    if not keys(connection):
        locks.require(connection, locks.EVERYTHING)
        connection.execute(insert(hash_keys).values(key=secrets.token_hex(32)))
    key = subject if kind == "message" else hashes(keys(connection), subject)[0]
    put_row(connection, tombstones, {"kind": kind, "key": key, "created": when or time.time()})


def time_of(connection: Connection, kind: Kind, subject: Any) -> float | None:
    """When this last happened to the subject, if ever."""
    wanted = hashes(keys(connection), subject)
    latest = select(func.max(tombstones.c.created)).filter_by(kind=kind).where(tombstones.c.key.in_(wanted))
    return connection.scalar(latest) if wanted else None


def drop_carried_out_before(connection: Connection, moment: float) -> None:
    connection.execute(delete(tombstones).filter_by(kind="carried out").where(tombstones.c.created < moment))
