"""Works out what a run did from its saved steps, for `why` and the console."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from ...agents.flow.reply import passages_used
from ...agents.nodes import document_search
from ...memory import checkpoints
from ...memory.checkpoints import AttachedFile, Checkpoint, HeldBack, ToolIdentity
from ...memory.messages import ToolCall
from ...memory.records import runs, usage
from ...memory.records.runs import StoredRun


@dataclass(frozen=True)
class TracedStep:
    """One visit to a node. `name` is the node's path, as in `refund/pay`."""

    name: str
    action: str | None
    to: list[str]
    milliseconds: int | None
    changed: dict[str, Any]
    is_skipped: bool


@dataclass(frozen=True)
class Trace:
    """What a run did: its visits, passages, tool calls and models.

    `waits_at` names the top-level nodes at which it waits for a person. `tokens` are those in and those out.
    `searches` are the queries that a model searched the documents for. `cited` are the fingerprints of the passages
    that its replies used.
    """

    run: StoredRun
    outcome: str | None
    seconds: float | None
    steps: list[TracedStep]
    waits_at: list[str]
    passages: list[dict[str, Any]]
    calls: list[ToolIdentity]
    models: list[str]
    tokens: tuple[int, int]
    searches: list[str]
    held_back: list[HeldBack]
    files: list[AttachedFile]
    escalations: list[str]
    facts: list[checkpoints.Remembered]
    alerts: list[str]
    cited: list[str]
    is_helpful: bool | None


def of(connection: Connection, run: StoredRun) -> Trace:
    """Build a run's trace from its checkpoints."""
    outcome, seconds = runs.outcome_and_seconds(connection, run.id)
    saved = checkpoints.current_steps(runs.saved_steps(connection, run.id))
    steps = saved.values()
    visits = [
        TracedStep(
            name=checkpoints.node_path(key),
            action=record.get("action"),
            to=record.get("to", []),
            milliseconds=record.get("ms"),
            changed=record.get("changed", {}),
            is_skipped=checkpoints.SKIPPED.is_set(saved, key),
        )
        for key, record in checkpoints.NODE.by_key(steps).items()
    ]
    asked = [step.key for step in steps if step.kind in ("approval", "ask")]
    undecided = [key for key in asked if checkpoints.DECISION.find(saved, key) is None]
    return Trace(
        run,
        outcome,
        seconds,
        steps=visits,
        waits_at=[checkpoints.node_path(key).partition("/")[0] for key in undecided],
        passages=[hit for hits in checkpoints.LOOKUP.values(steps) for hit in hits if "source" in hit],
        calls=[step.value for step in steps if step.kind in ("tool", "tool error")],
        models=list(dict.fromkeys(used["model"] for used in checkpoints.USAGE.values(steps))),
        tokens=usage.tokens_of(connection, run.id),
        searches=searches_in(steps),
        held_back=checkpoints.HELD_BACK.values(steps),
        files=[file for files in checkpoints.ATTACHED.values(steps) for file in files],
        escalations=[each["cause"] for each in checkpoints.ESCALATION.values(steps)],
        facts=checkpoints.FACT.values(steps),
        alerts=checkpoints.ALERT.values(steps),
        cited=passages_used(steps),
        is_helpful=runs.rating_of(connection, run.id),
    )


def searches_in(steps: Iterable[Checkpoint]) -> list[str]:
    """Return the queries with which a model has asked to search the documents."""
    calls = [
        ToolCall.model_validate(call) for answer in checkpoints.MODEL.values(steps) for call in answer["tool_calls"]
    ]
    given = [call.arguments for call in calls if call.name == document_search.NAME]
    return [each if isinstance(each, str) else str(each.get("query", "")) for each in given]
