"""Events that are stored before they are acknowledged, and stay pending until their work is saved."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, select, update
from sqlalchemy.dialects.sqlite import insert

from ..config.fields import platform_of
from . import queues
from .database import signal
from .messages import Incoming, Press, new_id
from .tables import askers, inbox

Kind = Literal["message", "press", "resume"]


@dataclass(frozen=True)
class Event:
    id: int
    lane: str
    kind: Kind
    body: dict[str, Any]
    attempts: int
    created: float


def add_message(connection: Connection, message: Incoming, **extras: Any) -> int | None:
    """The new row's id. None for a duplicate, or for a message that is not meant for the bot."""
    asker = {"conversation": message.conversation, "user_id": message.user.id}
    if not message.addressed and connection.execute(select(askers).filter_by(**asker)).first() is None:
        return None
    seen = {"last_seen": time.time()}
    connection.execute(insert(askers).values(asker | seen).on_conflict_do_update(list(asker), set_=seen))
    return _add(connection, message.id, message.conversation, "message", message.stored() | extras)


def add_press(connection: Connection, press: Press) -> int | None:
    # A lane for each card, so that a press never waits behind a slow turn.
    lane = f"{platform_of(press.place)}:{press.button.partition(':')[0]}"
    return _add(connection, press.id, lane, "press", press.stored())


def add_resume(connection: Connection, conversation: str, run_id: str, **extras: Any) -> int:
    return _add(connection, f"resume:{new_id()}", conversation, "resume", {"run": run_id, **extras}) or 0


def _add(connection: Connection, key: str, lane: str, kind: Kind, body: dict[str, Any]) -> int | None:
    queue = queues.name(lane, "presses" if kind == "press" else "turns")
    signal(connection, queue)
    row = {"key": key, "queue": queue, "lane": lane, "kind": kind, "body": body}
    statement = insert(inbox).on_conflict_do_nothing().returning(inbox.c.id)
    return connection.scalar(statement, row | {"status": "pending", "attempts": 0, "created": time.time()})


def heads(connection: Connection, queue: str, busy: Collection[str], limit: int) -> list[Event]:
    rows = queues.heads(connection, queue, busy, limit)
    return [Event(row.id, row.lane, row.kind, row.body, row.attempts, row.created) for row in rows]


def count_attempt(connection: Connection, event_id: int) -> None:
    connection.execute(update(inbox).filter_by(id=event_id).values(attempts=inbox.c.attempts + 1))


def rewrite(connection: Connection, event_id: int, kind: Kind, body: dict[str, Any]) -> None:
    connection.execute(update(inbox).filter_by(id=event_id).values(kind=kind, body=body))


def finish(connection: Connection, event_id: int) -> None:
    """Only the key stays, to recognise a redelivery. The text is in the history."""
    connection.execute(update(inbox).filter_by(id=event_id).values(status="done", body={}))


def set_aside(connection: Connection, event_id: int) -> None:
    connection.execute(update(inbox).filter_by(id=event_id).values(status="set aside"))
