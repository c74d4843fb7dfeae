"""Each page of the console, with 10,000 messages and with 100,000: python -m tests.benchmarks.console"""

import asyncio
import statistics
import tempfile
import time
from contextlib import AsyncExitStack

import httpx

from sayso.bot import Bot
from sayso.bot.admin import controls
from sayso.memory.history import transcript
from sayso.memory.messages import Incoming, Message, User
from sayso.memory.records import audit, runs
from tests.fakes.server import free_port

PAGES = [
    "/",
    "/conversations",
    "/conversations?outcome=declined",
    "/conversations?q=kettle",
    "/conversations?q=nowhere",
]
PAGES += ["/conversations/view?id=slack:C7", "/approvals", "/knowledge", "/playground?chat=new"]


def fill(connection, turns):
    for turn in range(1, turns + 1):
        user, place = User(id=f"slack:U{turn // 10}"), f"slack:C{turn // 10}"
        asked = Incoming(id="", conversation=place, place=place, user=user, text=f"Where is kettle {turn}? " * 4)
        run = runs.create(connection, turn, asked, {"input": asked.text})
        transcript.add(connection, run, turn, Message(role="user", text=asked.text))
        transcript.add(connection, run, turn, Message(role="assistant", text="On its way. " * 33))
        runs.note(connection, run.id, status="done", outcome="answered" if turn % 10 else "declined", seconds=1)
        if turn % 10 == 0:
            audit.record_act(connection, "command", user, "/sayso help")


async def console_with(stack, messages):
    bot = Bot(
        data_dir=stack.enter_context(tempfile.TemporaryDirectory()),
        http={"port": free_port()},
        health={"enabled": False},
    )
    runtime = await stack.enter_async_context(bot.running([], is_service=True))
    await runtime.database.write(fill, messages // 2)
    web = await stack.enter_async_context(httpx.AsyncClient(base_url=bot.settings.http.address, trust_env=False))
    await web.get(await runtime.database.write(controls.console_link, bot.settings, User(id="shell:benchmark")))
    return web


async def milliseconds(web, page):
    began = time.perf_counter()
    (await web.get(page)).raise_for_status()
    return (time.perf_counter() - began) * 1000


async def main():
    async with AsyncExitStack() as stack:
        consoles = [await console_with(stack, messages) for messages in (10_000, 100_000)]
        for page in PAGES:
            rounds = [[await milliseconds(web, page) for web in consoles] for _ in range(15)]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            print(f"{page:36}{small:7.1f} ms{large:7.1f} ms{large / small:6.1f} times")


if __name__ == "__main__":
    asyncio.run(main())
