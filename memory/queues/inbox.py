"""The inbox: events that are stored before they are acknowledged, and stay pending until their work is saved."""

import hashlib
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from sqlalchemy import (
    ClauseElement,
    Connection,
    Text,
    bindparam,
    case,
    cast,
    delete,
    func,
    literal_column,
    or_,
    select,
    update,
)

from ...config.addresses import platform_of
from ..database import locks
from ..database.backend import is_postgres
from ..database.prepared import Prepared, Row, change_row, has_row, parameters, row_with
from ..database.signals import Purpose, queue_name, signal
from ..database.tables import askers, asks, handovers, inbox
from ..messages import ButtonPress, Incoming, new_id
from . import lanes

Kind = Literal["message", "press", "resume", "remark", "command", "outside"]
EARLY = "early"  # in the body of a message that may have overtaken a missed one
WAS_HELD = "was_held"  # in the body of one that has waited for a pause or a block to end
UNADDRESSED = "unaddressed"  # in the body of one that was ignored only because it did not mention the bot
UNPROMPTED = "unprompted"  # in the body of a resume that starts a run from outside, or for which a time has come
RESTORED = "restored"  # in the body of one that was waiting in a backup
JOINED_WITHIN = 10_000  # ids. Finished events have no index by lane, and a question's pieces come within seconds.

_PURPOSES: dict[Kind, Purpose] = {"press": "presses", "remark": "presses", "command": "presses", "outside": "outside"}
_IS_WAITING = lanes.is_pending(inbox, bindparam("queue")) & (inbox.c.lane == bindparam("lane"))
_WAITING = Prepared(
    select(inbox).where(_IS_WAITING).order_by(inbox.c.id).limit(bindparam("most", type_=inbox.c.id.type))
)
_LATER = Prepared(
    select(inbox.c.id)
    .filter_by(kind="message")
    .where(_IS_WAITING, inbox.c.sent > bindparam("sent"))
    .order_by(inbox.c.id)
)


@Prepared
def _insert_if_new(insert: Any) -> ClauseElement:
    columns = parameters(inbox, [column.name for column in inbox.c if not column.primary_key])
    return insert(inbox).values(columns).on_conflict_do_nothing().returning(inbox.c.id)


@Prepared
def _note_asker(insert: Any) -> ClauseElement:
    new = insert(askers).values(parameters(askers, askers.c.keys()))
    since = case((new.excluded.since < askers.c.since, new.excluded.since), else_=askers.c.since)
    changes = {"since": since, "last_seen": new.excluded.last_seen}
    return new.on_conflict_do_update(index_elements=list(askers.primary_key), set_=changes)


@dataclass(frozen=True)
class Event:
    """A row of the inbox: a message, a button press, or a reason to resume a run.

    A `remark` is a bystander's message, and a `command` is one such as "forget me". An `outside` event is an
    application's request to send a message or to start a run.
    """

    id: int
    lane: str
    kind: Kind
    body: dict[str, Any]
    attempts: int
    created: float


def _event(row: Row) -> Event:
    return Event(row.id, row.lane, row.kind, row.body, row.attempts, row.created)


def add_message(connection: Connection, message: Incoming, is_wanted: bool = False, **extras: Any) -> int | None:
    """Store a message, and return its event's id. None for a duplicate, or if it is not meant for the bot.

    One that `is_wanted` needs no mention of the bot.
    """
    asker = {"place": message.place, "user_id": message.user.id}
    now = time.time()
    sent = message.sent or now
    if not (message.addressed or is_wanted):
        known = row_with(connection, askers, **asker)
        if known is None or sent < known.since:
            return None
    body = message.stored() | extras
    add = partial(_add, connection, message.id, message.conversation, "message", body, message.user.id, message.sent)
    later = written_after(connection, message)
    event_id = add()
    if event_id is None and message.addressed and _drop_if_unaddressed(connection, message.id):
        event_id = add()
    if event_id:
        _note_asker(connection, asker | {"since": sent, "last_seen": now})
        _move_behind(connection, later)
    return event_id


def _drop_if_unaddressed(connection: Connection, key: str) -> bool:
    """Remove the record of a message that was not for the bot, now that an edit has added the mention."""
    row = row_with(connection, inbox, key=key)
    if row is None or UNADDRESSED not in row.body:
        return False
    connection.execute(delete(inbox).filter_by(id=row.id))
    return True


