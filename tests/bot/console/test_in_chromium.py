"""Each page's main job in real Chromium. With SAYSO_SCREENSHOTS set to a folder, each page is also saved there."""

import asyncio
import os
import re
import shutil
from pathlib import Path

import pytest

from sayso.agents import Agent
from tests.chatting import texts
from tests.fakes.server import until
from tests.nodes import echo
from tests.process import SAYSO

pytestmark = [pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH"), pytest.mark.long]


def expect(locator):
    from playwright.async_api import expect

    expect.set_options(timeout=20_000)
    return expect(locator)


@pytest.fixture
async def page():
    """No page may log an error, or ask another host for anything."""
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, problems = await (await browser.new_context()).new_page(), []
        page.on("console", lambda message: "favicon" in str(message.location) or problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or problems.append(request.url))
        yield page
        assert [problem for problem in problems if not re.search("ERR_CONNECTION_REFUSED|status of 404", problem)] == []


async def look(page, name):
    await page.wait_for_load_state()
    for width, scheme in [(375, "dark"), (1180, "light")]:
        await page.set_viewport_size({"width": width, "height": 820})
        await page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        assert await page.evaluate("document.documentElement.scrollWidth") <= width, name
        if folder := os.environ.get("SAYSO_SCREENSHOTS"):
            await page.screenshot(path=Path(folder, f"{name}-{scheme}.png"), full_page=True)


async def log_in(page, link):
    await page.goto(link)
    await page.get_by_role("button", name="Log in").press("Enter")
    await expect(page.get_by_role("heading", name="Overview")).to_be_visible()


async def go(page, name):
    async with page.expect_navigation():
        await page.get_by_role("navigation").get_by_role("link", name=name).click()


async def by_keyboard(page, label):
    """Tabs to the link or button, and presses Enter."""
    await page.wait_for_load_state()
    for _ in range(60):
        await page.keyboard.press("Tab")
        if await page.locator("a:focus, button:focus").filter(has_text=label).count():
            async with page.expect_navigation():
                return await page.keyboard.press("Enter")
    pytest.fail(f"Tab does not reach {label}")


@pytest.fixture
async def demo_link(tmp_path):
    demo = await asyncio.create_subprocess_exec(SAYSO, "demo", "--web", cwd=tmp_path, stdout=asyncio.subprocess.PIPE)
    try:
        await demo.stdout.readline()
        yield (await demo.stdout.readline()).decode().strip()
    finally:
        demo.terminate()
    assert await demo.wait() == 0


async def test_the_demo(demo_link, page):
    log, main = page.get_by_role("log"), page.get_by_role("main")

    async def say(text):
        await page.get_by_label("Message", exact=True).fill(text)
        await page.get_by_role("button", name="Send").dblclick()
        await expect(log.get_by_text(text, exact=True)).to_have_count(1)

    await log_in(page, demo_link)
    await go(page, "Playground")
    await say("Who won the football cup in 1966?")
    await say("How long does shipping take?")
    await say("Please refund order 1001")
    await expect(page.locator(".flow .waiting")).to_contain_text("review")
    await look(page, "playground")
    await page.get_by_role("button", name="Edit").click()
    await page.get_by_label("amount").fill("20")
    await expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    await page.keyboard.press("Enter")
    await page.get_by_role("button", name="Approve").dblclick()
    await expect(log).to_contain_text("20.00 USD for order 1001 is refunded")
    await expect(page.get_by_role("alert")).to_have_count(0)
    await page.go_back()
    await expect(log).to_contain_text("is refunded")

    await go(page, "Conversations")
    await page.get_by_role("searchbox").fill("1001 please")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("link", name="Please refund order 1001")).to_be_visible()
    await look(page, "conversations")
    await page.get_by_role("link", name="Please refund order 1001").click()
    for event in ("Approval asked for: Refund 42.50 USD", "amount from 42.5", "Approved by lead"):
        await expect(main).to_contain_text(event)
    await page.get_by_text("How it went").last.click()
    path = "The flow. Path: START, triage, read_order, check_order, review, pay"
    await expect(page.get_by_role("img", name=path)).to_be_visible()
    await look(page, "conversation")
    await page.get_by_role("link", name="you", exact=True).first.click()
    await expect(main).to_contain_text("Export their data")
    await look(page, "customer")

    await go(page, "Approvals")
    await page.get_by_label("Approver").fill("lead")
    async with page.expect_navigation():
        await page.keyboard.press("Enter")
    await look(page, "approvals")
    await page.get_by_role("link", name="Refund 20.00 USD").click()
    await expect(main).to_contain_text("edited from 42.5")
    await look(page, "request")

    await go(page, "Knowledge")
    await look(page, "knowledge")
    await page.get_by_role("link", name="Write the answer").click()
    await page.get_by_label("Answer, for everyone").fill("England won it.")
    await page.get_by_role("button", name="Save").dblclick()
    await expect(page.locator("#gaps")).to_contain_text("No gaps")
    await page.get_by_role("searchbox").fill("Which team won the 1966 football cup?")
    await page.keyboard.press("Enter")
    await expect(page.locator(".hits")).to_contain_text("England won it.")
    await go(page, "Overview")
    await expect(main).to_contain_text("healthy")
    await look(page, "overview")


