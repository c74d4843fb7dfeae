"""Opens and closes a hand-over, and keeps track of who is waiting for whom."""

import time
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from ...config.addresses import is_local, is_playground
from ...config.schema.settings import Settings
from ...config.wording import filled
from ...memory.checkpoints import Escalation
from ...memory.history import transcript
from ...memory.masking import masked
from ...memory.messages import STAFF, Incoming, Outgoing, User, new_id
from ...memory.queues import inbox, outbox
from ...memory.queues.outbox import OutboxEntry, Owner
from ...memory.records import asks, flags, handovers, runs
from ...memory.records.handovers import Ending, Handover, Quote
from ...memory.records.runs import StoredRun
from .. import alerts, webhooks
from ..formatting import clock, visible
from . import briefing, cards, forwarding, known, schedule, updates

ASKS_FOR_A_PERSON: Escalation = {"cause": "the customer asks for a person", "priority": "normal"}
NOBODY_WAITS: dict[str, Any] = {"asked": 0, "reminders": 0, "is_escalated": False}

Origin = Incoming | StoredRun


def request(connection: Connection, settings: Settings, origin: Origin, turn: int, why: Escalation) -> bool:
    """Hand a conversation over to staff, or if they have it, bring it to their attention. False if that is refused.

    The customer is told of a new hand-over when its card has arrived, and not before.
    """
    if flags.is_blocked(connection, origin.user.id):
        return False
    handover = handovers.open_in(connection, origin.conversation)
    if handover:
        _request_again(connection, settings, handover, origin, turn, why)
    elif _may_open(connection, settings, origin, turn, why):
        stated = briefing.in_own_words(settings, why)
        _open(connection, settings, origin, reason=why["cause"], priority=why["priority"], to_tell=turn, **stated)
    else:
        return False
    return True


def _request_again(
    connection: Connection, settings: Settings, handover: Handover, origin: Origin, turn: int, why: Escalation
) -> None:
    is_raised = why["priority"] == "urgent" and handover.priority != "urgent"
    is_back = handover.status == "handed back"
    changes = waiting_on_us(settings, handover)
    if is_raised:
        changes["priority"] = "urgent"
    if is_back:
        changes |= {"status": "waiting", "mentioned": ()}
    has_waited = bool(handover.asked)
    handover = updates.change(connection, settings, handover, **changes)
    stated = ". ".join(quote.text for quotes in briefing.in_own_words(settings, why).values() for quote in quotes)
    owner = origin.owner if isinstance(origin, StoredRun) else Owner(origin.user.id)
    if is_raised or is_back:
        what = "Now URGENT" if is_raised else "Needs a person again"
        notify(connection, settings, handover, f"{what} ({why['cause']})", schedule.responsible(settings, handover))
    if stated and alerts.may_post_for(connection, settings, origin.user, origin.place):
        mentions = () if has_waited or is_back else schedule.responsible(settings, handover)
        updates.under_card(connection, handover, f"The bot asks for a person: {stated}", owner, None, mentions)
    if not handover.silences_bot and handover.to_tell != turn:
        wording = settings.wording.to(origin.user)
        text = wording.already_handed_over if handover.thread else wording.still_trying
        _tell_once(connection, handover, text, turn)


def _tell_once(connection: Connection, handover: Handover, text: str, turn: int) -> None:
    """Tell the customer that staff have the conversation. A rule and a model may both ask for that in one turn."""
    key = f"{handover.id[:8]}t{turn}"
    if not outbox.has(connection, key):
        outbox.post(connection, handover.place, Outgoing(text=text), handover.data_owner, turn, key)


def waiting_on_us(settings: Settings, handover: Handover) -> dict[str, Any]:
    """Return the changes that start the reminders, unless they are running."""
    if handover.asked:
        return _woken(settings, handover)
    return _woken(settings, handover) | {"asked": time.time(), "reminders": 0}


def _woken(settings: Settings, handover: Handover) -> dict[str, Any]:
    """Return the changes that end a snooze, or the wait on the customer. Staff then have `idle` to answer."""
    changes: dict[str, Any] = {"closes_at": 0, "snoozed_until": 0}
    if handover.closes_at or handover.snoozed_until:
        changes |= idle_from(settings, handover, time.time())
    return changes


def idle_from(settings: Settings, handover: Handover, moment: float) -> dict[str, Any]:
    """Return the changes by which idleness counts from this moment."""
    until = moment + settings.staff.idle
    return {"quiet_at": until, "silent_until": until if handover.silences_bot else 0}


