"""Handles the presses of the buttons on a hand-over's card."""

import time
from collections.abc import Collection

from sqlalchemy import Connection

from ...config.addresses import is_playground
from ...config.errors import SaysoError
from ...config.schema.settings import Settings
from ...config.wording import filled
from ...memory.messages import ButtonPress, Form, Incoming, Outgoing
from ...memory.queues import outbox
from ...memory.records import audit, saved_answers
from ...memory.records.handovers import Handover
from . import cards, lifecycle


def form_for(handover: Handover, press: ButtonPress, team: Collection[str]) -> Form | None:
    """Return the form that this press opens, or None if the button has none or the press would be refused."""
    may_press = press.user.is_among(team) and press.button_id.choice in cards.choices(handover)
    return cards.form(handover, press.button_id.choice) if may_press else None


def handle_press(
    connection: Connection, settings: Settings, team: Collection[str], handover: Handover, press: ButtonPress, turn: int
) -> None:
    """Apply a press on a hand-over's card, and audit it. A press that is refused gets a private answer."""
    event = "pressed"
    try:
        if not press.user.is_among(team):
            raise SaysoError("Only staff can use this card. An operator can add you to staff.members.")
        if press.button_id.choice not in cards.choices(handover):
            unsent = ""
            if press.values and "reply" in press.values:
                unsent = f"\nNot sent: {press.values['reply']}"
            raise SaysoError(f"That no longer applies. {cards.status_text(handover)}.{unsent}")
        _apply(connection, settings, handover, press, turn)
    except SaysoError as objection:
        event = "refused press"
        outbox.answer_privately(connection, press, str(objection))
    if not is_playground(handover.place):
        audit.record_act(
            connection, event, press.user, f"hand-over:{press.button_id.choice}", about=handover.customer.id
        )


def _required_field(press: ButtonPress, name: str) -> str:
    """Return what was typed into a field of the form. Raises SaysoError if there is nothing."""
    if press.values is None:
        raise SaysoError("The form did not open. Press again. If it never opens, this platform has no forms.")
    text = press.values.get(name, "").strip()
    if not text:
        raise SaysoError(f"The {name} was empty, so nothing was done.")
    return text


def _apply(connection: Connection, settings: Settings, handover: Handover, press: ButtonPress, turn: int) -> None:
    member = press.user
    staff = settings.staff
    match press.button_id.choice:
        case "claim":
            until = time.time() + staff.idle
            lifecycle.change(connection, staff, handover, status="taken", owner=member, silent_until=until)
        case "reply":
            text = _required_field(press, "reply")
            name = member.name or "someone"
            message = Outgoing(text=f"{filled(settings.wording.to(handover.customer).from_staff, name=name)}\n\n{text}")
            outbox.post(connection, handover.place, message, handover.data_owner, turn)
            lifecycle.under_card(
                connection, handover, f"{name} replied to the customer: {text}", handover.data_owner, turn
            )
            where = handover.model_dump(include={"conversation", "place", "audience"})
            origin = Incoming(id="", user=handover.customer, text="", **where)
            said = origin.model_copy(update={"user": member, "text": text})
            lifecycle.staff_wrote(connection, settings, origin, said, turn)
        case "save" if is_playground(handover.place):
            raise SaysoError("This is a dry run, so nothing was saved. Use the Knowledge page.")
        case "save":
            number = saved_answers.save(
                connection, _required_field(press, "question"), _required_field(press, "answer")
            )
            outbox.answer_privately(connection, press, f"Saved as answer {number}. /sayso answers lists them all.")
        case choice:
            status = "resolved" if choice == "resolve" else "handed back"
            handover = lifecycle.forward_held_back(connection, settings, handover)
            lifecycle.change(connection, staff, handover, status=status, owner=member, asked=0)
