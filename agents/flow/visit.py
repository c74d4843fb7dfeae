"""One visit to one node: its hooks, timeout, retries and `once`."""

import asyncio
import logging
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...config.errors import LimitExceeded, SaysoError, describe
from ...memory.runs import Checkpoint
from .context import Context, Scope
from .errors import FlowError, NodeFailed, NotDone, OutcomeUnknown, Paused, Refused
from .hooks import around, hooks_for, nested
from .node import Exit, interpret
from .once import OnceStep, once
from .state import Encoded, State, check_size, check_types, decode, encode

if TYPE_CHECKING:
    from .graph import Flow, Placed

LONGEST_BACKOFF_SECONDS = 60

log = logging.getLogger(__name__)


@dataclass
class Outcome(Exit):
    """What is saved of a visit. `to` are the nodes that its edges led to, once those are known, and `ms` its time."""

    changed: State = field(default_factory=State)
    removed: list[str] = field(default_factory=list[str])
    to: list[str] | None = None
    ms: int = field(default=0, compare=False)

    def stored(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value or (key == "to" and value is not None)}

    @classmethod
    def between(cls, before: Encoded, after: Encoded, how: Exit) -> "Outcome":
        changed = decode({key: value for key, value in after.items() if before.get(key) != value})
        return cls(
            how.action,
            how.grant,
            how.refused,
            how.notice,
            changed,
            [key for key in before if key not in after],
        )


def scope_of(flow: "Flow", placed: "Placed", outer: Scope, grants: tuple[dict[str, Any], ...]) -> Scope:
    options, position = placed.options, flow.position_of(placed.name)
    uses_rag = options.uses_rag
    # A node inside another can only narrow what that one may call.
    said = [uses for uses in (outer.uses_mcp, options.uses_mcp, options.mcp_tools and True) if isinstance(uses, bool)]
    listed = [frozenset(names) for names in (outer.mcp_tools, options.mcp_tools) if names is not None]
    return Scope(
        tools={**outer.tools, **placed.tools},
        hooks=nested(outer.hooks, placed.hooks),
        outputs=outer.outputs,
        schema=outer.schema,
        names=(*outer.names, placed.name) if placed.name else outer.names,
        options=options,
        params={**outer.params, **options.params},
        uses_rag=outer.uses_rag if uses_rag is None else uses_rag,
        agents_retrieve=uses_rag or (outer.agents_retrieve and not position.is_rag_singled_out),
        uses_mcp=all(said) if said else None,
        mcp_tools=listed[0].intersection(*listed) if listed else None,
        edges=position.edges,
        descriptions=position.descriptions,
        is_last=outer.is_last and position.is_last,
        is_draft=outer.is_draft,
        earlier_drafts=outer.earlier_drafts,
        once=outer.once or bool(grants) or position.is_once,
        grants=outer.grants + grants,
        outer_actions=outer.outer_actions | position.actions,
        visits=outer.visits,
    )


async def visit(outer: Context, placed: "Placed", scope: Scope, key: str, given: Encoded) -> Outcome:
    is_once = scope.once and not placed.node.replays
    retries = 0 if is_once or placed.node.retries_itself else placed.options.retries
    journal, attempt = outer.run.journal, 0
    if (paused_as := journal.get(f"{key}!kind")) and paused_as.value != placed.node.kind:
        raise FlowError(
            f"the run paused here at a node of the kind {paused_as.value}, and it is now {placed.node.kind}."
        )
    while True:
        ctx = Context(outer.run, scope, key, given)
        try:
            outcome = await _timed(ctx, placed, is_once)
            check_types(scope.schema, outcome.changed)
            return outcome
        except Paused:
            if not paused_as:
                journal.note(Checkpoint(f"{key}!kind", "attempt", placed.node.kind))
            raise
        except asyncio.CancelledError:
            outer.activity.cut_off += ctx.activity.cut_off  # it may be the flow around it that timed out
            raise
        except Exception as error:
            if placed.node.inner() is None:
                journal.forget_loose_ends(key)
            if attempt == retries or not is_worth_retrying(error):
                raise
            log.warning('Node "%s" will be retried: %s', ctx.node, describe(error))
        await back_off(placed.options.backoff, attempt)
        attempt += 1


def is_worth_retrying(error: BaseException) -> bool:
    cause = error.cause if isinstance(error, NodeFailed) else error
    return not isinstance(cause, FlowError | OutcomeUnknown | LimitExceeded | Refused)


async def back_off(first_wait: float, attempt: int) -> None:
    await asyncio.sleep(min(first_wait * 2 ** min(attempt, 30), max(first_wait, LONGEST_BACKOFF_SECONDS)))


async def _timed(ctx: Context, placed: "Placed", is_once: bool) -> Outcome:
    async def stored_outcome() -> dict[str, Any]:
        return (await _hooked(ctx, placed)).stored()

    deadline = asyncio.timeout(None if placed.node.retries_itself and not is_once else placed.options.timeout)
    try:
        async with deadline:
            if not is_once:
                return await _hooked(ctx, placed)
            grant = ctx.scope.grants[-1] if ctx.scope.grants else None
            return Outcome(**await once(ctx, OnceStep(ctx.path, f'node "{ctx.node}"', grant, {}), stored_outcome))
    except Refused as refusal:
        return _outcome(Context(ctx.run, ctx.scope, ctx.path, ctx.given), _refused(refusal))
    except TimeoutError:
        if not deadline.expired():
            raise
        await _cancel_steps(ctx)
        for report in ctx.activity.cut_off:
            await report()
        raise SaysoError(f"it took longer than its timeout of {placed.options.timeout:g} s.") from None
    finally:
        await _cancel_steps(ctx)


async def _cancel_steps(ctx: Context) -> None:
    ctx.activity.over = True
    if tasks := set(ctx.activity.tasks):
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def _hooked(ctx: Context, placed: "Placed") -> Outcome:
    exits = [Exit()]

    async def run_node(_: Context) -> str | None:
        _check_grants(ctx)
        try:
            returned = await ctx.guarded(placed.node(ctx))
        except Refused as refusal:
            returned = _refused(refusal)
        exits.append(returned if isinstance(returned, Exit) else Exit(returned or None))
        return exits[-1].action

    if not placed.name or not hooks_for(ctx, "node"):
        await run_node(ctx)
    elif isinstance(action := interpret(ctx, await ctx.guarded(around(ctx, "node", ctx.path, run_node))), str):
        if action == "approve" and placed.node.kind != "handler" and exits[-1].action != action:
            raise FlowError("a hook cannot approve in an approver's place.")
        exits.append(exits[-1] if action == exits[-1].action else Exit(action))
    return _outcome(ctx, exits[-1])


def _refused(refusal: Refused) -> Exit:
    return Exit(refusal.action, refused=True, notice=str(refusal))


def _outcome(ctx: Context, how: Exit) -> Outcome:
    if how.refused:
        ctx.state.pop("response", None)
    after = encode(ctx.state)
    check_size(after, ctx.run.services.limits.state_bytes)
    return Outcome.between(ctx.given, after, how)


def _check_grants(ctx: Context) -> None:
    for grant in ctx.scope.grants:
        for key, approved in grant.get("arguments", {}).items():
            if ctx.state.get(key) != approved:
                raise NotDone(f'state["{key}"] was changed after it was approved, so the node did not run.')
