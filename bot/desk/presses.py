"""Presses on a hand-over's card, and on the buttons under an answer."""

import time
from collections.abc import Collection

from sqlalchemy import Connection

from ...config.errors import SaysoError
from ...config.fields import is_playground
from ...config.schema import Settings
from ...config.wording import Wording, filled
from ...memory import answers, audit, outbox, runs, switches
from ...memory.handovers import Handover
from ...memory.messages import Button, Form, Incoming, Outgoing, Press
from ...memory.runs import StoredRun
from . import cards, handing_over


def _choice(press: Press) -> str:
    return press.button.partition(":")[2]


def has_form(press: Press) -> bool:
    return _choice(press) in ("reply", "save")


def opens_form(press: Press) -> bool:
    return has_form(press) and press.values is None


def form_for(handover: Handover, press: Press, team: Collection[str]) -> Form | None:
    may_press = press.user.is_among(team) and _choice(press) in cards.choices(handover)
    return cards.form(handover, _choice(press)) if may_press else None


def on_card(
    connection: Connection, settings: Settings, team: Collection[str], handover: Handover, press: Press, turn: int
) -> None:
    event = "pressed"
    try:
        if not press.user.is_among(team):
            raise SaysoError("Only staff can use this card. An operator can add you to staff.members.")
        if _choice(press) not in cards.choices(handover):
            unsent = f"\nNot sent: {press.values['reply']}" if press.values and "reply" in press.values else ""
            raise SaysoError(f"That no longer applies. {cards.standing(handover)}.{unsent}")
        _apply(connection, settings, handover, press, turn)
    except SaysoError as objection:
        event = "refused press"
        outbox.answer_privately(connection, press, str(objection))
    if not is_playground(handover.place):
        audit.record_act(connection, event, press.user, f"hand-over:{_choice(press)}", about=handover.customer.id)


def _typed(press: Press, name: str) -> str:
    if press.values is None:
        raise SaysoError("The form did not open. Press again.")
    if not (text := press.values.get(name, "").strip()):
        raise SaysoError(f"The {name} was empty, so nothing was done.")
    return text


def _apply(connection: Connection, settings: Settings, handover: Handover, press: Press, turn: int) -> None:
    member, staff = press.user, settings.staff
    match _choice(press):
        case "claim":
            until = time.time() + staff.idle
            handing_over.change(connection, staff, handover, status="taken", owner=member, silent_until=until)
        case "reply":
            text, name = _typed(press, "reply"), member.name or "someone"
            message = Outgoing(text=f"{filled(settings.wording.from_staff, name=name)}\n\n{text}")
            outbox.post(connection, handover.place, message, handover.data_owner, turn)
            handing_over.under_card(
                connection, handover, f"{name} replied to the customer: {text}", handover.data_owner, turn
            )
            where = handover.model_dump(include={"conversation", "place", "audience"})
            origin = Incoming(id="", user=handover.customer, text="", **where)
            said = origin.model_copy(update={"user": member, "text": text})
            handing_over.staff_wrote(connection, settings, origin, said, turn)
        case "save" if is_playground(handover.place):
            raise SaysoError("This is a rehearsal, so nothing was saved. Use the Knowledge page.")
        case "save":
            number = answers.save(connection, _typed(press, "question"), _typed(press, "answer"))
            outbox.answer_privately(connection, press, f"Saved as answer {number}. /sayso answers lists them all.")
        case choice:
            status = "resolved" if choice == "resolve" else "handed back"
            handover = handing_over.forward_held_back(connection, settings, handover)
            handing_over.change(connection, staff, handover, status=status, owner=member, asked=0)


def under_answer(wording: Wording, run_id: str, outcome: str, has_staff: bool) -> tuple[Button, ...]:
    """The buttons for a reply with this outcome."""
    labels: dict[str, str] = {}
    if outcome == "answered":
        labels = {"helpful": wording.helpful_label, "unhelpful": wording.not_helpful_label}
    if has_staff and outcome in ("answered", "declined", "unavailable"):
        labels["person"] = wording.person_label
    return tuple(Button(label=label, id=f"{run_id}:{choice}") for choice, label in labels.items())


def on_answer(connection: Connection, settings: Settings, run: StoredRun, press: Press) -> None:
    if press.user.id != run.user.id:
        outbox.answer_privately(connection, press, settings.wording.not_your_question)
    elif switches.is_blocked(connection, press.user.id):
        return
    elif _choice(press) != "person":
        runs.note(connection, run.id, is_helpful=(is_helpful := _choice(press) == "helpful"), is_gap=not is_helpful)
        outbox.answer_privately(connection, press, settings.wording.feedback_thanks)
    elif settings.staff.channel:
        handing_over.request(connection, settings, run, run.turn, "the customer asks for a person")
    else:
        outbox.answer_privately(connection, press, settings.wording.not_handed_over)
