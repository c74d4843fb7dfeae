"""Draft mode: an agent's answer is a request for approval like any other."""

from ...adapters.local import PLATFORM as LOCAL
from ...agents.flow.errors import Paused, Refused
from ...agents.flow.run import Run
from ...agents.templates import as_text
from ...config import wording
from ...config.fields import platform_of
from ...config.schema import Settings
from ...memory.approvals import Request
from ...memory.runs import Checkpoint, decision_key

ACTION, STEP = "draft:answer", "!draft"


def are_on(settings: Settings, run: Run) -> bool:
    own = settings.for_place(run.place).draft
    return run.journal.get(STEP) is not None or (settings.draft if own is None else own)


async def approved(settings: Settings, run: Run, text: str) -> str:
    """What may be sent. Raises Paused until staff have decided."""
    if (asked := run.journal.get(STEP)) is None:
        channel = settings.staff.channel or ""
        readers = [person for person in settings.staff.members if platform_of(person) in (platform_of(channel), LOCAL)]
        policy = {"approvers": readers, "channel": channel, "quorum": 1, "rules": []}
        title = f"Send this answer to “{as_text(run.state.get('input', ''))[:300]}”?"
        request = Request(action=ACTION, title=title, arguments={"answer": text}, policy=policy)
        await run.journal.save(asked := Checkpoint(STEP, "approval", request.stored()))
    if (decided := run.journal.get(decision_key(STEP))) is None:
        raise Paused
    if decided.value.get("action") == "approve":
        return decided.value.get("arguments", asked.value["arguments"])["answer"]
    is_closed_by_asker = decided.value.get("withdrawn") or decided.value.get("action") == "waiting"
    return str(Refused.by(decided.value)) if is_closed_by_asker else wording.UNSURE
