"""No message is lost or answered twice, on either platform."""

import asyncio
import json
import signal
import time

import pytest
from sqlalchemy import update

from sayso.adapters import Discord, Slack
from sayso.adapters.discord.client import Client
from sayso.adapters.slack.connection import SocketConnection
from sayso.memory.database.tables import askers
from tests.fakes.discord import FakeDiscord
from tests.fakes.server import until
from tests.fakes.slack import FakeSlack
from tests.nodes import echo, refund_flow, saying
from tests.process import Service


def texts(posts):
    return [post.text for post in posts]


@pytest.mark.storage
async def test_a_slow_turn_delays_no_acknowledgement_and_redeliveries_get_one_reply(stage):
    release = asyncio.Event()

    async def slow(ctx):
        if ctx.state["input"] == "hi":
            await release.wait()
        await echo(ctx)

    platform = await stage.start(slow)
    thread = await platform.mention("ana", "hi")
    for _ in range(2):
        await platform.deliver(platform.posts[0])
    if platform.name == "slack":
        await until(lambda: len(platform.acks) == 6)
    release.set()
    await stage.settle()
    assert texts(platform.said(thread)) == ["echo: hi"]


async def test_a_retry_whose_original_never_arrived_is_answered(slack_stage):
    slack = await slack_stage.start(echo, catch_up=0)
    sockets, slack.sockets = slack.sockets, []
    thread = await slack.mention("ana", "hi")
    slack.sockets = sockets
    slack.unacked = dict(reversed(slack.unacked.items()))  # app_mention before message
    await slack.redeliver()
    await slack_stage.settle()
    assert texts(slack.said(thread)) == ["echo: hi"]


async def test_edits_previews_notices_and_bots_start_no_turn(stage):
    platform = await stage.start(echo)
    place = await platform.direct("ana", "hi")
    original = platform.posts[0].raw
    if platform.name == "slack":
        await platform.event({**original, "subtype": "message_changed", "ts": "9999999999.1", "message": original})
        await platform.event({**original, "type": "app_mention", "ts": "9999999999.2", "edited": {"ts": "1"}})
        await platform.write("ana", "joined", place, subtype="channel_join")
        await platform.write("other", "beep", place, bot_id="B0OTHER")
    else:
        await platform.dispatch("MESSAGE_UPDATE", original | {"content": "edited", "embeds": [{"title": "preview"}]})
        await platform.write("ana", "pinned", place, type=6)
        await platform.write("otherbot", "beep", place)
    await stage.settle()
    assert texts(platform.said(place)) == ["echo: hi"]


@pytest.mark.storage
async def test_what_was_written_during_downtime_is_answered_once_and_in_order(stage):
    platform = await stage.start(echo)
    thread, direct = await platform.mention("ana", "1"), await platform.direct("ana", "1")
    await stage.replies(thread)
    await platform.write("ben", "before ben joined in", thread)
    await stage.settle()
    await stage.stop()

    await platform.write("ana", "2", thread)
    await platform.direct("ana", "2")
    fresh = await platform.mention("ben", "new")
    platform.dice = lambda call: 429 if call.endswith(("history", "replies")) and len(platform.calls) % 3 == 0 else None
    await stage.start(echo)
    await platform.write("ana", "3", thread)
    await platform.redeliver()
    await stage.replies(thread, 3)
    await stage.replies(direct, 2)
    await stage.replies(fresh)
    await stage.settle()
    assert [texts(platform.said(place)) for place in (thread, direct, fresh)] == [
        ["echo: 1", "echo: 2", "echo: 3"],
        ["echo: 1", "echo: 2"],
        ["echo: new"],
    ]


@pytest.mark.storage
async def test_an_old_direct_message_and_an_old_thread_with_an_open_case_are_read(stage, monkeypatch):
    platform = await stage.start(echo)
    direct, thread = await platform.direct("ana", "1"), await platform.mention("ben", "I want to talk to a person")
    await stage.replies(thread)
    await stage.settle()
    await stage.runtime.database.write(lambda connection: connection.execute(update(askers).values(last_seen=0)))
    await stage.stop()

    await platform.direct("ana", "2")
    await platform.write("ben", "still there?", thread)
    if platform.name == "discord":
        platform.channels[thread]["thread_metadata"]["archived"] = True
    monkeypatch.setattr("sayso.adapters.slack.adapter.OLDEST_THREAD_SECONDS", -3600)
    await stage.start(echo)
    await until(lambda: "echo: 2" in texts(platform.said(direct)))
    await until(lambda: "echo: still there?" in texts(platform.said(thread)))