def written_after(connection: Connection, message: Incoming) -> list[int]:
    """Return the ids of the conversation's waiting messages that were written after this one."""
    if not message.sent:
        return []
    lane = message.conversation
    return [
        row.id for row in _LATER(connection, {"queue": queue_name(lane, "turns"), "lane": lane, "sent": message.sent})
    ]


def _move_behind(connection: Connection, event_ids: Sequence[int]) -> None:
    """Give these waiting messages new ids.

    So a message that was redelivered or fetched late goes before those written after it, unless they have begun.
    """
    for event_id in event_ids:
        after_all = select(func.max(inbox.alias().c.id) + 1).scalar_subquery()
        newest = func.nextval("inbox_id_seq") if is_postgres(connection) else after_all
        connection.execute(update(inbox).filter_by(id=event_id).values(id=newest))


def unreleased_early(connection: Connection, platform: str) -> list[Incoming]:
    """Return the EARLY messages that the last process did not let through. Call it at the start.

    It also signals all pending lanes, so that what waited behind a deleted one goes on.
    """
    signal_pending(connection)
    is_early = cast(inbox.c.body, Text).contains(f'"{EARLY}":true')
    query = select(inbox.c.body).where(lanes.is_pending(inbox, queue_name(platform, "turns")), is_early)
    return [Incoming.model_validate(body) for body in connection.scalars(query)]


def release_early(connection: Connection, message: Incoming) -> None:
    """Clear a message's EARLY flag, and signal its lane.

    The lane is signalled even if the message has been deleted meanwhile, since later ones have waited behind it.
    """
    signal(connection, queue_name(message.conversation, "turns"), message.conversation)
    row = row_with(connection, inbox, key=message.id)
    if row and row.body.pop(EARLY, None):
        change_row(connection, inbox, row.id, body=row.body)


def unknown(connection: Connection, messages: Sequence[Incoming]) -> list[Incoming]:
    """Return those of the messages that are not in the inbox."""
    return [message for message in messages if not has_row(connection, inbox, key=message.id)]


def is_pending(connection: Connection, event_id: int) -> bool:
    return has_row(connection, inbox, id=event_id, status="pending")


def known_places(connection: Connection, platform: str, since: float, most_direct: int) -> list[str]:
    """List the places to backfill.

    First come those that were used since `since` or have an open hand-over or question, the latest first. Then come up
    to `most_direct` direct messages, however old.
    """
    ours = select(askers.c.place).where(askers.c.place.startswith(f"{platform}:")).order_by(askers.c.last_seen.desc())
    is_open = or_(
        askers.c.place.in_(select(handovers.c.conversation).filter_by(is_open=True)),
        askers.c.place.in_(select(asks.c.conversation).where(asks.c.status.in_(["open", "confirming"]))),
    )
    active = connection.scalars(ours.where(or_(askers.c.last_seen >= since, is_open)))
    direct = connection.scalars(ours.where(askers.c.place.not_like("%:%:%")).limit(most_direct))
    return list(dict.fromkeys([*active, *direct]))


def add_press(connection: Connection, press: ButtonPress) -> int | None:
    """Store a button press, and return its event's id, or None for a duplicate."""
    # A lane for each card, so that a press never waits behind a slow turn.
    lane = f"{platform_of(press.place)}:{press.button_id.subject}"
    key = hashlib.sha256(press.id.encode()).hexdigest()[:32]  # the id names its person, and the key outlasts erasure
    return _add(connection, key, lane, "press", press.stored(), press.user.id)


def first_asker(connection: Connection, place: str, before: float | None = None) -> str | None:
    """Return the id of the person who first addressed the bot in this place, if anyone had by the time `before`."""
    query = select(askers.c.user_id).filter_by(place=place)
    if before is not None:
        query = query.where(askers.c.since <= before)
    return connection.scalar(query.order_by(askers.c.since).limit(1))


def has_been_asked_in(connection: Connection, channel: str) -> bool:
    """Whether anyone has addressed the bot in this channel, or in one of its threads."""
    is_there = (askers.c.place == channel) | askers.c.place.startswith(f"{channel}:", autoescape=True)
    return connection.scalar(select(askers.c.place).where(is_there).limit(1)) is not None


