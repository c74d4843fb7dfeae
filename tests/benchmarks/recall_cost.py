"""What a whole turn costs as a person's past grows: python -m tests.benchmarks.recall_cost

Each past is made of the lines of the recall data, shuffled. The turns are taken turn and turn about in one run, with
the real embedder and a scripted model.
"""

import asyncio
import json
import random
import statistics
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import psutil

from sayso.agents import Agent
from sayso.bot import Bot
from sayso.bot.testing import Chat, ScriptedModel
from sayso.memory.history import imports, long_term
from sayso.memory.history.imports import ImportedLine
from sayso.memory.knowledge.embedder import LocalEmbedder
from tests.fakes.server import SHARED

# The number of messages, and of the data's lines in each.
PASTS = [(200, 1), (2000, 1), (20_000, 1), (60, 30), (600, 30)]
TURNS = 102
EMBEDDED = 2000  # distinct lines. A longer past has each several times, and a long message its first line's vector.


async def fill(database, embedder, name, vectors, count, length):
    rng, texts = random.Random(count), list(vectors)
    parts = [rng.sample(texts, length) for _ in range(count)]
    lines = [
        ImportedLine(str(at), f"local:{name}", f"{name} {at // 20}", None, "user", name, " ".join(own), 1.7e9 + at)
        for at, own in enumerate(parts)
    ]
    await database.write(imports.add, lines)
    stored = await database.read(long_term.everything_of, f"local:{name}")
    by_id = {row["id"]: vectors[own[0]] for row, own in zip(stored, parts, strict=True)}
    await database.write(long_term.put_vectors, embedder.name, by_id)


async def main(data, folder):
    texts, questions = (
        [json.loads(line)[key] for line in (data / f"{name}.jsonl").read_text().splitlines()]
        for name, key in (("messages", "text"), ("questions", "question"))
    )
    embedder, texts = LocalEmbedder(), texts[:EMBEDDED]
    vectors = {text: vector.tobytes() for text, vector in zip(texts, await embedder.embed(texts), strict=True)}
    names = {f"{count:,} {'long' if length > 1 else 'short'}": (count, length) for count, length in PASTS}
    bot = Bot(Agent(ScriptedModel(["Noted."] * 999)), data_dir=folder, embedder=embedder)
    async with Chat(bot) as chat:

        async def turn(name, number):
            start = time.process_time()
            await chat.send(questions[number * len(names) + list(names).index(name)], name, f"{name} {number}")
            return time.process_time() - start

        for name, size in names.items():
            await fill(bot.runtime.database, embedder, name, vectors, *size)
        first = {name: await turn(name, 0) for name in names}
        rounds, sizes = [], []
        for number in range(1, TURNS):
            rounds.append([await turn(name, number) for name in names])
            sizes.append(psutil.Process().memory_info().rss / 1e6)
        tracemalloc.start()
        for name, seconds in zip(names, zip(*rounds, strict=True), strict=True):
            tracemalloc.reset_peak()
            await turn(name, TURNS)
            print(
                f"{name + ' messages':22} {statistics.median(seconds) * 1000:5.1f} ms of processor time a turn, "
                f"{tracemalloc.get_traced_memory()[1] / 1e6:4.1f} MB at its peak; "
                f"the first, which builds the index, {first[name]:.2f} s"
            )
    print(f"The process after every {20 * len(names)} turns: {', '.join(f'{size:.0f}' for size in sizes[::20])} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else SHARED / "data" / "recall", temporary))
