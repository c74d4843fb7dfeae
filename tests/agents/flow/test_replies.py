"""A reply's origin, outcome and sources, and the operator's wording."""

import pytest

from sayso.agents import Agent, Flow, Judge, Say, ToolCall
from sayso.agents.flow.journal import Journal
from sayso.agents.flow.reply import Reply, final_reply
from sayso.bot.testing import ScriptedModel
from tests.chatting import WORDING, texts

RETURNS = {"source": "returns.md", "heading": "Returns"}
ANSWER = Reply.answer("Within 30 days.", "model", [RETURNS])


def journal_of(*replies):
    return Journal(None, [reply.saved_at(f"/agent#{number}") for number, reply in enumerate(replies)])


def test_a_reply_is_read_back_as_it_was_saved():
    assert Reply.from_stored(ANSWER.saved_at("/agent#1").value) == ANSWER


def test_a_reply_saved_by_the_first_release_is_an_answer_of_the_model():
    assert Reply.from_stored({"text": "Within 30 days.", "sources": [RETURNS]}) == ANSWER


def test_a_handler_that_passes_an_answer_on_keeps_its_outcome_and_sources():
    reply = final_reply(journal_of(ANSWER), "Hello! Within 30 days.")
    assert (reply.origin, reply.outcome, reply.sources) == ("model", "answered", ANSWER.sources)


def test_a_handlers_own_text_cites_nothing():
    assert final_reply(journal_of(ANSWER), "Ask billing.") == Reply("Ask billing.", "handler", "replied")


def test_a_decline_after_a_handoff_with_no_text_is_a_decline():
    handoff, decline = Reply.answer("", "model"), Reply.fixed("No idea.", "declined")
    assert final_reply(journal_of(handoff, decline), "No idea.") == decline


@pytest.mark.parametrize("on", ["node", "turn"])
async def test_a_decline_that_a_hook_rewrites_is_still_a_decline(open_chat, help_folder, on):
    async def shout(ctx, call_next):
        await call_next()
        ctx.state["response"] = ctx.state["response"].upper()

    async with open_chat(Agent(), documents=help_folder, hooks={on: shout}) as chat:
        (reply,) = await chat.send("Who won the 1998 football world cup?")
        assert reply.text == WORDING.not_covered.upper()
        assert reply.buttons == ["Talk to a person"]
        assert "Declined: 1" in await chat.command("stats", "admin")


async def test_a_handler_that_replaces_an_answer_gets_no_feedback_buttons(open_chat):
    def replace(state):
        state["response"] = "Ask billing."

    flow = Flow().node("agent", Agent()).node("replace", replace).edge("START", "agent").edge("agent", "replace")
    async with open_chat(flow, llm=ScriptedModel("category: invoices")) as chat:
        (reply,) = await chat.send("Who sends invoices?")
        assert (reply.text, reply.buttons) == ("Ask billing.", [])


async def test_an_agent_that_declines_after_an_empty_handoff_gets_no_feedback_buttons(open_chat, help_folder):
    flow = Flow().node("first", Agent(actions=["second"]), uses_rag=False).node("second", Agent())
    model = ScriptedModel(ToolCall(name="hand_over", arguments={"to": "second", "message": ""}), "NO_ANSWER")
    flow.edge("START", "first").edge("first", "second")
    async with open_chat(flow, llm=model, documents=help_folder) as chat:
        (reply,) = await chat.send("How long do I have to return an item?")
        assert (reply.text, reply.buttons) == (WORDING.not_covered, ["Talk to a person"])


async def test_wording_leaves_other_text_alone_that_has_the_same_words(open_chat):
    async with open_chat(Say(WORDING.thanks), wording={"thanks": "Gern!"}) as chat:
        assert texts(await chat.send("thanks")) == [WORDING.thanks]


async def test_a_sentence_may_hold_braces_that_are_no_blank(open_chat):
    own = {"too_long": "Zu lang :-{ Höchstens {limit}."}
    async with open_chat(Agent(), wording=own, limits={"message_characters": 5}) as chat:
        assert texts(await chat.send("far too long")) == ["Zu lang :-{ Höchstens 5."]


@pytest.mark.parametrize("node", [Agent, lambda: Judge(Say("Maybe."), scorer=lambda: 0, attempts=1)])
async def test_yes_after_a_reworded_decline_asks_for_a_person(open_chat, node):
    own = {"not_covered": "Keine Ahnung.", "unsure": "Keine Ahnung."}
    async with open_chat(node(), wording=own) as chat:
        assert texts(await chat.send("Where is my parcel?")) == ["Keine Ahnung."]
        await chat.send("yes")
        await chat.settle()
        assert WORDING.handed_over in texts(chat.messages)


async def test_draft_mode_holds_what_a_handler_says_after_a_typed_answer(open_chat):
    async def summarise(ctx):
        ctx.state["response"] = (await ctx.model.typed("Sum it up.", list[str]))[0]

    async with open_chat(summarise, llm=ScriptedModel('["You get a full refund."]'), draft=True) as chat:
        replies = await chat.send("What now?")
        assert replies[0].text == WORDING.drafted
        assert "You get a full refund." not in texts(chat.messages)
