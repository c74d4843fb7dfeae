"""Erasure knows what is still open, and whose words a row holds."""

import asyncio
import json
import shutil

import pytest

from sayso.adapters.slack import people
from sayso.agents import Agent, Ask, tool
from sayso.bot.admin import forget
from sayso.bot.console import auth
from sayso.bot.testing import ScriptedModel
from sayso.memory.database import Database, key_values
from tests.bot.console.browsing import browser_for
from tests.chatting import (
    MARKER,
    WORDING,
    audit_rows,
    back_up,
    calling,
    cards,
    files_holding,
    holding,
    refunds,
    restore,
    sentences,
    texts,
)
from tests.fakes.server import free_port, until
from tests.nodes import echo
from tests.postgres import query
from tests.process import sayso

PERSON = "I want to talk to a person"


@pytest.mark.storage
@pytest.mark.one_platform
async def test_a_payment_that_runs_stays_until_the_customer_is_told_and_is_then_erased(harness):
    go_on, begun = asyncio.Event(), []
    chat = await harness.start(refunds(lambda amount: begun.append(amount) or go_on.wait()))
    place = await chat.direct("ana", f"50 {MARKER}")
    await chat.press("lead", card := await harness.card(), "Approve")
    await until(lambda: begun)
    assert "Kept for now" in await chat.command("ana", "forget me")
    assert MARKER in card.text
    assert "cancelled" not in card.text
    go_on.set()
    await until(lambda: chat.said(place)[-1].text == "Paid 50.")
    await until(lambda: not (holding(harness) or holding(harness, chat.person("ana")) or MARKER in card.text))
    assert [row["detail"] for row in await audit_rows(harness.bot) if row["event"] == "result"] == [""]


async def test_an_unknown_outcome_stays_until_an_approver_settles_it(open_chat, tmp_path):
    async with open_chat(refunds(lambda _: 1 / 0)) as chat:
        await chat.send(f"50 {MARKER}")
        await chat.press("Approve", "lead")
        receipt = await chat.command("forget me")
        assert "Kept for now" in receipt
        assert "work as staff" not in receipt
    async with chat:
        assert MARKER in await chat.command("pending", "sam")
        assert texts(await chat.press("Mark as done", "lead")) == ["Paid 50."]
        await until(lambda: not files_holding(tmp_path))


async def test_a_card_says_that_an_equal_request_was_paid_before_its_asker_was_forgotten(open_chat):
    async with open_chat(refunds([].append)) as chat:
        await chat.send("50 broken")
        await chat.press("Approve", "lead")
        await chat.command("forget me")
        assert "already carried out, on 20" in (await chat.send("50 broken"))[-1].text
        assert "already carried out" not in (await chat.send("51 broken"))[-1].text
        assert "already carried out" not in (await chat.send("50 broken", "ben", "other"))[-1].text


async def test_an_approvers_decisions_stay_unless_an_admin_erases_them(open_chat, tmp_path):
    async with open_chat(refunds([].append), {"approvers": ["local:lead", "local:chief"]}) as chat:
        await chat.send("50")
        await chat.press("Approve", "lead")
        assert "decisions" in await chat.command("forget me", "lead")
        assert "Approved by lead" in (await chat.press("Approve", "chief"))[0].text
        assert [row["person_id"] for row in await audit_rows(chat.bot) if row["event"] == "approved"] == ["local:lead"]

        await chat.command("forget local:lead", "admin")
        assert "Approved by an erased person" in (await chat.press("Approve", "chief"))[0].text
        (row,) = [row for row in await audit_rows(chat.bot) if row["event"] == "approved"]
        assert (row["person_name"], row["arguments"]["amount"]) == ("an erased person", 50)
        assert cards(chat)[0].status == "Approved by an erased person"
    assert files_holding(tmp_path, "local:lead") == []


async def test_forgetting_reaches_what_a_late_press_was_told_of_the_customer(open_chat, tmp_path):
    async with open_chat(refunds([].append)) as chat:
        await chat.send("50", MARKER)
        await chat.press("Withdraw", MARKER)
        assert MARKER in (await chat.press("Approve", "lead"))[0].text
        await chat.command("forget me", MARKER)
        await until(lambda: not files_holding(tmp_path))


async def test_forgetting_resets_no_rate_limit(open_chat):
    async with open_chat(
        echo, middleware=[{"name": "rate_limiting", "rpm": 1}], limits={"erasures_per_day": 1}
    ) as chat:
        await chat.send("one")
        await chat.command("forget me")
        assert texts(await chat.send("two")) == [WORDING.too_fast.format(limit=1)]
        assert "limits.erasures_per_day" in await chat.command("forget me")


