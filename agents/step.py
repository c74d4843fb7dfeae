"""Step: a node in three parts, of which only the middle one is retried."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from ..config.errors import SaysoError
from .flow import threads
from .flow.context import Context
from .flow.node import Exit, Node, interpret
from .flow.visit import back_off, is_worth_retrying


class Step(Node):
    """Subclass it, with plain or async methods. Each takes what it needs, and any may also take `ctx`.

    prep(state, params)           reads the state
    exec(prepared)                does the work, with the node's `retries` and `timeout`
    post(state, prepared, result) writes the state, and may return an action
    """

    retries_itself = True

    async def __call__(self, ctx: Context) -> Exit | str | None:
        prepared = await self._part("prep", ctx, state=ctx.state, params=ctx.params)
        result = await self._exec(ctx, prepared)
        return interpret(ctx, await self._part("post", ctx, state=ctx.state, prepared=prepared, result=result))

    async def _exec(self, ctx: Context, prepared: Any) -> Any:
        options, key = ctx.scope.options, f"{ctx.path}/exec"
        attempt = 0
        while True:
            # A `once` step is timed as a whole, so that a timeout leaves its outcome unknown.
            deadline = asyncio.timeout(None if ctx.scope.once else options.timeout)
            try:
                async with deadline:
                    inside = ctx.below(key)
                    return await inside.guarded(self._part("exec", inside, prepared=prepared))
            except Exception as error:
                if attempt == options.retries or ctx.scope.once or not is_worth_retrying(error):
                    if deadline.expired():
                        raise SaysoError(f"it took longer than its timeout of {options.timeout:g} s.") from None
                    raise
            ctx.run.journal.forget_loose_ends(key)
            await back_off(options.backoff, attempt)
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
