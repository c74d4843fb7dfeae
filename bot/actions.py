"""What a run has really done, read from its saved steps. An action is a `once` step or a gated tool."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection

from ..config.wording import Wording, filled
from ..memory import checkpoints
from ..memory.amounts import amounts_in
from ..memory.checkpoints import (
    Attempt,
    Checkpoint,
    as_they_stand,
)
from ..memory.records import runs

State = Literal["done", "running", "unknown"]
"""`running` is an attempt with no end: it is at work, or was cut off and has not been looked at since."""

MOST_NAMED = 10


@dataclass(frozen=True)
class Action:
    key: str
    name: str
    arguments: dict[str, Any]
    is_gated: bool
    state: State

    def __str__(self) -> str:
        """For the customer. It shows only amounts, since other arguments may be internal."""
        amounts = ", ".join(f"{name} {value}" for name, value in amounts_in(self.arguments).items())
        return (f"{self.name} ({amounts})" if amounts else self.name).replace("_", " ")


def of_run(connection: Connection, run_id: str) -> list[Action]:
    """The run's actions in order, without those that are known to have had no effect."""
    steps = as_they_stand(runs.saved_steps(connection, run_id))
    latest_attempts: dict[str, str] = {}
    for attempt in steps:
        key = checkpoints.step_of_attempt(attempt)
        if key is not None:
            latest_attempts[key] = attempt
    found: list[Action] = []
    for key, attempt in latest_attempts.items():
        state = _state(attempt, steps)
        if state:
            about = checkpoints.ATTEMPT.find(steps, attempt) or _as_format_0001_has_it(key, steps)
            found.append(Action(key, about["name"], about["arguments"], about["is_gated"], state))
    # A node that did its work through tools adds nothing to those.
    return [a for a in found if a.state != "done" or not any(other.key.startswith(f"{a.key}/") for other in found)]


def gated_of_run(connection: Connection, run_id: str) -> list[Action]:
    return [action for action in of_run(connection, run_id) if action.is_gated]


def _state(attempt: str, steps: dict[str, Checkpoint]) -> State | None:
    """How an attempt stands. None if it had no effect."""
    decided = checkpoints.DECISION.find(steps, checkpoints.UNKNOWN_OUTCOME.key(attempt))
    if decided is not None:
        return "done" if decided.get("action") == "done" else None
    end = checkpoints.ATTEMPT_END.find(steps, attempt)
    if end is None:
        return "running"
    if "unknown" in end:
        return "unknown"
    return "done" if "result" in end else None


def _as_format_0001_has_it(key: str, steps: dict[str, Checkpoint]) -> Attempt:
    """What can be worked out about an attempt that was saved without a value."""
    call = checkpoints.TOOL_BINDING.find(steps, key)
    name = call["name"] if call else checkpoints.node_path(key).rpartition("/")[2]
    return {"name": name, "arguments": {}, "is_gated": bool(checkpoints.APPROVAL.values(steps.values()))}


def account(wording: Wording, actions: Sequence[Action]) -> str:
    """What to tell the customer of a run that cannot tell them itself. Empty if it did nothing."""
    done = [action for action in actions if action.state == "done"]
    in_doubt = [action for action in actions if action.state != "done"]
    sentences = [(wording.already_done, done), (wording.maybe_done, in_doubt)]
    return "\n".join(filled(sentence, actions=_listed(own)) for sentence, own in sentences if own)


def after_failure(wording: Wording, actions: Sequence[Action], reason: str = "") -> str:
    """What to tell the customer of a run that has failed: what it did, and then `reason` or an apology."""
    if not actions:
        return reason or wording.failed
    return f"{account(wording, actions)}\n{reason or wording.rest_failed}"


def _listed(actions: Sequence[Action]) -> str:
    more = f"; +{len(actions) - MOST_NAMED}" if len(actions) > MOST_NAMED else ""
    return "; ".join(map(str, actions[:MOST_NAMED])) + more