async def caught_up(stage):
    await until(lambda: not stage.runtime.receiver.backfills[stage.platform.name]._is_behind)
    await stage.settle()


async def test_a_first_start_answers_nothing_old_and_a_later_one_nothing_past_the_age(stage):
    platform = stage.platform
    before_first_start = await platform.mention("ana", "old")
    await asyncio.sleep(0.01)
    await stage.start(echo)
    await caught_up(stage)
    await stage.stop()
    too_old = await platform.mention("ana", "stale")
    await asyncio.sleep(0.3)
    await stage.start(echo, catch_up=0.2)
    await caught_up(stage)
    assert platform.said(before_first_start) == platform.said(too_old) == []


async def test_a_dropped_socket_is_reopened_and_the_gap_is_filled(stage):
    platform = await stage.start(echo)
    await caught_up(stage)
    await platform.drop_sockets(code=4000 if platform.name == "discord" else 1011)
    thread = await platform.mention("ana", "in the gap")
    assert texts(await stage.replies(thread)) == ["echo: in the gap"]
    await until(lambda: platform.connections == 2)


async def test_a_socket_that_answers_no_pings_is_noticed_and_a_quiet_one_is_healthy(stage, monkeypatch):
    monkeypatch.setattr(SocketConnection, "ping_seconds", 0.6)
    monkeypatch.setattr(Client, "heartbeat_seconds", 1.8)
    platform = await stage.start(echo)
    await asyncio.sleep(2.5)
    assert (await stage.bot.health()).is_healthy and platform.connections == 1

    async def is_healthy():
        return (await stage.bot.health()).is_healthy

    platform.answers_pings = False
    await until(lambda: platform.connections > 1, 40)
    platform.answers_pings = True
    await until(is_healthy)
    await stage.replies(await platform.direct("ana", "hi"))


@pytest.mark.parametrize("fault", [429, 503, "lost", "dropped"])
async def test_a_troubled_send_arrives_once_and_in_order(stage, fault):
    stage.platform.remembers_nonces = False  # as after a long outage
    platform = await stage.start(saying("same"))
    place = await platform.direct("ana", "1")
    await stage.replies(place)
    platform.faults[platform.post_call].extend([fault, None, fault])
    began = time.monotonic()
    for text in "23":
        await platform.direct("ana", text)
    await stage.replies(place, 3)
    await stage.settle()
    assert texts(platform.said(place)) == ["same"] * 3
    assert fault != 429 or time.monotonic() - began > 0.4


@pytest.mark.storage
async def test_a_long_answer_that_an_outage_and_a_restart_interrupt_is_whole(stage):
    stage.platform.remembers_nonces = False
    lines = [f"line {number} " + "x" * 90 for number in range(300)]
    platform = await stage.start(saying("\n".join(lines)))
    platform.faults[platform.post_call].extend([None, "lost"])
    platform.dice = lambda call: "dropped" if len(platform.said(place)) == 2 else None
    place = await platform.direct("ana", "hi")
    await stage.replies(place, 2)
    await stage.runtime.platforms[platform.name].queues.outbox.stop(0)
    stage.runtime.platforms[platform.name]._problem = "so that stopping flushes nothing"
    await stage.stop()
    platform.dice = lambda call: None
    await stage.start(echo)
    await until(lambda: "line 299" in platform.said(place)[-1].text)
    assert "\n".join(texts(platform.said(place))).splitlines() == lines


async def test_a_stuck_channel_holds_up_no_other(stage):
    platform = await stage.start(echo)
    stuck = await platform.direct("ana", "1")
    await stage.replies(stuck)
    adapter, release = stage.runtime.platforms[platform.name].adapter, asyncio.Event()
    platform.hold = lambda channel: release if channel in (stuck, stuck[0]) else None
    await platform.direct("ana", "2")
    await stage.replies(await platform.direct("ben", "hi"))
    assert len(platform.said(stuck)) == 1 and await adapter.is_listening()
    release.set()
    await stage.replies(stuck, 2)


@pytest.mark.storage
async def test_a_send_that_can_never_succeed_alerts_staff(stage):
    platform = await stage.start(echo)
    place = await platform.direct("ana", "1")
    await stage.replies(place)
    platform.closed_channels.add(place[0] if platform.name == "slack" else place)
    await platform.direct("ana", "2")
    assert "could not be sent" in (await stage.replies(platform.staff_place))[0].text


