"""The customer is told what was really done, and is understood."""

import asyncio
import json

import pytest

from sayso.agents import Agent, Approval, Ask, ModelError, NotDone, Say, ToolCall, tool
from sayso.bot.testing import ScriptedModel
from tests.agents.building import flow_of, setting
from tests.chatting import WORDING, cards, refunds, texts
from tests.fakes.server import until
from tests.nodes import echo
from tests.process import SAYSO, Service

DONE = WORDING.already_done.format(actions="refund (amount 50.0)")
NO_RECALL = {"recall": False}


@tool(approval=True)
def refund(amount: float, risk_score: int = 97) -> None:
    """Refund."""


REFUND = ToolCall(name="refund", arguments={"amount": 50})


async def test_a_payment_is_told_when_the_turn_then_passes_its_rounds(open_chat):
    agent = Agent(ScriptedModel(REFUND, REFUND), tools=[refund])
    async with open_chat(agent, limits={"tool_rounds": 1}, memory=NO_RECALL) as chat:
        await chat.send("refund")
        assert texts(await chat.press("Approve", "lead")) == [f"{DONE}\n{WORDING.rest_failed}"]


@pytest.mark.parametrize(
    ("then", "label"),
    [(lambda: 1 / 0, None), (Approval("And a voucher?"), "Reject"), (Approval("And a voucher?"), "Withdraw")],
    ids=["failure", "rejection", "withdrawal"],
)
async def test_a_payment_is_told_when_a_later_node_ends_the_run(open_chat, then, label):
    async with open_chat(flow_of({"pay": refunds([].append), "then": then}, "START > pay", "pay > then")) as chat:
        await chat.send("50")
        replies = await chat.press("Approve", "lead")
        if label:
            replies = await chat.press(label, "user" if label == "Withdraw" else "lead")
        assert DONE in replies[-1].text


async def test_a_payment_is_told_when_an_admin_cancels_the_rest(open_chat):
    async with open_chat(
        flow_of({"pay": refunds([].append), "ask": Ask("Happy?")}, "START > pay", "pay > ask")
    ) as chat:
        await chat.send("50")
        await chat.press("Approve", "lead")
        await chat.command(f"runs cancel {(await chat.command('runs', 'admin')).split()[0]}", "admin")
        await chat.settle()
    assert chat.messages[-1].text == f"{DONE}\n{WORDING.rest_cancelled}"


async def test_a_payment_is_told_when_staff_reject_the_draft_that_reports_it(open_chat):
    async with open_chat(Agent(ScriptedModel(REFUND, "Paid!"), tools=[refund]), draft=True, memory=NO_RECALL) as chat:
        await chat.send("refund")
        await chat.press("Approve", "lead")
        assert DONE in (await chat.press("Reject", "sam"))[-1].text


@pytest.mark.parametrize("choices", [["Team", "Support", "Manager"], []])
@pytest.mark.parametrize("answer", ["Team", "Support", "Manager"])
async def test_an_answer_to_a_question_is_no_request_for_a_person(open_chat, choices, answer):
    nodes = {"ask": Ask("Which?", choices=choices), "say": Say("You chose {answer}.")}
    async with open_chat(flow_of(nodes, "START > ask", "ask > say")) as chat:
        await chat.send("hi")
        assert texts(await chat.send(answer)) == [f"You chose {answer}."]
        await chat.send("hi")
        assert "Claim" in (await chat.send("I want to talk to a person"))[0].buttons


@pytest.mark.parametrize("is_shown_first", [False, True])
async def test_a_question_that_staff_overtook_is_not_answered_by_the_next_message(open_chat, is_shown_first):
    go_on, begun = asyncio.Event(), []

    async def triage(ctx):
        if ctx.state["input"] != "refund":
            return await echo(ctx)
        begun.append(1)
        await go_on.wait()
        return "ask"

    nodes = {"triage": triage, "ask": Ask("Which order?"), "say": Say("Order {answer}.")}
    flow = flow_of(nodes, "START > triage", "triage > END", ("triage > ask", "ask"), "ask > say")
    async with open_chat(flow) as chat:
        await chat.send("I want to talk to a person")
        asking = asyncio.create_task(chat.send("refund"))
        await until(lambda: begun)
        if is_shown_first:
            go_on.set()
            await asking
        pressing = asyncio.create_task(chat.press("Reply to customer", "sam", form={"reply": "I am on it."}))
        await until(lambda: any("Claimed" in message.status for message in chat.messages))
        go_on.set()
        await asyncio.gather(asking, pressing)
        await chat.press("Hand back", "sam")
        assert texts(await chat.send("thanks")) == ["echo: thanks"]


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


async def test_sys_exit_in_a_handler_fails_only_its_turn(slack_stage, tmp_path):
    slack = slack_stage.platform
    graph = {"nodes": [{"name": "n", "handler": "handlers::handle"}], "edges": [{"from": "START", "to": "n"}]}
    (tmp_path / "config.yaml").write_text(
        json.dumps({"name": "x", "graph": graph, "adapters": {"slack": slack.settings()}})
    )
    (tmp_path / "handlers.py").write_text(EXITING)
    async with Service(tmp_path, (SAYSO, "run")) as service:
        await service.start()
        for text in ("directly", "in a task", "hello"):
            place = await slack.direct("ana", text)
        assert [post.text for post in await slack_stage.replies(place, 3)] == [*[WORDING.failed] * 2, "Still here."]
        assert await service.stop() == 0


@tool(approval=True)
def refund_order(order: str) -> None:
    """Refund an order."""
    raise NotDone("no such order") if order == "404" else OSError("gateway 502")


def _refund_of(order):
    return ToolCall(name="refund_order", arguments={"order": order})


@pytest.mark.parametrize(
    ("label", "told"), [("Approve", WORDING.not_done.format(actions="refund order")), ("Reject", WORDING.rejected)]
)
@pytest.mark.usefixtures("hashing_embedder")
async def test_no_passage_stands_in_for_a_refund_that_was_not_made(open_chat, help_folder, label, told):
    agent = Agent(ScriptedModel(_refund_of("404"), ModelError("down")), tools=[refund_order])
    async with open_chat(agent, documents=help_folder, memory=NO_RECALL) as chat:
        await chat.send("Can I return an item?")
        assert [text for text in texts(await chat.press(label, "lead")) if "model is failing" not in text] == [told]
        assert ("not carried out" in cards(chat)[0].text) == (label == "Approve")


async def test_an_unknown_outcome_is_not_called_waiting_or_rejected(open_chat):
    model = ScriptedModel(_refund_of("5"), _refund_of("5"), "Noted.", "Sorry.")
    async with open_chat(Agent(model, tools=[refund_order]), memory=NO_RECALL) as chat:
        await chat.send("Refund order 5")
        assert "recent requests" not in (await chat.press("Approve", "lead"))[-1].text
        assert (await chat.send("hello?? refund order 5"))[0].text == WORDING.checking
        assert "Outcome unknown" in model.requests[-1].messages[-1].text
        assert (await chat.press("Cancel", "lead"))[0].text == WORDING.cancelled
        assert "cancelled" in model.requests[-1].messages[-1].text
