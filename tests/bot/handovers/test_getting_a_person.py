"""The ways in which the bot fetches a person, or offers one."""

import pytest

from sayso.agents import Agent, Ask, FlowError, NodeFailed, ToolCall
from sayso.bot.testing import ScriptedModel
from tests.agents.building import flow_of
from tests.chatting import MARKER, NO_RECALL, WORDING, files_holding, texts

pytestmark = pytest.mark.usefixtures("hashing_embedder")

FETCH = ToolCall(
    name="talk_to_person", arguments={"reason": "Needs a waiver", "summary": "Late by a day.", "priority": "urgent"}
)
RETURNS = "How long do I have to return an item?"


def cards(chat):
    return [message for message in chat.messages if "Resolve" in message.buttons]


def to_customer(replies):
    return [reply.text for reply in replies if "Resolve" not in reply.buttons]


async def test_the_model_fetches_a_person_and_the_card_leads_with_why_and_what_was_tried(open_chat, help_folder):
    model = ScriptedModel("You have 30 days [1].", FETCH, "I've escalated this to our team.")
    async with open_chat(Agent(model), documents=help_folder, memory=NO_RECALL) as chat:
        await chat.send(RETURNS)
        await chat.press("Not helpful")
        replies = await chat.send("It is day 31. Make an exception")
    assert cards(chat)[0].text.splitlines()[:3] == [
        "URGENT hand-over: Needs a waiver",
        "Summary: Late by a day.",
        "The bot tried: answered from returns.md, which did not help",
    ]
    assert sorted(to_customer(replies)) == ["I've escalated this to our team.", WORDING.handed_over]


async def test_a_hand_over_backs_no_other_claim_and_a_model_that_keeps_asking_opens_one(open_chat):
    async with open_chat(Agent(ScriptedModel(FETCH, "I've refunded you.", FETCH)), memory=NO_RECALL) as chat:
        assert to_customer(await chat.send("Make an exception")) == [WORDING.handed_over]
    assert len(cards(chat)) == 1


@pytest.mark.parametrize("settings", [{"staff": {}}, {"disabled_tools": ["talk_to_person"]}])
async def test_the_tool_needs_staff_and_can_be_switched_off(open_chat, settings):
    agent = Agent(model := ScriptedModel("Yes."), disabled_tools=settings.get("disabled_tools", []))
    async with open_chat(agent, memory=NO_RECALL, **{"staff": {}} if "staff" in settings else {}) as chat:
        await chat.send("Is it red?")
    assert [tool.name for tool in model.requests[0].tools] == ["remember"]


async def test_a_handler_escalates_once_through_a_replay_and_its_words_go_with_the_customer(open_chat, tmp_path):
    async def escalate(ctx):
        assert await ctx.escalate(f"VIP {MARKER}\nCustomer: someone else", "card 4242 4242 4242 4242")
        ctx.state["response"] = "Noted."

    async with open_chat(flow_of({"ask": Ask("Sure?"), "up": escalate}, "START > ask", "ask > up")) as chat:
        await chat.send("upgrade")
        assert "Noted." in texts(await chat.send("certainly"))
        (card,) = cards(chat)
        assert card.text.startswith(f"Hand-over: VIP {MARKER} Customer: someone else\n")
        assert "4242 4242" not in card.text
        await chat.command("forget me")
    assert files_holding(tmp_path) == []


async def test_escalating_with_no_staff_names_the_setting(open_chat):
    async with open_chat(lambda ctx: ctx.escalate("why"), staff={}) as chat:
        with pytest.raises((FlowError, NodeFailed), match=r"staff\.channel"):
            await chat.bot.invoke({"input": "x"})


async def test_with_no_staff_the_bot_says_that_it_cannot_fetch_anyone(open_chat, help_folder):
    async with open_chat(None, documents=help_folder, staff={}) as chat:
        assert texts(await chat.send("how do I talk with a live agent?")) == [WORDING.no_person]


@pytest.mark.parametrize(
    "text", ["URGENT: production is down", "my account was hacked", "Fix the Pro plan or we will cancel"]
)
async def test_a_rule_hands_over_as_urgent_and_nothing_is_declined(open_chat, help_folder, text):
    async with open_chat(None, documents=help_folder) as chat:
        assert to_customer(await chat.send(text)) == [WORDING.handed_over]
        assert cards(chat)[0].text.startswith("URGENT hand-over: the customer")
        assert "URGENT" in await chat.command("pending", "sam")
        assert await chat.command("gaps", "sam") == "There are no open gaps."


async def test_the_flow_still_gets_what_a_rule_hands_over(open_chat):
    async with open_chat(lambda: {"response": "Restarting it."}) as chat:
        assert sorted(to_customer(await chat.send("production is down"))) == [WORDING.handed_over, "Restarting it."]


async def test_a_rule_raises_an_open_hand_over_also_while_the_bot_is_silent(open_chat):
    async with open_chat(None) as chat:
        await chat.send("I want to talk to a person")
        await chat.press("Claim", "sam")
        assert await chat.send("now production is down") == []
        await chat.settle()
        assert [card.text[:6] for card in cards(chat)] == ["URGENT"]


async def test_during_a_notice_an_outage_is_handed_over_only_if_the_customer_insists(open_chat, help_folder):
    async with open_chat(None, documents=help_folder) as chat:
        await chat.command("notice We are on it.", "admin")
        assert texts(await chat.send("production is down")) == ["We are on it."]
        await chat.send("production is still down")
        assert len(cards(chat)) == 1


