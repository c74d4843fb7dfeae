"""Approvals as staff and customers see them, on both platforms."""

import asyncio
import csv
import io
import json

import pytest
from sqlalchemy.exc import IntegrityError

from sayso.adapters import Discord
from sayso.agents import Agent, Approval, Say, ToolCall, tool
from sayso.bot import Bot
from sayso.bot.testing import Chat, ScriptedModel
from sayso.config import ConfigError
from sayso.memory.records import audit
from tests.agents.building import flow_of, setting
from tests.chatting import WORDING
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import Call
from tests.fakes.server import until
from tests.nodes import refund_flow
from tests.process import sayso

RULES = [{"when": "0 < amount < 5", "quorum": 0}, {"when": "amount > 500", "quorum": 2}]


def two_approvers(harness, **others):
    return {"approvers": [harness.platform.person(name) for name in ("lead", "chief")], **others}


async def told(harness, place, text):
    return (await until(lambda: [post for post in harness.platform.said(place) if text in post.text]))[-1]


async def events(harness):
    return [(row["event"], row["person_name"]) for row in await harness.runtime.database.read(audit.page, 0, 100)]


def refunding(paid):
    @tool(approval=True)
    async def refund(order: str, amount: float) -> str:
        paid.append(amount)
        return "refunded"

    return refund


def refund_call(amount):
    return ToolCall(name="refund", arguments={"order": "A1", "amount": amount})


async def test_a_card_shows_the_asker_their_recent_requests_and_a_link(harness):
    platform = await harness.start(refund_flow([]))
    await platform.mention("ana", "refund 5")
    await platform.press("lead", first := await harness.card(), "Reject")
    await until(lambda: not first.buttons)
    thread = await platform.mention("ana", "refund 70")
    card = await harness.card()
    assert f"Asked by: ana ({platform.person('ana')})" in card.text
    assert "rejected: Refund 5.0?" in card.text
    link = (
        f"/archives/C0SUPPORT/p{thread[1].replace('.', '')}" if platform.name == "slack" else f"/channels/500/{thread}"
    )
    assert link in card.text
    assert list(card.buttons) == ["Approve", "Reject", "Edit"]


async def test_whatever_the_arguments_hold_the_card_fits_and_hides_nothing(harness):
    note = "``` **bold** [a](https://evil.example) 😀 " * 300 + "THE-END"
    paid = []
    platform = await harness.start(refund_flow(paid))
    await platform.direct("ana", f"refund 5 {note}")
    card = await harness.card()
    parts = platform.said(platform.staff_place)
    whole = "".join(part.text.removeprefix("```text\n").partition("\n```")[0] for part in parts).replace("\u200b", "")
    assert len(parts) > 2
    assert note in whole
    assert card is parts[-1]
    await platform.edit("lead", card, amount="4", internal_note="checked")
    await until(lambda: "checked" in platform.said(platform.staff_place)[-1].text)
    assert "amount = 4\n" in parts[0].text
    await platform.press("lead", await harness.card(), "Approve")
    await until(lambda: paid == [4])


@pytest.mark.storage
async def test_a_tool_before_the_gated_one_and_a_status_question_in_between(harness, model_server):
    paid, mails = [], []
    model_server.script = [
        Call("send_email", {}),
        Call("refund", {"order": "A1", "amount": 5}),
        "Still waiting.",
        "Done.",
    ]
    agent = Agent(tools=[tool(name="send_email")(lambda: mails.append(1)), refunding(paid)])
    platform = await harness.start(agent, llm=model_server.settings("anthropic"))
    place = await platform.direct("ana", "refund please")
    card = await harness.card()
    await platform.direct("ana", "any news?")
    await told(harness, place, "Still waiting.")
    assert ("tool", "waiting for approval") in model_server.seen[-1].lines
    await platform.press("lead", card, "Approve")
    await told(harness, place, "Done.")
    assert (paid, mails) == ([5], [1])


async def test_the_press_is_acknowledged_before_the_step_ends(harness):
    release = asyncio.Event()

    async def pay(ctx):
        await release.wait()

    platform = await harness.start(refund_flow([], pay))
    await platform.direct("ana", "refund 5")
    assert await platform.press("lead", await harness.card(), "Approve")
    release.set()


