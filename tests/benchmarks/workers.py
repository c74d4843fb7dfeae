"""Turns a second on PostgreSQL, with one worker and with three: python -m tests.benchmarks.workers"""

import asyncio
import json
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from tests.benchmarks.path import TimedSlack, slowly
from tests.fakes.model import FakeModel
from tests.postgres import MISSING, PROGRAMS, Postgres
from tests.process import SAYSO, Service

CONVERSATIONS, WARM_UP_SECONDS, SECONDS, CAP = 100, 6, 20, 10


async def turns_a_second(url, workers, settings):
    async with TimedSlack() as slack, FakeModel(respond=slowly) as model, AsyncExitStack() as stack:
        folder, ended = Path(stack.enter_context(tempfile.TemporaryDirectory())), []
        config = {"name": "workers", "database": url, "adapters": {"slack": slack.settings()}, "llm": model.settings()}
        (folder / "config.yaml").write_text(json.dumps(config | settings))
        commands = enumerate(["run"] + ["worker"] * workers)
        processes = [
            await stack.enter_async_context(Service(folder, (SAYSO, what), f"{n}.log")) for n, what in commands
        ]
        await asyncio.gather(*(process.start() for process in processes))

        async def talk(number):
            while time.perf_counter() < end:
                assert "From the model" in (await slack.ask(f"p{number}", "Where is my order?"))[1]
                ended.append(time.perf_counter())

        end = time.perf_counter() + WARM_UP_SECONDS + SECONDS
        await asyncio.gather(*map(talk, range(CONVERSATIONS)))
    return sum(end - SECONDS <= moment < end for moment in ended) / SECONDS


async def main(postgres):
    capped = {"limits": {"concurrent_turns": CAP}, "memory": {"recall": False, "summary": False}}
    one, three = [await turns_a_second(postgres.empty_database(), count, capped) for count in (1, 3)]
    print(f"A slow model, {CAP} turns at a time: one worker {one:.1f}, three {three:.1f}, {three / one:.2f} times")
    graph = {"nodes": [{"name": "a", "say": "From the model"}], "edges": [{"from": "START", "to": "a"}]}
    print(f"No model, three workers: {await turns_a_second(postgres.empty_database(), 3, {'graph': graph}):.0f}")


if __name__ == "__main__":
    if not PROGRAMS:
        sys.exit(MISSING)
    with Postgres() as server:
        asyncio.run(main(server))
