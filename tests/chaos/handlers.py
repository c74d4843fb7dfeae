"""The bot under chaos. A message is `KIND ID WORD`, where the word is its author's own.

Each is answered. `r` then waits for approval to pay, `e` does so with a short expiry, and `f` fails after paying.
"""

import asyncio
import os
import random
from pathlib import Path

from sayso.agents import Refused, tool
from sayso.bot import actions
from sayso.bot.admin import forget
from sayso.bot.approvals import gate
from sayso.bot.outbound.sender import OutboxSender

# To show that the count can fail, a safeguard can be switched off. The product has no such switch.
WITHOUT = os.environ.get("CHAOS_WITHOUT")
if WITHOUT == "reconciling":
    OutboxSender._find = lambda *_: asyncio.sleep(0)
if WITHOUT == "approver-check":
    gate.approvers = lambda *_: ["slack:U0LEAD", "slack:U0CHIEF", "slack:U0STRANGER"]
if WITHOUT == "accounting":
    actions.after_failure = lambda wording, *_: wording.failed
if WITHOUT == "erasing-copies":
    forget.erase_in_copy = lambda *_, **__: False
if WITHOUT == "fencing":
    from sayso.memory.database.postgres import jobs

    jobs.require_held = lambda *_, **__: None


async def pause(order, is_paid):
    """In a worker, the first try at every third payment hangs on one side of the ledger, and asks to be killed."""
    tried = Path(f"tried-{order}")
    if os.environ.get("CHAOS_CUTS_OFF") and int(order) % 6 == 3 * is_paid and not tried.exists():
        tried.touch()
        Path(f"cut-off-{order}-{os.getpid()}").touch()
        await asyncio.sleep(1)
    await asyncio.sleep(random.random() * 0.2)


async def transfer(order: str, amount: float, reason: str) -> str:
    await pause(order, is_paid=False)
    with open("ledger", "a") as ledger:
        print(order, amount, file=ledger)
    await pause(order, is_paid=True)
    return f"amount {amount}"


pay = tool(name="pay", approval=True)(transfer)
pay_soon = tool(name="pay_soon", approval={"timeout": 5})(transfer)


async def answer(ctx):
    kind, order, word = ctx.state["input"].split()
    await asyncio.sleep(random.random() * 0.1)
    await ctx.say(f"answer {order} {word}")
    if kind == "m":
        return
    try:
        result = await (pay_soon if kind == "e" else pay)(order, float(order), word)
    except Refused:
        ctx.state["response"] = f"not paid {order}"
        return
    if kind == "f":
        raise ConnectionError(f"the receipt for {word} could not be sent")
    ctx.state["response"] = f"paid {order}: {result}"
