"""Two hooks on the trigger `consensus`, which any node can fire."""

import asyncio
from collections import Counter

from sayso.agents import Context


async def answer(ctx: Context) -> None:
    await ctx.trigger("consensus")


async def sample(ctx: Context) -> None:
    prompt = [{"role": "system", "text": "Reply with only the answer."}, ctx.state["input"]]
    asked = [ctx.model.chat(prompt) for _ in range(ctx.params["samples"])]
    results = await asyncio.gather(*asked, return_exceptions=True)
    ctx.state["samples"] = [result for result in results if isinstance(result, str)]
    if not ctx.state["samples"]:
        raise results[0]


async def vote(ctx: Context) -> None:
    spellings = [text.strip().rstrip(".").casefold() for text in ctx.state["samples"]]
    winner, ctx.state["votes"] = Counter(spellings).most_common(1)[0]
    ctx.state["response"] = ctx.state["samples"][spellings.index(winner)]
