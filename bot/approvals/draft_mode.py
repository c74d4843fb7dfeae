"""Draft mode: what a model may have written is a request for approval like any other."""

from collections.abc import Sequence

from ...agents.flow.errors import Paused, Refused
from ...agents.flow.reply import Reply, recorded_replies
from ...agents.flow.run import MODEL_TEXT, Run
from ...agents.flow.templates import as_text
from ...config.schema.settings import Settings
from ...memory.records.approvals import ApprovalRequest
from ...memory.records.runs import Checkpoint, decision_key

ACTION, STEP = "draft:answer", "!draft"


def is_draft(step: str) -> bool:
    return step.endswith(STEP)


def are_on(settings: Settings, place: str, saved: Sequence[Checkpoint]) -> bool:
    """Whether a run with these saved steps is in draft mode.

    A run that has had a draft stays in draft mode, even if the mode has been turned off since.
    """
    if any(is_draft(step.key) for step in saved):
        return True
    for_channel = settings.for_place(place).draft
    return settings.draft if for_channel is None else for_channel


async def review(run: Run, key: str, text: str) -> str:
    """What may be sent at this step. Raises Paused until staff have decided, and Refused unless they approve.

    A hook or a handler may have changed an answer in any way, so all is held that is said after one was written.
    """
    step = f"{key}{STEP}"
    if (asked := run.journal.get(step)) is None:
        has_answer = any(reply.origin != "fixed" for reply in recorded_replies(run.journal))
        if not (has_answer or run.journal.get(MODEL_TEXT)):
            return text
        title = f"Send this answer to “{as_text(run.state.get('input', ''))[:300]}”?"
        asked = Checkpoint(
            step, "approval", ApprovalRequest(action=ACTION, title=title, arguments={"answer": text}).stored()
        )
        await run.journal.save(asked)
    if (decided := run.journal.get(decision_key(step))) is None:
        raise Paused
    if decided.value.get("action") == "approve":
        run.journal.note(Checkpoint(f"{step}!taken", "attempt"))
        return decided.value.get("arguments", asked.value["arguments"])["answer"]
    refusal = Refused.by({"action": "reject"} | decided.value, run.services.wording)
    if refusal.reason == "withdrawn":  # its question was deleted
        raise Refused(refusal.action, "", refusal.reason)
    if refusal.reason not in ("reject", "timeout"):
        raise refusal
    unsure = Reply.fixed(run.services.wording.unsure, "declined")
    run.journal.note(unsure.saved_at(step))
    raise Refused(refusal.action, unsure.text, "draft")
