"""Search, transcripts and a customer's page."""

import json
import re
import time

import pytest

from sayso.agents import Agent, Ask, Flow, Say
from sayso.bot.admin import forget
from sayso.bot.testing import ScriptedModel
from sayso.memory.history import transcript, word_index
from tests.agents.building import flow_of
from tests.chatting import MARKER, WORDING, holding, refunds
from tests.fakes.server import until
from tests.nodes import echo

SAID = {
    "Élodie's KETTLE arrived dented": ["élodie", "ELODIE", "dented kettle", "kettles arriving"],
    "It is ORD-48213, I think": ["48213", "ord48213", "#48213"],
    "Номер №AB1234™": ["AB1234", "ab-1234"],
    "Мой заказ не пришёл": ["ЗАКАЗ", "пришел заказ"],
    "注文した急須が割れていました": ["急須", "割れ"],
    "أين طَلبي من Kettle": ["طلبي"],
    "Die Straße stimmt nicht": ["strasse", "nicht"],
}


def add_line(connection, text, number=1, person="slack:U1"):
    line = {"turn": number, "user_id": person, "role": "user", "author": "Zoë", "text": text}
    transcript.add_outside_runs(connection, "slack:D1", None, **line)


async def found(web, words, **filters):
    page = await web.open("/conversations", q=words, **filters)
    return [link.get_text() for link in page.soup.select("td.wide a")]


@pytest.mark.storage
@pytest.mark.one_platform
async def test_search_finds_words_in_any_case_script_and_order(any_console, harness):
    _, web = await any_console(echo)
    for text in SAID:
        await harness.runtime.database.write(add_line, text)
    for text, searches in SAID.items():
        for words in searches:
            assert await found(web, words) == [text], words
    for words in ("zoe", "u1", "slack:U1"):
        assert len(await found(web, words)) == len(SAID)
    assert await found(web, "dented заказ") == await found(web, "%") == []


async def test_search_finds_a_reply_to_a_question_and_what_staff_wrote(console, slack_harness):
    flow = flow_of({"ask": Ask("Which order?", into="order"), "thanks": Say("Noted.")}, "START > ask", "ask > thanks")
    chat, web = await console(flow)
    await slack_harness.replies(place := await chat.mention("ana", "It broke"))
    await chat.write("ana", "77310", place)
    await slack_harness.replies(place, 2)
    await chat.write("sam", "A courier will fetch it", place)
    await slack_harness.card("Resolve")
    assert await found(web, "77310") == ["77310"]
    assert await found(web, "sam courier") == ["A courier will fetch it"]
    assert await found(web, "77310", outcome="failed") == []
    page = await (await web.open("/conversations", q="77310")).follow("77310")
    assert "77310" in page.part("#here")
    assert "sam (staff)" in page.text


async def test_search_covers_the_whole_history_and_says_what_it_has_yet_to_index(console, slack_harness, monkeypatch):
    monkeypatch.setattr(word_index, "AT_A_TIME", 20)
    _, web = await console(echo)
    database = slack_harness.runtime.database
    await database.write(lambda connection: [add_line(connection, f"kettle {n}.", n) for n in range(300)])
    assert "still being indexed" in (await web.open("/conversations", q="kettle 0")).text
    await until(lambda: found(web, "kettle 0"))
    page, numbers = await web.open("/conversations", q="kettle"), []
    while "Older" in page.text:
        numbers += re.findall(r"kettle (\d+)\.", page.text)
        page = await page.follow("Older")
    assert list(map(int, numbers + re.findall(r"kettle (\d+)\.", page.text))) == list(range(300))[::-1]
    page, numbers = await web.open("/conversations/view", id="slack:D1"), []
    while "Earlier messages" in page.text:
        numbers = re.findall(r"kettle (\d+)\.", page.text) + numbers
        page = await page.follow("Earlier messages")
    assert list(map(int, re.findall(r"kettle (\d+)\.", page.text) + numbers)) == list(range(300))


@pytest.mark.storage
@pytest.mark.one_platform
@pytest.mark.parametrize("how", ["forget", "retention", "delete"])
async def test_an_erasure_reaches_the_index(any_console, harness, how):
    chat, web = await any_console(echo)
    await harness.replies(await chat.direct("ana", MARKER))
    await harness.drained()
    assert await found(web, MARKER)
    database, profile = harness.runtime.database, harness.runtime.profile
    if how == "forget":
        confirmation = await (await web.open("/customers/view", id=chat.person("ana"))).follow("Forget this person")
        assert "Nothing was erased" in (await confirmation.press("Forget")).text
        assert "Erased" in (await confirmation.press("Forget", is_sure="yes")).part("[role=status]")
        assert holding(harness) == []
    elif how == "retention":
        await database.write(forget.erase_before, profile.settings, profile.policies, time.time(), ["slack"])
    else:
        await chat.delete(chat.posts[0])
        await until(lambda: not chat.unacked)
    assert await found(web, MARKER) == []
    count = "SELECT count(*) FROM message_words"
    assert await database.read(lambda connection: connection.exec_driver_sql(count).scalar()) == 0


