"""An agent with a model: its passages, its further searches, and what happens to an answer that fails the check."""

import asyncio

import pytest

from sayso.agents import Agent, Approval, Message, ModelError, ToolCall, tool
from sayso.bot.testing import ScriptedModel
from tests.agents.building import flow_of
from tests.chatting import MEMORY_TOOLS, WORDING, latest_run, offer_of, texts
from tests.fakes.model import Call, FakeModel
from tests.fakes.server import until

pytestmark = pytest.mark.usefixtures("hashing_embedder")

QUESTION = "Can I return an item?"
OFFER = offer_of("**Returns**\n\nYou can return an item within 30 days of delivery.")


def search(query):
    return ToolCall(name="search_documents", arguments={"query": query})


@pytest.fixture
def many_pages(help_folder):
    """Settings for `rag`. They search by keywords, since Chroma can miss a page among many that are nearly the same."""
    for number in range(40):
        (help_folder / f"{number}.md").write_text(f"# Item {number}\n\n" + "An item is an item. " * 45)
    return {"documents": help_folder, "retrieval_strategy": "keyword"}


async def why(chat):
    return await chat.command(f"why {await latest_run(chat)}", "sam")


@pytest.mark.parametrize(("rag", "count"), [({}, 13), ({"prompt_characters": 100}, 10), ({"top_k": 30}, 30)])
async def test_the_model_gets_the_passages_that_fit_and_at_least_ten(open_chat, many_pages, rag, count):
    async with open_chat(Agent(model := ScriptedModel("Hm.")), rag=many_pages | rag) as chat:
        await chat.send("Which item is an item?")
    system = model.requests[0].messages[0].text
    assert f"\n[{count}] " in system
    assert f"\n[{count + 1}] " not in system


async def test_a_further_search_is_numbered_on_and_cited_like_the_first(open_chat, many_pages):
    def cite(request):
        assert request.messages[-1].text.startswith("[14] password reset\nTo reset your password")
        return "Choose Forgot password [14]."

    model = ScriptedModel(search("reset password"), cite, "Goodbye.")
    async with open_chat(Agent(model), rag=many_pages) as chat:
        (reply,) = await chat.send("Welches item ist ein item, und wie ändere ich mein Kennwort?")
        assert "Searched again for: reset password" in await why(chat)
        await chat.send("Und sonst?")
    assert (reply.text, reply.sources) == ("Choose Forgot password.", ["password-reset.txt"])
    assert model.requests[0].tools[0].description.endswith("English.")
    assert not any(message.call for message in model.requests[2].messages)


@pytest.mark.parametrize(("queries", "allowed"), [("abcdefg", 5), ("aaaa", 2)])
async def test_a_model_that_goes_on_searching_loses_the_tool_and_then_its_turn(
    open_chat, help_folder, queries, allowed
):
    model = ScriptedModel(list(map(search, queries)))
    async with open_chat(Agent(model), documents=help_folder, limits={"tool_rounds": 1}) as chat:
        assert texts(await chat.send(QUESTION)) == [OFFER]
    assert [request.tools[0].name == "search_documents" for request in model.requests] == [True] * allowed + [False]
    assert not any(message.call for message in model.requests[-1].messages)


async def test_what_was_found_stays_citable_once_the_tool_is_withdrawn(open_chat, many_pages):
    model = ScriptedModel(search("reset password"), search("reset password"), "Choose Forgot password [14].")
    async with open_chat(Agent(model), rag=many_pages) as chat:
        (reply,) = await chat.send("Which item is an item?")
    system, question = model.requests[-1].messages
    assert "\n[14] password reset\n" in system.text
    assert (question.text, reply.sources) == ("Which item is an item?", ["password-reset.txt"])


async def test_the_search_tool_can_be_switched_off(open_chat, help_folder):
    agent = Agent(model := ScriptedModel("Hm."), disabled_tools="search_documents")
    async with open_chat(agent, documents=help_folder) as chat:
        await chat.send(QUESTION)
    assert [tool.name for tool in model.requests[0].tools] == ["talk_to_person", *MEMORY_TOOLS]


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("You have 30 days [1]. As for cars: NO_ANSWER", f"You have 30 days.\n\n{WORDING.rest_not_covered}"),
        ("I am sorry. NO_ANSWER", WORDING.not_covered),
        ("No answer.", WORDING.not_covered),
        ("NO\\_ANSWER", WORDING.not_covered),
    ],
)
async def test_a_decline_is_told_in_fixed_words_and_a_cited_part_is_kept(open_chat, help_folder, written, sent):
    async with open_chat(Agent(ScriptedModel(written)), documents=help_folder) as chat:
        assert texts(await chat.send(QUESTION)) == [sent]
        assert "1 × " in await chat.command("gaps", "sam")