async def test_a_card_that_was_refused_shows_in_health_and_is_posted_once_the_bot_is_invited(stage, monkeypatch):
    monkeypatch.setattr("sayso.bot.runtime.platform.RETRY_CARDS_SECONDS", 0.2)
    stage.platform.closed_channels.add(stage.platform.staff_channel.partition(":")[2])
    platform = await stage.start(refund_flow([]))
    await platform.direct("ana", "refund 5")

    async def failures():
        """The platform's own check. `sends` may report the same refusal a moment earlier."""
        return [line for line in (await stage.bot.health()).failures if line.startswith(f"{platform.name}:")]

    assert "a card cannot be posted" in (await until(failures))[0]
    platform.closed_channels.clear()
    await stage.card()
    assert sum("Approve" in post.buttons for post in platform.said(platform.staff_place)) == 1


async def test_one_platform_being_down_does_not_stop_the_other(slack_stage):
    async with FakeDiscord() as discord:
        discord.is_down = True
        adapters = [Discord(**discord.settings()), Slack(**slack_stage.platform.settings())]
        slack = await slack_stage.start(echo, adapters=adapters)
        await slack_stage.replies(await slack.direct("ana", "hi"))
        assert (await slack_stage.bot.health()).failures[0].startswith("discord")
        discord.is_down = False
        await until(adapters[0].is_listening)
        place = await discord.direct("ana", "hi")
        await until(lambda: discord.said(place))
        await slack_stage.stop()


async def test_a_full_disk_loses_nothing(stage):
    started, release = asyncio.Event(), asyncio.Event()

    async def long_answer(ctx):
        started.set()
        await release.wait()
        ctx.state.update(padding="x" * 50_000, response=ctx.state["input"][:5])

    def limit_pages(connection, pages):
        connection.exec_driver_sql(f"PRAGMA max_page_count = {pages}")

    platform = await stage.start(long_answer)
    place = await platform.direct("ana", "first")
    await started.wait()
    await stage.runtime.database.write(limit_pages, 1)  # SQLite now reports "database or disk is full"
    release.set()
    await platform.direct("ana", "later" + "y" * 30_000)
    await asyncio.sleep(1)
    assert not platform.said(place) and (platform.name == "discord" or platform.unacked)
    await stage.runtime.database.write(limit_pages, 10**9)
    assert texts(await stage.replies(place, 2)) == ["first", "later"]


HANDLERS = """
import asyncio, os

async def answer(ctx):
    open("began", "a").write(ctx.state["input"])
    if ctx.state["input"] == "poison":
        await asyncio.sleep(0.3)
        os._exit(9)
    await asyncio.sleep(1)
    ctx.state["response"] = "answered " + ctx.state["input"]
"""


@pytest.fixture
async def service(tmp_path):
    async with FakeSlack() as slack, Service(tmp_path) as service:
        graph = {"nodes": [{"name": "a", "handler": "handlers::answer"}], "edges": [{"from": "START", "to": "a"}]}
        config = {"name": "x", "graph": graph, "adapters": {"slack": slack.settings()}}
        (tmp_path / "config.yaml").write_text(json.dumps(config | {"staff": {"channel": slack.staff_channel}}))
        (tmp_path / "handlers.py").write_text(HANDLERS)
        await service.start()
        yield service, slack


async def test_sigterm_lets_a_running_turn_finish(service, tmp_path):
    service, slack = service
    place = await slack.direct("ana", "hi")
    await until((tmp_path / "began").exists)
    assert await service.stop(signal.SIGTERM) == 0
    assert texts(slack.said(place)) == ["answered hi"]


async def test_a_message_that_always_crashes_the_bot_is_set_aside_and_its_neighbour_is_not(service):
    service, slack = service
    innocent, poisoned = await slack.direct("ben", "hi"), await slack.direct("ana", "poison")
    await slack.direct("ana", "next")
    for _ in range(5):
        assert await service.process.wait() == 9
        await service.start()
    await until(lambda: len(slack.said(poisoned)) == 2)
    assert "Sorry" in slack.said(poisoned)[0].text and slack.said(poisoned)[1].text == "answered next"
    assert texts(slack.said(innocent)) == ["answered hi"]
    assert "set aside" in slack.said(slack.staff_place)[0].text
