"""Steps that must not happen twice. An attempt is saved before it starts, and again when it ends."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ...config.errors import describe
from ...memory.records.approvals import ApprovalRequest
from ...memory.records.runs import Checkpoint
from . import in_flight
from .context import Context
from .errors import NotDone, OutcomeUnknown, Paused, Refused
from .templates import fill

# The keys, or their endings, of the checkpoints that a restore leads to. RULED_OUT says that staff have found that
# the run did not go on after the backup.
RESTORED, LOOKED_INTO, MARKED_DONE, RULED_OUT = "!restored", "!looked into", "!marked done", "!ruled out"
RESTORE_REASON = "the data was restored from a backup, and it may have been carried out since"
DONE, CONFIRMED = "done", "marked as done"  # the results, in the audit record, of an action that took effect
NOT_DONE = "not done"
SKIPPED = "skipped: this is a rehearsal, and nothing was done"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OnceStep:
    """`grant` is the approval behind the step, if there is one. `if_done` is its result when marked as done.

    `name` and `arguments` are those of the tool or node, and `function` is the user's function behind it.
    """

    key: str
    title: str
    grant: dict[str, Any] | None
    if_done: Any
    name: str
    arguments: dict[str, Any]
    function: object

    @property
    def asked_at(self) -> str:
        return self.grant["step"] if self.grant else ""

    def begun(self, attempt: str) -> Checkpoint:
        about = {"name": self.name, "arguments": self.arguments, "is_gated": self.grant is not None}
        return Checkpoint(attempt, "attempt", about)


async def granted(ctx: Context, key: str, request: ApprovalRequest) -> ApprovalRequest:
    """Wait for the approval. Returns the request as it was approved, perhaps edited, or raises Refused."""
    decided = await ctx.wait_at(key, "approval", request.stored())
    if decided["action"] != "approve":
        raise Refused.by(decided, ctx.wording)
    arguments = decided.get("arguments", request.arguments)
    title = fill(request.template, arguments) if request.template else request.title
    return request.model_copy(update={"arguments": arguments, "title": title, "step": key})


def result_step(key: str, grant: dict[str, Any] | None, result: str) -> list[Checkpoint]:
    """What came of an approval, for the audit record."""
    return [Checkpoint(f"{key}!result", "result", {"approval": grant["step"], "result": result})] if grant else []


def is_skipped(ctx: Context, step: OnceStep) -> bool:
    """True in a rehearsal, and where staff have found after a restore that the step was carried out."""
    if ctx.run.conversation.is_dry_run:
        ctx.run.journal.note(Checkpoint(f"{step.key}!skipped", "attempt"))
        return True
    if step.asked_at and ctx.run.journal.get(f"{step.asked_at}{MARKED_DONE}"):
        note_done(ctx, step, CONFIRMED)
        return True
    return False


def result_if_skipped(ctx: Context, step: OnceStep) -> Any:
    return SKIPPED if ctx.run.conversation.is_dry_run and isinstance(step.if_done, str) else step.if_done


def note_done(ctx: Context, step: OnceStep, result: str = DONE) -> None:
    """Record a step that took effect without an attempt of its own, so that the customer can be told of it."""
    attempt = f"{step.key}!attempt1"
    if ctx.run.journal.get(f"{attempt}!end") is None:
        ended = Checkpoint(f"{attempt}!end", "attempt", {"result": step.if_done})
        for checkpoint in (step.begun(attempt), *result_step(attempt, step.grant, result), ended):
            ctx.run.journal.note(checkpoint)


async def once(ctx: Context, step: OnceStep, work: Callable[[], Awaitable[Any]]) -> Any:
    journal = ctx.run.journal
    if is_skipped(ctx, step):
        return result_if_skipped(ctx, step)
    for number in itertools.count(1):
        attempt = f"{step.key}!attempt{number}"
        if journal.get(attempt) is None and _is_in_doubt(ctx, step):
            ended = Checkpoint(f"{attempt}!end", "attempt", {"unknown": RESTORE_REASON})
            await journal.save(Checkpoint(f"{step.key}{LOOKED_INTO}", "restore"), step.begun(attempt), ended)
        if journal.get(attempt) is None:
            tracked = in_flight.Attempt(ctx.run.id, attempt, step.function)
            async with ctx.run.services.attempting(tracked):
                await _attempt(ctx, step, tracked, work)
        ended = journal.get(f"{attempt}!end")
        end: dict[str, Any] = ended.value if ended else {"unknown": "the bot stopped while it ran"}
        if "result" in end:
            return end["result"]
        if "unknown" in end and await _is_marked_done(ctx, step, attempt, end["unknown"]):
            return step.if_done


def _is_in_doubt(ctx: Context, step: OnceStep) -> bool:
    """After a restore, an action that this data has not seen may have happened all the same."""
    journal = ctx.run.journal
    if not journal.get(RESTORED) or journal.get(f"{step.key}{LOOKED_INTO}"):
        return False
    return not journal.get(f"{step.asked_at}{LOOKED_INTO}" if step.asked_at else RULED_OUT)


async def _attempt(
    ctx: Context, step: OnceStep, tracked: in_flight.Attempt, work: Callable[[], Awaitable[Any]]
) -> None:
    attempt = tracked.key

    async def end(**how: Any) -> None:
        result = DONE if "result" in how else f"outcome unknown: {how['unknown']}" if how else NOT_DONE
        audited = [] if ctx.activity.paused else result_step(attempt, step.grant, result)
        await ctx.run.journal.save(*audited, Checkpoint(f"{attempt}!end", "attempt", how))
        tracked.is_settled = "unknown" not in how

    async def report_cut_off(reason: str) -> None:
        await end(unknown=reason)
        await _is_marked_done(ctx, step, attempt, reason)

    async def tracked_work() -> Any:
        token = in_flight.current.set(tracked)
        try:
            return await work()
        finally:
            in_flight.current.reset(token)
            tracked.give_up()

    try:
        await ctx.run.journal.save(step.begun(attempt))
        try:
            result = await tracked_work()
        except (Paused, NotDone):
            await end()
            raise
        except Exception as error:
            log.error("%s ended with its outcome unknown", step.title, exc_info=error)
            await end(unknown=describe(error))
            return
    except asyncio.CancelledError:
        ctx.activity.cut_off.append(report_cut_off)
        raise
    # If the result cannot be saved, because another worker has taken the turn over, it is a late one.
    tracked.late_result = in_flight.LateResult.returned(result, is_done=True)
    await end(result=result)


async def _is_marked_done(ctx: Context, step: OnceStep, attempt: str, reason: str) -> bool:
    """False if an approver says to run it again."""
    journal = ctx.run.journal
    if step.grant is None:
        problem = f"outcome unknown for {step.title}: {reason}. It was not run again; check whether it happened."
        if journal.get(f"{attempt}!alert") is None:
            await journal.save(Checkpoint(f"{attempt}!alert", "alert", problem))
        raise OutcomeUnknown(problem)
    request = ApprovalRequest.model_validate(step.grant | {"unknown": reason})
    decided = await ctx.wait_at(f"{attempt}!unknown", "approval", request.stored())
    if decided["action"] == "cancel":
        raise Refused.by({"action": "reject", "cancelled": True}, ctx.wording)
    for confirmed in result_step(f"{attempt}!marked", step.grant, CONFIRMED):
        if decided["action"] == "done" and journal.get(confirmed.key) is None:
            journal.note(confirmed)
    return decided["action"] == "done"
