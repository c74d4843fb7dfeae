"""What one person can cause is bounded, and so is the time that a turn can take."""

import asyncio

import pytest

from sayso.agents import Agent, Batch, Step, ToolCall, tool
from sayso.bot.handovers import forwarding
from sayso.bot.testing import ScriptedModel
from sayso.memory.records import usage
from tests.agents.building import flow_of, setting
from tests.chatting import NO_RECALL, SMALL_ONES_PASS, WORDING, cards, refunds, sentences, texts
from tests.fakes.server import until
from tests.nodes import echo
from tests.process import sayso

PERSON = "I want to talk to a person"


def alerts(chat, setting):
    return [text for text in texts(chat.messages) if f"limits.{setting}" in text]


def refunding_agent(paid, calls):
    @tool(approval=True)
    def refund(order: int, amount: float) -> None:
        paid.append(order)

    round_of_calls = [ToolCall(name="refund", arguments={"order": n, "amount": 4}) for n in range(calls)]
    return Agent(ScriptedModel(lambda _: round_of_calls, "Done."), tools=[refund])


async def test_a_round_with_too_many_calls_is_refused_whole(open_chat):
    async with open_chat(refunding_agent(paid := [], 200), SMALL_ONES_PASS, memory={"recall": False}) as chat:
        assert texts(await chat.send("refund all")) == [WORDING.too_many_calls.format(limit=50)]
        await until(lambda: alerts(chat, "tool_calls"))
    assert paid == []


async def test_a_handlers_tool_calls_are_counted_too_and_each_batch_item_apart(open_chat):
    calls = []

    @tool(repeatable=True)
    def look_up() -> None:
        calls.append(1)

    async def many(state):
        for _ in range(int(state["input"])):
            await look_up()

    flow = flow_of({"init": setting(items=[1, 2]), "each": Batch(many, over="items")}, "START > init", "init > each")
    async with open_chat(flow, limits={"tool_calls": 3}) as chat:
        await chat.send("3")
        assert len(calls) == 6
        assert texts(await chat.send("4")) == [WORDING.too_many_calls.format(limit=3)]


async def test_a_rule_makes_only_a_few_payments_a_day_and_the_next_goes_to_the_approvers(open_chat):
    async with open_chat(refunding_agent(paid := [], 20), SMALL_ONES_PASS, memory={"recall": False}) as chat:
        await chat.send("refund all")
        assert paid == [0, 1, 2]
        assert "limits.rule_approvals_per_day" in cards(chat)[0].text
        assert len(cards(chat)) == 10
        await chat.press("Approve", "lead")
    assert paid == [0, 1, 2, 12]


async def test_the_rules_count_outlasts_forgetting_and_holds_for_an_edit(open_chat):
    paid, rules = [], SMALL_ONES_PASS | {"approvers": ["local:lead", "local:chief"], "quorum": 2}
    async with open_chat(refunds(paid.append), rules, limits={"rule_approvals_per_day": 1}) as chat:
        await chat.send("1")
        await chat.command("forget me")
        await chat.send("50")
        await chat.press("Edit", "lead", form={"amount": 2})
        await chat.press("Approve", "lead")
        assert paid == [1]
        assert texts(await chat.send("3", "ben", "other")) == ["Paid 3."]


async def test_open_requests_are_bounded_and_withdrawing_frees_no_place(open_chat):
    async with open_chat(refunds([].append)) as chat:
        for amount in range(100, 112):
            replies = await chat.send(str(amount))
        assert texts(replies) == [WORDING.too_many_requests.format(limit=10)]
        await chat.press("Withdraw")
        await chat.send("200")
        assert len(cards(chat)) == 10
        assert len(alerts(chat, "open_requests")) == 1
        await chat.press("Reject", "lead")
        assert "Approve" in (await chat.send("201"))[-1].buttons


