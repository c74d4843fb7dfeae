"""Sums up a conversation for the card of a new hand-over: the question, what the bot tried, and the last messages."""

from typing import Any

from sqlalchemy import Connection

from ...agents.flow.reply import recorded_replies
from ...config.schema.settings import Settings
from ...memory import attachments, checkpoints
from ...memory.checkpoints import Escalation
from ...memory.history import transcript
from ...memory.masking import masked
from ...memory.messages import STAFF, User
from ...memory.records import runs
from ...memory.records.handovers import Quote
from ..formatting import shortened, visible
from ..substance import has_substance, stands_alone

SUMMARY_LINES = 6
LONGEST_LINE = 200
LONGEST_BRIEF = 700
LOOKED_BACK = 5  # runs
MOST_TRIED = 6
SEARCHED_LINES = 12
ANY_TURN = 2**62

_FAILURES = {
    "declined": "found no answer",
    "unanswered": "found no answer, and stayed silent",
    "unavailable": "could not reach its model",
    "failed": "failed",
    "retracted": "gave an answer that was retracted",
}


def of_conversation(connection: Connection, conversation: str, customer: User) -> dict[str, Any]:
    """Return the fields of `Handover` that tell of the conversation so far."""
    said = transcript.latest(connection, conversation, SUMMARY_LINES)
    question = latest_question(connection, conversation)
    cut = [row.id for row in said if _is_not_whole_on_the_card(row)]
    shown_up_to = min(cut) - 1 if cut else max((row.id for row in said), default=0)
    return {
        "summary": tuple(Quote(text=_summary_line(row, customer), message_id=row.id) for row in said),
        "questions": (Quote(text=question.text, message_id=question.id),) if question else (),
        "tried": _tried(connection, conversation, customer),
        "forwarded": shown_up_to,
    }


def latest_question(connection: Connection, conversation: str) -> Any:
    """Return the row in which the customer's side has last said what they need, if there is one."""
    said = transcript.latest(connection, conversation, SEARCHED_LINES)
    own = [row for row in said if row.role == "user" and has_substance(row.text)]
    questions = [row for row in own if stands_alone(row.text)] or own
    return questions[-1] if questions else None


def _is_not_whole_on_the_card(row: Any) -> bool:
    return row.role == "user" and (bool(row.files) or len(row.text) > LONGEST_LINE)


def _summary_line(row: Any, customer: User) -> str:
    speaker = "Staff" if row.author == STAFF else "Bot"
    if row.role == "user":
        speaker = "Customer" if row.user_id == customer.id else visible(row.author or "Someone else")
    return f"  {speaker}: {shortened(' '.join(attachments.for_staff(row.text).split()), LONGEST_LINE)}"


def _tried(connection: Connection, conversation: str, customer: User) -> tuple[str, ...]:
    """Describe what the bot has done for the customer lately, oldest first. It holds nothing that anyone wrote."""
    tried: list[str] = []
    for past in reversed(runs.latest_of(connection, conversation, customer.id, ANY_TURN, LOOKED_BACK)):
        steps = runs.saved_steps(connection, past.id)
        tried += [f"asked for approval of {request['title']}" for request in checkpoints.TOOL_APPROVAL.values(steps)]
        tried += [f"called {call['name']}" for call in checkpoints.TOOL.values(steps)]
        tried += [f"called {call['name']}, which failed" for call in checkpoints.TOOL_ERROR.values(steps)]
        sources = [source.source for reply in recorded_replies(steps) for source in reply.sources]
        if past.outcome in ("answered", "offered"):
            source = f" from {', '.join(sources[:2])}" if sources else ""
            verdict = ", which did not help" if past.is_helpful is False else ""
            tried.append(f"{'answered' if past.outcome == 'answered' else 'quoted'}{source}{verdict}")
        elif past.outcome in _FAILURES:
            tried.append(_FAILURES[past.outcome])
    return tuple(shortened(line, 120) for line in dict.fromkeys(tried))[-MOST_TRIED:]


def in_own_words(settings: Settings, escalation: Escalation) -> dict[str, Any]:
    """Return the fields of `Handover` for the reason and the summary that a model or a handler has given."""

    def quotes(text: str, longest: int) -> tuple[Quote, ...]:
        line = " ".join(masked(text[: 2 * longest], settings.memory.mask).split())
        return (Quote(text=shortened(line, longest)),) if line else ()

    return {
        "stated_reason": quotes(escalation.get("reason", ""), LONGEST_LINE),
        "brief": quotes(escalation.get("summary", ""), LONGEST_BRIEF),
    }