async def test_a_strangers_wish_to_be_forgotten_does_not_rewrite_the_database(open_chat):
    def rewrites(connection):
        return connection.exec_driver_sql("PRAGMA schema_version").scalar()

    async with open_chat(echo) as chat:
        await chat.send("hello")
        before = await chat.bot.runtime.database.read(rewrites)
        assert await chat.command("forget me", "stranger") == "Nothing was stored about this person."
        assert await chat.bot.runtime.database.read(rewrites) == before
        await chat.command("forget me")
        assert await chat.bot.runtime.database.read(rewrites) > before


async def test_an_action_that_was_approved_during_a_pause_outlasts_the_retention_period(open_chat, tmp_path):
    async with open_chat(refunds((paid := []).append)) as chat:
        await chat.send("7", "ben", "other")
        await chat.press("Reject", "lead")
        await chat.send(f"50 {MARKER}")
        await chat.command("pause", "admin")
        await chat.press("Approve", "lead")
    async with open_chat(refunds(paid.append), memory={"retention": "0.2s"}) as chat:
        await until(lambda: not files_holding(tmp_path, "local:ben"))
        await chat.command("resume", "admin")
        await until(lambda: "Paid 50." in texts(chat.messages))
        await until(lambda: not files_holding(tmp_path))
    assert paid == [50]


@pytest.mark.parametrize(
    ("make", "text", "told"),
    [
        (lambda: refunds([].append), f"50 {MARKER}", WORDING.expired),
        (lambda: Ask("Which?"), MARKER, WORDING.unanswered),
        (lambda: echo, f"{MARKER}. {PERSON}", WORDING.handover_closed),
    ],
    ids=["approval", "ask", "hand-over"],
)
async def test_retention_tells_the_customer_of_what_it_ends_and_then_erases_it(open_chat, tmp_path, make, text, told):
    async with open_chat(make()) as chat:
        await chat.send(text)
    async with open_chat(make(), memory={"retention": "0.3s"}) as chat:
        await until(lambda: told in sentences(chat.messages))
        await until(lambda: not files_holding(tmp_path))
        assert await chat.command("pending", "sam") == "Nothing is waiting."


@pytest.mark.storage
async def test_a_message_that_someone_else_points_the_bot_to_goes_with_its_author(harness):
    chat = await harness.start(echo)
    post = await chat.write("ana", f"my word is {MARKER}", chat.support_place)
    if chat.name == "discord":
        await chat.open_thread(post)
    mention = {"slack": {"text": "<@U0BOT>", "escape": False}, "discord": {"text": "<@900>"}}[chat.name]
    await chat.write("ben", place=chat.under(post), **mention)
    assert MARKER in (await harness.replies(chat.under(post)))[0].text
    assert MARKER not in await chat.command("ben", "memory")
    await harness.drained()
    await chat.command("ana", "forget me")
    assert holding(harness) == []


@pytest.mark.storage
async def test_a_hand_over_in_someone_elses_thread_loses_their_words_when_they_are_forgotten(harness):
    chat = await harness.start(lambda: None)
    place = await chat.mention("ana", f"is {MARKER} in stock?")
    await until(lambda: holding(harness))
    await harness.drained()
    if chat.name == "discord":
        await until(lambda: place in chat.channels)
    mention = {"slack": {"text": f"<@U0BOT> {PERSON}", "escape": False}, "discord": {"text": f"<@900> {PERSON}"}}
    await chat.write("ben", place=place, **mention[chat.name])
    card = await harness.card("Claim")
    assert MARKER in card.text
    await chat.command("ana", "forget me")
    await until(lambda: MARKER not in card.text)
    assert holding(harness) == []
    assert "Claim" in card.buttons
    assert PERSON in card.text


async def test_only_amounts_stay_in_the_audit_record(open_chat):
    @tool(approval=True)
    def refund(amount: str, phone: int = 5551234, refund_id: int = 77) -> None: ...

    async with open_chat(calling(refund)) as chat:
        await chat.send("12.50")
        await chat.command("forget me")
        assert (await audit_rows(chat.bot))[0]["arguments"] == {"amount": "12.50", "phone": "", "refund_id": ""}