def taken(settings: Settings) -> dict[str, Any]:
    """Return the changes that silence the bot, because staff are at work."""
    until = time.time() + settings.staff.idle
    return {"status": "taken", "silent_until": until, "quiet_at": until, "closes_at": 0, "snoozed_until": 0}


def notify(
    connection: Connection, settings: Settings, handover: Handover, what: str, mentions: tuple[str, ...]
) -> None:
    """Post a line about a hand-over in the present staff channel itself, where it cannot be missed."""
    who = visible(handover.customer.label)
    if handover.account:
        who += f" of {visible(handover.account)}"
    text = f"{what}: {who}, since {clock(handover.asked or handover.created)}. {cards.status_text(handover)}."
    place = handover.card_place
    if settings.staff.channel and not is_local(place):
        place = settings.staff.channel
    outbox.alert(connection, place, text, handover.data_owner, None, mentions, handover.link)


def _may_open(connection: Connection, settings: Settings, origin: Origin, turn: int, why: Escalation) -> bool:
    """Whether the customer is under `limits.open_handovers`. If not, they and staff are told.

    A hand-over that staff have handed back, or left idle, does not count.
    """
    most = settings.limits.open_handovers
    own = handovers.open_of(connection, origin.user.id)
    with_staff = [one for one in own if one.status == "waiting" or one.silences_bot]
    if len(with_staff) < most or is_playground(origin.place):
        return True
    refusal = Outgoing(text=filled(settings.wording.to(origin.user).too_many_handovers, limit=most))
    outbox.post(connection, origin.place, refusal, Owner(origin.user.id), turn)
    then = "They are asked to write in a conversation that you have."
    alerts.limit_reached(connection, settings, origin.user, origin.place, "open_handovers", then)
    latest = with_staff[-1]
    if why["priority"] == "urgent" and latest.priority != "urgent":  # a limit must not hide an outage
        latest = updates.change(connection, settings, latest, priority="urgent", **waiting_on_us(settings, latest))
        what = f"Now URGENT, because in another conversation {why['cause']} ({origin.link or origin.place})"
        notify(connection, settings, latest, what, schedule.responsible(settings, latest))
    return False


def _open(connection: Connection, settings: Settings, origin: Origin, **given: Any) -> Handover:
    """Store a new hand-over, and post its card. `given` has its `reason`, and further fields of `Handover`."""
    now = time.time()
    fields = briefing.of_conversation(connection, origin.conversation, origin.user)
    fields["asked"] = now
    account = settings.account_of(origin.place)
    if account:
        owner = User(id=account.owner) if account.owner else None
        fields |= {"account": account.name, "account_notes": account.notes, "owner": owner}
    handover = Handover(
        id=new_id(),
        conversation=origin.conversation,
        place=origin.place,
        audience=origin.audience,
        link=origin.link,
        customer=origin.user,
        card_place=origin.place if is_local(origin.place) else (settings.staff.channel or ""),
        created=now,
        webhooks=webhooks.subscribers(settings, "handover", origin.place),
        **fields | given,
    )
    planned: dict[str, Any] = {"due": schedule.next_deadline(settings.staff, handover)}
    planned |= {"mentioned": schedule.responsible(settings, handover)}
    handover = handover.model_copy(update=planned | known.for_new_card(connection, settings, handover))
    handovers.create(connection, handover)
    outbox.post(
        connection, handover.card_place, cards.card(handover), handover.data_owner, handover.to_tell, handover.id
    )
    runs.clear_staff_due(connection, origin.conversation)
    inbox.follow(connection, origin.place, origin.user.id)
    updates.announce(connection, handover, "opened")
    return handover


def card_arrived(connection: Connection, settings: Settings, handover: Handover, message_id: str) -> None:
    """Store the thread under the posted card, tell the customer, and forward what the card does not show."""
    thread = handover.card_place if is_local(handover.card_place) else f"{handover.card_place}:{message_id}"
    arrived = updates.change(connection, settings, handover, thread=thread, to_tell=None)
    if handover.to_tell is not None:
        wording = settings.wording.to(handover.customer)
        hours = settings.staff.hours
        opens = hours and hours.next_opening(datetime.fromtimestamp(time.time(), UTC))
        text = filled(wording.out_of_hours, opens=f"{opens:%Y-%m-%d %H:%M %Z}") if opens else wording.handed_over
        _tell_once(connection, handover, text, handover.to_tell)
    forwarding.forward(connection, settings, arrived)


