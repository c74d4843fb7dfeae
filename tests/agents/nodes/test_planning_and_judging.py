import json

import pytest

from sayso.agents import Agent, Approval, Judge, NodeFailed, Planner, Say, ToolCall, tool
from sayso.bot import Bot
from sayso.bot.testing import Chat, ScriptedModel
from sayso.config import ConfigError
from tests.agents.building import count, flow_of, setting
from tests.chatting import WORDING, offer_of


def planned(*extra_edges, **settings):
    async def search(state):
        """Look in the archive."""
        await count(state)

    nodes = {"plan": Planner("Find {input}", **settings), "search": search, "secret": setting(leaked=True)}
    edges = ["START > plan", "plan > search", "search > plan", ("plan > secret", None, "input == 'x'")]
    return flow_of(nodes, *edges, *extra_edges)


def verdict(score, feedback=""):
    return json.dumps({"score": score, "feedback": feedback})


async def test_the_model_picks_among_the_edges_and_a_bad_pick_is_asked_again():
    model = ScriptedModel("search", "secret", '{"next": "search"}', "I think we are done: END.")
    assert await planned("plan > END").run({"input": "tea"}, model=model) == {"input": "tea", "n": 2}
    system, situation = model.requests[-1].messages
    assert "Goal: Find tea" in system.text
    assert "- search: Look in the archive." in system.text
    assert "secret" not in system.text
    assert "Steps so far: search, search" in situation.text


async def test_a_second_bad_pick_fails_clearly():
    with pytest.raises(NodeFailed, match=r'"plan" failed: .*exactly one of search, END'):
        await planned("plan > END").run({"input": "tea"}, model=ScriptedModel("dance", "search or END"))


@pytest.mark.parametrize(("edge", "leaked"), [("plan > END", None), (("plan > secret", "exhausted"), True)])
async def test_a_planner_stops_at_max_steps(edge, leaked):
    state = await planned(edge, max_steps=2).run({"input": "tea"}, model=ScriptedModel(*["search"] * 5))
    assert (state["n"], state.get("leaked")) == (2, leaked)


async def test_a_judge_retries_with_the_feedback_and_drafts_never_reach_the_chat(tmp_path):
    async def write(ctx):
        await ctx.say(f"note {ctx.state.get('feedback')}")
        ctx.state["response"] = await ctx.model.chat("write")

    model = ScriptedModel("rude", verdict(0.2, "be kind"), "kind", "0.9")
    flow = flow_of({"j": Judge(write, "It is kind."), "s": Say("{confidence}")}, "START > j", ("j > s", "pass"))
    async with Chat(Bot(flow, llm=model, data_dir=tmp_path)) as chat:
        await chat.send("hi")
    assert [message.text for message in chat.messages] == ["note be kind", "0.9", "kind"]
    assert "It is kind." in model.requests[1].messages[0].text
    assert "rude" in model.requests[1].messages[1].text


async def test_the_best_draft_is_kept_and_a_fail_clears_the_response():
    scores = {"a": 0.2, "b": 0.6, "c": 0.4}
    judge = Judge(Agent(), scorer=lambda state: (scores[state["response"]], "more"), name="writer")
    model = ScriptedModel(*scores)
    flow = flow_of({"j": judge, "f": setting(failed=True)}, "START > j", ("j > f", "fail"), ("j > END", "pass"))
    assert await flow.run({"input": "?"}, model=model) == {
        "input": "?",
        "writer": "b",
        "confidence": 0.6,
        "failed": True,
    }
    assert "`feedback`:\nmore" in model.requests[1].messages[-1].text


@pytest.mark.parametrize("approval", [False, True])
async def test_no_write_tool_is_repeated_for_a_new_draft(tmp_path, approval):
    paid = []

    @tool(approval=approval)
    def refund(amount: int) -> str:
        paid.append(amount)
        return "paid"

    calls = [ToolCall(name="refund", arguments={"amount": amount}) for amount in (5, 5, 6)]
    model = ScriptedModel(calls[0], "bad", calls[1], calls[2], "good")
    judge = Judge(Agent(tools=[refund]), scorer=lambda state: state["response"] == "good")
    async with Chat(Bot(judge, llm=model, data_dir=tmp_path, approvals={"approvers": ["local:lead"]})) as chat:
        await chat.send("refund")
        if approval:
            await chat.press("Approve", "lead")
    assert paid == [5]
    assert chat.messages[-1].text == "good"
    assert [m.text[:12] for m in model.requests[-1].messages if m.call] == ["paid", "Error: refun"]


@pytest.mark.parametrize("edges", [[], [("j > END", ["pass", "fail"])]])
async def test_a_fail_that_leads_nowhere_tells_the_asker(tmp_path, edges):
    flow = flow_of({"j": Judge(setting(response="wrong"), scorer=lambda: 0)}, "START > j", *edges)
    async with Chat(Bot(flow, data_dir=tmp_path)) as chat:
        assert [reply.text for reply in await chat.send("hi")] == [WORDING.unsure]


def test_a_judge_cannot_wrap_what_must_not_repeat():
    with pytest.raises(ConfigError, match="must not run again"):
        Judge(Approval("OK?"))


@pytest.mark.parametrize(
    ("second", "reply"),
    [(1, "You have 30 days."), (0.1, offer_of("**Returns**\n\nYou can return an item within 30 days of delivery."))],
)
@pytest.mark.usefixtures("hashing_embedder")
async def test_an_agent_checks_its_answer_against_the_sources(tmp_path, help_folder, second, reply):
    model = ScriptedModel("You have for ever [1].", verdict(0, "It says 30."), "You have 30 days [1].", verdict(second))
    async with Chat(Bot(Agent(model, judge=True), documents=help_folder, data_dir=tmp_path)) as chat:
        await chat.send("Can I return an item?")
    assert [(message.text, message.sources) for message in chat.messages] == [(reply, ["returns.md"])]
    assert "within 30 days of delivery" in model.requests[1].messages[1].text


@pytest.mark.parametrize("edges", ["{from: START, to: check}", "{from: START, to: draft}, {from: draft, to: check}"])
async def test_in_yaml_a_judge_names_its_node(tmp_path, edges):
    nodes = "[{name: draft, agent: {}}, {name: check, judge: {node: draft, rubric: Polite, attempts: 2}}]"
    (tmp_path / "config.yaml").write_text(f"name: x\ngraph: {{nodes: {nodes}, edges: [{edges}]}}")
    bot = Bot.from_config(tmp_path / "config.yaml", llm=ScriptedModel("no", "0", "yes", "1"))
    assert await bot.invoke({"input": "?"}) == {"input": "?", "draft": "yes", "response": "yes", "confidence": 1}