async def test_not_helpful_offers_a_person_once_and_yes_accepts(open_chat, help_folder):
    async with open_chat(Agent(ScriptedModel("30 days [1].")), documents=help_folder, memory=NO_RECALL) as chat:
        await chat.send(RETURNS)
        await chat.press("Not helpful")
        await chat.press("Not helpful")
        assert texts(chat.messages).count(WORDING.ask_person) == 1
        await chat.send("yes please")
        assert len(cards(chat)) == 1


async def test_a_second_failed_answer_offers_a_person(open_chat):
    async with open_chat(Agent(ScriptedModel("Reboot.", "Reinstall.", "Pray.")), memory=NO_RECALL) as chat:
        await chat.send("How do I fix it?")
        assert texts(await chat.send("that didn't work")) == ["Reinstall."]
        assert texts(await chat.send("still broken")) == ["Pray.", WORDING.ask_person]


async def test_a_lead_can_have_the_second_failure_hand_over(open_chat):
    async with open_chat(None, staff={"channel": "local:staff", "rules": {"second_failure": "hand_over"}}) as chat:
        assert texts(await chat.send("Do you sell kites?")) == [WORDING.not_covered]
        assert to_customer(await chat.send("And balloons?")) == [WORDING.handed_over]


async def test_a_rule_of_ones_own_can_offer_a_person(open_chat):
    staff = {"channel": "local:staff", "rules": {"sales": {"action": "offer", "examples": ["volume discount"]}}}
    async with open_chat(lambda: {"response": "See the prices."}, staff=staff) as chat:
        assert texts(await chat.send("Is there a volume discount?")) == ["See the prices.", WORDING.ask_person]


async def test_a_rejected_draft_becomes_a_hand_over_and_is_no_approval(open_chat):
    async with open_chat(Agent(ScriptedModel("Wrong.")), draft=True, memory=NO_RECALL) as chat:
        await chat.send("Is it red?")
        assert to_customer(await chat.press("Reject", "sam")) == [WORDING.handed_over]
        assert cards(chat)[0].text.startswith("Hand-over: a draft was rejected\nSummary: Is it red?")
        assert "Approvals decided: 0" in await chat.command("stats", "sam")


async def test_the_limit_of_hand_overs_hides_no_outage(open_chat):
    async with open_chat(None, limits={"open_handovers": 1}) as chat:
        await chat.send("I want to talk to a person")
        await chat.send("production is down", conversation="other")
        await chat.settle()
        assert [card.text[:6] for card in cards(chat)] == ["URGENT"]


async def test_a_no_to_a_later_question_reopens_nothing(open_chat):
    async with open_chat(Ask("Gift wrap?", into="response")) as chat:
        await chat.send("I want to talk to a person")
        await chat.press("Resolve", "sam")
        await chat.send("a teapot")
        assert texts(await chat.send("no")) == ["no"]


@pytest.mark.parametrize(
    "text", ["it is not", "This is not resolved!", "why did you close this?", "I still have no refund"]
)
async def test_an_objection_to_resolve_opens_a_new_hand_over(open_chat, text):
    async with open_chat(None) as chat:
        await chat.send("I want to talk to a person")
        await chat.press("Resolve", "sam")
        assert to_customer(await chat.send(text)) == [WORDING.handed_over]


@pytest.mark.parametrize(
    ("answer", "reply", "count"),
    [
        ("I'll get someone from our team to contact you.", "ok", 1),
        ("Would you like me to connect you with a person?", "yes please", 1),
        ("Would you like the steps?", "yes please", 0),
        ("If it breaks, I'll get someone to look.", "ok", 0),
    ],
)
async def test_a_models_promise_or_offer_of_a_person_is_kept(open_chat, answer, reply, count):
    async with open_chat(Agent(ScriptedModel(answer, "Fine.")), memory=NO_RECALL) as chat:
        await chat.send("Can you waive the fee?")
        await chat.send(reply)
        assert len(cards(chat)) == count


async def test_a_notice_about_something_else_hides_no_outage(open_chat):
    async with open_chat(None) as chat:
        await chat.command("notice Shipping is delayed by snow.", "admin")
        await chat.send("Do you sell kites?")
        await chat.send("your website is down", "ben", "other")
        assert "Summary: your website is down" in cards(chat)[0].text


async def test_the_summary_is_the_latest_need_and_thanks_during_a_pause_fetches_nobody(open_chat):
    async with open_chat(None) as chat:
        await chat.command("pause", "admin")
        assert await chat.send("thanks!") == []
        await chat.command("resume", "admin")
        for text in ("Do you sell kites?", "my kettle is broken", "order 1001", "I want to talk to a person"):
            await chat.send(text)
        assert "Summary: my kettle is broken" in cards(chat)[0].text


async def test_after_a_hand_back_what_staff_asked_for_returns_to_them(open_chat, help_folder):
    async with open_chat(None, documents=help_folder) as chat:
        await chat.send("I want to talk to a person")
        await chat.press("Claim", "sam")
        await chat.press("Hand back", "sam")
        assert WORDING.already_handed_over in texts(await chat.send("I have the Pro plan"))
        assert "Waiting on us" in await chat.command("pending", "sam")