async def test_a_model_that_refuses_tools_is_asked_twice_only_once(open_chat, help_folder, model_server):
    model_server.respond = lambda seen: 400 if seen.tools else "You have 30 days [1]."
    async with open_chat(None, llm=model_server.settings(), documents=help_folder) as chat:
        for name in ("ana", "ben"):
            assert texts(await chat.send(QUESTION, name, name)) == ["You have 30 days."]
        assert (await chat.bot.health()).failures == []
    assert [seen.tools for seen in model_server.seen] == [["search_documents", "talk_to_person", *MEMORY_TOOLS], [], []]


async def test_an_agents_own_tools_are_never_dropped(open_chat, help_folder, model_server):
    model_server.respond = lambda seen: 400 if seen.tools else "Hello."
    async with open_chat(Agent(tools=["calculator"]), llm=model_server.settings(), documents=help_folder) as chat:
        (reply,) = await chat.send(QUESTION)
    assert reply.text == OFFER.replace(WORDING.closest, WORDING.closest_in_outage)
    assert len(model_server.seen) == 1


async def test_a_fallback_without_tools_still_gets_what_was_searched_for(open_chat, many_pages, model_server):
    model_server.script = [Call("search_documents", {"query": "reset password"}), 401]
    async with FakeModel() as spare:
        spare.respond = lambda seen: 400 if seen.tools else "Choose Forgot password [14]."
        async with open_chat(None, llm=model_server.settings(fallbacks=[spare.settings()]), rag=many_pages) as chat:
            (reply,) = await chat.send("Which item is an item?")
    assert reply.sources == ["password-reset.txt"]
    assert [role for role, _ in spare.seen[-1].lines] == ["system", "user", "user"]


async def test_a_founded_answer_costs_one_call(open_chat, help_folder):
    agent = Agent(model := ScriptedModel("Order 777 has 30 days. Call 555 0123."), instructions="Our phone: 555 0123.")
    async with open_chat(agent, documents=help_folder) as chat:
        assert texts(await chat.send("Can I return order 777?")) == ["Order 777 has 30 days. Call 555 0123."]
    assert len(model.requests) == 1


async def test_an_unfounded_answer_is_rewritten_once_and_why_shows_it(open_chat, help_folder):
    model = ScriptedModel("You have 45 days [1].", "You have 30 days [1].")
    async with open_chat(Agent(model), documents=help_folder) as chat:
        assert texts(await chat.send(QUESTION)) == ["You have 30 days."]
        assert "Held back: You have 45 days [1].\n  Unfounded: the figure 45 days" in await why(chat)
        assert "no open gaps" in await chat.command("gaps", "sam")
    assert "- the figure 45 days" in model.requests[1].messages[-1].text


async def test_after_a_second_miss_the_closest_passage_is_offered_as_a_gap(open_chat, help_folder, url):
    """The correction names the figure, and must not make it look founded."""
    model = ScriptedModel("You have 45 days [1].", "It is 45 days [1].")
    async with open_chat(Agent(model), documents=help_folder, database=url) as chat:
        (reply,) = await chat.send(QUESTION)
        assert (reply.text, reply.sources[0]) == (OFFER, "returns.md")
        assert WORDING.person_label in reply.buttons
        assert f"1 × {QUESTION}" in await chat.command("gaps", "sam")
        assert (await why(chat)).count("Held back") == 2


async def test_what_a_model_hook_adds_is_a_ground(open_chat, help_folder):
    def add_fact(ctx):
        ctx.request.messages.insert(0, Message(role="system", text="This customer has 90 days."))

    async with open_chat(
        Agent(ScriptedModel("You have 90 days.")), documents=help_folder, hooks={"model": add_fact}
    ) as chat:
        assert texts(await chat.send(QUESTION)) == ["You have 90 days."]


async def test_the_check_can_be_switched_off(open_chat, help_folder):
    async with open_chat(Agent(ScriptedModel("I've refunded $49."), check=False), documents=help_folder) as chat:
        assert texts(await chat.send(QUESTION)) == ["I've refunded $49."]


@tool(approval=True)
def refund(amount: float) -> str:
    return "ok"


def refund_of(amount):
    return ToolCall(name="refund", arguments={"amount": amount})


async def test_an_agent_with_no_documents_may_not_claim_what_no_tool_did(open_chat):
    async with open_chat(Agent(ScriptedModel("I've refunded $49.", "I've escalated this."), tools=[refund])) as chat:
        (reply,) = await chat.send("Refund me $49")
    assert (reply.text, reply.buttons) == (WORDING.unsure, [WORDING.person_label])


async def test_told_of_its_false_claim_a_model_may_call_the_tool_and_must_give_the_approved_amount(open_chat):
    model = ScriptedModel("I've refunded $100.", refund_of(100), "I've refunded $40.")
    async with open_chat(Agent(model, tools=[refund])) as chat:
        await chat.send("Refund me $100")
        replies = await chat.press("Edit", "lead", form={"amount": 40})
        replies += await chat.press("Approve", "lead")
    assert texts(replies)[-1] == "I've refunded $40."