def add_bystander_message(connection: Connection, message: Incoming) -> None:
    """Store what someone else has written in a customer's thread.

    It joins the queue of presses, so that it does not wait behind the turn that it may interrupt.
    """
    _add(connection, message.id, message.conversation, "remark", message.stored(), message.user.id)


def move_to_turns(connection: Connection, event: Event, message: Incoming) -> None:
    """Make a bystander's message an ordinary one, which waits for the conversation's earlier turns."""
    locks.require(connection, event.lane)
    queue = queue_name(event.lane, "turns")
    change_row(connection, inbox, event.id, queue=queue, kind="message", body=message.stored(), sent=message.sent)
    signal(connection, queue, event.lane)


def add_command(connection: Connection, message: Incoming) -> int | None:
    """Store a message that is a command. It joins the queue of presses, which the bot's own process takes."""
    add = partial(_add, connection, message.id, message.conversation, "command", message.stored(), message.user.id)
    return add() or (add() if _drop_if_unaddressed(connection, message.id) else None)


def add_from_outside(connection: Connection, key: str, to: str, body: dict[str, Any], user_id: str) -> int | None:
    """Store an application's request, and return its event's id, or None for a duplicate. Each recipient has a lane."""
    return _add(connection, key, to, "outside", body, user_id)


def assign(connection: Connection, event_id: int, conversation: str, user_id: str) -> None:
    """Record whom a request from outside has turned out to be for, so that it is erased with them."""
    change_row(connection, inbox, event_id, lane=conversation, user_id=user_id)


def follow(connection: Connection, place: str, user_id: str) -> None:
    """Take this person's later messages in a place, without a mention."""
    now = time.time()
    _note_asker(connection, {"place": place, "user_id": user_id, "since": now, "last_seen": now})


def drop_askers(connection: Connection, place: str) -> None:
    """Stop following a thread, because it has turned out to be no business of the bot's."""
    connection.execute(delete(askers).filter_by(place=place))


def add_ignored(connection: Connection, message: Incoming, reason: str) -> None:
    """Record that a message was ignored, and why, without its text."""
    event_id = _add(connection, message.id, "", "message", {}, message.user.id)
    if event_id:
        finish(connection, event_id, ignored=reason)


def add_bare_id(connection: Connection, key: str) -> int | None:
    """Store only a key, as a finished event, so that it counts as seen. Returns its id, or None if it was there."""
    event_id = _add(connection, key, "", "message", {}, None)
    if event_id:
        finish(connection, event_id)
    return event_id


def find(connection: Connection, key: str) -> Event | None:
    row = connection.execute(select(inbox).filter_by(key=key)).first()
    return _event(row) if row else None


def waiting_in(connection: Connection, lane: str, limit: int) -> list[Event]:
    """Return a conversation's pending messages and resumes, oldest first."""
    values = {"queue": queue_name(lane, "turns"), "lane": lane, "most": limit}
    return [_event(row) for row in _WAITING(connection, values)]


def pieces_of(connection: Connection, lane: str, turn: int) -> list[int]:
    """Return the ids of the events whose messages were joined into this turn, in order and with its own."""
    soon_after = select(inbox.c.id, inbox.c.body).where(inbox.c.id.between(turn + 1, turn + JOINED_WITHIN))
    rows = connection.execute(soon_after.where(inbox.c.lane == lane).order_by(inbox.c.id))
    return [turn, *(row.id for row in rows if row.body.get("joined") == turn)]


def is_next(connection: Connection, event: Event) -> bool:
    """Whether an event is still the first that waits for a turn in its conversation."""
    return [first.id for first in waiting_in(connection, event.lane, 1)] == [event.id]


def hold(connection: Connection, event: Event) -> None:
    """Take an event out of its queue until a pause or a block ends."""
    change_row(connection, inbox, event.id, status="held", body=event.body | {WAS_HELD: True})


def held(connection: Connection, limit: int) -> list[Event]:
    """Return the events that wait for a pause or a block to end, oldest first."""
    rows = connection.execute(
        select(inbox).where(inbox.c.status == literal_column("'held'")).order_by(inbox.c.id).limit(limit)
    )
    return [_event(row) for row in rows]


