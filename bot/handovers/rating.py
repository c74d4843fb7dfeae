"""Tells the customer that a hand-over is resolved, and takes their rating."""

from collections.abc import Collection

from sqlalchemy import Connection

from ...config.schema.settings import Settings
from ...memory.messages import Button, ButtonId, ButtonPress, Outgoing, User
from ...memory.queues import outbox
from ...memory.records import flags, proposals
from ...memory.records.handovers import Handover
from . import schedule, updates

CHOICES = ("good", "bad")


def is_customer(settings: Settings, team: Collection[str], person: User, asker: User, place: str) -> bool:
    """Whether a person is the asker, or in an account's channel, anyone else who is not staff."""
    return person.id == asker.id or (settings.account_of(place) is not None and not person.is_among(team))


def _key(handover: Handover) -> str:
    return f"{handover.id}r"


def ask(connection: Connection, settings: Settings, handover: Handover, turn: int) -> None:
    if flags.is_blocked(connection, handover.customer.id):
        return
    wording = settings.wording.to(handover.customer)
    message = Outgoing(text=wording.resolved)
    if settings.staff.ask_rating:
        labels = {"good": wording.good_label, "bad": wording.bad_label}
        buttons = tuple(Button(label=label, id=str(ButtonId(handover.id, choice))) for choice, label in labels.items())
        message = Outgoing(text=f"{wording.resolved} {wording.ask_rating}", buttons=buttons)
    outbox.post(connection, handover.place, message, handover.data_owner, turn, _key(handover))


def handle_press(
    connection: Connection, settings: Settings, team: Collection[str], handover: Handover, press: ButtonPress
) -> None:
    """Store the first rating from the customer's side, and take the buttons away."""
    wording = settings.wording.to(handover.customer)
    if flags.is_blocked(connection, press.user.id):
        return
    if not is_customer(settings, team, press.user, handover.customer, handover.place):
        outbox.answer_privately(connection, press, wording.not_your_question)
    elif handover.is_open or handover.is_rated_good is not None:
        outbox.answer_privately(connection, press, wording.question_closed)
    else:
        updates.change(connection, settings, handover, is_rated_good=press.button_id.choice == "good")
        if press.button_id.choice == "bad":
            proposals.withdraw(connection, handover.conversation)
            mentions = schedule.responsible(settings, handover)
            updates.under_card(
                connection, handover, "The customer has rated this as bad.", handover.data_owner, None, mentions
            )
        thanked = Outgoing(text=wording.resolved, status=wording.feedback_thanks)
        outbox.edit(connection, handover.place, _key(handover), thanked, handover.data_owner)
