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
    """A node in three parts, which a subclass writes as plain or async methods.

    Each method takes only the parameters that it needs, and any may also take `ctx`.

    prep(state, params)           reads the state
    exec(prepared)                does the work, with the node's `retries` and `timeout`
    post(state, prepared, result) writes the state, and may return an action
    """

    retries_itself = True

    async def __call__(self, ctx: Context) -> NodeExit | str | None:
        prepared = await _timed(ctx, None, lambda: self._call_part("prep", ctx, state=ctx.state, params=ctx.params))
        result = await self._exec(ctx, prepared)
        post = partial(self._call_part, "post", ctx, state=ctx.state, prepared=prepared, result=result)
        return interpret(ctx, await _timed(ctx, None, post))

    async def _exec(self, ctx: Context, prepared: Any) -> Any:
        options = ctx.scope.options
        key = f"{ctx.path}/exec"

        def execute() -> Awaitable[Any]:
            inside = ctx.below(key)
            return inside.guarded(self._call_part("exec", inside, prepared=prepared))

        attempt = 0
        while True:
            try:
                return await _timed(ctx, options.timeout, execute)
            except Exception as error:
                if attempt == options.retries or ctx.scope.once or not is_worth_retrying(error):
                    raise
            ctx.run.journal.drop_unused_answers(key)
            await back_off(ctx, attempt)
            attempt += 1

    async def _call_part(self, name: str, ctx: Context, **offered: Any) -> Any:
        """Call `prep`, `exec` or `post`, if the subclass has it.

        A parameter gets the offered value of its name. Parameters with other names get the remaining values, in order.
        """
        method: Callable[..., Any] | None = getattr(self, name, None)
        if method is None:
            return None
        parameters = list(inspect.signature(method).parameters)
        named = {"ctx": ctx, **offered}
        has_state_in_ctx = "ctx" in parameters and "state" not in parameters
        unclaimed = {key: value for key, value in offered.items() if key not in parameters}
        if has_state_in_ctx:
            unclaimed.pop("state", None)
        rest = iter(unclaimed.values())
        arguments = [named[parameter] if parameter in named else next(rest, None) for parameter in parameters]
        return await threads.call(method, *arguments)


def _timed(ctx: Context, timeout: float | None, work: Callable[[], Awaitable[Any]]) -> Awaitable[Any]:
    """Run one part of a Step under a deadline of its own.

    A `once` step is timed as a whole instead, so that a timeout leaves its outcome unknown.
    """
    if ctx.scope.once:
        return work()
    return timed(ctx, timeout, work, is_whole_node=False)