def unfinished_of_run(connection: Connection, conversation: str, run_id: str) -> list[tuple[Event, bool]]:
    """The events that are taking the run further, or wait to. Each comes with whether it is held."""
    is_held = (inbox.c.status == literal_column("'held'")) & (inbox.c.lane == conversation)
    is_waiting = lanes.is_pending(inbox, queue_name(conversation, "turns")) & (inbox.c.lane == conversation)
    rows = [row for condition in (is_waiting, is_held) for row in connection.execute(select(inbox).where(condition))]
    return [(_event(row), row.status == "held") for row in rows if row.body.get("run") == run_id]


def flag_pending_as_restored(connection: Connection) -> None:
    """Flag each waiting message and request as RESTORED, because it may have been acted on since the backup."""
    is_waiting = inbox.c.status.in_(["pending", "held"]) & inbox.c.kind.in_(["message", "outside"])
    for row in connection.execute(select(inbox).where(is_waiting)).all():
        change_row(connection, inbox, row.id, body=row.body | {RESTORED: True})


def release_held(connection: Connection) -> None:
    """Make all held events pending again. Those that another pause covers will be held again."""
    connection.execute(update(inbox).filter_by(status="held").values(status="pending"))
    signal_pending(connection)


def signal_pending(connection: Connection) -> None:
    """Signal every lane that has a pending event, oldest first."""
    waiting = select(inbox.c.queue, inbox.c.lane).where(inbox.c.status == literal_column("'pending'"))
    for row in connection.execute(waiting.group_by(inbox.c.queue, inbox.c.lane).order_by(func.min(inbox.c.id))):
        signal(connection, row.queue, row.lane)


def add_resume(connection: Connection, conversation: str, run_id: str, **extras: Any) -> int:
    """Queue a turn that resumes a run, and return its number."""
    return _add(connection, f"resume:{new_id()}", conversation, "resume", {"run": run_id, **extras}, None) or 0


def _add(
    connection: Connection,
    key: str,
    lane: str,
    kind: Kind,
    body: dict[str, Any],
    user_id: str | None,
    sent: float | None = None,
) -> int | None:
    queue = queue_name(lane or key, _PURPOSES.get(kind, "turns"))
    row = {"key": key, "queue": queue, "lane": lane, "kind": kind, "body": body, "sent": sent, "user_id": user_id}
    if lane:
        locks.take(connection, lane)
    added = _insert_if_new(connection, row | {"status": "pending", "attempts": 0, "created": time.time()})
    if not added:
        return None
    if lane:
        signal(connection, queue, lane)
    return added[0].id


def heads(connection: Connection, queue: str, busy: Collection[str], limit: int) -> list[Event]:
    """Return the oldest pending event of each lane that is not busy."""
    rows = lanes.heads(connection, queue, busy, limit)
    return [_event(row) for row in rows]


def count_attempt(connection: Connection, event_id: int) -> None:
    connection.execute(update(inbox).filter_by(id=event_id).values(attempts=inbox.c.attempts + 1))


def forget_attempts(connection: Connection, event_id: int) -> None:
    """Reset the count of attempts, for a turn that got further than before, or that the bot itself stopped."""
    connection.execute(update(inbox).filter_by(id=event_id).where(inbox.c.attempts > 0).values(attempts=0))


def rewrite(connection: Connection, event_id: int, kind: Kind, body: dict[str, Any]) -> None:
    change_row(connection, inbox, event_id, kind=kind, body=body)


def reopen(connection: Connection, event_id: int, body: dict[str, Any]) -> None:
    """Make an event a waiting message again."""
    change_row(connection, inbox, event_id, kind="message", status="pending", body=body)


def finish(connection: Connection, event_id: int, **facts: str | int) -> None:
    """Mark an event as done, and replace its body with `facts`, which the command `why` reads.

    Its key stays, to recognise a redelivery. Its text is in the history.
    """
    change_row(connection, inbox, event_id, status="done", body=facts)


def ignore_unaddressed(connection: Connection, event_id: int, reason: str) -> None:
    """Finish the event of a message that was not meant for the bot. An edit may still add the mention."""
    finish(connection, event_id, ignored=reason, **{UNADDRESSED: 1})


def set_aside(connection: Connection, event_id: int) -> None:
    """Take an event that keeps crashing the bot out of its queue."""
    connection.execute(update(inbox).filter_by(id=event_id).values(status="set aside"))