@pytest.mark.parametrize("gap", [0, 0.025])
@pytest.mark.parametrize("second", ["Approve", "Reject"])
async def test_of_two_presses_one_wins_and_card_audit_and_action_agree(harness, gap, second):
    paid = []
    platform = await harness.start(refund_flow(paid), two_approvers(harness))
    place = await platform.direct("ana", "refund 5")
    card = await harness.card()
    buttons = dict(card.buttons)

    async def press(name, label, delay):
        await asyncio.sleep(delay)
        await platform.press(name, card, label, buttons[label])

    await asyncio.gather(press("chief", second, 0), press("lead", "Approve", gap))
    await harness.replies(place, 2)
    await until(lambda: platform.private and not card.buttons)
    ((decision, winner),) = [event for event in await events(harness) if event[0] in ("approved", "rejected")]
    assert f"{decision.capitalize()} by {winner}" in card.text
    assert paid == [5] * (decision == "approved")
    assert f"by {winner}" in platform.private[0].text
    assert platform.private[0].author != winner


@pytest.mark.storage
async def test_an_old_card_pays_the_old_amount_and_asking_again_posts_no_card(harness):
    paid = []
    platform = await harness.start(refund_flow(paid))
    place = await platform.direct("ana", "refund 5")
    old = await harness.card()
    await platform.direct("ana", "refund 5000")
    await platform.direct("ana", "refund 5")
    await told(harness, place, "already waiting")
    await platform.press("lead", old, "Approve")
    await told(harness, place, "Paid 5")
    assert paid == [5]
    assert len(platform.said(platform.staff_place)) == 2


async def test_the_asker_alone_can_withdraw(harness):
    paid = []
    platform = await harness.start(refund_flow(paid))
    thread = await platform.mention("ana", "refund 5")
    card, status = await harness.card(), await harness.card("Withdraw")
    approve = card.buttons["Approve"]
    await platform.press("ben", status, "Withdraw")
    assert "Only the person who asked" in await harness.told_privately("ben")
    await platform.press("ana", status, "Withdraw")
    await told(harness, thread, WORDING.withdrawn)
    await platform.press("lead", card, "Approve", approve)
    assert "Withdrawn by ana" in await harness.told_privately("lead")
    assert not (paid or status.buttons or card.buttons)


@pytest.mark.storage
async def test_rules_set_the_quorum_of_distinct_people_and_one_rejection_ends_it(harness):
    paid = []
    platform = await harness.start(refund_flow(paid), two_approvers(harness, rules=RULES))
    place = await platform.direct("ana", "refund 3")
    assert (await harness.replies(place))[0].text == "Paid 3"
    assert not platform.said(platform.staff_place)
    for amount, last in [(600, "Approve"), (700, "Reject")]:
        await platform.direct("ana", f"refund {amount}")
        card = await told(harness, platform.staff_place, f"amount = {amount}")
        await platform.press("lead", card, "Approve")
        await until(lambda card=card: "1 of 2 approvals" in card.text)
        await platform.press("lead", card, "Approve")
        await platform.press("chief", card, last)
        await until(lambda card=card: not card.buttons)
    await told(harness, place, WORDING.rejected)
    assert paid == [3, 600]
    assert "2 different people" in await harness.told_privately("lead")
    assert "and chief" in platform.said(platform.staff_place)[0].text


@pytest.mark.storage
async def test_an_edit_pays_the_new_amount_once_and_the_model_is_told(harness):
    paid = []
    model = ScriptedModel(refund_call(100), refund_call(100), "Refunded 40.")
    platform = await harness.start(Agent(model, tools=[refunding(paid)]))
    place = await platform.direct("ana", "refund please")
    card = await harness.card()
    stale = card.buttons["Approve"]
    await platform.press("stranger", card, "Edit")
    assert "not an approver" in await harness.told_privately("stranger")
    assert not platform.forms
    await platform.edit("lead", card, amount="forty")
    assert "Nothing was changed" in await harness.told_privately("lead")

    held = await platform.edit("lead", card, amount="40", internal_note="fraud risk", customer_note="Only the lid.")
    assert (held["order"], held["amount"]) == ("A1", "100.0")
    await until(lambda: "amount = 40.0" in card.text and "fraud risk" in card.text)
    await platform.press("lead", card, "Approve", stale)
    assert "was edited" in await harness.told_privately("lead", 2)
    assert not paid
    await platform.press("lead", card, "Approve")
    await told(harness, place, "Refunded 40.")
    assert paid == [40]
    assert len(platform.said(platform.staff_place)) == 1
    assert '"amount": 40.0' in model.requests[1].messages[-1].text
    heard = str([post.text for post in platform.said(place)]) + str(model.requests)
    assert "Only the lid." in heard
    assert "fraud" not in heard


