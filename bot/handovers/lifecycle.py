"""Opens a hand-over, forwards the customer's messages to staff, and acts on its deadlines."""

import time
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from ...agents import intents
from ...config.addresses import is_local, is_playground
from ...config.schema.settings import Settings
from ...config.schema.staff import StaffSettings
from ...config.wording import filled
from ...memory.history import transcript
from ...memory.masking import masked
from ...memory.messages import STAFF, Incoming, Outgoing, User, new_id
from ...memory.queues import outbox
from ...memory.queues.outbox import Owner
from ...memory.records import asks, flags, handovers
from ...memory.records.handovers import Handover, Quote
from ...memory.records.runs import StoredRun
from .. import alerts
from ..formatting import clock, shortened, visible
from . import cards

SUMMARY_LINES = 6
SLOW_CARD_SECONDS = 30
FORWARD_AGAIN_SECONDS = 10
FORWARDED_AT_A_TIME = 100

_NO_QUESTIONS = ("person", "department", "upset", "not_solved", "status", "yes", "no")

Origin = Incoming | StoredRun


def request(connection: Connection, settings: Settings, origin: Origin, turn: int, reason: str) -> None:
    """Hand a conversation over to staff, unless they have it already.

    The customer is told of a new hand-over when its card has arrived, and not before.
    """
    staff = settings.staff
    handover = handovers.open_in(connection, origin.conversation)
    if handover is None:
        if _may_open(connection, settings, origin, turn):
            _open(connection, staff, origin, reason, to_tell=turn)
    elif handover.status == "handed back":
        handover = change(connection, staff, handover, status="waiting", asked=time.time(), nudges=0, owner=None)
        text = f"Asks for a person again: {_describe(handover)}"
        outbox.alert(connection, handover.card_place, text, handover.data_owner)
        _tell_customer(connection, handover, settings.wording.to(handover.customer).already_handed_over, turn)
    elif not handover.silences_bot:
        has_card_arrived = bool(handover.thread)
        wording = settings.wording.to(origin.user)
        text = wording.already_handed_over if has_card_arrived else wording.still_trying
        _tell_customer(connection, handover, text, turn)


def _may_open(connection: Connection, settings: Settings, origin: Origin, turn: int) -> bool:
    """Whether the customer is under `limits.open_handovers`. If not, they and staff are told.

    A hand-over that staff have handed back is not waiting for them, and does not count.
    """
    most = settings.limits.open_handovers
    with_staff = [one for one in handovers.open_of(connection, origin.user.id) if one.status != "handed back"]
    if len(with_staff) < most or is_playground(origin.place):
        return True
    refusal = Outgoing(text=filled(settings.wording.to(origin.user).too_many_handovers, limit=most))
    outbox.post(connection, origin.place, refusal, Owner(origin.user.id), turn)
    then = "They are asked to write in a conversation that you have."
    alerts.limit_reached(connection, settings, origin.user, origin.place, "open_handovers", then)
    return False


def _open(connection: Connection, staff: StaffSettings, origin: Origin, reason: str, **known: Any) -> Handover:
    """Store a new hand-over, and post its card. `known` sets further fields of `Handover`."""
    said = transcript.latest(connection, origin.conversation, SUMMARY_LINES)
    now = time.time()
    recognise = intents.Intents().by_words
    own = [row for row in said if row.role == "user" and recognise(row.text).intent not in _NO_QUESTIONS]
    questions = [row for row in own if intents.is_question(row.text)] or own
    card_place = origin.place if is_local(origin.place) else (staff.channel or "")
    handover = Handover(
        id=new_id(),
        conversation=origin.conversation,
        place=origin.place,
        audience=origin.audience,
        link=origin.link,
        customer=origin.user,
        card_place=card_place,
        reason=reason,
        summary=tuple(Quote(text=_summary_line(row, origin.user), message_id=row.id) for row in said),
        questions=tuple(Quote(text=row.text, message_id=row.id) for row in questions[-1:]),
        forwarded=max((row.id for row in said), default=0),
        created=now,
        asked=now,
    ).model_copy(update=known)
    handovers.create(connection, handover.model_copy(update={"due": _next_deadline(staff, handover)}))
    card = cards.card(handover)
    outbox.post(connection, handover.card_place, card, handover.data_owner, handover.to_tell, handover.id)
    return handover


