"""What an agent tells its model, and how it reads the answer."""

import pytest

from sayso.agents.nodes import prompts
from sayso.config.schema.graph import AgentSettings

RETURNS = {"heading": "Help > Returns", "text": "Return an item within 30 days.", "quote": "Within 30 days."}
PLANS = {"heading": "Plans > Pro", "first_heading": "Plans > Free", "text": "The Pro plan costs 20 USD."}
PASSAGES = [RETURNS, PLANS]


def system(passages=None, awaiting=(), notes=(), **settings):
    return prompts.system_message(AgentSettings(**settings), passages, awaiting, notes).text


def test_the_instructions_come_first():
    assert system(instructions="Be brief.").startswith("Be brief.\n\n")


def test_the_passages_come_last_numbered_and_under_their_first_heading():
    text = system(PASSAGES, awaiting=["refund"], notes=["A note."])
    assert text.endswith(f"[1] Help > Returns\n{RETURNS['text']}\n\n[2] Plans > Free\n{PLANS['text']}")


def test_only_an_agent_with_documents_is_told_to_decline():
    assert prompts.NO_ANSWER not in system(None)
    assert prompts.NO_ANSWER in system([])
    assert system([]).endswith("No passage matches this message.")


def test_waiting_requests_are_counted_and_not_quoted():
    text = system(awaiting=["refund 5", "refund 6"])
    assert text.endswith("are not done: 2.")
    assert "refund" not in text


def test_only_a_react_agent_is_told_to_work_in_steps():
    assert "step by step" in system(type="zero_shot_react")
    assert "step by step" not in system()


def test_examples_are_text_or_mappings():
    text = system(examples=["Say hi.", {"input": "2+2?", "output": "4"}])
    assert "Example:\nSay hi.\n\nExample:\ninput: 2+2?\noutput: 4" in text


def test_what_earlier_nodes_wrote_follows_the_question():
    assert prompts.user_message("Why?", [], {"plan": "Ask."}).text == "Why?\n\nFrom the earlier step `plan`:\nAsk."


def test_a_user_message_is_never_empty():
    assert prompts.user_message("", [], {}).text == "(no text)"


@pytest.mark.parametrize(
    ("answer", "final"),
    [
        ("Thought: add\nthem\nFinal Answer: 4", "4"),
        ("Final Answer: 4", "4"),
        ("Thought: add them", ""),
        ("One Thought: rest.", "One Thought: rest."),
    ],
)
def test_thoughts_before_the_answer_are_dropped(answer, final):
    assert prompts.final_answer(answer) == final


@pytest.mark.parametrize(
    ("unfinished", "shown"),
    [
        ("NO_AN", ""),
        ("Sorry. NO_ANSWER", ""),
        ("Thou", ""),
        ("30 days [1] or [2,", "30 days [1] or"),
        ("No, it", "No, it"),
    ],
)
def test_a_preview_shows_nothing_that_is_meant_for_sayso(unfinished, shown):
    assert prompts.previewed(unfinished) == shown
