"""No reply is lost or sent twice, on either platform."""

import asyncio
import time

import pytest

from tests.chatting import texts
from tests.fakes.server import until
from tests.nodes import echo, refund_flow, saying


@pytest.mark.parametrize("fault", [429, 503, "lost", "dropped"])
async def test_a_troubled_send_arrives_once_and_in_order(harness, fault):
    harness.platform.remembers_nonces = False  # as after a long outage
    platform = await harness.start(saying("same"))
    place = await platform.direct("ana", "1")
    await harness.replies(place)
    platform.faults[platform.post_call].extend([fault, None, fault])
    began = time.monotonic()
    for text in "23":
        await platform.direct("ana", text)
    await harness.replies(place, 3)
    await harness.settle()
    assert texts(platform.said(place)) == ["same"] * 3
    assert fault != 429 or time.monotonic() - began > 0.4


@pytest.mark.storage
async def test_a_long_answer_that_an_outage_and_a_restart_interrupt_is_whole(harness):
    harness.platform.remembers_nonces = False
    lines = [f"line {number} " + "x" * 90 for number in range(300)]
    platform = await harness.start(saying("\n".join(lines)))
    platform.faults[platform.post_call].extend([None, "lost"])
    platform.dice = lambda call: "dropped" if len(platform.said(place)) == 2 else None
    place = await platform.direct("ana", "hi")
    await harness.replies(place, 2)
    await harness.runtime.platforms[platform.name].queues.outbox.stop(0)
    harness.runtime.platforms[platform.name]._problem = "so that stopping flushes nothing"
    await harness.stop()
    platform.dice = lambda call: None
    await harness.start(echo)
    await until(lambda: "line 299" in platform.said(place)[-1].text)
    assert "\n".join(texts(platform.said(place))).splitlines() == lines


async def test_a_stuck_channel_holds_up_no_other(harness):
    platform = await harness.start(echo)
    stuck = await platform.direct("ana", "1")
    await harness.replies(stuck)
    adapter, release = harness.runtime.platforms[platform.name].adapter, asyncio.Event()
    platform.hold = lambda channel: release if channel in (stuck, stuck[0]) else None
    await platform.direct("ana", "2")
    await harness.replies(await platform.direct("ben", "hi"))
    assert len(platform.said(stuck)) == 1
    assert await adapter.is_listening()
    release.set()
    await harness.replies(stuck, 2)


@pytest.mark.storage
async def test_a_send_that_can_never_succeed_alerts_staff(harness):
    platform = await harness.start(echo)
    place = await platform.direct("ana", "1")
    await harness.replies(place)
    platform.closed_channels.add(place[0] if platform.name == "slack" else place)
    await platform.direct("ana", "2")
    assert "could not be sent" in (await harness.replies(platform.staff_place))[0].text


async def test_a_card_that_was_refused_shows_in_health_and_is_posted_once_the_bot_is_invited(harness, monkeypatch):
    monkeypatch.setattr("sayso.bot.runtime.platform.RETRY_CARDS_SECONDS", 0.2)
    harness.platform.closed_channels.add(harness.platform.staff_channel.partition(":")[2])
    platform = await harness.start(refund_flow([]))
    await platform.direct("ana", "refund 5")

    async def failures():
        """The platform's own check. `sends` may report the same refusal a moment earlier."""
        return [line for line in (await harness.bot.health()).failures if line.startswith(f"{platform.name}:")]

    assert "a card cannot be posted" in (await until(failures))[0]
    platform.closed_channels.clear()
    await harness.card()
    assert sum("Approve" in post.buttons for post in platform.said(platform.staff_place)) == 1