def _summary_line(row: Any, customer: User) -> str:
    speaker = "Staff" if row.author == STAFF else "Bot"
    if row.role == "user":
        speaker = "Customer" if row.user_id == customer.id else visible(row.author or "Someone else")
    return f"  {speaker}: {shortened(' '.join(row.text.split()), 200)}"


def card_arrived(connection: Connection, settings: Settings, handover: Handover, message_id: str) -> None:
    """Store the thread under the posted card, tell the customer, and forward what they have written since."""
    staff = settings.staff
    thread = handover.card_place if is_local(handover.card_place) else f"{handover.card_place}:{message_id}"
    arrived = _store(connection, staff, handover, thread=thread, to_tell=None)
    if handover.to_tell is not None:
        wording = settings.wording.to(handover.customer)
        opens = staff.hours and staff.hours.next_opening(datetime.now(UTC))
        text = filled(wording.out_of_hours, opens=f"{opens:%Y-%m-%d %H:%M %Z}") if opens else wording.handed_over
        _tell_customer(connection, handover, text, handover.to_tell)
    _forward(connection, settings, arrived)


def card_refused(connection: Connection, settings: Settings, handover: Handover) -> None:
    """Mark a waiting hand-over as failed because its card could not be posted, and tell the customer.

    A takeover is left as it is, because it needs no card to keep the bot silent.
    """
    if handover.status == "waiting":
        handovers.change(connection, handover, status="failed")
        _tell_customer(connection, handover, settings.wording.to(handover.customer).not_handed_over, handover.to_tell)


def staff_wrote(connection: Connection, settings: Settings, origin: Origin, said: Incoming, turn: int) -> None:
    """Add a staff member's message to the history, and start or extend the takeover.

    `said` is their message to the customer of `origin`.
    """
    staff = settings.staff
    handover = handovers.open_in(connection, origin.conversation)
    taken = {"status": "taken", "silent_until": time.time() + staff.idle, "asked": 0, "to_tell": None}
    if handover is None:
        handover = _open(connection, staff, origin, "a member of staff has stepped in", owner=said.user, **taken)
    text = masked(said.text, settings.memory.mask)
    line = {"turn": turn, "user_id": origin.user.id, "role": "assistant", "text": text}
    author = {"author": STAFF, "author_id": said.user.id, "external_id": said.id or None}
    message_id = transcript.add_outside_runs(connection, origin.conversation, origin.audience, **line, **author)
    answers = handover.answers
    if text:
        answers = (*answers, Quote(text=text, message_id=message_id))
    change(connection, staff, handover, owner=handover.owner or said.user, answers=answers, **taken)
    asks.drop_free_text_question(connection, origin.conversation)


def customer_wrote(connection: Connection, settings: Settings, message: Incoming, is_smalltalk: bool) -> None:
    """Forward a customer's message to staff, if they have the conversation. Call this once it is in the history.

    A greeting or a thank-you starts no reminders.
    """
    handover = handovers.open_in(connection, message.conversation)
    if handover is None:
        return
    if handover.status == "handed back":
        latest = transcript.latest(connection, handover.conversation, 1)
        _store(connection, settings.staff, handover, forwarded=max((row.id for row in latest), default=0))
        return
    if not handover.asked and not is_smalltalk:
        handover = _store(connection, settings.staff, handover, asked=time.time(), nudges=0)
    _forward(connection, settings, handover)


def _forward(connection: Connection, settings: Settings, handover: Handover, is_paced: bool = True) -> Handover:
    """Post under the card the messages that staff have not seen.

    With `is_paced`, messages past their author's rate limit are held back until the limit allows them.
    """
    if not handover.thread or is_local(handover.place):
        return handover
    forwarded = handover.forwarded
    most = settings.limits.forwarded_characters
    unseen = transcript.written_after(connection, handover.conversation, forwarded, FORWARDED_AT_A_TIME)
    is_behind = len(unseen) == FORWARDED_AT_A_TIME
    for row in unseen:
        author = User(id=row.user_id, name=row.author)
        if not flags.is_blocked(connection, author.id):
            if is_paced and not alerts.may_post_for(connection, settings, author, handover.place):
                is_behind = True
                break
            text = f"{row.author or 'Customer'}: {row.text[:most]}"
            if len(row.text) > most:
                text += f"\n[{len(row.text) - most:,} more characters, past limits.forwarded_characters. "
                text += "The console and `sayso history export` have them.]"
            outbox.alert(connection, handover.thread, text, Owner(author.id), row.turn)
        forwarded = row.id
    forward_at = time.time() + FORWARD_AGAIN_SECONDS if is_behind else 0
    return _store(connection, settings.staff, handover, forwarded=forwarded, forward_at=forward_at)


