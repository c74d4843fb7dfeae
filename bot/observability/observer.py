"""Observes each turn, node, model call, tool call and search, for the logs, the metrics and the traces."""

import logging
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from typing import Any

from ...agents import Answer, Context, NodeFailed, Refused
from ...agents.flow.errors import Paused
from ...agents.flow.hooks import Hook, Hooks
from ...agents.flow.state import encode
from ...agents.flow.templates import as_text
from ...config.errors import describe
from ...memory import checkpoints
from ...memory.messages import Message

KINDS = ("turn", "node", "model", "tool", "retrieval")

log = logging.getLogger("sayso.events")


@dataclass
class Observation:
    """What is recorded of one turn, node, model call, tool call or search.

    `facts` hold nothing that anyone wrote, `details` are for debugging, and `texts` are private.
    So are the texts in a model call's `last_message` and `answer`.
    """

    kind: str
    name: str
    facts: dict[str, Any]
    details: dict[str, Any] = field(default_factory=dict[str, Any])
    texts: dict[str, str] = field(default_factory=dict[str, str])
    outcome: str = "cancelled"
    seconds: float = 0
    conversation: str = ""
    last_message: Message | None = None
    answer: Answer | None = None
    call_id: str = ""


class Observer:
    """The base class of what receives observations. Both methods do nothing unless they are overridden."""

    def during(self, seen: Observation) -> AbstractContextManager[object]:
        """A context manager that is entered for as long as the observed work runs."""
        return nullcontext()

    def ended(self, seen: Observation) -> None:
        """Take the complete observation, when the work has ended in any way."""
        return


class EventLog(Observer):
    """Logs a line for each turn, node, model call, tool call and search, without what anyone wrote."""

    def ended(self, seen: Observation) -> None:
        fields = seen.facts | {"outcome": seen.outcome, "ms": round(seen.seconds * 1000)}
        log.info(seen.kind, extra={"fields": fields})


def hooks_of(observers: Sequence[Observer]) -> Hooks:
    """The hooks that report to these observers. There are none if there is no observer."""
    if not observers:
        return {}
    return {kind: (_hook(kind, observers),) for kind in KINDS}


def _hook(kind: str, observers: Sequence[Observer]) -> Hook:
    async def watch(ctx: Context, call_next: Any) -> Any:
        seen = _begin(kind, ctx)
        seen.conversation = ctx.run.conversation.place
        began = time.monotonic()
        with ExitStack() as stack:
            for observer in observers:
                stack.enter_context(observer.during(seen))
                stack.callback(observer.ended, seen)
            try:
                result = await call_next()
                _note_result(seen, ctx, result)
                return result
            except (Paused, Refused) as stop:
                seen.outcome = "waiting" if isinstance(stop, Paused) else "refused"
                raise
            except Exception as error:
                if ctx.run.deadlines.is_cancelled:
                    seen.outcome = "cancelled"
                    raise
                seen.outcome = "error"
                seen.texts["error"] = describe(error)
                cause = error.cause if isinstance(error, NodeFailed) else error
                seen.facts["error"] = type(cause).__name__
                raise
            finally:
                seen.seconds = time.monotonic() - began

    return watch


def _begin(kind: str, ctx: Context) -> Observation:
    facts = {"run": ctx.run.id}
    if kind == "turn":
        facts["user"] = ctx.user.id
    else:
        facts["node"] = ctx.node
    match kind:
        case "model":
            last = ctx.request.messages[-1]
            return Observation(kind, ctx.model_name, facts, texts={"input": last.text}, last_message=last.model_copy())
        case "tool":
            facts["tool"] = ctx.call.name
            texts = {"input": as_text(ctx.call.arguments)}
            return Observation(kind, ctx.call.name, facts, texts=texts, call_id=ctx.call.id)
        case "retrieval":
            return Observation(kind, "", facts, texts={"input": ctx.query})
        case _:
            return Observation(kind, ctx.node, facts, texts={"input": as_text(ctx.state.get("input", ""))})


def _note_result(seen: Observation, ctx: Context, result: Any) -> None:
    seen.outcome = "ok"
    if seen.kind in ("turn", "node"):
        seen.texts["output"] = as_text(ctx.state.get("response", ""))
        seen.details["changed"] = [key for key, value in encode(ctx.state).items() if ctx.given.get(key) != value]
        if seen.kind == "node" and isinstance(result, str):
            seen.details["action"] = result
        if seen.kind == "turn":
            used = [call["tokens"] for call in checkpoints.USAGE.values(ctx.run.journal)]
            seen.facts["input_tokens"] = sum(tokens[0] for tokens in used)
            seen.facts["output_tokens"] = sum(tokens[1] for tokens in used)
    elif seen.kind == "retrieval":
        seen.facts |= {"results": len(result["hits"]), "declined": result["declined"]}
        seen.details["sources"] = [hit["source"] for hit in result["hits"]]
    else:
        seen.texts["output"] = as_text(result)
        if isinstance(result, Answer):
            seen.answer = result
            seen.facts |= {"model": result.model or seen.name}
            seen.facts |= {"input_tokens": result.input_tokens, "output_tokens": result.output_tokens}
