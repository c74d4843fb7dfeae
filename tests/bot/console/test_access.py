"""Logging in to the console, what each role may see, and that text stays text."""

import asyncio
import csv
import io
import re

from sayso.agents import Agent, ToolCall, tool
from sayso.bot.testing import ScriptedModel
from sayso.memory.records import logins
from tests.bot.console.browsing import HOSTILE, browser_for
from tests.chatting import change_settings, paying
from tests.nodes import echo

FOR_STAFF = ["/", "/inbox", "/conversations", "/approvals", "/knowledge", "/knowledge/answers", "/knowledge/removed"]
FOR_ADMINS = ["/playground", "/approvals/audit", "/approvals/audit.csv", "/approvals/requests.csv"]
FOR_ADMINS += ["/customers/export?id=slack:U0ANA", "/customers/forget?id=slack:U0ANA"]


async def statuses(web, paths):
    return {(await web.get(path)).status_code for path in paths}


async def test_nothing_but_health_and_metrics_is_served_without_a_fresh_link(console, slack_harness, monkeypatch):
    chat, web = await console(paying([]))
    async with browser_for(web.base_url.port) as stranger:
        others = ["/conversations/view?id=x", "/console.css", "/login?token=x", "/nowhere", web.link]
        assert await statuses(stranger, [*FOR_STAFF, *FOR_ADMINS, *others]) == {401}
        assert await statuses(stranger, ["/healthz", "/readyz", "/metrics"]) == {200}
    page = await web.log_in(chat)
    assert {"HttpOnly", "SameSite=Lax"} <= set(page.response.history[0].headers["set-cookie"].split("; "))
    assert page.response.headers["content-security-policy"].startswith("default-src 'none'")
    assert await statuses(web, FOR_STAFF + FOR_ADMINS) == {200}
    assert (await web.post("/knowledge/answers", data={"question": "a", "answer": "b", "csrf": "é"})).status_code == 403
    admins = slack_harness.bot.settings.admins
    change_settings(slack_harness.bot, admins=[])
    assert (await web.get("/")).status_code == 401
    change_settings(slack_harness.bot, admins=admins)
    assert "logged out" in (await page.press("Log out")).text
    assert (await web.get("/")).status_code == 401
    monkeypatch.setitem(logins.SECONDS, "link", -1)
    assert (await web.get(await chat.command("admin", "console"))).status_code == 401


async def test_a_preview_does_not_use_a_link_up_and_a_double_click_logs_in(console):
    chat, web = await console(echo)
    link = await chat.command("sam", "console")
    async with browser_for(web.base_url.port) as preview, browser_for(web.base_url.port) as sam:
        for _ in range(2):
            assert [(await preview.head(link)).status_code, (await preview.get(link)).status_code] == [200, 200]
        assert not preview.cookies
        offer, late_offer = await sam.open(link), await preview.open(link)
        await offer.press("Log in")
        sam.cookies.clear()  # the browser has dropped the answer to the first click
        assert "Needs attention" in (await offer.press("Log in")).text
        assert "Needs attention" in (await sam.open(link)).text
        assert (await late_offer.press("Log in")).status == 401


async def test_an_unknown_address_has_a_way_on(console):
    _, web = await console(echo)
    page = await web.open("/nowhere/at/all")
    assert page.status == 404
    assert (await page.follow("Inbox")).status == 200


async def test_staff_see_what_they_may_in_the_chat_and_a_customer_gets_no_link(console, slack_harness):
    def keep(ctx):
        ctx.facts["illness"] = "asthma"
        ctx.state["response"] = "Noted."

    chat, web = await console(keep)
    await slack_harness.replies(await chat.direct("ana", "hello"))
    assert "asthma" in (await web.open("/customers/view", id=chat.person("ana"))).text
    assert "Only staff" in await chat.command("ana", "console")
    page = await web.log_in(chat, "sam")
    assert "Health checks" not in page.text
    assert "Playground" not in page.part("nav")
    assert await statuses(web, FOR_STAFF) == {200}
    assert await statuses(web, FOR_ADMINS) == {403}
    assert "asthma" not in (await web.open("/customers/view", id=chat.person("ana"))).text
    forged = {"csrf": page.field("csrf"), "is_sure": "yes", "reindex": "yes"}
    assert (await web.post("/customers/forget?id=slack:U0ANA", data=forged)).status_code == 403
    assert "Only admins" in (await web.post("/knowledge", data=forged)).text


async def test_a_form_whose_login_has_ended_shows_what_was_typed(console):
    _, web = await console(echo)
    editor = await web.open("/knowledge/answers")
    await editor.press("Log out")
    page = await editor.press("Save", question="Returns?", answer="A long and careful answer.")
    assert page.status == 401
    assert "A long and careful answer." in page.text


async def test_what_people_and_models_wrote_stays_text(console, slack_harness):
    @tool(approval=True)
    def refund(reason: str) -> None: ...

    model = ScriptedModel(HOSTILE, ToolCall(name="refund", arguments={"reason": HOSTILE}))
    chat, web = await console(Agent(model, tools=[refund]))
    await chat.write("ana", HOSTILE, place := await chat.direct("ana", HOSTILE))
    card = await slack_harness.card()
    await chat.write("ana", f"I want to talk to a human. {HOSTILE}", place)
    case = await slack_harness.card("Resolve")
    await chat.command("admin", f"notice {HOSTILE}")
    await web.add_answer(HOSTILE, HOSTILE)
    paths = ["/", "/conversations?q=<script>", "/conversations/view?id=slack:D0ANA", "/approvals", "/approvals/audit"]
    paths += ["/knowledge", "/knowledge/answers?id=1", "/customers/view?id=slack:U0ANA", "/inbox"]
    paths += [f"/approvals/view?id={card.buttons['Approve'].split(':')[0]}"]
    paths += [f"/inbox/case?id={case.buttons['Resolve'].split(':')[0]}"]
    for path, page in zip(paths, await asyncio.gather(*map(web.get, paths)), strict=True):
        assert "&lt;script&gt;" in page.text, path
        assert not re.search('<script>|<img|href="javascript', page.text), path
    for name in ("audit", "requests"):
        cells = [
            cell for row in csv.reader(io.StringIO((await web.get(f"/approvals/{name}.csv")).text)) for cell in row
        ]
        assert f"'{HOSTILE}" in cells
        assert not any(cell.startswith("=") for cell in cells)


async def test_no_address_gives_a_server_error(console):
    _, web = await console(paying([]))
    pages = [*FOR_STAFF, "/inbox/case", "/conversations/view", "/customers/view", "/customers/export", "/playground"]
    pages += ["/approvals/view", "/approvals/requests.csv", "/knowledge/source", "/knowledge/document"]
    names = (
        "id q at before after skip gap gaps saved proposal removed from to of show customer approver action chat note"
    )
    for value in ("", "x\0", "-1", "9" * 40, "nan", "0001-01-01", "9999-12-31", "%_:"):
        for page in pages:
            for query in (dict.fromkeys(names.split(), value), {"id": value, "before": value, "to": value}):
                assert (await web.get(page, params=query)).status_code < 500, (page, value)
