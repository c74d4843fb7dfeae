"""`sayso eval` rehearses whole conversations."""

import json

import pytest

from sayso.bot import Bot
from sayso.bot.testing import Chat
from tests.fakes.model import Call
from tests.process import sayso

HANDLERS = """
from pathlib import Path
from sayso.agents import tool

@tool(approval=True)
def refund(order: str) -> str:
    Path("paid").touch()
    return "ok"
"""
RETURNS = {
    "id": "returns",
    "turns": [{"say": "Can I return it?", "must": "30 days", "source": "returns.md", "tool": []}],
}
REFUND = {"id": "refund", "turns": [{"say": "Refund A1", "tool": "refund"}, {"press": "Approve", "must": "noted"}]}
PERSON = {
    "id": "person",
    "turns": [{"say": "Cars?", "source": [], "handover": False}, {"say": "yes", "handover": True}],
}


def write(folder, *lines):
    (folder / "checks.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.fixture
def folder(tmp_path, help_folder, model_server):
    config = {
        "name": "shop",
        "llm": model_server.settings(),
        "rag": {"documents": "./help"},
        "agent": {"tools": ["handlers::refund"]},
        "approvals": {"approvers": ["local:lead"]},
        "staff": {"channel": "local:staff", "members": ["local:sam"]},
        "draft": True,
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    (tmp_path / "handlers.py").write_text(HANDLERS)
    return tmp_path


async def test_conversations_are_a_dry_run_beside_the_bot_and_leave_nothing(folder, model_server):
    write(folder, RETURNS, REFUND, PERSON, {"question": "Can I return an item?", "gold": "returns.md"})
    model_server.script = ["You have 30 days [1].", Call("refund", {"order": "A1"}), "Noted.", "NO_ANSWER"]
    async with Chat(Bot.from_config(folder / "config.yaml")):
        result = await sayso(folder, "eval", "checks.jsonl")
    assert result.status == 0, result.out + result.err
    assert result.out.startswith("1 questions and 3 conversations\n")
    assert "conversations as expected           1.000" in result.out
    assert not (folder / "paid").exists()
    assert (await sayso(folder, "runs", "--all")).out == ""


async def test_it_exits_1_on_a_regression_and_says_what_went_wrong(folder, model_server):
    write(folder, RETURNS)
    model_server.script = ["You have 30 days [1].", "Yes, you can.", 401, "99 days.", "99 days."]
    assert (await sayso(folder, "eval", "checks.jsonl", "--save", "good.json")).status == 0
    worse = await sayso(folder, "eval", "checks.jsonl")
    assert worse.status == 1
    assert "Newly wrong (1)" in worse.out
    assert """turn 1 lacks "30 days"; turn 1 cites none, wanted returns.md. It said: 'Yes, you can.'""" in worse.out
    down = await sayso(folder, "eval", "checks.jsonl", "--compare", "good.json")  # the offered passage would pass
    assert down.status == 1
    assert "The model is failing" in down.out
    assert "failed the check twice" in (await sayso(folder, "eval", "checks.jsonl")).out


@pytest.mark.parametrize(
    ("turn", "problem"),
    [
        ({"say": "hi", "mustnot": "x"}, "must_not"),
        ({"say": "hi"}, "nothing is expected"),
        ({"must": "x"}, "either say"),
    ],
)
async def test_a_conversation_that_could_not_fail_is_refused(folder, turn, problem):
    write(folder, RETURNS, {"turns": [turn]})
    result = await sayso(folder, "eval", "checks.jsonl")
    assert result.status != 0
    assert "checks.jsonl:2" in result.err
    assert problem in result.err
