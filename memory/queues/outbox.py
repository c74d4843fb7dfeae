"""The outbox: messages that are stored with the step that produced them, and sent afterwards."""

import dataclasses
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Text, cast, delete, exists, func, literal_column, select, update

from ..database import locks
from ..database.columns import to_json
from ..database.prepared import Row, add_row, change_row, has_row, row_with, rows_with
from ..database.signals import queue_name, signal
from ..database.tables import approvals, outbox
from ..messages import Attachment, ButtonPress, Outgoing, ordered_id
from . import lanes

Kind = Literal["post", "edit", "replace", "private", "alert", "file", "event"]


@dataclass(frozen=True)
class OutboxEntry:
    """A row of the outbox. `lane` is the place, and `posted` has the platform's id of each part that has arrived.

    `target` is the press for a private answer, the attachment for a file, or else the key of the post that is changed.
    """

    id: int
    key: str
    lane: str
    kind: Kind
    message: Outgoing
    target: Any
    posted: list[str]
    created: float


class Owner(NamedTuple):
    """The person whose data a message holds, and the run that it belongs to. It is erased with either."""

    user_id: str | None
    run_id: str | None = None


NOBODY = Owner(None)


def post(
    connection: Connection, place: str, message: Outgoing, owner: Owner, turn: int | None, key: str | None = None
) -> None:
    """Queue a new message for a place. A later edit can refer to it by its `key`."""
    _add(connection, place, "post", message, key, turn=turn, **owner._asdict())


def alert(
    connection: Connection,
    place: str,
    text: str,
    owner: Owner,
    turn: int | None = None,
    mentions: Sequence[str] = (),
    link: str = "",
) -> None:
    """Queue a plain-text alert for staff, which notifies `mentions`."""
    message = Outgoing(text=text, verbatim=True, mentions=tuple(mentions), link=link)
    _add(connection, place, "alert", message, turn=turn, **owner._asdict())


def copy_file(connection: Connection, place: str, file: Attachment, platform: str, owner: Owner, turn: int) -> None:
    """Queue a copy of a customer's file for staff. `platform` is the one that has the file."""
    message = Outgoing(text=file.name, verbatim=True)
    target = {"platform": platform, "attachment": file.stored()}
    _add(connection, place, "file", message, target=target, turn=turn, **owner._asdict())


def event(connection: Connection, lane: str, key: str, body: str, owner: Owner) -> None:
    """Queue the JSON body of an event for a webhook."""
    _add(connection, lane, "event", Outgoing(text=body), key, **owner._asdict())


def drop_body(connection: Connection, entry_id: int) -> None:
    change_row(connection, outbox, entry_id, body=Outgoing(text="").stored())


def edit(connection: Connection, place: str, key: str, message: Outgoing, owner: Owner) -> None:
    """Queue an edit of the post that has this key, if that was ever sent. A message with no text removes the post."""
    _add(connection, place, "edit", message, target=key, **owner._asdict())


def replace(connection: Connection, place: str, key: str, message: Outgoing, owner: Owner, turn: int) -> None:
    """Like `edit`, but for a reply, which is posted anew if there is nothing to edit."""
    _add(connection, place, "replace", message, target=key, turn=turn, **owner._asdict())


def rewrite(connection: Connection, place: str, key: str, message: Outgoing, owner: Owner, on_platform: bool) -> None:
    """Replace every stored version of a post, after something in it has been erased."""
    versions = delete(outbox).where(_is_change_to(place, key)).returning(outbox.c.status)
    has_unsent_edit = "pending" in connection.scalars(versions).all()
    stored = message
    if on_platform or has_unsent_edit:
        edit(connection, place, key, message, owner)
        # The terminal and the testing kit find a button that is gone by the post that first showed it.
        post = find(connection, key)
        if post and post.posted and not message.buttons:
            stored = message.model_copy(update={"buttons": post.message.buttons})
    connection.execute(update(outbox).filter_by(key=key).values(body=stored.stored()))


def answer_privately(
    connection: Connection, press: ButtonPress, text: str, about: str | None = None, turn: int | None = None
) -> None:
    """Queue an answer that only the person who pressed the button sees.

    If it is `about` another person, it is erased with them, and with the message of `turn`.
    """
    message = Outgoing(text=text, verbatim=True)
    owner = about or press.user.id
    _add(connection, private_lane(press), "private", message, target=press.stored(), user_id=owner, turn=turn)