def _card_refused(connection: Connection, settings: Settings, handover: Handover) -> None:
    """Mark a waiting hand-over as failed because its card could not be posted, and tell the customer.

    A takeover is left as it is, because it needs no card to keep the bot silent.
    """
    if handover.status == "waiting":
        failed = handovers.change(connection, known.cleared(connection, handover), status="failed")
        updates.announce(connection, failed, "closed")
        text = settings.wording.to(handover.customer).not_handed_over
        updates.tell_customer(connection, handover, text, handover.to_tell)


def reply_prefix(handover: Handover) -> str:
    """Return how the outbox keys of staff's replies start."""
    return f"{handover.id[:8]}r"


def post_refused(connection: Connection, settings: Settings, post: OutboxEntry) -> None:
    """Act on a post that the platform has refused, if it is a card or a reply by staff."""
    handover = handovers.find(connection, post.key)
    if handover:
        return _card_refused(connection, settings, handover)
    for handover in handovers.open_of(connection, outbox.owner_of(connection, post.key) or ""):
        if post.key.startswith(reply_prefix(handover)):
            _reply_refused(connection, settings, handover, post)


def _reply_refused(connection: Connection, settings: Settings, handover: Handover, reply: OutboxEntry) -> None:
    """Have the customer wait on staff again. A reply that did not arrive is no first response."""
    responded = handover.responded if handover.responded < reply.created else 0
    changes = back_on_us(settings, handover) | {"is_reply_refused": True, "responded": responded}
    handover = updates.change(connection, settings, handover, **changes)
    text = "That reply was not delivered, so the customer still waits."
    updates.under_card(connection, handover, text, handover.data_owner, None, schedule.responsible(settings, handover))


def back_on_us(settings: Settings, handover: Handover) -> dict[str, Any]:
    """Return the changes by which staff owe an answer again, also after they have handed the conversation back."""
    status = "waiting" if handover.status == "handed back" else handover.status
    return {"status": status, "mentioned": (), "reminded": time.time(), **waiting_on_us(settings, handover)}


def staff_wrote(connection: Connection, settings: Settings, origin: Origin, said: Incoming, turn: int) -> None:
    """Add a staff member's message to the history, and start or extend the takeover.

    `said` is their message to the customer of `origin`.
    """
    handover = handovers.open_in(connection, origin.conversation)
    changes = taken(settings) | NOBODY_WAITS | {"to_tell": None, "suggestions": (), "is_reply_refused": False}
    if handover is None:
        reason = "a member of staff has stepped in"
        handover = _open(connection, settings, origin, reason=reason, owner=said.user, is_by_staff=True, **changes)
    text = masked(said.text, settings.memory.mask)
    line = {"turn": turn, "user_id": origin.user.id, "role": "assistant", "text": text}
    author = {"author": STAFF, "author_id": said.user.id, "staff_name": said.user.name, "external_id": said.id or None}
    message_id = transcript.add_outside_runs(connection, origin.conversation, origin.audience, **line, **author)
    if text:
        changes["answers"] = (*handover.answers, Quote(text=text, message_id=message_id))
    if handover.owner is None or handover.owner.id == said.user.id or handover.status == "waiting":
        changes["owner"] = said.user
    written = max(said.sent or time.time(), handover.created)
    updates.change(connection, settings, handover, responded=handover.responded or written, **changes)
    asks.drop_free_text_question(connection, origin.conversation)


def customer_wrote(connection: Connection, settings: Settings, conversation: str, needs_answer: bool) -> None:
    """Forward the latest message of the customer's side, if the conversation is with staff.

    Call this once the message is in the history. One that `needs_answer` starts the reminders, unless staff have
    handed the conversation back to the bot.
    """
    handover = handovers.open_in(connection, conversation)
    if handover is None:
        return
    if handover.status == "handed back":
        changes = {"closes_at": time.time() + settings.staff.close_after, "snoozed_until": 0}
        is_news = False
    else:
        changes = waiting_on_us(settings, handover) if needs_answer else _woken(settings, handover)
        is_news = bool(handover.closes_at or handover.snoozed_until) or (needs_answer and not handover.asked)
    handover = updates.change(connection, settings, handover, **changes)
    forwarding.forward(connection, settings, handover, schedule.responsible(settings, handover) if is_news else ())


def close(
    connection: Connection, settings: Settings, handover: Handover, ending: Ending | None, by: User | None = None
) -> Handover:
    """Close a hand-over: by a member of staff, or else for the reason `ending`. The caller tells the customer."""
    handover = known.cleared(connection, forwarding.flush(connection, settings, handover))
    closed: dict[str, Any] = {"status": "resolved", "closed": time.time(), "ending": ending, "suggestions": ()}
    return updates.change(connection, settings, handover, **closed, closed_by=by, owner=handover.owner or by, asked=0)