@pytest.mark.parametrize(
    ("settings", "expected"), [({}, 3), ({"middleware": [{"name": "rate_limiting", "rpm": 2}]}, 2)]
)
async def test_hand_overs_are_bounded(open_chat, settings, expected):
    async with open_chat(echo, **settings) as chat:
        for number in range(8):
            replies = await chat.send(PERSON, conversation=f"thread{number}")
        assert "limit" in replies[0].text
        assert sum("Claim" in message.buttons for message in chat.messages) == expected


@pytest.mark.storage
@pytest.mark.one_platform
async def test_messages_under_a_hand_over_reach_staff_at_a_bounded_pace_and_none_is_lost(harness, monkeypatch):
    chat = await harness.start(lambda: None, limits={"staff_posts_per_minute": 3, "forwarded_characters": 1000})
    monkeypatch.setattr(forwarding, "AGAIN_SECONDS", 0.2)
    await harness.replies(place := await chat.direct("ana", PERSON))
    card = await harness.card("Claim")
    for number in range(5):
        await chat.write("ana", f"log {number} " + "x " * 900, place)
    await until(lambda: any("limits.staff_posts_per_minute" in post.text for post in chat.said(chat.staff_place)))
    await harness.replies(chat.under(card), 3)
    await harness.drained()
    assert len(chat.said(chat.under(card))) == 3
    await harness.runtime.database.write(lambda connection: connection.execute(usage.admissions.delete()))
    forwarded = await harness.replies(chat.under(card), 5)
    assert all(
        f"log {n}" in post.text and "limits.forwarded_characters" in post.text for n, post in enumerate(forwarded)
    )


@pytest.mark.parametrize(("at_a_time", "last_post"), [(100, "log 4"), (2, "more than can be forwarded")])
async def test_messages_that_are_held_back_reach_staff_when_they_end_the_hand_over(
    slack_harness, monkeypatch, at_a_time, last_post
):
    chat = await slack_harness.start(echo, limits={"staff_posts_per_minute": 1})
    monkeypatch.setattr(forwarding, "AT_A_TIME", at_a_time)
    await slack_harness.replies(place := await chat.direct("ana", PERSON))
    card = await slack_harness.card("Resolve")
    for number in range(5):
        await chat.write("ana", f"log {number}", place)
    await slack_harness.settle()
    await chat.press("lead", card, "Resolve")
    await until(lambda: not card.buttons)
    await slack_harness.drained()
    posts = texts(chat.said(chat.under(card)))
    assert [text[-5:] for text in posts[:3]] == ["log 0", "log 1", "log 2"]
    assert last_post in posts[-1]


async def test_alerts_about_one_persons_failing_turns_are_bounded(open_chat):
    async with open_chat(lambda: 1 / 0) as chat:
        for _ in range(15):
            await chat.send("go")
        await chat.settle()
    assert sum("ZeroDivisionError" in text for text in texts(chat.messages)) == 10


async def test_a_block_stops_what_is_queued_and_what_is_running(open_chat):
    go_on, begun = asyncio.Event(), []

    async def wait():
        begun.append(1)
        await go_on.wait()

    flow = flow_of({"wait": wait, "pay": refunds((paid := []).append)}, "START > wait", "wait > pay")
    async with open_chat(flow, SMALL_ONES_PASS) as chat:
        sending = asyncio.gather(*(chat.send(str(amount)) for amount in (3, 50, 60)))
        await until(lambda: begun)
        await chat.command("block local:user", "admin")
        go_on.set()
        await sending
    assert (begun, paid, chat.messages) == ([1], [], [])


async def test_nothing_is_paid_to_a_blocked_person_until_they_are_unblocked(open_chat):
    async with open_chat(refunds((paid := []).append)) as chat:
        await chat.send("50")
        await chat.send("60")
        await chat.command("pause", "admin")
        await chat.press("Approve", "lead")
        await chat.command("block local:user", "admin")
        await chat.command("resume", "admin")
        assert "blocked" in (await chat.press("Approve", "lead"))[0].text
        assert paid == []
        assert "goes on at unblock" in await chat.command("pending", "sam")
        await chat.command("unblock local:user", "admin")
        await chat.settle()
    assert paid == [60]