def private_lane(press: ButtonPress) -> str:
    """Return the lane for private answers to a press. It is not the place's own, so many presses delay no card."""
    return f"{press.place} for {press.user.id}"


def _add(
    connection: Connection, place: str, kind: Kind, message: Outgoing, key: str | None = None, **columns: Any
) -> None:
    queue = queue_name(place, "letters")
    signal(connection, queue)
    locks.take(connection, place)  # after a crash, only a lane's first entry is looked for on the platform
    row: dict[str, Any] = {
        "key": key or ordered_id(),
        "queue": queue,
        "lane": place,
        "kind": kind,
        "body": message.stored(),
    }
    row |= {"status": "pending", "posted": [], "created": time.time()}
    add_row(connection, outbox, row | columns)


def _entry(row: Row) -> OutboxEntry:
    message = Outgoing.model_validate(row.body)
    return OutboxEntry(row.id, row.key, row.lane, row.kind, message, row.target, row.posted, row.created)


def heads(connection: Connection, queue: str, busy: Collection[str], limit: int) -> list[OutboxEntry]:
    """Return the oldest pending entry of each lane that is not busy."""
    return [_entry(row) for row in lanes.heads(connection, queue, busy, limit)]


def is_sending_for(connection: Connection, run_id: str) -> bool:
    """Whether any of this run's entries is still pending."""
    is_pending = outbox.c.status == literal_column("'pending'")
    return bool(connection.scalar(select(exists().where(is_pending, outbox.c.run_id == run_id))))


def has(connection: Connection, key: str) -> bool:
    """Whether there is an entry with this key."""
    return has_row(connection, outbox, key=key)


def owner_of(connection: Connection, key: str) -> str | None:
    """Return the id of the person whose data the entry with this key is, if there is one."""
    return connection.scalar(select(outbox.c.user_id).filter_by(key=key))


def find(connection: Connection, key: str) -> OutboxEntry | None:
    row = row_with(connection, outbox, key=key)
    return _entry(row) if row else None


def _is_change_to(lane: str, key: str) -> ColumnElement[bool]:
    return (outbox.c.lane == lane) & (cast(outbox.c.target, Text) == to_json(key))


def as_shown(connection: Connection, post: OutboxEntry) -> Outgoing:
    """Return the post as the platform shows it, after the edits that have been sent."""
    edits = select(outbox).filter_by(status="sent").where(_is_change_to(post.lane, post.key), outbox.c.id > post.id)
    row = connection.execute(edits.order_by(outbox.c.id.desc()).limit(1)).first()
    return _entry(row).message if row else post.message


def of_turn(connection: Connection, turn: int) -> list[OutboxEntry]:
    return [_entry(row) for row in rows_with(connection, outbox, turn=turn)]


def turn_of_post(connection: Connection, message_id: str) -> int | None:
    """The turn whose reply the platform knows by this id, also if it began as a preview."""
    is_it = cast(outbox.c.posted, Text).contains(f'"{message_id}"', autoescape=True)
    post = connection.execute(select(outbox).where(is_it).order_by(outbox.c.id.desc())).first()
    if post is None:
        return None
    return post.turn or connection.scalar(select(func.max(outbox.c.turn)).where(_is_change_to(post.lane, post.key)))


def latest_in(connection: Connection, place: str, count: int) -> list[OutboxEntry]:
    """Return a place's last `count` entries, newest first, with the private answers given there and without edits."""
    is_here = (outbox.c.lane == place) | outbox.c.lane.between(f"{place} for ", f"{place} for~")
    query = select(outbox).where(is_here, outbox.c.kind != "edit").order_by(outbox.c.id.desc()).limit(count)
    return [_entry(row) for row in connection.execute(query)]


def sent_to(connection: Connection, places: Collection[str], since: float) -> list[tuple[OutboxEntry, str]]:
    """Return the posts to these places since that moment, as they stand after their edits, each with its status."""
    query = select(outbox).where(outbox.c.lane.in_(places), outbox.c.created >= since).order_by(outbox.c.id)
    posts: dict[str, tuple[OutboxEntry, str]] = {}
    for row in connection.execute(query):
        entry = _entry(row)
        if row.kind in ("post", "replace"):
            posts[row.target or row.key] = entry, row.status
        elif row.kind == "edit" and row.target in posts:
            post, status = posts[row.target]
            posts[row.target] = dataclasses.replace(post, message=entry.message), status
    return [(entry, status) for entry, status in posts.values() if entry.message.text]


