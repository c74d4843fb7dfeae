"""What a run did, from its saved steps, for `why` and the console."""

import re
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from ...memory.records import runs, usage
from ...memory.records.runs import StoredRun


@dataclass(frozen=True)
class TracedStep:
    """`name` is the node's path, as in `refund/pay`."""

    name: str
    action: str | None
    to: list[str]
    milliseconds: int | None
    changed: dict[str, Any]
    is_skipped: bool


@dataclass(frozen=True)
class Trace:
    run: StoredRun
    outcome: str | None
    seconds: float | None
    steps: list[TracedStep]
    waits_at: list[str]
    passages: list[dict[str, Any]]
    calls: list[dict[str, Any]]
    models: list[str]
    tokens: tuple[int, int]


def _name(key: str) -> str:
    return re.sub(r"#\d+", "", key.partition("!")[0]).strip("/")


def of(connection: Connection, run: StoredRun) -> Trace:
    outcome, seconds = runs.outcome_and_seconds(connection, run.id)
    saved = {step.key: step for step in runs.saved_steps(connection, run.id)}

    def values(*kinds: str) -> dict[str, Any]:
        return {key: step.value for key, step in saved.items() if step.kind in kinds}

    return Trace(
        run,
        outcome,
        seconds,
        steps=[
            TracedStep(
                _name(key),
                v.get("action"),
                v.get("to", []),
                v.get("ms"),
                v.get("changed", {}),
                f"{key}!skipped" in saved,
            )
            for key, v in values("node").items()
        ],
        waits_at=[
            _name(key).partition("/")[0] for key in values("approval", "ask") if runs.decision_key(key) not in saved
        ],
        passages=[hit for hits in values("lookup").values() for hit in hits if "source" in hit],
        calls=list(values("tool", "tool error").values()),
        models=list(dict.fromkeys(used["model"] for used in values("usage").values())),
        tokens=usage.tokens_of(connection, run.id),
    )
