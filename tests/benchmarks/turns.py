"""A durable five-node turn on sayso, LangGraph and Burr, interleaved in one run: python -m tests.benchmarks.turns

Each loads a 20-message window, retrieves, asks a model that answers at once, grades and replies. Each step is committed
to SQLite with synchronous=FULL before the next starts. sayso's turn also goes through its inbox and outbox.
"""

import asyncio
import itertools
import multiprocessing
import operator
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack, ExitStack, contextmanager
from pathlib import Path

from sayso.agents import START, Flow
from sayso.bot import Bot
from sayso.bot.testing import Chat
from tests.process import SAYSO

QUESTION, ANSWER = "q" * 100, "a" * 400
# What each node writes. `load` also reads the window.
STEPS = {"load": {"seen": 0}, "retrieve": {"sources": ["a.md"]}, "model": {"draft": ANSWER}, "grade": {"score": 1.0}}
ROUNDS = 11


def five_nodes():
    def node(name):
        async def run(ctx):
            ctx.state.update({"seen": len(ctx.history)} if name == "load" else STEPS[name])

        return run

    async def reply(ctx):
        ctx.state["response"] = ctx.state["draft"]

    flow = Flow()
    for name in STEPS:
        flow.node(name, node(name))
    flow.node("reply", reply)
    for source, target in itertools.pairwise([START, *STEPS, "reply"]):
        flow.edge(source, target)
    return flow


async def sayso(stack, folder):
    chat = await stack.enter_async_context(Chat(Bot(five_nodes(), data_dir=folder)))

    async def turn(conversation):
        return (await chat.send(QUESTION, conversation, conversation))[0].text

    return turn


async def langgraph(stack, folder):
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
    from langgraph.graph import MessagesState, StateGraph

    class State(MessagesState):
        seen: int
        sources: list
        draft: str
        score: float

    def node(name):
        async def run(state):
            return {"seen": len(state["messages"][-20:])} if name == "load" else STEPS[name]

        return run

    async def reply(state):
        return {"messages": [("assistant", state["draft"])]}

    saver = await stack.enter_async_context(AsyncSqliteSaver.from_conn_string(f"{folder}/langgraph.db"))
    await saver.conn.execute("PRAGMA synchronous=FULL")
    builder = StateGraph(State).add_sequence([*((name, node(name)) for name in STEPS), ("reply", reply)])
    graph = builder.set_entry_point("load").compile(saver)

    async def turn(conversation):
        thread = {"configurable": {"thread_id": conversation}}
        return (await graph.ainvoke({"messages": [("user", QUESTION)]}, thread, durability="sync"))["messages"][
            -1
        ].content

    return turn


async def burr(stack, folder):
    from burr.core import ApplicationBuilder, action
    from burr.integrations.persisters.b_aiosqlite import AsyncSQLitePersister

    def node(name):
        @action(reads=[], writes=list(STEPS[name]))
        async def run(state):
            return state.update(**STEPS[name])

        return run

    @action(reads=["messages"], writes=["messages", "seen"])
    async def load(state, question):
        return state.update(seen=len(state["messages"]), messages=[*state["messages"][-19:], question])

    @action(reads=["draft", "messages"], writes=["messages"])
    async def reply(state):
        return state.append(messages=state["draft"])

    persister = await AsyncSQLitePersister.from_values(f"{folder}/burr.db")
    stack.push_async_callback(persister.cleanup)
    await persister.connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
    await persister.initialize()
    actions, applications = {name: node(name) for name in STEPS} | {"load": load, "reply": reply}, {}

    async def turn(conversation):
        if conversation not in applications:  # kept in memory between turns, which favours it
            builder = (
                ApplicationBuilder().with_actions(**actions).with_transitions(*itertools.pairwise([*actions, "load"]))
            )
            builder = builder.with_state(messages=[]).with_entrypoint("load").with_identifiers(app_id=conversation)
            applications[conversation] = await builder.with_state_persister(persister).abuild()
        *_, state = await applications[conversation].arun(halt_after=["reply"], inputs={"question": QUESTION})
        return state["messages"][-1]

    return turn


async def milliseconds(turn, conversation, turns):
    times = []
    for _ in range(turns):
        began = time.perf_counter()
        assert await turn(conversation) == ANSWER
        times.append((time.perf_counter() - began) * 1000)
    return times


async def one_at_a_time(turn, name):
    return statistics.median((await milliseconds(turn, name, 20))[10:])


async def turns_a_second(turn, name):
    began = time.perf_counter()
    await asyncio.gather(*(milliseconds(turn, f"{name}-{number}", 3) for number in range(100)))
    return 300 / (time.perf_counter() - began)


def serve(engine, pipe):
    async def measure_on_request():
        async with AsyncExitStack() as stack:
            turn = await engine(stack, stack.enter_context(tempfile.TemporaryDirectory()))
            pipe.send("ready")
            while request := pipe.recv():  # it blocks, so that an engine that waits takes no time from the others
                measure, name = request
                pipe.send(await measure(turn, name))

    asyncio.run(measure_on_request())


@contextmanager
def in_own_process(engine):
    """In a shared one, each full garbage collection walks all three heaps, at the cost of whichever is being timed."""
    pipe, far_end = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=serve, args=(engine, far_end))
    process.start()
    far_end.close()

    def run(measure, name):
        pipe.send((measure, name))
        return pipe.recv()

    pipe.recv()
    try:
        yield run
    finally:
        pipe.send(None)
        process.join()


def compare(stack):
    engines = {engine.__name__: stack.enter_context(in_own_process(engine)) for engine in (sayso, langgraph, burr)}
    for measure, better in ((one_at_a_time, lambda ours, other: other / ours), (turns_a_second, operator.truediv)):
        rounds = [[run(measure, f"{measure.__name__}{n}") for run in engines.values()] for n in range(ROUNDS)]
        medians = dict(zip(engines, map(statistics.median, zip(*rounds, strict=True)), strict=True))
        print("One conversation, ms a turn:" if measure is one_at_a_time else "100 conversations, turns a second:")
        for name, value in medians.items():
            print(f"  {name:10}{value:8.1f}   sayso is {better(medians['sayso'], value):.2f} times as fast")


def start_up():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "handlers.py").write_text("def answer(state): ...")
        graph = "{nodes: [{name: a, handler: 'handlers::answer'}], edges: [{from: START, to: a}]}"
        Path(folder, "config.yaml").write_text(f"name: x\ngraph: {graph}")
        for command in ([SAYSO, "--help"], [SAYSO, "check"], [sys.executable, "-c", "import langgraph.graph"]):
            times = []
            for _ in range(ROUNDS):
                began = time.perf_counter()
                subprocess.run(command, cwd=folder, check=True, capture_output=True)
                times.append(time.perf_counter() - began)
            print(f"  {command[-1]:24}{statistics.median(times):6.2f} s")


def main():
    with ExitStack() as stack:
        compare(stack)
    print("Start-up:")
    start_up()


if __name__ == "__main__":
    main()
