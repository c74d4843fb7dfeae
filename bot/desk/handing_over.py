"""The life of a hand-over, from its card to the deadlines."""

import time
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from ...agents import smalltalk
from ...config import wording
from ...config.desk_schema import StaffSettings
from ...config.fields import is_trial
from ...memory import handovers, history, outbox
from ...memory.handovers import Handover
from ...memory.messages import Incoming, Outgoing, User, new_id
from ...memory.runs import StoredRun
from ..approvals.cards import clock, shortened, visible
from . import cards

SUMMARY_LINES = 6
SLOW_CARD_SECONDS = 30

Origin = Incoming | StoredRun


def request(connection: Connection, staff: StaffSettings, origin: Origin, turn: int, reason: str) -> None:
    """The customer is told when the card has arrived, and not before."""
    handover = handovers.open_in(connection, origin.conversation)
    if handover is None:
        _open(connection, staff, origin, reason, to_tell=turn)
    elif handover.status == "handed back":
        handover = change(connection, staff, handover, status="waiting", asked=time.time(), nudges=0, owner=None)
        outbox.alert(connection, handover.card_place, f"Asks for a person again: {_about(handover)}", origin.user.id)
        _tell(connection, handover, wording.ALREADY_HANDED_OVER, turn)
    elif not handover.silences_bot:
        _tell(connection, handover, wording.ALREADY_HANDED_OVER if handover.thread else wording.STILL_TRYING, turn)


def _open(connection: Connection, staff: StaffSettings, origin: Origin, reason: str, **known: Any) -> Handover:
    said, now = history.latest(connection, origin.conversation, SUMMARY_LINES), time.time()
    own = [row.text for row in said if row.role == "user" and not smalltalk.asks_for_person(row.text)]
    handover = Handover(
        id=new_id(),
        conversation=origin.conversation,
        place=origin.place,
        audience=origin.audience,
        link=origin.link,
        customer=origin.user,
        card_place=origin.place if is_trial(origin.place) else staff.channel or "",
        reason=reason,
        summary=tuple(
            f"  {'Customer' if row.role == 'user' else 'Bot'}: {shortened(' '.join(row.text.split()), 200)}"
            for row in said
        ),
        question=next(filter(smalltalk.is_question, reversed(own)), own[-1] if own else ""),
        created=now,
        asked=now,
    ).model_copy(update=known)
    handovers.create(connection, handover.model_copy(update={"due": _next_deadline(staff, handover)}))
    outbox.post(connection, handover.card_place, cards.card(handover), origin.user.id, handover.to_tell, handover.id)
    return handover


def card_arrived(connection: Connection, staff: StaffSettings, handover: Handover, message_id: str) -> None:
    is_local = is_trial(handover.card_place)
    thread = handover.card_place if is_local else f"{handover.card_place}:{message_id}"
    arrived = _store(connection, staff, handover, thread=thread, to_tell=None)
    if handover.to_tell is not None:
        opens = staff.hours and staff.hours.next_opening(datetime.now(UTC))
        text = wording.OUT_OF_HOURS.format(opens=f"{opens:%Y-%m-%d %H:%M %Z}") if opens else wording.HANDED_OVER
        _tell(connection, handover, text, handover.to_tell)
    for row in history.latest(connection, handover.conversation, 50):
        if row.role == "user" and row.created > handover.created:
            under_card(connection, arrived, f"{row.author or 'Customer'}: {row.text}", row.user_id)


def card_refused(connection: Connection, handover: Handover) -> None:
    """A takeover needs no card to keep the bot silent."""
    if handover.status == "waiting":
        handovers.change(connection, handover, status="failed")
        _tell(connection, handover, wording.NOT_HANDED_OVER, handover.to_tell)


def staff_wrote(
    connection: Connection, staff: StaffSettings, origin: Origin, member: User, text: str, turn: int
) -> None:
    handover = handovers.open_in(connection, origin.conversation)
    taken = {"status": "taken", "silent_until": time.time() + staff.idle, "asked": 0, "to_tell": None}
    if handover is None:
        _open(connection, staff, origin, "a member of staff has stepped in", owner=member, answer=text, **taken)
    else:
        answer = "\n\n".join(filter(None, [handover.answer, text]))
        change(connection, staff, handover, owner=handover.owner or member, answer=answer, **taken)
    line = {"turn": turn, "user_id": origin.user.id, "role": "assistant", "author": "staff", "text": text}
    history.add_outside_runs(connection, origin.conversation, origin.audience, **line)


def customer_wrote(connection: Connection, staff: StaffSettings, handover: Handover, message: Incoming) -> None:
    if handover.status != "handed back":
        under_card(connection, handover, f"{message.user.name or 'Customer'}: {message.text}", message.user.id)
        if not handover.asked and not smalltalk.reply_to(message.text):
            _store(connection, staff, handover, asked=time.time(), nudges=0)


def under_card(connection: Connection, handover: Handover, text: str, about: str | None = None) -> None:
    if handover.thread and not is_trial(handover.place):
        outbox.alert(connection, handover.thread, text, about or handover.customer.id)


def change(connection: Connection, staff: StaffSettings, handover: Handover, **changes: Any) -> Handover:
    changed = _store(connection, staff, handover, **changes)
    if cards.card(changed) != cards.card(handover):
        outbox.edit(connection, changed.card_place, changed.id, cards.card(changed), changed.customer.id)
    return changed


def _store(connection: Connection, staff: StaffSettings, handover: Handover, **changes: Any) -> Handover:
    return handovers.change(
        connection, handover, **changes, due=_next_deadline(staff, handover.model_copy(update=changes))
    )


def _next_nudge(staff: StaffSettings, handover: Handover) -> tuple[float, str] | None:
    nudges = [(staff.remind_after, "Reminder")]
    nudges += [(staff.escalate_after, f"Escalated to {', '.join(staff.escalate_to)}")] if staff.escalate_after else []
    left = sorted(nudges)[handover.nudges :]
    return (handover.asked + left[0][0], left[0][1]) if left and handover.asked else None


def _next_deadline(staff: StaffSettings, handover: Handover) -> float | None:
    nudge, slow = _next_nudge(staff, handover), handover.created + SLOW_CARD_SECONDS
    is_untold = handover.to_tell is not None and time.time() < slow
    deadlines = [nudge and nudge[0], handover.status == "taken" and handover.silent_until, is_untold and slow]
    return min((deadline for deadline in deadlines if deadline), default=None)


def act_on_due(connection: Connection, staff: StaffSettings, platforms: Collection[str]) -> None:
    for handover in handovers.due(connection, platforms):
        changes: dict[str, Any] = {}
        if handover.status == "taken" and not handover.silences_bot:
            changes["status"] = "handed back"
        if (nudge := _next_nudge(staff, handover)) and nudge[0] <= time.time():
            changes["nudges"] = handover.nudges + 1
            text = f"{nudge[1]}: no answer yet for {_about(handover)}"
            outbox.alert(connection, handover.card_place, text, handover.customer.id)
        elif handover.to_tell is not None:
            _tell(connection, handover, wording.STILL_TRYING, handover.to_tell)
        change(connection, staff, handover, **changes)


def _about(handover: Handover) -> str:
    since = clock(handover.asked or handover.created)
    return f"{visible(handover.customer.label)}, since {since}. {cards.standing(handover)}."


def _tell(connection: Connection, handover: Handover, text: str, turn: int | None) -> None:
    outbox.post(connection, handover.place, Outgoing(text=text), handover.customer.id, turn)
