"""Under a Judge a node runs several times, and its actions must not."""

import json
from typing import Any

from ...memory.records.runs import Checkpoint, decision_key
from ..flow.context import Context
from ..flow.errors import NotDone, OutcomeUnknown, Refused


def earlier_result(ctx: Context, name: str, arguments: dict[str, Any]) -> Checkpoint | None:
    """The same call as an earlier draft made it. Raises if one used the tool in any other way."""
    journal = ctx.run.journal
    steps = [step for candidate in ctx.scope.earlier_candidates for step in journal.below(candidate)]
    done = [step for step in steps if step.kind == "tool" and step.value["name"] == name]
    for step in done:
        if step.value["arguments"] == arguments:
            return step
    if done:
        result = json.dumps(done[-1].value["result"], ensure_ascii=False)
        raise NotDone(f"{name} has already been used for this answer, and gave {result}. It cannot be used again")
    for step in steps:
        if step.key.endswith("!call") and step.value["name"] == name:
            raise OutcomeUnknown(f"an earlier draft called {name}, and its outcome is unknown")
        if step.kind == "approval" and step.value["action"] == f"tool:{name}":
            decided = journal.get(decision_key(step.key))
            if decided and (action := decided.value["action"]) in ("reject", "timeout", "waiting"):
                raise Refused(action, "")
    return None
