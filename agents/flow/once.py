"""Steps that must not happen twice. An attempt is saved before it starts, and again when it ends."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ...config import wording
from ...config.errors import describe
from ...memory.approvals import Request
from ...memory.runs import Checkpoint
from ..templates import fill
from . import threads
from .context import Context
from .errors import NotDone, OutcomeUnknown, Paused, Refused

# The keys, or their endings, of the checkpoints that a restore leads to.
RESTORED, LOOKED_INTO, MARKED_DONE = "!restored", "!looked into", "!marked done"
RESTORE_REASON = "the data was restored from a backup, and it may have been carried out since"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OnceStep:
    """`grant` is the approval behind the step, if there is one. `if_done` is its result when marked as done."""

    key: str
    title: str
    grant: dict[str, Any] | None
    if_done: Any


async def granted(ctx: Context, key: str, request: Request) -> Request:
    """Wait for the approval. Returns the request as it was approved, perhaps edited, or raises Refused."""
    decided = await ctx.wait_at(key, "approval", request.stored())
    if decided["action"] != "approve":
        raise Refused.by(decided)
    arguments = decided.get("arguments", request.arguments)
    title = fill(request.template, arguments) if request.template else request.title
    return request.model_copy(update={"arguments": arguments, "title": title, "step": key})


def result_step(key: str, grant: dict[str, Any] | None, result: str) -> list[Checkpoint]:
    """What came of an approval, for the audit record."""
    return [Checkpoint(f"{key}!result", "result", {"approval": grant["step"], "result": result})] if grant else []


def thread_name(run_id: str, attempt: str) -> str:
    return f"sayso {run_id}{attempt.removesuffix('!unknown')}"


async def once(ctx: Context, step: OnceStep, work: Callable[[], Awaitable[Any]]) -> Any:
    journal = ctx.run.journal
    if ctx.run.is_rehearsal:
        journal.note(Checkpoint(f"{step.key}!skipped", "attempt"))
        return "skipped: this is a rehearsal, and nothing was done" if isinstance(step.if_done, str) else step.if_done
    asked_at: str = step.grant["step"] if step.grant else ""
    if asked_at and journal.get(f"{asked_at}{MARKED_DONE}"):
        return step.if_done
    for number in itertools.count(1):
        attempt = f"{step.key}!attempt{number}"
        if asked_at and journal.get(attempt) is None and _is_in_doubt(ctx, step.key, asked_at):
            ended = Checkpoint(f"{attempt}!end", "attempt", {"unknown": RESTORE_REASON})
            await journal.save(Checkpoint(f"{step.key}{LOOKED_INTO}", "restore"), Checkpoint(attempt, "attempt"), ended)
        if journal.get(attempt) is None:
            async with ctx.run.services.attempting(thread_name(ctx.run.id, attempt)):
                await _attempt(ctx, step, attempt, work)
        ended = journal.get(f"{attempt}!end")
        end: dict[str, Any] = ended.value if ended else {"unknown": "the bot stopped while it ran"}
        if "result" in end:
            return end["result"]
        if "unknown" in end and await _is_marked_done(ctx, step, attempt, end["unknown"]):
            return step.if_done


def _is_in_doubt(ctx: Context, key: str, asked_at: str) -> bool:
    """After a restore, an action that this data has not seen may have happened all the same."""
    journal = ctx.run.journal
    return bool(journal.get(RESTORED)) and not any(journal.get(f"{at}{LOOKED_INTO}") for at in (key, asked_at))


async def _attempt(ctx: Context, step: OnceStep, attempt: str, work: Callable[[], Awaitable[Any]]) -> None:
    async def end(**how: Any) -> None:
        result = "done" if "result" in how else f"outcome unknown: {how['unknown']}" if how else "not done"
        audited = [] if ctx.activity.paused else result_step(attempt, step.grant, result)
        await ctx.run.journal.save(*audited, Checkpoint(f"{attempt}!end", "attempt", how))

    async def report_timeout() -> None:
        await end(unknown="it timed out")
        await _is_marked_done(ctx, step, attempt, "it timed out")

    token = threads.thread_name.set(thread_name(ctx.run.id, attempt))
    try:
        await ctx.run.journal.save(Checkpoint(attempt, "attempt"))
        result = await work()
    except (Paused, NotDone):
        await end()
        raise
    except asyncio.CancelledError:
        ctx.activity.cut_off.append(report_timeout)
        raise
    except Exception as error:
        log.error("%s ended with its outcome unknown", step.title, exc_info=error)
        await end(unknown=describe(error))
    else:
        await end(result=result)
    finally:
        threads.thread_name.reset(token)


async def _is_marked_done(ctx: Context, step: OnceStep, attempt: str, reason: str) -> bool:
    """False if an approver says to run it again."""
    if step.grant is None:
        problem = f"outcome unknown for {step.title}: {reason}. It was not run again; check whether it happened."
        if ctx.run.journal.get(f"{attempt}!alert") is None:
            await ctx.run.journal.save(Checkpoint(f"{attempt}!alert", "alert", problem))
        raise OutcomeUnknown(problem)
    request = Request.model_validate(step.grant | {"unknown": reason})
    decided = await ctx.wait_at(f"{attempt}!unknown", "approval", request.stored())
    if decided["action"] == "cancel":
        raise Refused("reject", wording.CANCELLED)
    return decided["action"] == "done"
