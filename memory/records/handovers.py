"""Conversations that have been passed to people. Each has at most one that is open."""

import time
from collections.abc import Collection
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, bindparam, exists, insert, select, true, update

from ...config.addresses import PLAYGROUND, platform_of
from ..database import locks
from ..database.prepared import Prepared, row_with, rows_with
from ..database.tables import handovers, messages
from ..messages import Priority, User, Value
from ..queues.outbox import Owner
from . import daily_stats

Status = Literal["waiting", "taken", "handed back", "resolved", "failed"]
CLOSED = ("resolved", "failed")
QUOTING_FIELDS = ("stated_reason", "brief", "summary", "questions", "answers", "suggestions")
"""The fields of `Handover` that hold quotes."""
Ending = Literal["no reply", "quiet", "retention", "erased"]
"""`no reply` is for one that waited on the customer, and `quiet` for one that was handed back to the bot."""


class Quote(Value):
    """Text that was copied from a message of the history, and is erased with it.

    One with no `message_id` is erased with any message of its conversation.
    """

    text: str
    message_id: int | None = None


class Suggestion(Quote):
    """A draft of a reply, for the member of staff who asked for it."""

    member_id: str


class Handover(Value):
    """A conversation that has been passed to staff. A time of 0 means never, or not yet."""

    id: str
    conversation: str
    place: str
    audience: str | None
    link: str
    customer: User
    card_place: str
    created: float
    status: Status = "waiting"
    priority: Priority = "normal"
    owner: User | None = None
    is_by_staff: bool = False
    """It began with a message from staff, so that nobody waited for a first response."""

    # What the card shows.
    reason: str
    stated_reason: tuple[Quote, ...] = ()
    """The reason in the words of a model or a handler, which may repeat the customer's."""
    brief: tuple[Quote, ...] = ()
    """A summary by that model or handler."""
    tried: tuple[str, ...] = ()
    summary: tuple[Quote, ...]
    """The conversation's last messages."""
    facts: tuple[str, ...] = ()
    episodes: tuple[str, ...] = ()
    """Lines on the customer's facts and earlier conversations. They are copies, and are dropped when it closes."""
    account: str = ""
    account_notes: str = ""
    ticket: str = ""
    mentioned: tuple[str, ...] = ()

    # What has been said.
    thread: str = ""
    """The place under the card. It is empty until the card has arrived."""
    to_tell: int | None = None
    """The turn whose customer has yet to be told of the hand-over."""
    questions: tuple[Quote, ...] = ()
    answers: tuple[Quote, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()
    forwarded: int = 0
    """Staff have been shown the history up to this message. What is held back follows at `forward_at`."""
    forward_at: float = 0
    webhooks: tuple[str, ...] = ()
    """The names of the webhooks that were told of its opening, and so are told of the rest."""

    # Who waits, and until when.
    asked: float
    """Since when the customer has waited for an answer."""
    is_reply_refused: bool = False
    """The platform would not deliver staff's last reply."""
    reminded: float = 0
    reminders: int = 0
    is_escalated: bool = False
    silent_until: float = 0
    quiet_at: float = 0
    """When the owner is told that nothing has happened, though no message waits for an answer."""
    snoozed_until: float = 0
    closes_at: float = 0
    """Set while it waits on the customer."""
    due: float | None = None

    # How it went.
    responded: float = 0
    closed: float = 0
    closed_by: User | None = None
    ending: Ending | None = None
    """Why it closed, if staff did not resolve it."""
    is_rated_good: bool | None = None
    is_saved: bool = False
    """Staff have saved their reply as an answer."""

    @property
    def is_open(self) -> bool:
        return self.status not in CLOSED

    @property
    def question(self) -> str:
        return "".join(quote.text for quote in self.questions)

    @property
    def answer(self) -> str:
        return "\n\n".join(quote.text for quote in self.answers)

    @property
    def data_owner(self) -> Owner:
        return Owner(self.customer.id)

    @property
    def silences_bot(self) -> bool:
        return self.status == "taken" and time.time() < self.silent_until


def _columns(handover: Handover) -> dict[str, Any]:
    is_open = handover.is_open
    return {"is_open": is_open, "due": handover.due if is_open else None, "body": handover.stored()}


def create(connection: Connection, handover: Handover) -> None:
    locks.require(connection, handover.conversation, handover.customer.id)
    keys = {"id": handover.id, "conversation": handover.conversation, "user_id": handover.customer.id}
    about = {"platform": platform_of(handover.card_place), "created": handover.created}
    connection.execute(insert(handovers), keys | about | _columns(handover))
    daily_stats.add(connection, handover.place, {"escalated": 1})


def change(connection: Connection, handover: Handover, **changes: Any) -> Handover:
    """Store a hand-over with these fields changed, and return the new value."""
    locks.require(connection, handover.conversation)
    changed = handover.model_copy(update=changes)
    connection.execute(update(handovers).filter_by(id=handover.id).values(_columns(changed)))
    return changed


def where(connection: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Handover]:
    """Return the matching hand-overs, oldest first."""
    query = select(handovers.c.body).where(*conditions).order_by(handovers.c.created).limit(limit)
    return [Handover.model_validate(body) for body in connection.scalars(query)]


def find(connection: Connection, handover_id: str) -> Handover | None:
    return next(iter(where(connection, handovers.c.id == handover_id)), None)


def open_in(connection: Connection, conversation: str) -> Handover | None:
    row = row_with(connection, handovers, conversation=conversation, is_open=True)
    return Handover.model_validate(row.body) if row else None


def latest_in(connection: Connection, conversation: str) -> Handover | None:
    """Return the conversation's open hand-over, or else its latest one."""
    rows = rows_with(connection, handovers, conversation=conversation)
    latest = max(rows, key=lambda row: (row.is_open, row.created), default=None)
    return Handover.model_validate(latest.body) if latest else None


def all_in(connection: Connection, conversation: str) -> list[Handover]:
    return where(connection, handovers.c.conversation == conversation)


def open_in_channel(connection: Connection, channel: str) -> list[Handover]:
    """Return the open hand-overs in a channel's threads, oldest first."""
    is_there = handovers.c.conversation.startswith(f"{channel}:", autoescape=True)
    return where(connection, handovers.c.is_open == true(), is_there)


def open_to(connection: Connection, audience: str) -> list[Handover]:
    """Return the open hand-overs whose conversation is this channel or thread, or a thread in it."""
    return list(filter(None, [open_in(connection, audience), *open_in_channel(connection, audience)]))


def silencing(connection: Connection, conversation: str) -> Handover | None:
    """Return the conversation's hand-over if staff have taken over, so that the bot must stay silent."""
    handover = open_in(connection, conversation)
    return handover if handover and handover.silences_bot else None


def all_open(connection: Connection, limit: int | None = None) -> list[Handover]:
    """Return the open hand-overs, oldest first, without those of the playground."""
    return where(connection, handovers.c.is_open == true(), handovers.c.platform != PLAYGROUND, limit=limit)


def open_of(connection: Connection, user_id: str) -> list[Handover]:
    """Return a customer's open hand-overs."""
    return where(connection, handovers.c.is_open == true(), handovers.c.user_id == user_id)


_OF_PERSON = Prepared(
    select(handovers.c.body)
    .where(handovers.c.user_id == bindparam("user_id"), handovers.c.created >= bindparam("since"))
    .order_by(handovers.c.created)
)


def of_person_since(connection: Connection, user_id: str, moment: float) -> list[Handover]:
    """Return a customer's hand-overs that began at that moment or later, oldest first."""
    return [Handover.model_validate(row.body) for row in _OF_PERSON(connection, {"user_id": user_id, "since": moment})]


def closed_since(connection: Connection, moment: float) -> list[Handover]:
    """Return the hand-overs that began after that moment, and have ended."""
    return where(connection, ~handovers.c.is_open, handovers.c.created > moment)


def silent_since(connection: Connection, moment: float) -> list[Handover]:
    """Return the open hand-overs in whose conversation nobody has written since that moment."""
    has_news = exists().where(messages.c.conversation == handovers.c.conversation, messages.c.created >= moment)
    return where(connection, handovers.c.is_open == true(), handovers.c.created < moment, ~has_news)


def due(connection: Connection, platforms: Collection[str]) -> list[Handover]:
    """Return the hand-overs on these platforms whose next deadline has come."""
    return where(connection, handovers.c.due <= time.time(), handovers.c.platform.in_(platforms))