async def test_the_inbox_by_keyboard_updates_without_losing_what_is_typed(console, slack_harness, page):
    chat, _ = await console(echo)
    await log_in(page, await chat.command("sam", "console"))
    await by_keyboard(page, "Inbox")
    await expect(page.locator("#cases")).to_contain_text("No open case")
    place = await chat.direct("a" * 80, "I want to talk to a human. أين Kettle طلبي")
    await expect(page.locator("#cases")).to_contain_text("Open cases: 1")
    assert (await page.locator("#cases td.wide").bounding_box())["width"] > 300
    await look(page, "inbox")
    await expect(page.locator("#cases")).to_contain_text("أين Kettle طلبي")
    await by_keyboard(page, "asks for a person")
    await by_keyboard(page, "Claim")
    reply = page.get_by_label("Reply to the customer")
    await reply.fill("Hello, I am on")
    await chat.write("a" * 80, "the lid is missing", place)
    await expect(page.get_by_role("log")).to_contain_text("the lid is missing")
    await page.keyboard.type(" it.")
    await look(page, "case")
    await page.reload()
    await expect(reply).to_have_value("Hello, I am on it.")
    await by_keyboard(page, "Send reply")
    await expect(reply).to_have_value("")
    await until(lambda: texts(chat.said(place))[-1].endswith("Hello, I am on it."))
    await page.get_by_label("For how long").fill("2h")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("log")).to_contain_text("chose Snooze for 2h")
    await by_keyboard(page, "Resolve")
    await expect(page.locator("#cases")).to_contain_text("No open case")


async def test_an_open_case_is_cleared_when_its_customer_is_forgotten(console, slack_harness, page):
    chat, _ = await console(echo)
    await slack_harness.replies(await chat.direct("ana", "I want to talk to a human"))
    await log_in(page, await chat.command("sam", "console"))
    await go(page, "Inbox")
    await page.get_by_role("link", name="asks for a person").click()
    await page.get_by_label("Reply to the customer").fill("Hello")
    await chat.command("admin", f"forget {chat.person('ana')}")
    await expect(page.get_by_role("alert")).to_contain_text("That case is gone")
    await expect(page.get_by_role("log")).to_be_empty()
    await expect(page.get_by_label("Reply to the customer")).to_have_value("Hello")


async def test_back_after_a_conflict_puts_no_text_into_another_answer(console, page):
    chat, web = await console(None)
    for question in ("Returns?", "Shipping?"):
        await web.add_answer(question, f"About {question}")
    await log_in(page, await chat.command("sam", "console"))
    await go(page, "Knowledge")
    await page.get_by_role("link", name="Edit").last.click()
    answer = page.get_by_label("Answer, for everyone")
    await answer.fill("Mine.")
    await chat.command("tess", "answers edit 1 Theirs.")
    await page.get_by_role("button", name="Save").click()
    await expect(page.locator("#current")).to_contain_text("Theirs.")
    await look(page, "conflict")
    await page.go_back()
    await expect(answer).to_have_value("Mine.")
    await page.get_by_role("button", name="Save").click()
    await expect(page.locator("#current")).to_contain_text("Theirs.")  # Back has not made the conflict go away
    await go(page, "Knowledge")
    await page.get_by_role("link", name="Edit").first.click()
    await expect(answer).to_have_value("About Shipping?")
    await page.get_by_role("button", name="Remove").click()
    await page.get_by_role("button", name="Undo").click()
    await expect(page.locator("#saved")).to_contain_text("About Shipping?")
    await page.get_by_role("button", name="Log out").click()
    await expect(page.get_by_role("heading")).to_have_text("You are logged out.")
    assert await page.evaluate("sessionStorage.length") == 0


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_provider_that_lists_its_models_and_refuses_completions(
    console, slack_harness, model_server, help_folder, page
):
    model_server.respond = lambda _: 402
    chat, _ = await console(Agent(), llm=model_server.settings(), documents=help_folder)
    await slack_harness.replies(await chat.direct("ana", "When can I return an item after delivery?"))
    await log_in(page, await chat.command("admin", "console"))
    attention = page.locator("#attention")
    for text in ("degraded", "model is failing", "Failures of a model or a tool, today and yesterday: 1"):
        await expect(attention).to_contain_text(text)
    await expect(attention).to_be_in_viewport(ratio=1)
    await look(page, "outage")
    await go(page, "Conversations")
    await page.get_by_role("link", name="When can I return").click()
    await expect(page.get_by_role("main")).to_contain_text("The model is failing")
    await expect(page.locator(".badge.answered")).to_have_count(0)