async def test_the_list_is_paged_and_its_filter_has_every_outcome(console):
    chat, web = await console(
        Flow.of(lambda state: state.update(response="ok")),
        staff={"channel": None, "members": []},
        approvals={"channel": "slack:C0STAFF"},
    )
    places = [await chat.direct(f"user{number}", f"question {number}.") for number in range(29)]
    await until(lambda: all(chat.said(place) for place in places))
    await chat.command("admin", "pause")
    place = await chat.direct("ana", "question 29.")
    await until(lambda: chat.said(place))
    first = await web.open("/conversations")
    assert sorted(map(int, re.findall(r"question (\d+)\.", first.text + (await first.follow("Older")).text))) == list(
        range(30)
    )
    assert "paused" in first.part("[name=outcome]")
    assert await found(web, "", outcome="paused") == ["question 29."]


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_transcript_shows_sources_feedback_and_what_was_held_back(console, slack_harness, help_folder):
    model = ScriptedModel("Within 90 days [1].", "Within 30 days [1].")
    chat, web = await console(Agent(model), documents=help_folder)
    (reply,) = await slack_harness.replies(await chat.direct("ana", "When can I return an item after delivery?"))
    await chat.press("ana", reply, "Not helpful")
    await slack_harness.told_privately("ana")
    page = await web.open("/conversations/view", id="slack:D0ANA")
    assert "Source: returns.md" in page.part(".said.bot")
    assert "Within 90 days" in page.part(".said.held")
    assert "not helpful" in page.part(".how > summary")
    assert [("returns.md" in hit.get_text()) for hit in page.soup.select(".hits li:has(.cited)")] == [True]


async def test_a_transcript_and_the_customers_page_show_who_did_what(console, slack_harness):
    chat, web = await console(refunds(lambda _: None))
    place = await chat.direct("ana", "20")
    await chat.press("lead", await slack_harness.card(), "Approve")
    await slack_harness.replies(place, 2)
    await chat.write("ana", "I want to talk to a human", place)
    case = await slack_harness.card("Claim")
    await slack_harness.replies(place, 3)
    await chat.press("sam", case, "Claim")
    await until(lambda: "Claim" not in case.buttons)
    await chat.press("sam", case, "Resolve")
    await slack_harness.replies(place, 4)
    text = (await web.open("/conversations/view", id="slack:D0ANA")).text
    expected = ["Approval asked for", "Approved by lead", "Paid 20.", "Handed over", WORDING.handed_over]
    expected += ["sam chose Claim", "Resolved by sam", WORDING.resolved]
    assert sorted(expected, key=text.index) == expected
    assert text.count("Paid 20.") == 2  # the reply, and the step that made it
    customer = await web.open("/customers/view", id=chat.person("ana"))
    assert all(part in customer.text for part in ("Messages: 2", "Resolved by sam", "Approved by lead"))
    lines = (await customer.follow("Export their data")).response.text.splitlines()
    assert json.loads(lines[0])["text"] == "20"


@pytest.mark.storage
@pytest.mark.one_platform
async def test_the_filter_finds_a_hand_over_whatever_began_it(any_console, harness):
    chat, web = await any_console(echo)
    for name, text in {"ana": "Hello there", "bo": "URGENT: production is down", "cy": "Where is it?"}.items():
        await harness.replies(await chat.direct(name, text))
    await harness.replies(await chat.direct("cy", "I want to talk to a human"), 2)
    await harness.card("Claim", count=2)
    assert [text.strip() for text in await found(web, "", outcome="handed over")] == [
        "I want to talk to a human",
        "URGENT: production is down",
    ]
    assert "handed over" in (await web.open("/conversations", q="production", outcome="handed over")).part("table")


@pytest.mark.usefixtures("hashing_embedder")
async def test_staff_cannot_read_limited_documents_through_a_conversation(console, slack_harness, help_folder):
    (internal := help_folder.with_name("internal")).mkdir()
    (internal / "margins.md").write_text("# Margins\n\nOur margin on kettles is 60 per cent.")
    chat, web = await console(None, documents=[help_folder, {"path": internal, "channels": ["slack:C0SUPPORT"]}])
    await slack_harness.replies(place := await chat.mention("ana", "What is our margin on kettles?"))
    link = (await web.open("/conversations", q="60")).soup.select_one("td.wide a")["href"]
    await web.log_in(chat, "sam")
    for path in ("/conversations", "/conversations?q=margin", link):
        text = (await web.open(path)).text
        assert ("kettles" in text, "only for admins" in text) == (False, True), path
    await chat.write("ana", "I want to talk to a human", place)
    await slack_harness.card("Claim")
    page = await web.open(link)  # the card has shown staff these messages
    assert ("kettles" in page.text, page.soup.select(".how")) == (True, [])
