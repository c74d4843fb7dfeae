"""Step: a node in three parts, of which only the middle one is retried."""

import inspect
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from ..flow import threads
from ..flow.context import Context
from ..flow.node import Node, NodeExit, interpret
from ..flow.visit import back_off, is_worth_retrying, timed


class Step(Node):
    """Subclass it, with plain or async methods. Each takes what it needs, and any may also take `ctx`.

    prep(state, params)           reads the state
    exec(prepared)                does the work, with the node's `retries` and `timeout`
    post(state, prepared, result) writes the state, and may return an action
    """

    retries_itself = True

    async def __call__(self, ctx: Context) -> NodeExit | str | None:
        prepared = await _timed(ctx, None, lambda: self._part("prep", ctx, state=ctx.state, params=ctx.params))
        result = await self._exec(ctx, prepared)
        post = partial(self._part, "post", ctx, state=ctx.state, prepared=prepared, result=result)
        return interpret(ctx, await _timed(ctx, None, post))

    async def _exec(self, ctx: Context, prepared: Any) -> Any:
        options = ctx.scope.options
        key = f"{ctx.path}/exec"

        def execute() -> Awaitable[Any]:
            inside = ctx.below(key)
            return inside.guarded(self._part("exec", inside, prepared=prepared))

        attempt = 0
        while True:
            try:
                return await _timed(ctx, options.timeout, execute)
            except Exception as error:
                if attempt == options.retries or ctx.scope.once or not is_worth_retrying(error):
                    raise
            ctx.run.journal.forget_loose_ends(key)
            await back_off(ctx, attempt)
            attempt += 1

    async def _part(self, name: str, ctx: Context, **offered: Any) -> Any:
        """A parameter gets the value of its name. Those with other names get the rest, in order."""
        method: Callable[..., Any] | None = getattr(self, name, None)
        if method is None:
            return None
        parameters = list(inspect.signature(method).parameters)
        named = {"ctx": ctx, **offered}
        has_state_in_ctx = "ctx" in parameters and "state" not in parameters
        rest = iter(v for k, v in offered.items() if k not in parameters and not (k == "state" and has_state_in_ctx))
        return await threads.call(method, *(named[p] if p in named else next(rest, None) for p in parameters))


def _timed(ctx: Context, timeout: float | None, work: Callable[[], Awaitable[Any]]) -> Awaitable[Any]:
    """A `once` step is timed as a whole, so that a timeout leaves its outcome unknown."""
    if ctx.scope.once:
        return work()
    return timed(ctx, timeout, work, is_whole_node=False)
