"""The Knowledge pages, and the editor of an answer."""

import asyncio

import pytest

from sayso.agents import Agent
from sayso.memory.http import ServiceError
from sayso.memory.knowledge.embedder import LocalEmbedder
from sayso.memory.records import proposals, saved_answers
from tests.chatting import MARKER, holding

pytestmark = pytest.mark.usefixtures("hashing_embedder")

GAP = "Do you engrave teapots?"


async def saved(harness):
    return [one.content for one in await harness.runtime.database.read(saved_answers.everything)]


@pytest.fixture
async def with_a_gap(console, slack_harness, help_folder):
    chat, web = await console(Agent(), documents=help_folder)
    await slack_harness.replies(await chat.direct("ana", GAP))
    return chat, web


async def test_a_gap_that_is_answered_in_two_tabs_shows_both_texts(with_a_gap, slack_harness):
    page = await with_a_gap[1].open("/knowledge")
    first, second = await page.follow("Write the answer"), await page.follow("Write the answer")
    assert "No gaps" in (await first.press("Save", answer="Yes.")).text
    conflict = await second.press("Save", question=GAP.lower(), answer="No.")
    assert ("Yes." in conflict.part("#current"), conflict.field("answer")) == (True, "No.")
    assert await saved(slack_harness) == [(GAP, "Yes.", None)]
    await conflict.press("Replace it with this")
    assert await saved(slack_harness) == [(GAP.lower(), "No.", None)]
    earlier = await (await with_a_gap[1].open("/knowledge/removed")).follow("Bring back")
    await earlier.press("Replace it with this")
    assert await saved(slack_harness) == [(GAP, "Yes.", None)]


async def test_a_gap_on_a_saved_answer_opens_that_answer(console, slack_harness, help_folder):
    chat, web = await console(Agent(), documents=help_folder)
    await web.add_answer(GAP, "Yes, in a week.")
    (reply,) = await slack_harness.replies(await chat.direct("ana", GAP))
    await chat.press("ana", reply, "Not helpful")
    await slack_harness.told_privately("ana")
    editor = await (await web.open("/knowledge")).follow("Write the answer")
    assert ("it did not help" in editor.text, editor.field("answer")) == (True, "Yes, in a week.")
    assert "No gaps" in (await editor.press("Save", answer="Yes, in a week, for 5 USD.")).text
    assert await saved(slack_harness) == [(GAP, "Yes, in a week, for 5 USD.", None)]


async def test_a_stale_editor_changes_and_removes_nothing(console, slack_harness):
    _, web = await console(None)
    stale = await (await web.add_answer("Returns?", "Within 300 days.")).follow("Edit")
    await stale.press("Save", answer="Within 30 days.")
    for label in ("Save", "Remove"):
        page = await stale.press(label, answer="Within 300 days!")
        assert "nothing was saved" in page.part("[role=alert]")
        assert ("Within 30 days." in page.part("#current"), page.field("answer")) == (True, "Within 300 days!")
    assert await saved(slack_harness) == [("Returns?", "Within 30 days.", None)]


async def test_a_double_click_saves_once_and_is_no_failure(console, slack_harness):
    _, web = await console(None)
    editor = await (await web.add_answer("Returns?", "Within 300 days.")).follow("Edit")
    pages = await asyncio.gather(*(editor.press("Save", answer="Within 30 days.") for _ in range(2)))
    pages.append(await editor.press("Save", answer="Within 30 days."))
    assert {page.part("[role=status]") for page in pages} == {"Answer 1 is saved."}
    assert len(await slack_harness.runtime.database.read(saved_answers.removed)) == 1