@pytest.mark.storage
async def test_a_message_that_is_deleted_while_it_is_answered_goes(harness):
    go_on, begun = asyncio.Event(), []

    async def slow_echo(ctx):
        begun.append(1)
        await go_on.wait()
        await echo(ctx)

    chat = await harness.start(slow_echo)
    place = await chat.direct("ana", MARKER)
    await until(lambda: begun)
    await chat.delete(next(post for post in chat.posts if post.author == "ana"))

    async def is_gone_from_history():
        return "no messages" in await chat.command("ana", "memory")

    await until(is_gone_from_history)
    go_on.set()
    await harness.replies(place)
    await until(lambda: not holding(harness))


async def test_a_deleted_message_leaves_a_hand_overs_card_and_what_was_forwarded(harness):
    chat = await harness.start(echo)
    await harness.replies(place := await chat.direct("ana", f"is {MARKER} in stock?"))
    await chat.write("ana", PERSON, place)
    card = await harness.card("Claim")
    await harness.replies(place, 2)
    await chat.write("ana", f"or any {MARKER} jam", place)
    await harness.replies(chat.under(card))
    await harness.replies(place, 3)
    for post in [post for post in chat.posts if post.author == "ana" and MARKER in post.text]:
        await chat.delete(post)
    await until(lambda: not (holding(harness) or MARKER in card.text or chat.said(chat.under(card))))
    assert "Claim" in card.buttons


async def test_deleting_a_message_leaves_the_request_that_it_led_to(slack_harness):
    chat = await slack_harness.start(refunds((paid := []).append))
    await chat.direct("ana", "50")
    card = await slack_harness.card()
    await chat.delete(next(post for post in chat.posts if post.author == "ana"))
    await chat.press("lead", card, "Approve")
    await until(lambda: paid)

    async def is_stripped():
        return (
            await slack_harness.runtime.database.read(lambda c: c.exec_driver_sql("SELECT state FROM runs").scalar())
        ) == "{}"

    await until(is_stripped)
    assert "amount = 50.0" in card.text
    assert "Approved by lead" in card.text
    assert (await audit_rows(slack_harness.bot))[0]["asker_id"] == chat.person("ana")


@pytest.mark.parametrize("is_database_lost", [False, True])
async def test_erasures_and_blocks_outlive_a_restore(open_chat, tmp_path, is_database_lost):
    async with open_chat(refunds([].append)) as chat:
        await chat.send(f"50 {MARKER}", "ana")
        await chat.send("60 wombatfruit", "ben", "other")
        await chat.command("block local:freed", "admin")
        await back_up(chat.bot)
        await chat.command("forget me", "ana")
        await chat.command("block local:pest", "admin")
        await chat.command("unblock local:freed", "admin")
    for file in (tmp_path / "data").glob("sayso.db*") if is_database_lost else ():
        file.write_bytes(b"damaged" * 1000)
    assert "now unknown: 1" in await restore(chat.bot)
    assert files_holding(tmp_path / "data") == []
    assert files_holding(tmp_path / "data", "wombatfruit")
    async with chat:
        assert await chat.command("block", "admin") == "Blocked: local:pest."


async def test_a_restore_keeps_what_a_person_said_after_they_were_forgotten(open_chat):
    async with open_chat(echo) as chat:
        await chat.send("before")
        await chat.command("forget me")
        await chat.send("after")
        await back_up(chat.bot)
    await restore(chat.bot)
    async with chat:
        assert "after" in await chat.command("memory")


async def test_forgetting_reaches_the_copies_in_the_data_folder(open_chat, tmp_path, url):
    async with open_chat(echo, database=url) as chat:
        await chat.send(MARKER, "ana")
        await chat.send("wombatfruit", "ben", "other")
        await back_up(chat.bot, "data/monday")
    await restore(chat.bot, "data/monday")
    damaged = shutil.copytree(tmp_path / "data" / "monday", tmp_path / "data" / "replaced-damaged") / "sayso.db"
    damaged.write_bytes(b"damaged" + damaged.read_bytes())
    async with chat:
        receipt = await chat.command("forget me", "ana")
    assert "copies of the database rewritten (2)" in receipt
    assert "damaged copies deleted (1)" in receipt
    assert files_holding(tmp_path) == []
    assert len(files_holding(tmp_path, "wombatfruit")) >= 2
    assert "Restored" in await restore(chat.bot, "data/monday")


async def test_an_erasure_that_a_crash_cut_off_is_finished_at_the_next_start(open_chat, tmp_path):
    async with open_chat(echo) as chat:
        await chat.send(MARKER)
        await back_up(chat.bot, "data/monday")
    async with Database.of(chat.bot.settings) as database:
        await database.write(forget.erase_person, WORDING, [], None, "local:user", True)
    async with chat:
        await until(lambda: not files_holding(tmp_path))

        async def is_finished():
            return not await chat.bot.runtime.database.read(key_values.get, key_values.TO_FINISH)

        await until(is_finished)


