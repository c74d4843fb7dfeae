"""What a handler, a tool or a model does wrong stays within its turn."""

import json

from sayso.agents import Agent, ToolCall, tool
from sayso.bot.testing import ScriptedModel
from tests.agents.building import flow_of, setting
from tests.chatting import NO_RECALL, WORDING, texts
from tests.process import SAYSO, Service


async def test_a_lone_surrogate_from_a_model_or_a_tool_fails_no_turn(open_chat):
    @tool
    def note(text: str) -> dict:
        return {"\ud83d": f"{text}\udc00"}

    model = ScriptedModel(ToolCall(name="note", arguments={"text": "a\ud83d"}), "Noted \ud83d", "Again.")
    async with open_chat(Agent(model, tools=[note]), memory=NO_RECALL) as chat:
        assert texts(await chat.send("one")) == ["Noted \ufffd"]
        assert texts(await chat.send("two")) == ["Again."]


async def test_a_handler_whose_error_holds_a_lone_surrogate_runs_once(open_chat):
    runs = []

    def fail():
        runs.append(1)
        raise ValueError("bad \ud83d")

    async with open_chat(flow_of({"set": setting(odd="\ud83d"), "fail": fail}, "START > set", "set > fail")) as chat:
        assert texts(await chat.send("go")) == [WORDING.failed]
    assert runs == [1]


EXITING = """
import asyncio, sys

async def leave():
    sys.exit()

async def handle(ctx):
    if ctx.state["input"] == "in a task":
        await asyncio.create_task(leave())
    if ctx.state["input"] == "directly":
        await leave()
    ctx.state["response"] = "Still here."
"""


async def test_sys_exit_in_a_handler_fails_only_its_turn(slack_harness, tmp_path):
    slack = slack_harness.platform
    graph = {"nodes": [{"name": "n", "handler": "handlers::handle"}], "edges": [{"from": "START", "to": "n"}]}
    (tmp_path / "config.yaml").write_text(
        json.dumps({"name": "x", "graph": graph, "adapters": {"slack": slack.settings()}})
    )
    (tmp_path / "handlers.py").write_text(EXITING)
    async with Service(tmp_path, (SAYSO, "run")) as service:
        await service.start()
        for text in ("directly", "in a task", "hello"):
            place = await slack.direct("ana", text)
        assert [post.text for post in await slack_harness.replies(place, 3)] == [*[WORDING.failed] * 2, "Still here."]
        assert await service.stop() == 0
