"""Whether a turn stays as quick, and the process as small, as the data grows: python -m tests.benchmarks.growth

Each figure is a ratio to a small database, taken turn and turn about in one run.
"""

import asyncio
import shutil
import sqlite3
import statistics
import tempfile
import time
from contextlib import AsyncExitStack, closing
from pathlib import Path

import psutil

from sayso.adapters.local import LocalAdapter, local_message
from sayso.agents import Approval
from sayso.bot import Bot
from sayso.memory.database.sqlite import FILE
from tests.benchmarks.turns import QUESTION, five_nodes, milliseconds, sayso

SEED_TURNS = 1000
# What differs in each copy of the seed's rows. Keys get a suffix, which leaves them spread as real ones are.
NUMBERED = ("id", "turn")
NAMED = ("key", "run_id", "conversation", "place", "lane", "user_id")


async def as_slow_as(folder, base):
    """Turn 20 of conversations in the one, over the same in the other."""
    async with AsyncExitStack() as stack:
        sides, times = [await sayso(stack, folder), await sayso(stack, base)], ([], [])
        for number in range(200):
            for turn, its in zip(sides, times, strict=True):
                taken = await milliseconds(turn, f"new{number // 20}", 1)
                its += taken if number % 20 >= 10 else []
    return statistics.median(times[0]) / statistics.median(times[1])


async def long_conversation(folder):
    async with AsyncExitStack() as stack:
        turn = await sayso(stack, folder)
        await milliseconds(turn, "long", 950)
        await milliseconds(turn, "short", 15)
        pairs = [(await milliseconds(turn, "long", 1), await milliseconds(turn, "short", 1)) for _ in range(50)]
    late, early = (statistics.median(times[0] for times in side) for side in zip(*pairs, strict=True))
    print(f"Turn 1,000 of a conversation: {late / early:.2f} times turn 20")
    print(f"Storage: {sum(file.stat().st_size for file in folder.iterdir()) / 1065_000:.1f} kB a turn")


def multiply(path, copies):
    with closing(sqlite3.connect(path)) as file, file:
        file.executescript("PRAGMA synchronous=OFF; PRAGMA cache_size=-1000000")
        for table in ("inbox", "askers", "runs", "checkpoints", "messages", "outbox"):
            columns = {name: kind for _, name, kind, *_ in file.execute(f"PRAGMA table_info({table})")}
            shifted = [
                f'"{name}" + n * {10 * SEED_TURNS}'
                if name in NUMBERED and kind == "INTEGER"
                else f"\"{name}\" || '.' || n"
                if name in (*NAMED, "id")
                else f'"{name}"'
                for name, kind in columns.items()
            ]
            numbers = f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION SELECT n + 1 FROM copies WHERE n < {copies - 1})"
            file.execute(f"{numbers} INSERT INTO {table} SELECT {', '.join(shifted)} FROM copies CROSS JOIN {table}")
        return file.execute("SELECT count(*) FROM messages").fetchone()[0]


async def million_messages(folder):
    async with AsyncExitStack() as stack:
        turn = await sayso(stack, folder / "large")
        await asyncio.gather(*(milliseconds(turn, f"old{number}", SEED_TURNS // 100) for number in range(100)))
    count = multiply(folder / "large" / FILE, 500_000 // SEED_TURNS)
    print(f"A turn among {count:,} messages: {await as_slow_as(folder / 'large', folder / 'small'):.2f} times")


async def pending_approvals(folder):
    def bot(name):
        return Bot(Approval("Refund {input}?"), data_dir=folder / name, approvals={"approvers": ["local:lead"]})

    async def start(name):
        began = time.perf_counter()
        async with bot(name).running([LocalAdapter()]) as runtime:
            await runtime.session().settle()
            return time.perf_counter() - began, len(asyncio.all_tasks())

    async with bot("large").running([LocalAdapter()]) as runtime:
        await side_by_side(runtime.session(), range(10_000), turns_each=1)
    large, small = zip(*[(await start("large"), await start("small")) for _ in range(31)], strict=True)
    ratio = statistics.median(seconds for seconds, _ in large) / statistics.median(seconds for seconds, _ in small)
    print(
        f"With 10,000 pending approvals: a turn {await as_slow_as(folder / 'large', folder / 'small'):.2f} times, "
        f"start-up {ratio:.2f} times, and {large[-1][1]} tasks beside {small[-1][1]}"
    )


async def side_by_side(session, numbers, turns_each):
    async def talk(lane):
        for number in numbers[lane::100]:
            for _ in range(turns_each):
                await session.send(QUESTION, f"user{number}", str(number))

    await asyncio.gather(*map(talk, range(100)))


def megabytes():
    return psutil.Process().memory_info().rss / 1e6


async def memory(folder):
    """Not through `Chat`, which keeps each reply for a test to look at."""
    async with Bot(five_nodes(), data_dir=folder).running([LocalAdapter()]) as runtime:
        session, sizes = runtime.session(), []
        for first in range(0, 10_000, 1000):
            await side_by_side(session, range(first, first + 1000), turns_each=10)
            sizes.append(megabytes())
        print(f"Memory after 10,000 turns, 50,000 and 100,000: {sizes[0]:.0f}, {sizes[4]:.0f} and {sizes[-1]:.0f} MB")


async def flood(folder):
    async with Bot(lambda state: time.sleep(3600), data_dir=folder).running([LocalAdapter()]) as runtime:
        sizes = []
        for first in range(0, 100_000, 100):
            messages = (local_message(QUESTION, "ana", str(first + n)) for n in range(100))
            await asyncio.gather(*map(runtime.receiver.receive, messages))
            sizes.append(megabytes())
        print(f"Memory with 10,000 messages waiting, and with 100,000: {sizes[99]:.0f} and {sizes[-1]:.0f} MB")


async def main():
    for measure in (memory, flood, long_conversation, pending_approvals, million_messages):
        folder = Path(tempfile.mkdtemp(prefix="sayso-growth-"))
        try:
            await measure(folder)
        finally:
            shutil.rmtree(folder)


if __name__ == "__main__":
    asyncio.run(main())
