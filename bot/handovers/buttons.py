"""Handles the presses of the buttons on a hand-over's card."""

import re
import time
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import Connection

from ...config.addresses import is_playground
from ...config.errors import SaysoError
from ...config.schema.fields import seconds
from ...config.schema.settings import Settings
from ...config.wording import filled
from ...memory.messages import ButtonPress, Form, Incoming, Outgoing, User, new_id
from ...memory.queues import outbox
from ...memory.records import audit, flags
from ...memory.records.handovers import Handover, Suggestion
from ...memory.records.usage import DAY
from ..formatting import visible
from . import briefing, cards, correcting, lifecycle, proposing, rating, saving, schedule, updates

LONGEST_SNOOZE_DAYS = 30


def may_press(handover: Handover, press: ButtonPress, team: Collection[str]) -> bool:
    return press.user.is_among(team) and press.button_id.choice in cards.choices(handover)


def form_for(connection: Connection, handover: Handover, press: ButtonPress, team: Collection[str]) -> Form | None:
    """Return the form that this press opens, or None if the press would be refused."""
    if not may_press(handover, press, team):
        return None
    if press.button_id.choice == "save":
        return saving.form(connection, handover)
    if press.button_id.choice == "facts":
        return correcting.form(connection, handover)
    return cards.form(handover, press.button_id.choice, press.user)


@dataclass(frozen=True)
class Prepared:
    """What a press needs that cannot be fetched inside a transaction."""

    assignee: User | None = None
    suggestion: Outgoing | None = None


def handle_press(
    connection: Connection,
    settings: Settings,
    team: Collection[str],
    handover: Handover,
    press: ButtonPress,
    turn: int,
    prepared: Prepared,
) -> None:
    """Apply a press on a hand-over's card, and audit it. A press that is refused gets a private answer."""
    try:
        answer = act(connection, settings, team, handover, press, turn, prepared)
    except SaysoError as objection:
        unsent = (press.values or {}).get("reply", "").strip()
        outbox.answer_privately(connection, press, f"{objection}\nNot sent: {unsent}" if unsent else str(objection))
        _audit(connection, "refused press", handover, press)
        return
    if answer:
        is_draft = press.button_id.choice == "suggest"
        asked = briefing.latest_question(connection, handover.conversation) if is_draft else None
        outbox.answer_privately(connection, press, answer, handover.customer.id, asked and asked.turn)


def act(
    connection: Connection,
    settings: Settings,
    team: Collection[str],
    handover: Handover,
    press: ButtonPress,
    turn: int,
    prepared: Prepared,
) -> str:
    """Carry out and audit what a member of staff has chosen, on the card or in the console.

    Returns what to tell them alone, if anything. Raises SaysoError to refuse.
    """
    if not press.user.is_among(team):
        raise SaysoError("Only staff can use this card. An operator can add you to staff.members.")
    if press.button_id.choice not in cards.choices(handover):
        raise SaysoError(f"That no longer applies. {cards.status_text(handover)}.")
    if prepared.assignee and not prepared.assignee.is_among(team):
        raise SaysoError("That person is not staff, so nothing was done. An operator can add them to staff.members.")
    answer = _apply(connection, settings, handover, press, turn, prepared)
    particulars = {
        "assign": f"to {prepared.assignee.label}" if prepared.assignee else "",
        "snooze": f"for {(press.values or {}).get('time', '').strip()}",
    }
    _audit(connection, "pressed", handover, press, particulars.get(press.button_id.choice, ""))
    return answer


def _audit(connection: Connection, event: str, handover: Handover, press: ButtonPress, particulars: str = "") -> None:
    if not is_playground(handover.place):
        action = f"hand-over:{press.button_id.choice}"
        detail = f"{handover.id} {particulars}".strip()
        audit.record_act(connection, event, press.user, action, detail, about=handover.customer.id)


def _required_field(press: ButtonPress, name: str) -> str:
    """Return what was typed into a field of the form. Raises SaysoError if there is nothing."""
    if press.values is None:
        raise SaysoError("The form did not open. Press again. If it never opens, this platform has no forms.")
    text = press.values.get(name, "").strip()
    if not text:
        raise SaysoError(f"The {name} was empty, so nothing was done.")
    return text