@pytest.mark.storage
@pytest.mark.one_platform
async def test_a_removed_answer_comes_back_for_the_same_readers_until_its_person_is_forgotten(any_console, harness):
    chat, web = await any_console(None)
    own = ("My code?", MARKER, chat.person("ana"))
    await harness.runtime.database.write(saved_answers.save, *own)
    stale = await web.open("/knowledge/answers", id=1)
    removed = await stale.press("Remove")
    assert await saved(harness) == []
    conflict = await stale.press("Save", answer=f"{MARKER}!")
    assert ("was removed" in conflict.text, conflict.field("answer")) == (True, f"{MARKER}!")
    await removed.press("Undo")
    assert await saved(harness) == [own]
    await (await web.open("/knowledge/answers", id=1)).press("Remove")
    await chat.command("ana", "forget me")
    assert "Nothing has been removed" in (await web.open("/knowledge/removed")).text
    assert holding(harness) == []


async def test_masking_is_announced(console):
    _, web = await console(None)
    page = await web.add_answer("Test card?", "Use 4111 1111 1111 1111.")
    assert "was masked" in page.part("[role=status]")
    assert "4111 1111 1111 1111" not in page.text


async def test_with_the_embedder_down_an_answer_is_saved_and_its_gap_closes(with_a_gap, slack_harness, monkeypatch):
    async def down(*_):
        raise ServiceError("the embedder is down")

    chat, web = with_a_gap
    await slack_harness.replies(await chat.direct("ben", "Who won the cup in 1966?"))
    monkeypatch.setattr(LocalEmbedder, "vectors", down)
    page = await web.open("/knowledge", q="returns")
    assert "returns.md" in page.part("#results")
    page = await (await page.follow("Write the answer")).press("Save", answer="England.")
    assert page.part("[role=status]") == "Saved as answer 1."
    assert ("1966" in page.part("#gaps"), GAP in page.part("#gaps")) == (False, True)
    assert (await web.open("/")).status == 200


async def test_a_gap_is_dismissed_and_comes_back(with_a_gap):
    page = await (await with_a_gap[1].open("/knowledge")).press("Dismiss")
    assert GAP not in page.part("#gaps")
    assert GAP in (await page.press("Undo")).part("#gaps")


async def test_a_proposal_is_dismissed_brought_back_and_accepted(console, slack_harness):
    _, web = await console(None)
    proposal = proposals.Proposal("slack:D1", "", "Engraving?", "Soon.", "slack:U1", False, [])
    await slack_harness.runtime.database.write(proposals.add, proposal)
    page = await (await (await web.open("/knowledge")).follow("Review")).press("Dismiss")
    assert "Engraving?" not in page.text
    page = await (await web.open("/knowledge/removed")).press("Propose again")
    await (await page.follow("Review")).press("Save", answer="A week.")
    assert await saved(slack_harness) == [("Engraving?", "A week.", "slack:U1")]


async def test_sources_show_all_that_was_left_out_and_each_document_as_it_was_indexed(console, help_folder):
    for number in range(38):
        (help_folder / f"logo{number}.png").write_bytes(b"x")
    (help_folder / "fees.mdx").write_text("Fees: <FeeTable />")
    (internal := help_folder.with_name("internal")).mkdir()
    (internal / "margins.md").write_text("# Margins\n\nOur margin on kettles is 60 per cent.")
    chat, web = await console(None, documents=[help_folder, {"path": internal, "channels": ["slack:C0STAFF"]}])
    page = await web.open("/knowledge")
    assert "uses <FeeTable>" in page.text
    first = await page.follow("38 left out")
    assert (first.text + (await first.follow("More")).text).count(".png ") == 38
    assert "within 30 days of delivery" in (await page.follow("Returns")).text
    results = (await web.open("/knowledge", q="margin on kettles", place="slack:C0STAFF")).part("#results")
    assert "only in slack:C0STAFF" in results
    nonsense = (await web.open("/knowledge", q="zxqv plan wibble frotz")).part("#results")
    assert ("Nothing is close enough" in nonsense, "1.00" in nonsense) == (True, False)
    await web.log_in(chat, "sam")
    assert (await page.follow("Margins")).status == 403
    assert "60 per cent" not in (await web.open("/knowledge", q="margin on kettles", place="slack:C0STAFF")).text
