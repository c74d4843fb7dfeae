"""What was written while the bot was away is answered, once."""

import asyncio
import itertools
import time
from collections import Counter

import pytest
from sqlalchemy import update

from sayso.bot.inbound import backfill
from sayso.memory.database import key_values
from sayso.memory.database.tables import askers
from tests.chatting import failing, recovers, texts
from tests.fakes.server import until
from tests.nodes import echo


@pytest.mark.storage
async def test_what_was_written_during_downtime_is_answered_once_and_in_order(harness):
    platform = await harness.start(echo)
    thread, direct = await platform.mention("ana", "1"), await platform.direct("ana", "1")
    await harness.replies(thread)
    await platform.write("ben", "before ben joined in", thread)
    await harness.settle()
    await harness.stop()

    await platform.write("ana", "2", thread)
    await platform.direct("ana", "2")
    fresh = await platform.mention("ben", "new")
    platform.dice = lambda call: 429 if call.endswith(("history", "replies")) and len(platform.calls) % 3 == 0 else None
    await harness.start(echo)
    await platform.write("ana", "3", thread)
    await platform.redeliver()
    await harness.replies(thread, 3)
    await harness.replies(direct, 2)
    await harness.replies(fresh)
    await harness.settle()
    assert [texts(platform.said(place)) for place in (thread, direct, fresh)] == [
        ["echo: 1", "echo: 2", "echo: 3"],
        ["echo: 1", "echo: 2"],
        ["echo: new"],
    ]


@pytest.mark.storage
async def test_an_old_direct_message_and_an_old_thread_with_an_open_case_are_read(harness, monkeypatch):
    platform = await harness.start(echo)
    direct, thread = await platform.direct("ana", "1"), await platform.mention("ben", "I want to talk to a person")
    await harness.replies(thread)
    await harness.settle()
    await harness.runtime.database.write(lambda connection: connection.execute(update(askers).values(last_seen=0)))
    await harness.stop()

    await platform.direct("ana", "2")
    await platform.write("ben", "still there?", thread)
    if platform.name == "discord":
        platform.channels[thread]["thread_metadata"]["archived"] = True
    monkeypatch.setattr("sayso.adapters.slack.adapter.OLDEST_THREAD_SECONDS", -3600)
    await harness.start(echo)
    await until(lambda: "echo: 2" in texts(platform.said(direct)))
    await until(lambda: "echo: still there?" in texts(platform.said(thread)))


async def caught_up(harness):
    await until(lambda: not harness.runtime.receiver.backfills[harness.platform.name]._is_behind)
    await harness.settle()


async def test_a_first_start_answers_nothing_old_and_a_later_one_nothing_past_the_age(harness):
    platform = harness.platform
    before_first_start = await platform.mention("ana", "old")
    await asyncio.sleep(0.01)
    await harness.start(echo)
    await caught_up(harness)
    await harness.stop()
    too_old = await platform.mention("ana", "stale")
    await asyncio.sleep(0.3)
    await harness.start(echo, catch_up=0.2)
    await caught_up(harness)
    assert platform.said(before_first_start) == platform.said(too_old) == []


async def test_a_dropped_socket_is_reopened_and_the_gap_is_filled(harness):
    platform = await harness.start(echo)
    await caught_up(harness)
    await platform.drop_sockets(code=4000 if platform.name == "discord" else 1011)
    thread = await platform.mention("ana", "in the gap")
    assert texts(await harness.replies(thread)) == ["echo: in the gap"]
    await until(lambda: platform.connections == 2)


async def test_a_channel_whose_history_fails_holds_up_no_other_and_is_named(slack_harness, monkeypatch):
    monkeypatch.setattr(backfill, "LONGEST_WAIT_SECONDS", 0.2)
    slack = await slack_harness.start(echo)
    await slack_harness.stop()
    places = {channel: await slack.mention("ana", channel, channel) for channel in ("C0A", "C0B", "C0C")}
    slack.refusal = lambda method, given: "history" in method and given["channel"] == "C0B" and "internal_error"
    await slack_harness.start(echo)
    for channel in ("C0A", "C0C"):
        await slack_harness.replies(places[channel])
    assert "catch-up: " in await until(lambda: failing(slack_harness.bot))
    assert "slack:C0B" in await failing(slack_harness.bot)
    slack.refusal = lambda *_: None
    await slack_harness.replies(places["C0B"])
    await recovers(slack_harness.bot)


async def test_a_rate_limit_does_not_start_the_sweep_over(slack_harness):
    slack = await slack_harness.start(echo)
    await slack_harness.stop()
    places = [await slack.mention("ana", "hi", f"C0X{number}") for number in range(6)]
    reads, numbers = Counter(), itertools.count(1)

    def every_fifth_read(method, given):
        if method == "conversations.history":
            reads[given["channel"]] += 1
            return next(numbers) % 5 == 0 and "ratelimited"

    slack.refusal = every_fifth_read
    slack.calls.clear()
    await slack_harness.start(echo)
    for place in places:
        await slack_harness.replies(place)
    assert slack.calls.count("users.conversations") == 1
    assert max(reads.values()) <= 4


async def test_a_bot_that_is_stopped_at_once_does_not_go_on_catching_up(slack_harness):
    def is_catching_up():
        return any(backfill.Backfill.__name__ in task.get_coro().__qualname__ for task in asyncio.all_tasks())

    for steps in range(30):
        await slack_harness.start(echo)
        for _ in range(steps):  # so that the stop falls on each early step of the event loop in turn
            await asyncio.sleep(0)
        await slack_harness.stop()
        await until(lambda: not is_catching_up(), 5)


async def test_a_first_start_by_a_fast_clock_loses_no_missed_message(harness):
    chat = await harness.start(echo)
    await harness.replies(place := await chat.direct("ana", "one"))
    for name in ("first_start", "heard"):
        await harness.runtime.database.write(key_values.put, f"{name}:{chat.name}", time.time() + 3600)
    await harness.stop()
    await chat.write("ana", "two", place)
    await harness.start(echo)
    assert [post.text for post in await harness.replies(place, 2)] == ["echo: one", "echo: two"]


async def test_the_first_start_is_marked_by_the_platforms_clock(harness):
    async def an_hour_behind(_, response):
        response.headers["Date"] = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(time.time() - 3600))

    harness.platform.on_response = an_hour_behind
    chat = await harness.start(echo)

    async def is_marked():
        first = await harness.runtime.database.read(key_values.get, f"first_start:{chat.name}")
        return 3590 < time.time() - first < 3630

    await until(is_marked)


async def test_what_was_written_during_a_block_is_not_fetched_after_it(harness):
    platform = await harness.start(echo)
    await harness.replies(thread := await platform.mention("ana", "1"))
    await platform.command("admin", f"block {platform.person('ana')}")
    await platform.write("ana", "while blocked", thread)
    await harness.settle()
    await platform.command("admin", f"unblock {platform.person('ana')}")
    await harness.stop()
    await harness.start(echo)
    await platform.write("ana", "2", thread)
    assert texts(await harness.replies(thread, 2)) == ["echo: 1", "echo: 2"]
