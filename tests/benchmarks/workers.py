"""Turns a second on PostgreSQL, by workers and by the distance to the database: python -m tests.benchmarks.workers"""

import asyncio
import json
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from tests.benchmarks.path import TimedSlack, slowly
from tests.fakes.model import FakeModel
from tests.postgres import MISSING, PROGRAMS, Postgres
from tests.process import SAYSO, Service
from tests.relay import relayed

CONVERSATIONS, WARM_UP_SECONDS, SECONDS, CAP = 100, 5, 12, 10
ROUNDS = 2
RELAY_MILLISECONDS = 2


async def measure(postgres, workers, settings, respond=slowly, milliseconds=0):
    """Returns the turns a second, and with a relay the round trips for each turn."""
    async with TimedSlack() as slack, FakeModel(respond=respond) as model, AsyncExitStack() as stack:
        folder, ended = Path(stack.enter_context(tempfile.TemporaryDirectory())), []
        url, round_trips = postgres.empty_database(), lambda: asyncio.sleep(0, 0)
        if milliseconds:
            url, round_trips = await stack.enter_async_context(relayed(postgres, url, milliseconds))
        config = {"name": "workers", "database": url, "adapters": {"slack": slack.settings()}, "llm": model.settings()}
        config["limits"] = {"model_turns_per_minute": 1000} | settings.get("limits", {})
        (folder / "config.yaml").write_text(json.dumps(settings | config))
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
        before = await round_trips()
        await asyncio.gather(*map(talk, range(CONVERSATIONS)))
        trips = (await round_trips() - before) / len(ended)
    return sum(end - SECONDS <= moment < end for moment in ended) / SECONDS, trips


async def main(postgres):
    graph = {"nodes": [{"name": "a", "say": "From the model"}], "edges": [{"from": "START", "to": "a"}]}
    for label, settings in {"A fixed reply": {"graph": graph}, "An agent with an instant model": {}}.items():
        run = partial(measure, postgres, 3, settings, lambda _: "From the model.")
        rounds = [(*await run(), *await run(RELAY_MILLISECONDS)) for _ in range(ROUNDS)]
        near, _, far, trips = map(statistics.mean, zip(*rounds, strict=True))
        print(
            f"{label}, three workers: {near:.0f} turns a second, and {far:.0f} through the relay, "
            f"which is {far / near:.2f}; {trips:.0f} round trips a turn",
            flush=True,
        )
    capped = {"limits": {"concurrent_turns": CAP}, "memory": {"recall": False, "summary": False}}
    (one, _), (six, _) = [await measure(postgres, count, capped, slowly, RELAY_MILLISECONDS) for count in (1, 6)]
    print(
        f"An agent with a model of 1 s, {CAP} turns at a time, through the relay: "
        f"one worker {one:.1f}, six {six:.1f}, which is {six / one:.2f} times"
    )


if __name__ == "__main__":
    if not PROGRAMS:
        sys.exit(MISSING)
    with Postgres() as server:
        asyncio.run(main(server))