async def test_after_a_mere_look_up_the_customer_is_not_told_that_anything_was_done(open_chat):
    def get_order() -> str:
        return "paid"

    model = ScriptedModel(ToolCall(name="get_order"), "I've refunded you.", "I've refunded you.")
    async with open_chat(Agent(model, tools=[get_order])) as chat:
        assert texts(await chat.send("Refund me")) == [WORDING.unsure]


async def test_after_an_action_and_two_misses_the_customer_is_told_what_was_done(open_chat):
    model = ScriptedModel(refund_of(49), "I've cancelled your plan.", "I've cancelled your plan.")
    async with open_chat(Agent(model, tools=[refund])) as chat:
        await chat.send("Refund me and cancel my plan")
        (reply,) = await chat.press("Approve", "lead")
    assert "refund (amount 49" in reply.text
    assert reply.buttons == [WORDING.person_label]


async def test_an_approval_node_alone_backs_no_claim(open_chat):
    agent = Agent(ScriptedModel("I've refunded you.", "It was approved."))
    flow = flow_of({"refund": Approval("Refund?"), "tell": agent}, "START > refund").edge(
        "refund", "tell", action="approve"
    )
    async with open_chat(flow) as chat:
        await chat.send("Refund me")
        assert texts(await chat.press("Approve", "lead")) == ["It was approved."]


async def test_a_rejected_call_backs_no_claim_then_or_later(open_chat):
    claim = "I've refunded $49."
    model = ScriptedModel(refund_of(49), claim, "That was not approved.", claim, "Nothing was refunded.")
    async with open_chat(Agent(model, tools=[refund])) as chat:
        await chat.send("Refund me $49")
        await chat.press("Reject", "lead")
        assert texts(await chat.send("So is it done?")) == ["Nothing was refunded."]
    assert claim not in texts(chat.messages)


async def test_a_call_in_an_earlier_turn_backs_a_claim_of_it(open_chat):
    model = ScriptedModel(refund_of(49), "Done.", "Yes, I've refunded $49.")
    async with open_chat(Agent(model, tools=[refund])) as chat:
        await chat.send("Refund me $49")
        await chat.press("Approve", "lead")
        assert texts(await chat.send("So is it done?")) == ["Yes, I've refunded $49."]


async def test_a_node_that_has_run_backs_a_claim_of_its_kind(open_chat):
    def open_ticket(state):
        state["ticket"] = 7

    agent = Agent(ScriptedModel("I've opened a ticket."))
    flow = flow_of({"open_ticket": open_ticket, "tell": agent}, "START > open_ticket", "open_ticket > tell")
    async with open_chat(flow) as chat:
        assert texts(await chat.send("Help")) == ["I've opened a ticket."]


async def test_a_model_that_fails_in_its_rewrite_sends_nothing_of_the_first_answer(open_chat, help_folder):
    async with open_chat(Agent(ScriptedModel("You have 45 days.", ModelError("down"))), documents=help_folder) as chat:
        (reply,) = await chat.send(QUESTION)
    assert reply.text.startswith(WORDING.closest_in_outage)


async def test_staff_review_only_the_answer_that_has_passed(open_chat, help_folder):
    model = ScriptedModel("You have 45 days [1].", "You have 30 days [1].")
    async with open_chat(Agent(model), documents=help_folder, draft=True) as chat:
        await chat.send(QUESTION)
        assert texts(await chat.press("Approve", "sam")) == ["You have 30 days."]
    assert "45 days" not in str(chat.messages)


async def test_a_stream_shows_nothing_that_has_not_passed(harness, model_server, help_folder):
    rest = asyncio.Event()
    model_server.script = [["Yes, you can. You have 45 days. And then", rest, " more."], "You have 30 days [1]."]
    platform = await harness.start(Agent(), llm=model_server.settings(stream=True), documents=help_folder)
    (post,) = await harness.replies(await platform.direct("ana", QUESTION))
    assert post.text == "Yes, you can. …"
    rest.set()
    await until(lambda: "Source: returns.md" in post.text)
    assert post.text.startswith("You have 30 days.")
    assert "45" not in str(post.versions)


async def test_a_notice_stands_alone_if_the_model_has_no_answer(open_chat, help_folder):
    async with open_chat(Agent(ScriptedModel("NO_ANSWER", "NO_ANSWER")), documents=help_folder) as chat:
        await chat.command("notice 1h Payments are down", "admin")
        (reply,) = await chat.send("Why can't I pay?")
        assert (reply.text, reply.buttons) == ("Payments are down", [WORDING.person_label])
        assert texts(await chat.send("Do you sell cars?")) == [WORDING.not_covered]
