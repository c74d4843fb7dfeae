"""Writes the sample of today's data format.

python -m tests.memory.database.sample > tests/memory/database/formats/NNNN.sql

It holds a paid refund, a waiting approval, an open hand-over, a waiting question and a fact.
"""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from sayso.agents import Ask, Say
from sayso.bot import Bot
from sayso.bot.testing import Chat
from tests.nodes import refund_flow

CENTURY = "36500d"


def sample_bot(paid, folder, url=None):
    flow = refund_flow(paid)
    flow.node("size", Ask("Which size?", into="size", timeout=CENTURY)).node("noted", Say("Size {size} it is."))
    flow.node("keep", lambda ctx: ctx.facts.update(size=ctx.state["size"]))
    flow.edge("triage", "size", condition="input == 'a shirt'").edge("size", "keep").edge("keep", "noted")
    staff = {"channel": "local:staff", "members": ["local:sam"], "remind_after": CENTURY, "idle": CENTURY}
    approvals = {"approvers": ["local:lead"], "timeout": CENTURY}
    return Bot(flow, data_dir=folder, database=url, approvals=approvals, staff=staff, middleware=["rate_limiting"])


async def fill(folder):
    async with Chat(sample_bot([], folder)) as chat:
        await chat.send("hello", "ana")
        await chat.send("refund 3", "ana")
        await chat.press("Approve", "lead")
        await chat.send("refund 40 é", "ana")
        await chat.send("a shirt", "dan", "more shirts")
        await chat.send("XL", "dan", "more shirts")
        await chat.send("a shirt", "ben", "shirts")
        await chat.send("Where is my quokkaberry jam?", "cleo", "jam")
        await chat.send("I want to talk to a person", "cleo", "jam")
        await chat.press("Reply to customer", "sam", form={"reply": "On its way."})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(fill(folder))
        with closing(sqlite3.connect(Path(folder, "sayso.db"))) as file:
            print("\n".join(file.iterdump()))
