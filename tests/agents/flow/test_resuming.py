"""Random flows, stopped after each step in turn, end as an uninterrupted run does."""

import asyncio
import itertools
import json
import random
import re
from collections import Counter

import pytest

from sayso.agents import END, START, Approval, Ask, Batch, Flow, Refused, tool
from sayso.agents.flow.errors import Paused
from sayso.agents.flow.journal import Journal
from sayso.agents.flow.run import Run, Services
from sayso.bot import Bot
from sayso.bot.testing import Chat
from sayso.memory.checkpoints import DECISION, Checkpoint
from sayso.memory.records import asks

SCHEMA = {"trail": {"type": "array", "merge": "append"}}


class RandomFlow:
    """Builds the same flow for the same seed. `effects` counts what its nodes and tools did, by place."""

    def __init__(self, seed, effects):
        self.random = random.Random(seed)
        self.effects = effects
        self.names = (f"n{number}" for number in itertools.count())
        self.flow = self.make_flow(depth=2)

    def make_flow(self, depth):
        flow = Flow(state_schema=SCHEMA)
        entries, exits = self.piece(flow, depth, force="sequence")
        return flow.edge(START, entries).edge(exits, END)

    def add(self, flow, node, **options):
        flow.node(name := next(self.names), node, **options)
        return name

    def worker(self):
        async def work(ctx):
            self.effects[ctx.path] += 1
            ctx.state["trail"].append(ctx.node)

        return work

    def caller(self):
        @tool(approval=self.random.random() < 0.6)
        async def act(ctx, where: str) -> str:
            self.effects[ctx.path] += 1
            return "acted"

        async def call(ctx):
            await ctx.say(f"before {ctx.path}")
            try:
                ctx.state["trail"].append(await act(ctx.path))
            except Refused:
                ctx.state["trail"].append("refused")

        return call

    def piece(self, flow, depth, force=None):
        """Adds some nodes, and returns the names by which they are entered and left."""
        simple = ["work", "work", "call", "approval", "ask"]
        kind = force or self.random.choice(simple + ["sequence", "fork", "fork", "loop", "flow", "batch"] * (depth > 0))
        if kind in ("sequence", "fork"):
            (first_in, first_out), (second_in, second_out) = (self.piece(flow, depth - (not force)) for _ in range(2))
            if kind == "fork":
                return first_in + second_in, first_out + second_out
            flow.edge(first_out, second_in)
            return first_in, second_out
        if kind == "loop":
            head = self.add(flow, self.worker(), max_visits=2)
            entries, exits = self.piece(flow, depth - 1)
            flow.edge(head, entries).edge(exits, head).edge(head, out := self.add(flow, self.worker()), "exhausted")
            return [head], [out]
        if kind == "approval":
            review, yes, no = (self.add(flow, node) for node in (Approval("Go on?"), self.worker(), self.worker()))
            flow.edge(review, yes, "approve").edge(review, no, ["reject", "timeout"])
            return [review], [yes, no]
        if kind == "batch":
            node = Batch(self.make_flow(depth - 1), "items", next(self.names), self.random.choice([1, 2]))
        elif kind == "flow":
            node = self.make_flow(depth - 1)
        elif kind == "ask":
            node = Ask("Why?", into=next(self.names))
        else:
            node = self.worker() if kind == "work" else self.caller()
        return [name := self.add(flow, node)], [name]


def verdict(key):
    return random.Random(key).choice(["approve", "approve", "reject"])


class World:
    """A disk, and people who decide in a random order. A run is stopped once its save number `stop_at` is made.

    A `once` step that has begun is let finish first: cutting one off is *outcome unknown*, which has its own tests.
    """

    def __init__(self, built, stop_at=None):
        self.flow, self.effects, self.stop_at = built.flow, built.effects, stop_at
        self.effects.clear()
        self.deciding = random.Random(stop_at)
        self.disk, self.saves = [], 0
        self.cut_off = Counter()

    async def write(self, steps):
        if not self.stopped.is_set():
            self.disk += [Checkpoint(*json.loads(json.dumps(step))) for step in steps]
            self.saves += 1
            attempts = Counter(re.sub(r"\d+(!end)?$", "", s.key) for s in self.disk if "!attempt" in s.key)
            if self.stop_at and self.saves >= self.stop_at and all(count % 2 == 0 for count in attempts.values()):
                self.stop_at = None
                self.stopped.set()
        if self.stopped.is_set():
            await asyncio.Event().wait()
        return []

    async def play(self):
        while True:
            self.stopped = asyncio.Event()
            journal = Journal(self.write, self.disk)
            run = Run({"trail": [], "items": [1, 2]}, Services(), id="run", journal=journal)
            before = asyncio.all_tasks()
            running = asyncio.create_task(run.execute(self.flow))
            await asyncio.wait([running, asyncio.create_task(self.stopped.wait())], return_when="FIRST_COMPLETED")
            while others := asyncio.all_tasks() - before:
                for task in others:
                    task.cancel()
                await asyncio.gather(*others, return_exceptions=True)
            saved = {step.key for step in self.disk}
            if self.stopped.is_set():
                # A node that ran beside the last save, and was not saved itself, rightly runs again.
                self.cut_off = Counter(key for key in self.effects if saved.isdisjoint([key, f"{key}!attempt1!end"]))
            elif isinstance(running.exception(), Paused):
                self.disk += journal.take_unwritten()
                self.decide(
                    [s for s in self.disk if s.kind in ("approval", "ask") and DECISION.key(s.key) not in saved]
                )
            else:
                outward = Counter(step.key for step in self.disk if step.kind in ("say", "approval", "ask"))
                return running.result(), self.effects - self.cut_off, outward

    def decide(self, waiting):
        step = self.deciding.choice(waiting)
        answer = {"answer": step.key} if step.kind == "ask" else {"action": verdict(step.key)}
        self.disk.append(DECISION.at(step.key, answer))


@pytest.mark.parametrize("seed", range(30))
async def test_a_run_stopped_after_any_step_ends_the_same(seed):
    built = RandomFlow(seed, Counter())
    uninterrupted = World(built)
    uninterrupted.deciding.seed(seed)
    state, effects, outward = expected = await uninterrupted.play()
    assert state["trail"] or outward
    assert {*effects.values(), *outward.values()} == {1}
    for stop_at in range(1, uninterrupted.saves + 1):
        assert await World(built, stop_at).play() == expected, f"stopped at save {stop_at}"


@pytest.mark.parametrize("seed", range(8))
async def test_a_real_bot_restarted_at_every_pause_ends_the_same(seed, tmp_path):
    async def play(folder, restarts):
        effects, ends = Counter(), []

        async def keep(ctx, call_next):
            ctx.state.update(trail=[], items=[1, 2])
            await call_next()
            ends.append(ctx.state)

        def make_chat():
            flow = RandomFlow(seed, effects).flow
            return Chat(Bot(flow, hooks={"turn": keep}, data_dir=folder, approvals={"approvers": ["local:lead"]}))

        chat = await make_chat().__aenter__()
        await chat.send("go")
        while not ends:
            if restarts:
                await chat.__aexit__()
                chat = await make_chat().__aenter__()
            if await chat.bot.runtime.database.read(asks.unanswered, "local:main"):
                await chat.send("because")
            else:
                await chat.press("Approve", "lead")
        await chat.__aexit__()
        return ends, effects

    ends, effects = await play(tmp_path / "restarted", restarts=True)
    assert (ends, effects) == await play(tmp_path / "steady", restarts=False)
    assert set(effects.values()) <= {1}