@pytest.mark.storage
async def test_forgetting_takes_the_text_off_staffs_cards_and_out_of_the_planners_statistics(harness):
    chat = await harness.start(refunds([].append))
    for amount in (50, 60, 70):
        place = await chat.direct("ana", f"{amount} {MARKER}")
        await chat.press("lead", card := await harness.card(), "Reject")
        await until(lambda card=card: not card.buttons)
    await chat.write("ana", f"not a number {MARKER}", place)
    await chat.write("ana", PERSON, place)
    await harness.card("Claim")
    await harness.drained()
    if harness.url:
        query(harness.url, "ANALYZE")
    await chat.command("ana", "forget me")
    ana = chat.person("ana")
    await until(lambda: not any(MARKER in p.text or ana in p.text for p in chat.said(chat.staff_place)))
    assert holding(harness) == []
    assert holding(harness, ana) == []


@pytest.mark.parametrize("fault", [500, "lost"])
async def test_a_card_that_is_being_retried_does_not_stay_after_the_receipt(slack_harness, fault):
    slack = await slack_harness.start(refunds([].append))
    is_failing = True

    def fail_for_staff(method, given):
        return is_failing and method == "chat.postMessage" and given["channel"] == "C0STAFF" and "internal_error"

    def fail_to_look(method, given):
        return is_failing and method == "conversations.history" and given["channel"] == "C0STAFF" and "internal_error"

    slack.refusal = fail_to_look if fault == "lost" else fail_for_staff
    slack.faults["chat.postMessage"].extend(["lost", "lost"] if fault == "lost" else [])
    await slack.direct("ana", f"50 {MARKER}")
    await until(lambda: slack.calls.count("chat.postMessage") >= 2)
    await slack.command("ana", "forget me")
    is_failing = False
    await slack_harness.drained()
    assert not any(MARKER in post.text or post.buttons for post in slack.said(slack.staff_place))


async def test_a_shell_resolves_a_bare_id_or_refuses_it(slack_harness, tmp_path):
    slack = await slack_harness.start(echo)
    await slack_harness.replies(await slack.direct("ana", MARKER))
    (tmp_path / "config.yaml").write_text("name: x")
    line = {"id": 1, "user": "U0BEN", "conversation": "c", "text": "hi", "time": "20250304"}
    (tmp_path / "old.jsonl").write_text(json.dumps(line))
    assert "slack:U0BEN" in (await sayso(tmp_path, "history", "import", "old.jsonl")).err
    for unclear in ("Ana Smith", "slack:@ana"):
        assert (await sayso(tmp_path, "forget", unclear, "--yes")).status == 2
    assert "messages (2)" in (await sayso(tmp_path, "forget", "U0ANA", "--yes")).out
    assert holding(slack_harness) == []
    assert (await audit_rows(slack_harness.bot))[-1]["action"] == "sayso forget"


async def test_an_answer_from_a_channels_own_documents_is_not_recalled_elsewhere(slack_harness, help_folder):
    model = ScriptedModel(f"The margin is {MARKER}.", "No.", "Yes.")
    chat = await slack_harness.start(
        Agent(model), documents=[{"path": str(help_folder), "channels": ["slack:C0STAFF"]}]
    )
    await slack_harness.replies(await chat.mention("sam", "What does the Pro plan cost?", "C0STAFF"))
    await slack_harness.replies(await chat.direct("sam", "Remind me of the margin on the Pro plan"))
    assert MARKER not in str(model.requests[-1].messages)
    await slack_harness.replies(await chat.mention("sam", "Remind me of the margin on the Pro plan", "C0STAFF"))
    assert MARKER in str(model.requests[-1].messages)


async def test_a_console_login_ends_when_its_owner_leaves_the_admin_group(harness, monkeypatch):
    monkeypatch.setattr(auth, "GROUP_SECONDS", 0)
    monkeypatch.setattr(people, "GROUP_SECONDS", 0)
    harness.platform.group_members.add("boss")
    chat = await harness.start(echo, http={"port": (port := free_port())}, admins=[harness.platform.group])
    async with browser_for(port) as browser:
        assert (await browser.log_in(chat, "boss")).status == 200
        chat.group_members.clear()
        assert (await browser.get("/")).status_code == 401
