"""Each message starts one turn, and nothing else does."""

import asyncio

import pytest

from tests.chatting import texts
from tests.fakes.server import until
from tests.nodes import echo


@pytest.mark.storage
async def test_a_slow_turn_delays_no_acknowledgement_and_redeliveries_get_one_reply(harness):
    release = asyncio.Event()

    async def slow(ctx):
        if ctx.state["input"] == "hi":
            await release.wait()
        await echo(ctx)

    platform = await harness.start(slow)
    thread = await platform.mention("ana", "hi")
    for _ in range(2):
        await platform.deliver(platform.posts[0])
    if platform.name == "slack":
        await until(lambda: len(platform.acks) == 6)
    release.set()
    await harness.settle()
    assert texts(platform.said(thread)) == ["echo: hi"]


async def test_a_retry_whose_original_never_arrived_is_answered(slack_harness):
    slack = await slack_harness.start(echo, catch_up=0)
    sockets, slack.sockets = slack.sockets, []
    thread = await slack.mention("ana", "hi")
    slack.sockets = sockets
    slack.unacked = dict(reversed(slack.unacked.items()))  # app_mention before message
    await slack.redeliver()
    await slack_harness.settle()
    assert texts(slack.said(thread)) == ["echo: hi"]


async def test_edits_previews_notices_and_bots_start_no_turn(harness):
    platform = await harness.start(echo)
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
    await harness.settle()
    assert texts(platform.said(place)) == ["echo: hi"]


async def test_a_full_disk_loses_nothing(harness):
    started, release = asyncio.Event(), asyncio.Event()

    async def long_answer(ctx):
        started.set()
        await release.wait()
        ctx.state.update(padding="x" * 50_000, response=ctx.state["input"][:5])

    def limit_pages(connection, pages):
        connection.exec_driver_sql(f"PRAGMA max_page_count = {pages}")

    platform = await harness.start(long_answer)
    place = await platform.direct("ana", "first")
    await started.wait()
    await harness.runtime.database.write(limit_pages, 1)  # SQLite now reports "database or disk is full"
    release.set()
    await platform.direct("ana", "later" + "y" * 30_000)
    await asyncio.sleep(1)
    assert not platform.said(place)
    assert platform.name == "discord" or platform.unacked
    await harness.runtime.database.write(limit_pages, 10**9)
    assert texts(await harness.replies(place, 2)) == ["first", "later"]
