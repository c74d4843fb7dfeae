"""Messages that are stored with the step that produced them, and sent afterwards."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, Row, func, insert, select, update

from . import queues
from .database import signal
from .messages import Outgoing, Press, new_id
from .tables import outbox

Kind = Literal["post", "edit", "replace", "remove", "private", "alert"]


@dataclass(frozen=True)
class Letter:
    """`lane` is the place. `target` is the press for a private answer, or else the key of the post that is changed."""

    id: int
    key: str
    lane: str
    kind: Kind
    message: Outgoing
    target: Any
    posted: list[str]
    created: float


def post(connection: Connection, place: str, message: Outgoing, turn: int | None, key: str | None = None) -> None:
    _add(connection, place, "post", message, key=key or new_id(), turn=turn)


def alert(connection: Connection, place: str, text: str) -> None:
    _add(connection, place, "alert", Outgoing(text=text, verbatim=True))


def edit(connection: Connection, place: str, key: str, message: Outgoing) -> None:
    """Rewrite the status and buttons of the post that has this key."""
    _add(connection, place, "edit", message, target=key)


def replace(connection: Connection, place: str, key: str, message: Outgoing, turn: int) -> None:
    """Put a whole message, of any length, in place of a post of one part."""
    _add(connection, place, "replace", message, target=key, turn=turn)


def remove(connection: Connection, place: str, key: str) -> None:
    _add(connection, place, "remove", Outgoing(text=""), target=key)


def answer_privately(connection: Connection, press: Press, text: str) -> None:
    _add(connection, press.place, "private", Outgoing(text=text, verbatim=True), target=press.stored())


def _add(connection: Connection, place: str, kind: Kind, message: Outgoing, **columns: Any) -> None:
    queue = queues.name(place, "letters")
    signal(connection, queue)
    row: dict[str, Any] = {
        "key": new_id(),
        "queue": queue,
        "lane": place,
        "kind": kind,
        "body": message.stored(),
    }
    row |= {"status": "pending", "posted": [], "created": time.time()}
    connection.execute(insert(outbox), row | columns)


def _letter(row: Row[*tuple[Any, ...]]) -> Letter:
    message = Outgoing.model_validate(row.body)
    return Letter(row.id, row.key, row.lane, row.kind, message, row.target, row.posted, row.created)


def heads(connection: Connection, queue: str, busy: Collection[str], limit: int) -> list[Letter]:
    return [_letter(row) for row in queues.heads(connection, queue, busy, limit)]


def find(connection: Connection, key: str) -> Letter | None:
    row = connection.execute(select(outbox).filter_by(key=key)).first()
    return _letter(row) if row else None


def of_turn(connection: Connection, turn: int) -> list[Letter]:
    return [_letter(row) for row in connection.execute(select(outbox).filter_by(turn=turn).order_by(outbox.c.id))]


def posted_before(connection: Connection, letter: Letter) -> str | None:
    """The platform's id of the last message known to have arrived in this letter's lane."""
    query = (
        select(outbox.c.posted)
        .where(
            outbox.c.lane == letter.lane,
            outbox.c.id <= letter.id,
            func.json_array_length(outbox.c.posted) > 0,
        )
        .order_by(outbox.c.id.desc())
        .limit(1)
    )
    posted = connection.scalar(query)
    return posted[-1] if posted else None


def record(
    connection: Connection, letter_id: int, posted: list[str], status: Literal["pending", "sent", "failed"]
) -> None:
    connection.execute(update(outbox).filter_by(id=letter_id).values(posted=posted, status=status))


def with_buttons(connection: Connection, platform: str) -> list[tuple[Letter, bool]]:
    """Each sent post that had buttons, oldest first, and whether it still has them."""
    query = select(outbox).where(
        outbox.c.queue == queues.name(platform, "letters"),
        outbox.c.status == "sent",
        (outbox.c.kind == "edit") | func.json_extract(outbox.c.body, "$.buttons").is_not(None),
    )
    letters = [_letter(row) for row in connection.execute(query.order_by(outbox.c.id))]
    settled = {letter.target for letter in letters if letter.kind == "edit" and not letter.message.buttons}
    return [(letter, letter.key not in settled) for letter in letters if letter.kind == "post"]
