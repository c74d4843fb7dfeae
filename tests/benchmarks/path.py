"""The delay that sayso adds on the whole path: Slack's fake, retrieval, and a model that takes one second.

python -m tests.benchmarks.path [FOLDER with articles/ and questions.jsonl]
"""

import asyncio
import json
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.fakes.model import FakeModel
from tests.fakes.server import SHARED, until
from tests.fakes.slack import FakeSlack
from tests.process import Service

CONVERSATIONS, TURNS, MODEL_SECONDS = 100, 4, 1


class TimedSlack(FakeSlack):
    """Wakes whoever waits for a reply, since a hundred conversations that poll would take a core."""

    def __init__(self):
        super().__init__()
        self._replies = {}

    def _chat_postMessage(self, channel, **message):
        if waiting := self._replies.pop(channel, None):
            waiting.set_result((time.perf_counter(), message["text"]))
        return super()._chat_postMessage(channel, **message)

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
        return f"slowest of {len(seconds)} acknowledgements {max(seconds) * 1000:.0f} ms"


async def slowly(_):
    await asyncio.sleep(MODEL_SECONDS)
    return "From the model [1]."


async def converse(slack, questions, label, pause):
    """Each person waits for the answer, and then up to twice `pause` seconds."""
    dice, added = random.Random(1), []

    async def talk(number):
        for _ in range(TURNS):
            await asyncio.sleep(dice.uniform(0, 2 * pause))
            seconds, said = await slack.ask(f"{label[0]}{pause}p{number}", dice.choice(questions))
            added.extend([seconds - MODEL_SECONDS] if "From the model" in said else [])

    began = time.perf_counter()
    await asyncio.gather(*map(talk, range(CONVERSATIONS)))
    rate, percentiles = CONVERSATIONS * TURNS / (time.perf_counter() - began), statistics.quantiles(added, n=100)
    print(
        f"{label}: {rate:.0f} turns a second; sayso adds {percentiles[49] * 1000:.0f} ms at the median and "
        f"{percentiles[98] * 1000:.0f} ms at the 99th percentile of {len(added)}; {slack.slowest_acknowledgement()}",
        flush=True,
    )


async def main(data, folder):
    rows = map(json.loads, (data / "questions.jsonl").read_text().splitlines())
    # With a question mark, so that the bot does not wait for more of the message.
    questions = [row["question"].rstrip("?. ") + "?" for row in rows if row["kind"] == "opening"]
    articles = shutil.copytree(data / "articles", folder / "help")
    async with TimedSlack() as slack, FakeModel(respond=slowly) as model, Service(folder) as service:
        config = {"name": "path", "llm": model.settings(), "adapters": {"slack": slack.settings()}}
        (folder / "config.yaml").write_text(json.dumps(config | {"rag": {"documents": "./help"}}))
        starting, early = asyncio.create_task(service.start(seconds=900)), []
        await until(lambda: slack.sockets, 60)
        while not starting.done():
            early.append(asyncio.create_task(slack.ask(f"early{len(early)}", questions[len(early) % len(questions)])))
            await asyncio.sleep(0.5)
        await asyncio.gather(starting, *early)
        print(f"During the first indexing: {slack.slowest_acknowledgement()}", flush=True)

        await converse(slack, questions, "With pauses of 10 s", pause=10)
        await converse(slack, questions, "All at once, with no pause", pause=0)
        for file in list(articles.iterdir()):
            file.rename(file.with_name(f"new-{file.name}"))
        await converse(slack, questions, "Indexing everything again, with pauses of 10 s", pause=10)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else SHARED / "data" / "support", Path(scratch)))