def forward_held_back(connection: Connection, settings: Settings, handover: Handover) -> Handover:
    """Forward at once the messages that the customer's rate limit has held back.

    Call this before the hand-over is resolved or handed back.
    """
    if not handover.forward_at:
        return handover
    handover = _forward(connection, settings, handover, is_paced=False)
    if transcript.written_after(connection, handover.conversation, handover.forwarded, 1):
        text = "The customer wrote more than can be forwarded. The console and `sayso history export` have the rest."
        under_card(connection, handover, text, handover.data_owner)
    return _store(connection, settings.staff, handover, forward_at=0)


def under_card(connection: Connection, handover: Handover, text: str, owner: Owner, turn: int | None = None) -> None:
    """Post text in the thread under the card, or in the card's channel until the card has arrived."""
    if not is_local(handover.place):
        outbox.alert(connection, handover.thread or handover.card_place, text, owner, turn)


def change(connection: Connection, staff: StaffSettings, handover: Handover, **changes: Any) -> Handover:
    """Store changes to a hand-over, and update its card if they show there."""
    changed = _store(connection, staff, handover, **changes)
    if cards.card(changed) != cards.card(handover):
        outbox.edit(connection, changed.card_place, changed.id, cards.card(changed), changed.data_owner)
    return changed


def _store(connection: Connection, staff: StaffSettings, handover: Handover, **changes: Any) -> Handover:
    """Store changes to a hand-over, with its next deadline. The card is not updated."""
    due = _next_deadline(staff, handover.model_copy(update=changes))
    return handovers.change(connection, handover, **changes, due=due)


def _next_nudge(staff: StaffSettings, handover: Handover) -> tuple[float, str] | None:
    """Return the time and the label of the next reminder or escalation, if there is one."""
    nudges = [(staff.remind_after, "Reminder")]
    if staff.escalate_after:
        nudges.append((staff.escalate_after, f"Escalated to {', '.join(staff.escalate_to)}"))
    left = sorted(nudges)[handover.nudges :]
    if left and handover.asked:
        delay, label = left[0]
        return handover.asked + delay, label
    return None


def _next_deadline(staff: StaffSettings, handover: Handover) -> float | None:
    nudge = _next_nudge(staff, handover)
    slow = handover.created + SLOW_CARD_SECONDS
    is_waiting_for_card = handover.to_tell is not None and time.time() < slow
    deadlines = [handover.forward_at]
    if nudge:
        deadlines.append(nudge[0])
    if handover.status == "taken":
        deadlines.append(handover.silent_until)
    if is_waiting_for_card:
        deadlines.append(slow)
    return min((deadline for deadline in deadlines if deadline), default=None)


def act_on_due(connection: Connection, settings: Settings, platforms: Collection[str]) -> None:
    """Act on each hand-over whose deadline has come.

    This forwards held-back messages, ends an idle takeover, reminds or escalates, and tells the customer if the card is
    slow to arrive.
    """
    staff = settings.staff
    for handover in handovers.due(connection, platforms):
        if handover.forward_at:
            handover = _forward(connection, settings, handover)
        changes: dict[str, Any] = {}
        if handover.status == "taken" and not handover.silences_bot:
            handover = forward_held_back(connection, settings, handover)
            changes["status"] = "handed back"
        nudge = _next_nudge(staff, handover)
        if nudge and nudge[0] <= time.time():
            changes["nudges"] = handover.nudges + 1
            text = f"{nudge[1]}: no answer yet for {_describe(handover)}"
            outbox.alert(connection, handover.card_place, text, handover.data_owner)
        elif handover.to_tell is not None:
            _tell_customer(connection, handover, settings.wording.to(handover.customer).still_trying, handover.to_tell)
        change(connection, staff, handover, **changes)


def _describe(handover: Handover) -> str:
    since = clock(handover.asked or handover.created)
    return f"{visible(handover.customer.label)}, since {since}. {cards.status_text(handover)}."


def _tell_customer(connection: Connection, handover: Handover, text: str, turn: int | None) -> None:
    outbox.post(connection, handover.place, Outgoing(text=text), handover.data_owner, turn)