def _apply(
    connection: Connection, settings: Settings, handover: Handover, press: ButtonPress, turn: int, prepared: Prepared
) -> str:
    member = press.user
    change = partial(updates.change, connection, settings, handover)
    match press.button_id.choice:
        case "claim":
            change(owner=member, reminders=0, **lifecycle.taken(settings))
        case "reply":
            _reply(connection, settings, handover, member, _required_field(press, "reply"), turn)
        case "suggest":
            return _keep_suggestion(connection, settings, handover, press, prepared.suggestion)
        case "save" if is_playground(handover.place):
            raise SaysoError("This is a dry run, so nothing was saved. Use the Knowledge page.")
        case "save":
            question = _required_field(press, "question")
            answer = _required_field(press, "answer")
            readers = (press.values or {}).get("readers", "")
            return saving.save(connection, handover, question, answer, readers)
        case "facts":
            typed = _required_field(press, "facts")
            correcting.apply(connection, settings, handover, press.button_id.revision, typed)
        case "assign":
            _required_field(press, "owner")
            _assign(connection, settings, handover, member, prepared.assignee)
        case "urgent" | "normal" as priority:
            change(priority=priority)
        case "ours":
            change(**lifecycle.back_on_us(settings, handover))
        case "theirs":
            change(owner=handover.owner or member, **_waiting_on_the_customer(settings, handover))
        case "snooze":
            until = time.time() + _snooze_seconds(_required_field(press, "time"))
            idle = lifecycle.idle_from(settings, handover, until)
            change(owner=handover.owner or member, snoozed_until=until, closes_at=0, **idle)
        case "back" if handover.asked and flags.is_paused(connection, handover.place):
            raise SaysoError("The customer waits, and the bot is paused, so nobody would answer. Reply first.")
        case "back":
            closing = {"closes_at": time.time() + settings.staff.close_after, "snoozed_until": 0}
            change(status="handed back", **lifecycle.NOBODY_WAITS, **closing)
        case _:
            resolved = lifecycle.close(connection, settings, handover, None, member)
            proposing.from_handover(connection, resolved)
            rating.ask(connection, settings, resolved, turn)
    return ""


def _reply(connection: Connection, settings: Settings, handover: Handover, member: User, text: str, turn: int) -> None:
    name = member.name or "someone"
    heading = filled(settings.wording.to(handover.customer).from_staff, name=name)
    reply = Outgoing(text=f"{heading}\n\n{text}")
    key = lifecycle.reply_prefix(handover) + new_id()[:12]
    outbox.post(connection, handover.place, reply, handover.data_owner, turn, key)
    updates.under_card(connection, handover, f"{name} replied to the customer: {text}", handover.data_owner, turn)
    where = handover.model_dump(include={"conversation", "place", "audience"})
    origin = Incoming(id="", user=handover.customer, text="", **where)
    said = origin.model_copy(update={"user": member, "text": text})
    lifecycle.staff_wrote(connection, settings, origin, said, turn)


def _keep_suggestion(
    connection: Connection, settings: Settings, handover: Handover, press: ButtonPress, draft: Outgoing | None
) -> str:
    """Keep a draft for the member's next press of Reply to customer, and return it as they are shown it."""
    if draft is None:
        raise SaysoError("I have nothing to suggest: no document or saved answer covers this, or the model failed.")
    others = [each for each in handover.suggestions if each.member_id != press.user.id]
    own = Suggestion(text=draft.text, member_id=press.user.id)
    updates.change(connection, settings, handover, suggestions=(*others, own))
    parts = [
        "A draft, which only you can see. Press Reply to customer to edit and send it.",
        draft.text,
        draft.footer(),
    ]
    return "\n\n".join(filter(None, parts))


def _assign(connection: Connection, settings: Settings, handover: Handover, by: User, owner: User | None) -> None:
    if owner is None:
        raise SaysoError("Name one member of staff, so that they can be given this.")
    before = handover.owner
    handover = updates.change(connection, settings, handover, owner=owner, mentioned=(), reminders=0)
    concerned = [one for one in (owner, before) if one and one.id != by.id]
    mentions = [one.id for one in concerned if schedule.can_be_mentioned(settings, one, handover.card_place)]
    text = f"{visible(by.label)} has assigned this to {visible(owner.label)}."
    updates.under_card(connection, handover, text, handover.data_owner, None, list(dict.fromkeys(mentions)))


def _waiting_on_the_customer(settings: Settings, handover: Handover) -> dict[str, Any]:
    """Return the changes that stop the reminders, and set the time at which it closes."""
    if not handover.responded and not handover.answers:
        raise SaysoError("Nobody has written to the customer yet, so they have nothing to answer. Reply first.")
    if handover.is_reply_refused:
        raise SaysoError("The last reply was not delivered, so the customer has nothing to answer. Send it again.")
    closes_at = time.time() + settings.staff.close_after
    idle = lifecycle.idle_from(settings, handover, closes_at)
    return {"closes_at": closes_at, "snoozed_until": 0, **lifecycle.NOBODY_WAITS, **idle}


def _snooze_seconds(typed: str) -> float:
    found = re.fullmatch(
        r"(\d{1,4}(?:\.\d+)?) ?(?:(m)(?:in(?:ute)?s?)?|(h)(?:(?:ou)?rs?)?|(d)(?:ays?)?)", typed.lower()
    )
    length = seconds("".join(found.groups(""))) if found else 0
    if not 0 < length <= LONGEST_SNOOZE_DAYS * DAY:
        raise SaysoError(f"Give a time of up to {LONGEST_SNOOZE_DAYS} days, such as 30m, 4h or 2d. Nothing was done.")
    return length
