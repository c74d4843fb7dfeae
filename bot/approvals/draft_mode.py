"""Draft mode, in which staff review each answer that a model may have written, as an ordinary request for approval."""

from collections.abc import Sequence

from ...agents.flow.errors import Refused
from ...agents.flow.reply import recorded_replies
from ...agents.flow.run import Run
from ...agents.flow.templates import as_text
from ...config.schema.settings import Settings
from ...memory import checkpoints
from ...memory.checkpoints import Checkpoint
from ...memory.records.approvals import ApprovalRequest

ACTION = "draft:answer"


def is_draft(step: str) -> bool:
    """Whether the step with this key is the review of a draft."""
    return step.endswith(checkpoints.DRAFT.suffix)


def is_on(settings: Settings, place: str, saved: Sequence[Checkpoint]) -> bool:
    """Whether a run with these saved steps is in draft mode.

    A run that has had a draft stays in draft mode, even if the mode has been turned off since.
    """
    if any(is_draft(step.key) for step in saved):
        return True
    for_channel = settings.for_place(place).draft
    return settings.draft if for_channel is None else for_channel


async def review(run: Run, key: str, text: str) -> str:
    """Have staff review the text if it needs that, and return what may be sent at this step.

    Raises Paused until staff have decided, and Refused unless they approve. A hook or a handler may have changed an
    answer in any way, so once an answer has been written, every later message is reviewed.
    """
    journal = run.journal
    request = checkpoints.DRAFT.find(journal, key)
    if request is None:
        has_answer = any(reply.origin != "fixed" for reply in recorded_replies(journal))
        if not (has_answer or checkpoints.MODEL_TEXT.is_set(journal)):
            return text
        question = as_text(run.state.get("input", ""))[:300]
        title = f"Send this answer to “{question}”?"
        request = ApprovalRequest(action=ACTION, title=title, arguments={"answer": text}).stored()
    asked = checkpoints.DRAFT.at(key, request)
    decided = await journal.wait_for_person(asked)
    if decided.get("action") == "approve":
        return decided.get("arguments", request["arguments"])["answer"]
    refusal = Refused.by(decided, run.wording)
    if refusal.reason == "withdrawn":  # its question was deleted
        raise Refused(refusal.action, "", refusal.reason)
    if refusal.reason not in ("reject", "timeout"):
        raise refusal
    # The customer was promised an answer, so a person takes over.
    cause = "a draft was rejected" if refusal.reason == "reject" else "nobody reviewed a draft in time"
    await run.hand_over(asked.key, {"cause": cause, "priority": "normal"})
    raise Refused(refusal.action, "", "draft")
