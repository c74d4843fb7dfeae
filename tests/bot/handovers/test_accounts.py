"""A channel that belongs to a company, and who may get an answer that staff have saved."""

import pytest

from sayso.agents import Agent
from sayso.bot import Bot
from sayso.bot.handovers.saving import personal_details
from sayso.bot.testing import ScriptedModel
from sayso.config import ConfigError
from sayso.memory.maintenance import ledger
from tests.bot.handovers.desk import DAY, PERSON, card, hand_over, press, say, shown, start, support_channel
from tests.chatting import MARKER, NO_RECALL, WORDING, back_up, holding, refunds, restore
from tests.fakes.server import until

pytestmark = pytest.mark.usefixtures("hashing_embedder")

QUESTION = "Do you offer gift wrapping?"


def acme(chat):
    return {
        support_channel(chat): {"account": {"name": "Acme", "owner": chat.person("joe"), "notes": "Renews in May."}}
    }


async def test_the_prompt_and_the_card_show_the_account_and_its_owner_is_mentioned(harness):
    chat = harness.platform
    await start(harness, Agent(model := ScriptedModel("Yes.")), channels=acme(chat), memory=NO_RECALL)
    await harness.replies(await chat.mention("ana", "Is it red?"))
    assert "Acme" in model.requests[0].messages[0].text
    assert "Renews in May." in model.requests[0].messages[0].text
    _, case = await hand_over(chat)
    assert "Account: Acme\nNotes: Renews in May." in case.text
    assert case.mentioned == {chat.person("joe")}
    await press(chat, "joe", case, "Claim", "Claimed by joe")


async def test_a_handler_and_an_approval_card_have_the_account(open_chat):
    channels = {"local:a": {"account": "Acme"}, "local:b": {"account": {"name": "Acme", "notes": "Big."}}}
    async with open_chat(
        lambda ctx: {"response": ctx.account.notes if ctx.account else "none"}, channels=channels
    ) as chat:
        assert [(await chat.send("which?", conversation=name))[0].text for name in "ac"] == ["Big.", "none"]
    async with open_chat(refunds(print), channels=channels) as chat:
        assert "Account: Acme" in (await chat.send("5", conversation="a"))[-1].text


@pytest.mark.parametrize(
    ("second", "error"),
    [
        ({"name": "Acme", "owner": "local:kim"}, "two owners"),
        ({"name": "Zeta", "owner": "slack:group:S0A"}, "one person"),
    ],
)
def test_an_account_has_one_owner(second, error):
    channels = {"local:a": {"account": {"name": "Acme", "owner": "local:sam"}}, "local:b": {"account": second}}
    with pytest.raises(ConfigError, match=error):
        Bot(channels=channels, staff={"channel": "local:staff"})


@pytest.mark.storage
async def test_a_colleague_is_the_customer_too(harness):
    chat = harness.platform
    await start(harness, channels=acme(chat))
    (declined,) = await harness.replies(place := await chat.mention("ana", QUESTION))
    await chat.write("ben", "And do you sell kites?", place)
    await harness.replies(place, 2)
    await chat.press("ben", declined, "Talk to a person")
    case = await card(chat)
    await shown(chat, place, WORDING.handed_over)
    elsewhere = await say(harness, "cy", f"the lid is missing too, {MARKER}")
    await shown(chat, chat.under(case), MARKER)
    assert not chat.said(chat.under(elsewhere))
    await chat.press("joe", case, "Resolve")
    await press(chat, "cy", await shown(chat, place, WORDING.ask_rating), "Good", WORDING.feedback_thanks)
    await chat.command("cy", "forget me")
    assert holding(harness) == []


async def save(harness, place, case, reply, **form):
    chat = harness.platform
    await chat.edit("sam", case, "Reply to customer", reply=reply)
    await harness.card("Save as answer")
    await chat.edit("sam", case, "Save as answer", question=QUESTION, **form)
    await harness.told_privately("sam")
    await press(chat, "sam", case, "Resolve", "Resolved")
    await shown(chat, place, WORDING.resolved)


async def test_an_answer_from_an_accounts_channel_stays_there_and_the_form_points_out_details(harness):
    chat = harness.platform
    await start(harness, channels=acme(chat))
    await save(harness, *await hand_over(chat), "Yes Ana, use SAVE20 for free wrapping.")
    assert "Ana, SAVE20" in chat.hints()
    assert "SAVE20" in (await harness.replies(await chat.mention("ben", QUESTION)))[0].text
    assert "SAVE20" not in (await harness.replies(await chat.direct("cy", QUESTION)))[0].text
    assert "only Acme" in await chat.command("sam", "answers")


@pytest.mark.storage
async def test_an_answer_from_a_direct_message_is_for_that_person_in_private_and_goes_with_them(harness):
    chat = await start(harness)
    place, case = await hand_over(chat, is_direct=True)
    await save(harness, place, case, f"For you, {MARKER}.")
    for other in (await chat.direct("ben", QUESTION), await chat.mention("ana", QUESTION)):
        assert MARKER not in (await harness.replies(other))[0].text
    await chat.write("ana", QUESTION, place)
    await shown(chat, place, "saved answer 1")
    await chat.command("ana", "forget me")
    assert holding(harness) == []


async def test_staff_can_choose_everyone(harness):
    chat = await start(harness)
    await save(harness, *await hand_over(chat, is_direct=True), "It is free.", readers="everyone")
    assert "It is free." in (await harness.replies(await chat.direct("ben", QUESTION)))[0].text


