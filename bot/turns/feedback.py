"""What the asker thinks of an answer: by its buttons Helpful, Not helpful and Talk to a person, or in words."""

from collections.abc import Collection

from sqlalchemy import Connection

from ...agents.flow.reply import passages_used
from ...agents.flow.run import UnhelpfulAnswer
from ...agents.flow.templates import as_text
from ...agents.intents import NOT_SOLVED, Intent
from ...config.schema.settings import Settings
from ...config.schema.staff import NOT_HELPFUL, SECOND_FAILURE
from ...config.wording import Wording
from ...memory.messages import Button, ButtonId, ButtonPress, Incoming
from ...memory.queues import inbox, outbox
from ...memory.records import flags, runs
from ...memory.records.runs import StoredRun
from .. import webhooks
from ..handovers import lifecycle as handover_lifecycle
from ..handovers.rating import is_customer
from . import escalation

CHOICES = ("helpful", "unhelpful", "person")
RATED = ("answered", "offered")
"""The outcomes of a reply that can be helpful or not."""
LOOKED_BACK = 10  # runs


def buttons_for_answer(wording: Wording, run_id: str, outcome: str, has_staff: bool) -> tuple[Button, ...]:
    """The buttons for a reply with this outcome."""
    labels: dict[str, str] = {}
    if outcome in RATED:
        labels = {"helpful": wording.helpful_label, "unhelpful": wording.not_helpful_label}
    if has_staff and outcome in (*RATED, "declined", "unavailable"):
        labels["person"] = wording.person_label
    return tuple(Button(label=label, id=str(ButtonId(run_id, choice))) for choice, label in labels.items())


def handle_press(
    connection: Connection, settings: Settings, team: Collection[str], run: StoredRun, press: ButtonPress, turn: int
) -> None:
    """Handle a press of a button under an answer. Only the customer's press counts."""
    wording = settings.wording.to(run.user)
    if not is_customer(settings, team, press.user, run.user, run.place):
        outbox.answer_privately(connection, press, wording.not_your_question)
    elif flags.is_blocked(connection, press.user.id):
        return
    elif press.button_id.choice != "person":
        is_helpful = press.button_id.choice == "helpful"
        runs.note(connection, run.id, is_helpful=is_helpful, is_gap=not is_helpful)
        outbox.answer_privately(connection, press, wording.feedback_thanks)
        if is_helpful:
            runs.clear_staff_due(connection, run.conversation)
        else:
            webhooks.gap_found(connection, settings, run, "not helpful")
            is_second = escalation.is_second_failure(connection, run, True) and escalation.of_rule(
                settings, SECOND_FAILURE
            )
            escalation.apply_rule(connection, settings, SECOND_FAILURE if is_second else NOT_HELPFUL, run, turn)
    elif settings.staff.channel:
        handover_lifecycle.request(connection, settings, run, turn, handover_lifecycle.ASKS_FOR_A_PERSON)
    else:
        outbox.answer_privately(connection, press, wording.not_handed_over)


def note_remark(
    connection: Connection, settings: Settings, message: Incoming, turn: int, intent: Intent | None
) -> None:
    """Count "that worked" and "that didn't work" for the asker's latest answer, as a press of its buttons does."""
    if intent not in ("solved", *NOT_SOLVED):
        return
    past = runs.latest_of(connection, message.conversation, message.user.id, turn, LOOKED_BACK)
    if not past and settings.account_of(message.place):  # a colleague speaks for the asker
        asker = inbox.first_asker(connection, message.place) or ""
        past = runs.latest_of(connection, message.conversation, asker, turn, LOOKED_BACK)
    answers = [run for run in past if run.outcome in RATED]
    if not answers or (intent == "no" and past[0].outcome != "offered"):  # a model may have asked something
        return
    is_helpful = intent == "solved"
    if is_helpful:
        runs.clear_staff_due(connection, message.conversation)
    is_second_try = len(answers) > 1 and answers[1].is_helpful is False  # the gap is the question before it
    runs.note(connection, answers[0].id, is_helpful=is_helpful, is_gap=not (is_helpful or is_second_try))
    if not (is_helpful or is_second_try):
        webhooks.gap_found(connection, settings, runs.get(connection, answers[0].id), "not helpful")


def unhelpful_answers(connection: Connection, run: StoredRun, in_window: Collection[str]) -> list[UnhelpfulAnswer]:
    """Return the answers in a row before this run that did not help its asker, oldest first.

    Only the runs `in_window` count, so that nothing from before a reset is used.
    """
    found: list[UnhelpfulAnswer] = []
    for past in runs.latest_of(connection, run.conversation, run.user.id, run.turn, LOOKED_BACK):
        has_failed = past.is_helpful is False or past.outcome == "retracted"
        if past.id not in in_window or (past.outcome in RATED and not has_failed):
            break
        if has_failed:
            question = as_text(runs.get(connection, past.id).state.get("input", ""))
            found.insert(0, UnhelpfulAnswer(question, passages_used(runs.saved_steps(connection, past.id))))
    return found
