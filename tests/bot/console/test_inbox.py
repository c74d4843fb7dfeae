"""Staff work on cases in the console."""

import asyncio
import re

import pytest

from sayso.agents import Agent
from tests.chatting import WORDING, texts
from tests.fakes.server import until
from tests.nodes import echo

PERSON = "I want to talk to a human"


async def open_case(harness, web, chat):
    await harness.replies(place := await chat.direct("ana", PERSON))
    await web.log_in(chat, "sam")
    return place, await first_case(web)


async def first_case(web):
    return await web.open((await web.open("/inbox")).soup.select_one("#cases td.wide a")["href"])


@pytest.mark.storage
async def test_staff_claim_assign_reply_and_resolve_as_on_the_card(any_console, harness):
    chat, web = await any_console(echo)
    place, page = await open_case(harness, web, chat)
    card = await harness.card("Claim")
    page = await page.press("Claim", reply="Hello An")
    assert page.field("reply") == "Hello An"
    await until(lambda: "Claimed by sam" in card.text)
    page = await page.press("Assign", owner=chat.person("tess"))
    assert "Claimed by tess" in page.text
    assert "sam chose Assign to tess" in page.part("#messages")
    assert "not been sent" in (await page.press("Resolve")).part("[role=alert]")
    pages = await asyncio.gather(*(page.press("Send reply", reply="Hello Ana") for _ in range(2)))
    assert [(each.part("[role=status]"), each.field("reply")) for each in pages] == [
        ("Your reply is on its way.", "")
    ] * 2
    assert "No open case" in (await pages[0].press("Resolve")).text
    await harness.drained()
    said = texts(chat.said(place))
    assert ([text.endswith("Hello Ana") for text in said], WORDING.resolved in said[-1]) == ([False, True, False], True)


async def test_a_stale_page_resolves_nothing_unread_and_loses_no_reply(console, slack_harness):
    chat, web = await console(echo)
    place, stale = await open_case(slack_harness, web, chat)
    await chat.write("ana", "and the lid is missing", place)
    await slack_harness.replies(place, 2)
    page = await stale.press("Resolve")
    assert "has written since" in page.part("[role=alert]")
    assert "the lid is missing" in page.part("#messages")
    await page.press("Resolve")
    page = await stale.press("Send reply", reply="A careful reply")
    assert ("no longer applies" in page.part("[role=alert]"), page.field("reply")) == (True, "A careful reply")
    assert "not staff" not in page.text


async def test_a_case_cannot_be_given_to_a_customer(console, slack_harness):
    chat, web = await console(echo)
    _, page = await open_case(slack_harness, web, chat)
    assert "not staff" in (await page.press("Assign", owner=chat.person("ben"))).part("[role=alert]")


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_suggestion_is_added_to_what_was_typed_and_is_not_sent(console, slack_harness, help_folder):
    chat, web = await console(Agent(), documents=help_folder)
    await slack_harness.replies(place := await chat.direct("ana", "When can I return an item after delivery?"))
    await chat.write("ana", PERSON, place)
    await slack_harness.replies(place, 2)
    page = await (await first_case(web)).press("Suggest a reply", reply="Hello Ana,")
    assert page.field("reply") == "Hello Ana,\n\nYou can return an item within 30 days of delivery."
    await slack_harness.drained()
    assert texts(chat.said(place))[1:] == [WORDING.handed_over]


async def test_cases_are_listed_by_priority_and_waiting_time_with_their_account(console, slack_harness):
    chat, web = await console(echo, channels={"slack:C0SUPPORT": {"account": "Acme"}})
    for name, send in {"ana": chat.direct, "ben": chat.direct, "cy": chat.mention}.items():
        await slack_harness.replies(place := await send(name, f"My parcel has not come, says {name}"))
        await chat.write(name, PERSON, place)
        await slack_harness.replies(place, 2)
    await (await (await web.open("/inbox")).follow("says cy")).press("Make urgent")
    await (await (await web.open("/inbox")).follow("says ben")).press("Claim")
    page = await web.open("/inbox")
    assert [link.get_text().split()[-1] for link in page.soup.select("#cases td.wide a")] == ["cy", "ana", "ben"]
    assert "Acme" in page.part("#cases")
    assert "Open cases: 1" in (await page.follow("Mine")).text
    assert "Open cases: 2" in (await page.follow("Unclaimed")).text
    assert "Urgent cases: 1" in (await web.open("/")).part("#attention")
    assert "Conversations 1" in " ".join(
        (await web.open("/", of="account Acme")).soup.select_one(".figures").stripped_strings
    )


async def test_a_reply_that_is_not_delivered_leaves_the_customer_waiting(console, slack_harness):
    chat, web = await console(echo)
    _, page = await open_case(slack_harness, web, chat)
    card = await slack_harness.card("Claim")
    chat.closed_channels.add("D0ANA")
    await page.press("Send reply", reply="Hello Ana")
    await until(lambda: "the last reply was not delivered" in card.text)
    assert re.search("not delivered.* on us", (await web.open("/inbox")).part("#cases"))
    assert "First response, median: none" in await chat.command("sam", "report")
    page = await (await first_case(web)).press("Wait on customer")
    assert "Send it again" in page.part("[role=alert]")
    chat.closed_channels.clear()
    page = await (await page.press("Send reply", reply="Hello Ana")).press("Wait on customer")
    assert "Waiting on the customer" in page.part("#about")
    assert "First response, median: none" not in await chat.command("sam", "report")


async def test_a_waiting_customer_is_not_handed_back_to_a_paused_bot(console, slack_harness):
    chat, web = await console(echo)
    _, page = await open_case(slack_harness, web, chat)
    await chat.command("admin", "pause")
    page = await (await page.press("Claim")).press("Hand back")
    assert "the bot is paused" in page.part("[role=alert]")
    page = await (await page.press("Send reply", reply="It takes three days.")).press("Hand back")
    assert "Handed back" in page.part("#about")


async def test_a_reply_waits_until_a_colleagues_has_been_seen(console, slack_harness):
    chat, web = await console(echo)
    place, stale = await open_case(slack_harness, web, chat)
    await chat.edit("tess", await slack_harness.card("Claim"), "Reply to customer", reply="I am on it")
    await slack_harness.replies(place, 2)
    page = await stale.press("Send reply", reply="Me too")
    assert ("colleague has just replied" in page.part("[role=alert]"), page.field("reply")) == (True, "Me too")
    assert "on its way" in (await page.press("Send reply")).part("[role=status]")


async def test_a_case_shows_the_notes_under_its_card_and_a_block(any_console, harness):
    chat, web = await any_console(echo)
    await harness.replies(await chat.direct("ana", PERSON))
    under_card = chat.under(await harness.card("Claim"))
    await chat.direct("ana", "Is anyone there?")
    await until(lambda: chat.said(under_card))
    await chat.write("tess", "Known fraud, do not refund", under_card)
    await chat.command("admin", f"block {chat.person('ana')}")
    page = await first_case(web)
    assert re.fullmatch("tess · .* UTC Known fraud, do not refund", page.part("#about .said"))
    assert "blocked" in page.part("#known")


async def test_a_reply_to_an_erased_case_is_given_back(console, slack_harness):
    chat, web = await console(echo)
    _, page = await open_case(slack_harness, web, chat)
    await chat.command("admin", f"forget {chat.person('ana')}")
    page = await page.press("Send reply", reply="A careful reply")
    assert (page.text.count("That case is gone"), "A careful reply" in page.part("#unsent")) == (1, True)
