"""Works out from a run's saved steps which actions it has taken. An action is a `once` step or a gated tool."""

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
    current_steps,
)
from ..memory.records import runs

State = Literal["done", "running", "unknown"]
"""An attempt is `running` if it has no saved end: it is in progress, or was cut off and has not been checked since."""

MOST_NAMED = 10


@dataclass(frozen=True)
class Action:
    """An action that a run has taken or may have taken. `key` is the key of its step."""

    key: str
    name: str
    arguments: dict[str, Any]
    is_gated: bool
    state: State
    is_confirmed: bool = False
    result: Any = None

    def __str__(self) -> str:
        """Describe the action for the customer. It shows only amounts, since other arguments may be internal."""
        amounts = ", ".join(f"{name} {value}" for name, value in amounts_in(self.arguments).items())
        text = f"{self.name} ({amounts})" if amounts else self.name
        return text.replace("_", " ")


def of_run(connection: Connection, run_id: str) -> list[Action]:
    """The run's actions in order, without those that are known to have had no effect."""
    return of_steps(runs.saved_steps(connection, run_id))


def of_steps(saved: Sequence[Checkpoint]) -> list[Action]:
    steps = current_steps(saved)
    latest_attempts: dict[str, str] = {}
    for attempt in steps:
        key = checkpoints.step_of_attempt(attempt)
        if key is not None:
            latest_attempts[key] = attempt
    found: list[Action] = []
    for key, attempt in latest_attempts.items():
        state = _state(attempt, steps)
        if state:
            details = checkpoints.ATTEMPT.find(steps, attempt) or _legacy_attempt(key, steps)
            is_confirmed = details.get("is_confirmed", False)
            result = (checkpoints.ATTEMPT_END.find(steps, attempt) or {}).get("result")
            name, arguments = details["name"], details["arguments"]
            found.append(Action(key, name, arguments, details["is_gated"], state, is_confirmed, result))

    def contains_others(action: Action) -> bool:
        return any(other.key.startswith(f"{action.key}/") for other in found)

    # A finished node that did its work through tools is left out, because those tools are listed.
    return [action for action in found if action.state != "done" or not contains_others(action)]


def gated_of_run(connection: Connection, run_id: str) -> list[Action]:
    """Those of the run's actions that needed an approval."""
    return [action for action in of_run(connection, run_id) if action.is_gated]


def agreed_of_run(connection: Connection, run_id: str) -> list[Action]:
    """Those of the run's actions that needed an approval, or the asker's confirmation."""
    return [action for action in of_run(connection, run_id) if action.is_gated or action.is_confirmed]


def _state(attempt: str, steps: dict[str, Checkpoint]) -> State | None:
    """The state of an attempt, or None if it had no effect."""
    decided = checkpoints.DECISION.find(steps, checkpoints.UNKNOWN_OUTCOME.key(attempt))
    if decided is not None:
        return "done" if decided.get("action") == "done" else None
    end = checkpoints.ATTEMPT_END.find(steps, attempt)
    if end is None:
        return "running"
    if "unknown" in end:
        return "unknown"
    return "done" if "result" in end else None


def _legacy_attempt(key: str, steps: dict[str, Checkpoint]) -> Attempt:
    """Reconstruct what is known of an attempt in format 0001, which saved attempts without a value."""
    call = checkpoints.TOOL_BINDING.find(steps, key)
    name = call["name"] if call else checkpoints.node_path(key).rpartition("/")[2]
    return {"name": name, "arguments": {}, "is_gated": bool(checkpoints.APPROVAL.values(steps.values()))}


def summary_for_customer(wording: Wording, actions: Sequence[Action]) -> str:
    """Sentences that tell the customer what a run did or may have done. Empty if it did nothing.

    They are for a run that cannot tell the customer itself.
    """
    done = [action for action in actions if action.state == "done"]
    in_doubt = [action for action in actions if action.state != "done"]
    sentences = [(wording.already_done, done), (wording.maybe_done, in_doubt)]
    return "\n".join(filled(sentence, actions=_listed(group)) for sentence, group in sentences if group)


def after_failure(wording: Wording, actions: Sequence[Action], reason: str = "") -> str:
    """What to tell the customer of a run that has failed: what it did, and then `reason` or an apology."""
    if not actions:
        return reason or wording.failed
    return f"{summary_for_customer(wording, actions)}\n{reason or wording.rest_failed}"


def _listed(actions: Sequence[Action]) -> str:
    """The actions on one line. Those past MOST_NAMED are only counted."""
    more = f"; +{len(actions) - MOST_NAMED}" if len(actions) > MOST_NAMED else ""
    return "; ".join(map(str, actions[:MOST_NAMED])) + more
