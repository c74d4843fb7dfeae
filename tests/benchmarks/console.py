"""Each page of the console, with 10,000 messages and with 100,000: python -m tests.benchmarks.console"""

import asyncio
import statistics
import tempfile
import time
from contextlib import AsyncExitStack

import httpx

from sayso.bot import Bot
from sayso.bot.admin import controls
from sayso.memory.history import transcript, word_index
from sayso.memory.messages import Incoming, Message, User
from sayso.memory.records import approvals, audit, runs
from sayso.memory.records.approvals import ApprovalRequest, Review
from tests.fakes.server import free_port

PAGES = ["/", "/?afresh=yes", "/inbox", "/conversations", "/conversations?outcome=declined"]
PAGES += ["/conversations?outcome=handed+over"]
PAGES += ["/conversations?q=kettle", "/conversations?q=where+kettle+7", "/conversations?q=nowhere"]
PAGES += [
    "/conversations/view?id=slack:C7",
    "/customers/view?id=slack:U7",
    "/approvals",
    "/approvals?customer=slack:U7",
]
PAGES += ["/approvals?customer=nobody", "/approvals/audit", "/knowledge", "/playground?chat=0123456789abcdef"]


def fill(connection, turns):
    for turn in range(1, turns + 1):
        user, place = User(id=f"slack:U{turn // 10}"), f"slack:C{turn // 10}"
        asked = Incoming(id="", conversation=place, place=place, user=user, text=f"Where is kettle {turn}? " * 4)
        run = runs.create(connection, turn, asked, {"input": asked.text})
        transcript.add(connection, run, turn, Message(role="user", text=asked.text))
        transcript.add(connection, run, turn, Message(role="assistant", text="On its way. " * 33))
        runs.note(connection, run.id, status="done", outcome="answered" if turn % 10 else "declined", seconds=1)
        if turn % 10 == 0:
            request = ApprovalRequest(action="tool:refund", title="refund", arguments={"amount": turn})
            approval = approvals.create(connection, run, "step", request, Review(), "slack:CSTAFF", None)
            audit.record(connection, approval, "requested", user)
            approvals.settle(connection, approval.id, "reject", None)
    while word_index.has_unindexed(connection):
        word_index.add_newest(connection)


async def console_with(stack, messages):
    bot = Bot(
        data_dir=stack.enter_context(tempfile.TemporaryDirectory()),
        http={"port": free_port()},
        health={"enabled": False},
    )
    runtime = await stack.enter_async_context(bot.running([], is_service=True))
    await runtime.database.write(fill, messages // 2)
    web = await stack.enter_async_context(httpx.AsyncClient(base_url=bot.settings.http.address, trust_env=False))
    link = await runtime.database.write(controls.console_link, bot.settings, User(id="shell:benchmark"))
    await web.post("/login", data={"token": link.partition("token=")[2]})
    return web


async def milliseconds(web, page):
    began = time.perf_counter()
    (await web.get(page)).raise_for_status()
    return (time.perf_counter() - began) * 1000


async def main():
    async with AsyncExitStack() as stack:
        consoles = [await console_with(stack, messages) for messages in (10_000, 100_000)]
        for page in PAGES:
            rounds = [[await milliseconds(web, page) for web in consoles] for _ in range(3 if "afresh" in page else 15)]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            print(f"{page:40}{small:7.1f} ms{large:7.1f} ms{large / small:6.1f} times")


if __name__ == "__main__":
    asyncio.run(main())
