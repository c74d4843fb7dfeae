"""The bot under chaos. `m ID` is answered, and `r ID` is answered and then waits for approval to pay."""

import asyncio
import os
import random

from sayso.agents import tool
from sayso.bot.approvals import gate
from sayso.bot.delivery import Delivery

# To show that the count can fail, a safeguard can be switched off. The product has no such switch.
if os.environ.get("CHAOS_WITHOUT") == "reconciling":
    Delivery._find = lambda *_: asyncio.sleep(0)
if os.environ.get("CHAOS_WITHOUT") == "approver-check":
    gate.approvers = lambda *_: ["slack:U0LEAD", "slack:U0CHIEF", "slack:U0STRANGER"]
if os.environ.get("CHAOS_WITHOUT") == "fencing":
    from sayso.memory.postgres import jobs

    jobs.require_held = lambda *_, **__: None


@tool(approval=True)
async def pay(order: str) -> None:
    await asyncio.sleep(random.random() * 0.2)
    with open("ledger", "a") as ledger:
        print(order, file=ledger)
    await asyncio.sleep(random.random() * 0.2)


async def answer(ctx):
    kind, order = ctx.state["input"].split()
    await asyncio.sleep(random.random() * 0.1)
    await ctx.say(f"answer {order}")
    if kind == "r":
        await pay(order)
        ctx.state["response"] = f"paid {order}"
