"""The Approvals pages, the Overview and the playground."""

import csv
import io
from datetime import UTC, datetime

import pytest

from tests.chatting import paying, refunds
from tests.fakes.server import until


@pytest.mark.storage
@pytest.mark.one_platform
async def test_a_refund_is_found_by_customer_approver_action_and_date(any_console, harness):
    approvals = {"approvers": ["slack:U0LEAD", "slack:U0CHIEF"], "quorum": 2}
    chat, web = await any_console(refunds(lambda _: None), approvals=approvals)
    await chat.direct("ana", f"-20.5 {'long ' * 90}end")
    await chat.press("lead", card := await harness.card(), "Approve")
    await until(lambda: "1 of 2" in card.text)
    await chat.direct("ben", "30")
    await harness.card(count=2)
    today = f"{datetime.now(UTC):%Y-%m-%d}"

    async def customers(**query):
        return (await web.open("/approvals", **query)).part("td .name[href]").split()

    assert await customers(action="tool:refund", to=today, **{"from": today}) == ["ben", "ana"]
    for query in ({"customer": "ANA"}, {"customer": "u0ana"}, {"customer": "slack:U0ANA"}, {"approver": "lead"}):
        assert await customers(**query) == ["ana"], query
    for query in ({"approver": "ana"}, {"action": "tool:other"}, {"to": "2020-01-01"}, {"status": "reject"}):
        assert await customers(**query) == [], query
    page = await web.open("/approvals", customer="ana")
    assert "1 of 2 approvals" in page.text
    request = await web.open(page.soup.select_one("td.wide a")["href"])
    assert all(part in request.text for part in ("long end", "voted", "lead", "Read the conversation"))
    (row,) = csv.DictReader(io.StringIO((await page.follow("Download CSV")).response.text.lstrip("\ufeff")))
    assert (row["customer_name"], row["action"], row["amount"], row["status"]) == ("ana", "refund", "-20.5", "waiting")
    assert datetime.strptime(row["time"], "%Y-%m-%d %H:%M:%S").date().isoformat() == today


async def test_the_overview_leads_with_a_pause_and_reports_on_any_days(console, slack_harness):
    def fail(state):
        raise ValueError("broken")

    chat, web = await console(fail)
    assert "Nothing needs attention" in (await web.open("/")).text
    await slack_harness.replies(await chat.direct("ana", "hello there, my kettle"))
    await chat.command("admin", "pause")
    page = await web.open("/")
    assert all(
        part in page.part("#attention") for part in ("Paused: everywhere", "Turns that failed, today and yesterday: 1")
    )
    assert page.part(".figures td").startswith("1 0")
    assert (await web.open("/", to="2020-01-31", **{"from": "2020-01-01"})).part(".figures td").startswith("0 0")
    backwards = await web.open("/", to="2020-01-01", **{"from": "2020-01-31"})
    assert "Choose a first day" in backwards.text
    assert "Paused" in backwards.text


@pytest.mark.parametrize("by", ["tool", "node"])
async def test_the_playground_skips_once_steps_and_touches_nothing_real(console, slack_harness, by):
    chat, web = await console(paying(paid := [], by))
    await chat.direct("ana", "real")
    card = await slack_harness.card()
    empty = await web.open("/playground")
    asked, _ = [await empty.press("Send", text="order-1") for _ in range(2)]
    page, again = [await asked.press("Approve") for _ in range(2)]
    assert (again.part(".said.customer"), again.part("[role=alert]:not([hidden])")) == ("order-1", "")
    assert "Approved by approver" in page.text
    assert ("skipped" if by == "node" else "Paid.") in page.text
    assert "nothing was done" in (await asked.press("Reject")).text
    assert "order-1" in (await web.open("/playground")).text
    assert "order-1" not in (await page.follow("New chat")).text
    approve = card.buttons["Approve"]
    assert "nothing was done" in (await page.press("Send", post=approve.split(":")[0], button=approve)).text
    assert "Claim" in (await page.press("Send", text="talk to a person")).text
    await slack_harness.runtime.platforms["slack"].queues.outbox.drained()
    assert paid == []
    assert chat.said(chat.staff_place) == [card]
    assert card.buttons
    assert "order-1" not in (await web.open("/approvals")).text + (await web.open("/inbox")).text
    assert "Messages: 1\n" in await chat.command("admin", "stats")


async def test_an_approvers_note_is_only_for_those_who_can_see_the_card(console, slack_harness):
    approvals = {"approvers": ["slack:U0LEAD"], "channel": "slack:C0SUPPORT"}
    chat, web = await console(refunds(lambda _: None), approvals=approvals)
    await chat.direct("ana", "20")
    await until(lambda: chat.said(("C0SUPPORT", None)))
    (card,) = chat.said(("C0SUPPORT", None))
    await chat.edit("lead", card, amount="15", internal_note="suspect fraud")
    await until(lambda: "suspect fraud" in card.text)
    for name, may_see in {"sam": False, "lead": True, "admin": True}.items():
        await web.log_in(chat, name)
        request = await (await web.open("/approvals")).follow("refund")
        transcript = await request.follow("Read the conversation")
        assert ("suspect fraud" in request.text, "suspect fraud" in transcript.text) == (may_see, may_see), name
        assert 'Now {"amount": 15' in transcript.text


async def test_a_refused_edit_in_the_playground_keeps_its_form(console):
    _, web = await console(refunds(lambda _: None))
    form = await (await (await web.open("/playground")).press("Send", text="20")).press("Edit")
    page = await form.press("Save", **{"field:amount": "lots", "field:internal_note": "A long note"})
    assert "Nothing was changed" in page.part("[role=alert]")
    assert (page.field("field:amount"), page.field("field:internal_note")) == ("lots", "A long note")


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_request_from_a_channel_with_its_own_documents_is_not_for_all_staff(console, help_folder):
    documents = {"path": help_folder, "channels": ["slack:C0SUPPORT"]}
    approvals = {"approvers": ["slack:U0LEAD"], "channel": "slack:C0SUPPORT"}
    chat, web = await console(refunds(lambda _: None), approvals=approvals, documents=[documents])
    await chat.mention("ana", "20 margin")
    await until(lambda: any("Approve" in post.buttons for post in chat.posts))
    link = (await web.open("/approvals")).soup.select_one("td.wide a")["href"]
    for name, may_see in {"sam": False, "lead": True}.items():
        await web.log_in(chat, name)
        for path in ("/approvals", link, f"/customers/view?id={chat.person('ana')}"):
            assert ("margin" in (await web.open(path)).text) == may_see, (name, path)
