"""The whole path, beside the bot that a user would otherwise write: Slack's fake, retrieval, and a fake model.

python -m tests.benchmarks.path [FOLDER with articles/ and questions.jsonl]
"""

import asyncio
import itertools
import json
import random
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import psutil

from tests.fakes.model import FakeModel
from tests.fakes.server import SHARED, until
from tests.fakes.slack import FakeSlack
from tests.process import SAYSO, Service

CONVERSATIONS, TURNS, MODEL_SECONDS, ROUNDS = 100, 4, 1, 5
COMMANDS = {"sayso": (SAYSO, "run"), "peer": (sys.executable, str(Path(__file__).with_name("peer_bot.py")))}


class TimedSlack(FakeSlack):
    """Wakes whoever waits for a reply, since a hundred conversations that poll would take a core."""

    def __init__(self):
        super().__init__()
        self._replies = {}

    def _auth_test(self, team_id=None):
        return super()._auth_test()

    def _chat_postMessage(self, channel, text, team_id=None, **message):
        """The peer posts plain text, which the fake does not expect."""
        if waiting := self._replies.pop(channel, None):
            waiting.set_result((time.perf_counter(), text))
        return (
            super()._chat_postMessage(channel, text, **message) if message else {"ts": self._ts(), "channel": channel}
        )

    async def ask(self, name, text):
        """The seconds until the reply, and its text."""
        reply = self._replies[f"D0{name.upper()}"] = asyncio.get_running_loop().create_future()
        began = time.perf_counter()
        await self.direct(name, text)
        ended, said = await reply
        return ended - began, said

    def slowest_acknowledgement(self):
        assert not self.unacked
        seconds, self.ack_seconds = self.ack_seconds, []
        return max(seconds)


async def slowly(_):
    await asyncio.sleep(MODEL_SECONDS)
    return "From the model [1]."


class Contender:
    """One bot as a process, with fakes and a folder of its own."""

    async def open(self, stack, command, data, questions):
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.articles = shutil.copytree(data / "articles", self.folder / "help")
        self.slack = await stack.enter_async_context(TimedSlack())
        self.model = await stack.enter_async_context(FakeModel(respond=lambda _: "From the model [1]."))
        self.service = await stack.enter_async_context(Service(self.folder, command))
        self.questions, self.people = questions, (f"p{number}" for number in itertools.count())
        config = {"name": "path", "llm": self.model.settings(), "adapters": {"slack": self.slack.settings()}}
        (self.folder / "config.yaml").write_text(json.dumps(config | {"rag": {"documents": "./help"}}))
        return self

    async def seconds_to_first_answer(self):
        """The question is asked as soon as the bot has connected."""
        await self.service.stop()
        await until(lambda: not self.slack.sockets)
        began = time.perf_counter()
        starting = asyncio.create_task(self.service.start(seconds=900))
        await until(lambda: self.slack.sockets, 900)
        await self.slack.ask(next(self.people), self.questions[0])
        seconds = time.perf_counter() - began
        await starting
        return seconds

    def megabytes(self):
        process = psutil.Process(self.service.process.pid)
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]) / 1e6

    async def converse(self, model_seconds, pause=0, seed=1):
        """Each person waits for the answer, and then up to twice `pause` seconds."""
        self.model.respond = slowly if model_seconds else lambda _: "From the model [1]."
        self.model.seen.clear()
        self.slack.ack_seconds.clear()
        dice, added = random.Random(seed), []
        unasked = dice.sample(self.questions, CONVERSATIONS * TURNS)  # none twice, so that no cache has its vector

        async def talk(name):
            for _ in range(TURNS):
                await asyncio.sleep(dice.uniform(0, 2 * pause))
                seconds, said = await self.slack.ask(name, unasked.pop())
                added.extend([seconds - model_seconds] if "From the model" in said else [])

        began = time.perf_counter()
        await asyncio.gather(*map(talk, itertools.islice(self.people, CONVERSATIONS)))
        percentiles = statistics.quantiles(added, n=100)
        return {
            "turns a second": CONVERSATIONS * TURNS / (time.perf_counter() - began),
            "added ms, median": percentiles[49] * 1000,
            "added ms, 99th percentile": percentiles[98] * 1000,
            "slowest acknowledgement, ms": self.slack.slowest_acknowledgement() * 1000,
        }

    async def come_to_rest(self):
        """So that what one bot does in the background is not taken from the other."""
        process = psutil.Process(self.service.process.pid)
        quiet = 0
        while quiet < 3:
            process.cpu_percent()
            await asyncio.sleep(1)
            quiet = quiet + 1 if process.cpu_percent() < 20 else 0


def show(title, figures):
    print(f"{title:66}" + "".join(f"{figure:10.1f}" for figure in figures), flush=True)


async def in_rounds(bots, title, rounds, **load):
    """The median of each figure over rounds that alternate between the bots."""
    results = {bot: [] for bot in bots}
    for seed in range(rounds):
        for bot in bots:
            results[bot].append(await bot.converse(seed=seed, **load))
            await bot.come_to_rest()
    for measure in results[bots[0]][0]:
        show(f"{title}: {measure}", [statistics.median(each[measure] for each in own) for own in results.values()])


async def main(data):
    rows = map(json.loads, (data / "questions.jsonl").read_text().splitlines())
    questions = sorted({row["question"] for row in rows if row["kind"] in ("opening", "topic_switch", "followup")})
    async with AsyncExitStack() as stack:
        bots = [await Contender().open(stack, command, data, questions) for command in COMMANDS.values()]
        print(" " * 66 + "".join(f"{name:>10}" for name in COMMANDS))
        first = []
        for bot in bots:
            first.append(await bot.seconds_to_first_answer())
            await bot.come_to_rest()
        show("From the first start, with indexing, to an answer: s", first)
        again = [statistics.median([await bot.seconds_to_first_answer() for _ in range(3)]) for bot in bots]
        show("From a later start to an answer: s", again)
        await asyncio.gather(*(bot.come_to_rest() for bot in bots))
        show("Memory when idle: MB", [bot.megabytes() for bot in bots])
        await in_rounds(bots, "All at once, instant model", ROUNDS, model_seconds=0)
        await in_rounds(bots, "All at once, model of 1 s", 3, model_seconds=MODEL_SECONDS)
        await in_rounds(bots, "Pauses of 5 s, model of 1 s", 1, model_seconds=MODEL_SECONDS, pause=5)
        for file in list(bots[0].articles.iterdir()):
            file.rename(file.with_name(f"new-{file.name}"))
        await in_rounds(bots[:1], "The same, while reindexing", 1, model_seconds=MODEL_SECONDS, pause=5)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else SHARED / "data" / "support"))