async def hang(*_):
    await asyncio.Event().wait()


class HangsInPrep(Step):
    async def prep(self):
        await hang()


@pytest.mark.parametrize(
    ("node", "hooks"),
    [
        (hang, {}),
        (HangsInPrep(), {}),
        (echo, {"turn": lambda ctx, call_next: hang()}),
        (flow_of({"a": echo}, "START > a", ("a > END", None, hang)), {}),
    ],
    ids=["handler", "step", "turn hook", "condition"],
)
async def test_whatever_hangs_has_a_deadline_by_default(open_chat, node, hooks):
    async with open_chat(node, hooks=hooks, limits={"node_seconds": 0.1}) as chat:
        assert texts(await chat.send("go")) == [WORDING.failed]
        await until(lambda: alerts(chat, "node_seconds"))


async def test_a_batch_may_take_longer_than_one_node(open_chat):
    nodes = {"init": setting(items=list(range(12))), "each": Batch(setting(after=0.1), over="items"), "end": echo}
    async with open_chat(
        flow_of(nodes, "START > init", "init > each", "each > end"), limits={"node_seconds": 1}
    ) as chat:
        assert texts(await chat.send("go")) == ["echo: go"]


@pytest.mark.storage
@pytest.mark.one_platform
async def test_an_admin_cancels_a_running_turn_and_the_conversation_goes_on(harness):
    async def handle(ctx):
        await (hang() if ctx.state["input"] == "hang" else echo(ctx))

    chat = await harness.start(handle)
    place = await chat.direct("ana", "hang")
    await chat.write("ana", "hello", place)

    async def running():
        words = (await chat.command("admin", "runs")).split()
        return "running" in words and words[words.index("running") - 1]

    assert "being stopped" in await chat.command("admin", f"runs cancel {await until(running)}")
    assert [post.text for post in await harness.replies(place, 2)] == [WORDING.cancelled, "echo: hello"]


async def test_cancelling_from_a_shell_in_mid_payment_leaves_its_outcome_to_an_approver(open_chat, tmp_path):
    (tmp_path / "config.yaml").write_text("name: x")
    begun = []
    async with open_chat(refunds(lambda amount: begun.append(amount) or hang())) as chat:
        await chat.send("50")
        pressing = asyncio.create_task(chat.press("Approve", "lead"))
        await until(lambda: begun)
        await sayso(tmp_path, "runs", "--cancel", (await chat.command("runs", "admin")).split()[0])
        told, card = await pressing
        assert told.text == f"{WORDING.checking}\nRequest: refund (amount 50.0)"
        assert "an admin cancelled the run" in card.text
        assert texts(await chat.press("Mark as done", "lead")) == ["Paid 50."]


async def test_a_turn_that_a_pause_has_held_goes_before_a_later_message(slack_harness, monkeypatch):
    paid = []

    @tool(approval=True)
    def refund() -> None:
        paid.append(1)

    answers = [lambda _: f"Refunds so far: {len(paid)}"] * 2
    agent = Agent(ScriptedModel(ToolCall(name="refund"), *answers), tools=[refund])
    chat = await slack_harness.start(agent, memory=NO_RECALL)
    place = await chat.mention("ana", "Can I have a refund?")
    card = await slack_harness.card()
    await chat.command("admin", "pause")
    await chat.press("lead", card, "Approve")
    await until(lambda: WORDING.approved_during_pause in sentences(chat.said(place)))
    fetching, resumed = asyncio.Event(), asyncio.Event()

    async def fetch(attachment, limit):
        fetching.set()
        await resumed.wait()
        return b"boom"

    monkeypatch.setattr(slack_harness.runtime.platforms["slack"].adapter, "fetch", fetch)
    await chat.attach("ana", "one more thing", place, chat.file("a.log"))
    await fetching.wait()
    await chat.command("admin", "resume")
    resumed.set()
    await until(lambda: sum("so far" in text for text in texts(chat.said(place))) == 2)
    assert "Refunds so far: 0" not in texts(chat.said(place))