def count_failed(connection: Connection, queue: str, since: float) -> int:
    is_failed = (outbox.c.status == literal_column("'failed'")) & (outbox.c.created > since)
    return connection.scalar(select(func.count()).where(is_failed, outbox.c.queue == queue)) or 0


def posted_before(connection: Connection, entry: OutboxEntry) -> str | None:
    """The platform's id of the last message known to have arrived in this entry's lane."""
    query = (
        select(outbox.c.posted)
        .where(
            outbox.c.lane == entry.lane,
            outbox.c.id <= entry.id,
            cast(outbox.c.posted, Text) != "[]",
        )
        .order_by(outbox.c.id.desc())
        .limit(1)
    )
    posted = connection.scalar(query)
    return posted[-1] if posted else None


def record(connection: Connection, entry_id: int, posted: list[str], status: Literal["pending", "sent"]) -> None:
    """Store an entry's status, and the platform's ids of the parts that have arrived."""
    change_row(connection, outbox, entry_id, posted=posted, status=status)


def set_posted(connection: Connection, entry_id: int, posted: list[str]) -> None:
    connection.execute(update(outbox).filter_by(id=entry_id).values(posted=posted))


def fail(connection: Connection, entry_id: int, posted: list[str], problem: str) -> bool:
    """Mark an entry as failed, and return whether this is its first failure."""
    is_first = connection.scalar(select(outbox.c.problem).filter_by(id=entry_id)) in (None, "restored")
    connection.execute(update(outbox).filter_by(id=entry_id).values(posted=posted, status="failed", problem=problem))
    return is_first


def _refused_cards(queue: str) -> ColumnElement[bool]:
    waits = exists().where(approvals.c.id == outbox.c.key, approvals.c.status == "pending")
    return (outbox.c.status == literal_column("'failed'")) & (outbox.c.queue == queue) & waits


def problem_with_cards(connection: Connection, queue: str) -> str | None:
    """Why the card of a request that still waits could not be posted."""
    row = connection.execute(select(outbox.c.lane, outbox.c.problem).where(_refused_cards(queue)).limit(1)).first()
    return f"a card cannot be posted to {row.lane}. {row.problem}" if row else None


def is_for_staff() -> ColumnElement[bool]:
    """Return the SQL condition that an entry is for staff: a card, an alert or a forwarded message."""
    return outbox.c.kind.in_(["post", "alert", "file"]) & cast(outbox.c.body, Text).contains('"verbatim":true')


def flag_pending_as_restored(connection: Connection) -> None:
    """Flag each pending entry after a restore. It may have been sent since, so the sender looks for it first."""
    connection.execute(update(outbox).filter_by(status="pending").values(problem="restored"))


def retry_cards(connection: Connection, queue: str) -> None:
    """Queue again the cards that could not be posted, if their requests still wait."""
    signal(connection, queue)
    connection.execute(update(outbox).where(_refused_cards(queue)).values(status="pending"))


def with_buttons(connection: Connection, platform: str) -> list[tuple[OutboxEntry, bool]]:
    """Each sent post that had buttons, oldest first, and whether it still has them."""
    query = select(outbox).where(
        outbox.c.queue == queue_name(platform, "letters"),
        outbox.c.status == "sent",
        (outbox.c.kind == "edit") | cast(outbox.c.body, Text).contains('"buttons":['),
    )
    entries = [_entry(row) for row in connection.execute(query.order_by(outbox.c.id))]
    latest = {entry.target: entry.message for entry in entries if entry.kind == "edit"}
    # A card that an edit has given new buttons has those, also once they are gone.
    had = {entry.target: entry.message for entry in entries if entry.kind == "edit" and entry.message.buttons}
    posts: list[tuple[OutboxEntry, bool]] = []
    for entry in entries:
        if entry.kind == "post":
            with_last_buttons = dataclasses.replace(entry, message=had.get(entry.key, entry.message))
            still_has_buttons = bool(latest.get(entry.key, entry.message).buttons)
            posts.append((with_last_buttons, still_has_buttons))
    return posts
