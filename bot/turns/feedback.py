"""The buttons under an answer: Helpful, Not helpful, and Talk to a person."""

from sqlalchemy import Connection

from ...config.schema.settings import Settings
from ...config.wording import Wording
from ...memory.messages import Button, ButtonId, ButtonPress
from ...memory.queues import outbox
from ...memory.records import flags, runs
from ...memory.records.runs import StoredRun
from ..handovers import lifecycle as handover_lifecycle

CHOICES = ("helpful", "unhelpful", "person")


def buttons_for_answer(wording: Wording, run_id: str, outcome: str, has_staff: bool) -> tuple[Button, ...]:
    """The buttons for a reply with this outcome."""
    labels: dict[str, str] = {}
    if outcome == "answered":
        labels = {"helpful": wording.helpful_label, "unhelpful": wording.not_helpful_label}
    if has_staff and outcome in ("answered", "declined", "unavailable"):
        labels["person"] = wording.person_label
    return tuple(Button(label=label, id=str(ButtonId(run_id, choice))) for choice, label in labels.items())


def handle_press(connection: Connection, settings: Settings, run: StoredRun, press: ButtonPress) -> None:
    """Handle a press of a button under an answer. Only the asker's press counts."""
    if press.user.id != run.user.id:
        outbox.answer_privately(connection, press, settings.wording.not_your_question)
    elif flags.is_blocked(connection, press.user.id):
        return
    elif press.button_id.choice != "person":
        is_helpful = press.button_id.choice == "helpful"
        runs.note(connection, run.id, is_helpful=is_helpful, is_gap=not is_helpful)
        outbox.answer_privately(connection, press, settings.wording.feedback_thanks)
    elif settings.staff.channel:
        handover_lifecycle.request(connection, settings, run, run.turn, "the customer asks for a person")
    else:
        outbox.answer_privately(connection, press, settings.wording.not_handed_over)
