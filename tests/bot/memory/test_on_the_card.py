import pytest

from sayso.agents import Agent
from sayso.bot.testing import ScriptedModel
from tests.bot.handovers import desk
from tests.bot.memory.remembering import facts_in, keeping_model, prompt_for, prompt_of
from tests.chatting import MARKER, NO_RECALL, holding, texts
from tests.fakes.server import until

pytestmark = pytest.mark.usefixtures("hashing_embedder")


@pytest.mark.storage
async def test_staff_see_and_correct_the_facts_that_may_be_shown_in_the_conversation(harness):
    model = keeping_model()
    chat = await desk.start(harness, Agent(model))
    await prompt_for(harness, model, "ana", "[version=10.10.7] [plan=Free] [os=<!here> *Linux*]")
    await prompt_for(harness, model, "ana", f"[problem={MARKER}]", is_direct=True)
    _, card = await desk.hand_over(chat)
    assert "version: 10.10.7" in card.text
    assert MARKER not in card.text

    held = await chat.edit("sam", card, "Correct facts", facts="version: 10.10.8\n\n- Region: EU\nplan: Free")
    assert held["facts"].splitlines() == ["os: <!here> *Linux*", "plan: Free", "version: 10.10.7"]
    await until(lambda: "10.10.8" in card.text)
    assert "Linux" not in card.text
    shown = facts_in(await prompt_for(harness, model, "ana"))
    assert 'corrected by our staff, "version: 10.10.8"' in shown
    assert "region: EU" in shown
    assert "Linux" not in shown

    await chat.command("ana", "memory remove region")
    await until(lambda: "region" not in card.text)
    await desk.press(chat, "sam", card, "Resolve", "Resolved")
    assert "10.10.8" not in card.text


@pytest.mark.one_platform
async def test_a_colleagues_fact_is_left_nowhere_after_the_card_has_closed(harness):
    model = keeping_model()
    channels = {desk.support_channel(harness.platform): {"account": "Acme"}}
    chat = await desk.start(harness, Agent(model), channels=channels)
    _, card = await desk.hand_over(chat, "ben")
    await prompt_for(harness, model, "ana", f"[server={MARKER}]")
    await until(lambda: MARKER in card.text)
    await desk.press(chat, "sam", card, "Resolve", "Resolved")
    await chat.command("ana", "forget me")
    await until(lambda: not holding(harness))


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("plan: Pro\nthey are nice", "Line 2 has no topic"),
        ("https://example.com", "Line 1 has no topic"),
        ("plan: Pro\nPlan: Team", "Line 2 repeats a topic"),
        (f"plan: {'x' * 400}", "Line 1 is too long"),
    ],
)
async def test_a_form_that_is_not_clear_changes_nothing(open_chat, typed, problem):
    async with open_chat(Agent(keeping_model()), memory=NO_RECALL) as chat:
        await chat.send("[plan=Free]", "ana")
        await chat.send(desk.PERSON, "ana")
        assert problem in str(texts(await chat.press("Correct facts", "sam", form={"facts": typed})))
        assert "Only staff" in str(texts(await chat.press("Correct facts", "ana", form={"facts": "plan: Pro"})))
        assert "plan: Free" in await chat.command("memory", "ana")
        await chat.press("Correct facts", "sam", form={"facts": "None"})
        assert "plan: Free" not in await chat.command("memory", "ana")


@pytest.mark.one_platform
async def test_a_form_that_was_opened_before_a_change_does_not_undo_it(harness):
    model = keeping_model()
    chat = await desk.start(harness, Agent(model))
    await prompt_for(harness, model, "ana", "[plan=Free]")
    _, card = await desk.hand_over(chat)
    await chat.press("kim", card, "Correct facts")
    stale = chat.forms[-1]
    await chat.edit("sam", card, "Correct facts", facts="plan: Pro\nos: Linux")
    await until(lambda: "Linux" in card.text)
    typed = {"facts": {"facts": {"type": "plain_text_input", "value": "plan: Team"}}}
    view = stale | {"id": "V0STALE", "state": {"values": typed}}
    await chat._interact("interactive", "kim", {"type": "view_submission", "view": view})
    assert "changed while the form was open" in await harness.told_privately("kim")
    assert "Linux" in card.text


async def test_a_full_card_keeps_within_the_platforms_limits(harness):
    def handle(ctx):
        ctx.facts.update({f"topic {number}": "word " * 59 for number in range(120)})
        ctx.state["response"] = "Noted."

    chat = await desk.start(harness, handle)
    await harness.replies(await chat.mention("ana", "here is all about me"))
    _, card = await desk.hand_over(chat)
    assert "97 more" in card.text
    held = await chat.edit("sam", card, "Correct facts", facts="none")
    await until(lambda: f"{97 - len(held['facts'].splitlines())} more" in card.text)


async def test_a_suggested_reply_is_written_with_the_facts(open_chat):
    model = ScriptedModel([*keeping_model().answers[:2], "Upgrade in Docker."])
    async with open_chat(Agent(model), memory=NO_RECALL) as chat:
        await chat.send("[setup=Docker]", "ana", "one")
        await chat.send("I want to talk to a person about how to upgrade", "ana", "two")
        await chat.press("Suggest a reply", "sam")
    assert "Docker" in facts_in(prompt_of(model.requests[-1]))


@pytest.mark.parametrize("account", [{}, {"account": "Acme"}])
async def test_a_correction_on_the_card_of_a_direct_message_stays_private(harness, account):
    model = keeping_model()
    chat = await desk.start(harness, Agent(model), channels={desk.support_channel(harness.platform): account})
    await prompt_for(harness, model, "ana", "[server=tank]")
    _, card = await desk.hand_over(chat, is_direct=True)
    await chat.edit("sam", card, "Correct facts", facts=f"server: {MARKER}")
    await until(lambda: MARKER in card.text)
    assert MARKER not in await prompt_for(harness, model, "ana")
    assert MARKER not in await prompt_for(harness, model, "ben")