async def test_an_edit_goes_through_the_rules_again_and_voids_earlier_presses(harness):
    paid = []
    platform = await harness.start(refund_flow(paid), two_approvers(harness, rules=RULES))
    await platform.direct("ana", "refund 100")
    card = await harness.card()
    await platform.edit("lead", card, amount="900")
    await until(lambda: "0 of 2" in card.text)
    await platform.press("lead", card, "Approve")
    await until(lambda: "1 of 2" in card.text)
    await platform.edit("chief", card, amount="800")
    await until(lambda: "0 of 2" in card.text and "Refund 800?" in card.text)
    await platform.press("chief", card, "Approve")
    await until(lambda: "1 of 2" in card.text)
    assert not paid
    await platform.press("lead", card, "Approve")
    await until(lambda: paid == [800])


@pytest.mark.storage
async def test_reminders_escalation_and_expiry_fire_after_a_restart(harness, clock):
    paid = []
    timing = {"remind_after": 50, "escalate_after": 250, "escalate_to": [harness.platform.person("chief")]}
    platform = await harness.start(refund_flow(paid), timing)
    await platform.direct("ana", "refund 5")
    card = await harness.card()
    await platform.press("chief", card, "Approve")
    assert "not an approver" in await harness.told_privately("chief")
    await harness.stop()
    clock.advance(50)
    await harness.start(refund_flow(paid), timing | {"timeout": 40})
    await told(harness, platform.staff_place, "Reminder")
    clock.advance(200)
    await told(harness, platform.staff_place, "Escalated")
    await platform.press("chief", card, "Approve")
    await until(lambda: paid == [5])

    place = await platform.direct("ben", "refund 6")
    await told(harness, platform.staff_place, "amount = 6")
    clock.advance(40)
    await told(harness, place, WORDING.expired)
    expired = await told(harness, platform.staff_place, "Expired")
    newest = (await harness.runtime.database.read(audit.page, 0, 100))[-1]
    await platform.press("lead", expired, "Approve", f"{newest['approval_id']}:approve:0")
    assert "Expired" in await harness.told_privately("lead")
    assert paid == [5]


async def test_a_card_may_be_on_the_other_platform(slack_harness):
    paid = []
    async with FakeDiscord() as discord:
        slack = await slack_harness.start(
            refund_flow(paid), adapters=[slack_harness.adapter(), Discord(**discord.settings())]
        )
        place = await discord.direct("ana", "refund 5")
        await slack.press("lead", await slack_harness.card(), "Approve")
        await until(lambda: discord.said(place) and discord.said(place)[-1].text == "Paid 5")
        await slack_harness.stop()


def open_chat(node, folder, database=None, **approvals):
    approvals = {"approvers": ["local:lead", "local:chief"], **approvals}
    return Chat(Bot(node, data_dir=folder, database=database, approvals=approvals, staff={"channel": "local:staff"}))


@pytest.mark.parametrize(("amount", "progress"), [("900", "0 of 2"), (-3, "Expires"), (None, "0 of 2")])
async def test_a_rule_that_cannot_be_worked_out_errs_on_the_strict_side(tmp_path, amount, progress):
    flow = flow_of({"init": setting(amount=amount), "review": Approval("{amount}?")}, "START > init", "init > review")
    async with open_chat(flow, tmp_path, rules=RULES) as chat:
        assert (await chat.send("go"))[-1].status.startswith(progress)


@pytest.mark.parametrize(
    ("approvals", "problem"),
    [
        ({"quorum": 3}, "needs 3 approvers"),
        ({"rules": [{"when": "amout > 5", "quorum": 2}]}, 'Did you mean "amount"'),
        ({"rules": [{"when": "amount.bit_length()", "quorum": 2}]}, "no calls"),
        ({"escalate_after": "1h"}, "Give both"),
    ],
)
def test_wrong_approval_settings_are_refused_at_load(tmp_path, approvals, problem):
    with pytest.raises(ConfigError, match=problem):
        open_chat(refund_flow([]), tmp_path, **approvals)


@pytest.mark.parametrize("typed", ["1,000", "NaN", '"5"', "true", "1e999"])
async def test_an_edit_must_keep_an_arguments_kind(tmp_path, typed):
    async with open_chat(refund_flow([]), tmp_path) as chat:
        await chat.send("refund 5")
        (refusal,) = await chat.press("Edit", "lead", form={"amount": typed})
        assert refusal.private
        assert "Nothing was changed: amount must" in refusal.text
        assert (await chat.press("Approve", "lead"))[0].text == "Paid 5"