async def test_an_unedited_answer_with_a_code_from_an_open_channel_reaches_no_stranger(slack_harness):
    chat = await start(slack_harness)
    await save(slack_harness, *await hand_over(chat, text=PERSON), "Hi Ana, your code is WRAP-7731.")
    assert "WRAP" not in (await slack_harness.replies(await chat.mention("ben", QUESTION)))[0].text


@pytest.mark.parametrize(
    ("text", "details"),
    [
        ("Hi Maria, I sent it to 12 Baker Street.", ["Maria", "12 Baker Street"]),
        ("mail jo@example.com or ring +44 20 7946 0958", ["jo@example.com", "+44 20 7946 0958"]),
        ("ana, order 1001 gets the code SPRING", ["ana", "order 1001", "SPRING"]),
        ("it's at 14 mill lane, LS1 4AB. Door PIN is 4471", ["14 mill lane", "LS1 4AB", "PIN is 4471"]),
        ("use voucher sorrytea, or ask mrs okafor", ["use voucher sorrytea", "mrs okafor"]),
        ("Enter the code at checkout.", []),
        ("Hi there, wrapping costs $12000.50 and takes 3 to 5 days.", []),
    ],
)
def test_names_addresses_and_codes_are_pointed_out(text, details):
    assert personal_details(text, {"Ana Lopez"}) == details


async def test_a_command_on_slack_is_taken_as_it_was_typed(slack_harness):
    chat = await start(slack_harness)
    await chat.command("sam", "answers add Is shop.example.com down? | No & never")
    assert "Is shop.example.com down? (for everyone)\n   No & never" in await chat.command("sam", "answers")


async def test_details_that_are_typed_into_the_form_or_a_later_edit_reach_nobody_else(slack_harness):
    chat = await start(slack_harness)
    await save(slack_harness, *await hand_over(chat), "Yes.", answer="Yes, write to ana@corp.example")
    assert "corp.example" not in (await slack_harness.replies(await chat.direct("ben", QUESTION)))[0].text
    await chat.command("sam", f"answers edit 1 Yes, {MARKER}.")
    await chat.command("ana", "forget me")
    assert holding(slack_harness) == []


async def test_a_colleague_confirms_an_answer_in_words(open_chat, help_folder):
    async with open_chat(None, documents=help_folder, channels={"local:main": {"account": "Acme"}}) as chat:
        await chat.send("Can I return an item?", "ana")
        await chat.send("that worked, thanks", "ben")
        assert "confirmed: 1" in await chat.command("report", "sam")


async def test_a_problem_in_the_channel_goes_under_the_open_card_and_ends_the_wait(slack_harness, clock):
    chat = slack_harness.platform
    await start(slack_harness, channels={support_channel(chat): {"account": "Acme", "answer": "questions"}})
    place, case = await hand_over(chat)
    await say(slack_harness, "sam", "Which error?", place)
    await press(chat, "sam", case, "Wait on customer", "Waiting on the customer")
    await say(slack_harness, "ana", "The tills show error E42")
    await shown(chat, chat.under(case), "E42")
    assert "Waiting on us" in case.text
    assert "goes to staff soon" not in await chat.command("sam", "pending")


@pytest.mark.parametrize("is_database_lost", [False, True])
async def test_a_restore_brings_back_no_answer_that_staff_have_withdrawn(open_chat, is_database_lost):
    async with open_chat(None) as chat:
        for text in ("add Wrap? | Use SAVE20.", "add Returns? | 90 days.", "add Kites? | No."):
            await chat.command(f"answers {text}", "sam")
        await back_up(chat.bot)
        for text in ("remove 1", "edit 2 30 days.", "add Tea? | Yes."):
            await chat.command(f"answers {text}", "sam")
        before = await chat.command("answers", "sam")
        await until(lambda: len(ledger.load(chat.bot.settings.data_dir).tombstones) == 2)
    if is_database_lost:
        for file in chat.bot.settings.data_dir.glob("sayso.db*"):
            file.unlink()
    await restore(chat.bot)
    async with open_chat(None) as chat:
        after = await chat.command("answers", "sam")
    assert after == ("3. Kites? (for everyone)\n   No." if is_database_lost else before)


async def test_retention_reaches_an_answer_for_one_person_and_no_other(slack_harness, clock):
    chat = await start(slack_harness, memory={"retention": "30d"})
    await save(slack_harness, *await hand_over(chat, is_direct=True), f"For you, {MARKER}.")
    await chat.command("sam", "answers add Kites? | No.")
    await slack_harness.stop()
    clock.advance(31 * DAY)
    await start(slack_harness, memory={"retention": "30d"})
    await until(lambda: holding(slack_harness) == [])
    assert "Kites?" in await chat.command("sam", "answers")


async def test_an_answer_that_quotes_the_accounts_notes_is_held_back(open_chat):
    channels = {
        "local:a": {"account": {"name": "Acme", "notes": "Enterprise plan. Likely to leave us, so be careful."}}
    }
    model = ScriptedModel("It says: likely to leave us; so be careful!", "You are on the Enterprise plan.")
    async with open_chat(Agent(model), channels=channels, memory=NO_RECALL) as chat:
        (reply,) = await chat.send("What do you know about us?", conversation="a")
    assert reply.text == "You are on the Enterprise plan."


async def test_an_answer_that_the_form_replaces_reaches_the_ledgers_file(slack_harness):
    chat = await start(slack_harness)
    await chat.command("sam", f"answers add {QUESTION} | No.")
    await save(slack_harness, *await hand_over(chat), "It is free.")
    await until(lambda: [kind for kind, *_ in ledger.load(slack_harness.folder / "data").tombstones] == ["answer"])