async def test_many_arguments_are_edited_as_json_and_a_reason_reaches_the_customer_only_if_marked(tmp_path):
    nodes = {"init": setting(a=1, b=2, c=3, d=4), "review": Approval("{a}{b}{c}{d}"), "done": Say("{d}")}
    async with open_chat(
        flow_of(nodes, "START > init", "init > review", ("review > done", "approve")), tmp_path
    ) as chat:
        await chat.send("go")
        await chat.press("Edit", "lead", form={"arguments": {"d": 9}})
        assert (await chat.press("Approve", "lead"))[-1].text == "9"
        await chat.send("go")
        await chat.press("Edit", "lead", form={"internal_note": "looks fake", "customer_note": "Past 30 days."})
        replies = await chat.press("Reject", "lead")
    assert [reply.text for reply in replies] == ["A note from our team: Past 30 days.", WORDING.rejected]


async def test_running_again_takes_the_quorum_too(tmp_path):
    attempts = []

    async def pay(ctx):
        attempts.append(1)
        raise ConnectionResetError

    async with open_chat(refund_flow([], pay), tmp_path, quorum=2) as chat:
        await chat.send("refund 5")
        for label, expected in [("Approve", [0, 1]), ("Run again", [1, 2])]:
            for name, count in zip(("lead", "chief"), expected, strict=True):
                await chat.press(label, name)
                assert len(attempts) == count


def deployed(log, change):
    async def call(ctx):
        await refunding(log)("A1", 5)

    nodes = {"init": setting(amount=5), "review": Approval("{amount}?"), "pay": setting(log=log)}
    edges = ["START > init", "init > review", ("review > pay", "approve")]
    if change == "nodes added and removed before it":
        nodes = {"new": setting(log=log), "review": nodes["review"], "pay": nodes["pay"]}
        edges = ["START > new", "new > review", edges[2]]
    elif change == "renamed":
        nodes["check"], edges = nodes.pop("review"), [edges[0], "init > check", ("check > pay", "approve")]
    elif change == "now a handler":
        nodes["review"] = setting("approve")
    elif change == "asks for more":
        nodes["review"] = Approval("{amount} {input}?")
    elif change in ("tool", "tool no longer called"):
        nodes, edges = {"n": call if change == "tool" else setting()}, ["START > n"]
    return flow_of(nodes, *edges)


@pytest.mark.parametrize(
    ("before", "after", "alert"),
    [
        (None, "nodes added and removed before it", None),
        (None, "renamed", "the flow no longer has it"),
        (None, "now a handler", "it is now handler"),
        (None, "asks for more", "other than what the card shows"),
        ("tool", "tool no longer called", "no longer asks for tool:refund"),
    ],
)
async def test_after_a_deploy_a_run_resumes_at_its_place_or_staff_are_told_why_not(tmp_path, before, after, alert):
    log = []
    async with open_chat(deployed(log, before), tmp_path) as chat:
        await chat.send("go")
    async with open_chat(deployed(log, after), tmp_path) as chat:
        await chat.press("Approve", "lead")
        await chat.settle()
    alerts = [message.text for message in chat.messages if message.conversation == "staff"]
    assert (log, alerts) == (["pay"], []) if alert is None else not log and alert in alerts[0]


async def test_the_audit_record_is_whole_append_only_and_safe_in_a_spreadsheet(tmp_path, url):
    async with open_chat(refund_flow([]), tmp_path / "data", database=url) as chat:
        await chat.send("refund 5 \x1b[2J", "=cmd()")
        await chat.press("Approve", "stranger")
        await chat.press("Edit", "lead", form={"amount": 4})
        await chat.press("Approve", "lead")
        for statement in ("DELETE FROM audit", "UPDATE audit SET event = 'x'"):
            with pytest.raises(IntegrityError, match="append-only"):
                await chat.bot.runtime.database.write(lambda connection, s=statement: connection.exec_driver_sql(s))
        (tmp_path / "config.yaml").write_text(f"name: x\ndatabase: {url or ''}")
        printed, table = await sayso(tmp_path, "audit"), await sayso(tmp_path, "audit", "--csv")
    rows = list(csv.DictReader(io.StringIO(table.out)))
    assert [(row["event"], row["person_name"], json.loads(row["arguments"])["amount"]) for row in rows] == [
        ("requested", "'=cmd()", 5),
        ("refused press", "stranger", 5),
        ("edited", "lead", 4),
        ("approved", "lead", 4),
        ("result", "", 4),
    ]
    assert rows[-1]["detail"] == "done"
    assert "approved by lead (local:lead)" in printed.out
    assert "\x1b" not in printed.out + table.out
