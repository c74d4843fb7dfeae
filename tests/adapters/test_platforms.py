"""What Slack and Discord both do, and the terminal has no need of."""

import asyncio

import pytest

from sayso.config import ConfigError
from tests.fakes.server import until
from tests.nodes import echo, refund_flow


async def test_only_the_askers_talk_in_the_thread_starts_a_turn(harness):
    platform = await harness.start(echo)
    thread = await platform.mention("ana", "hi")
    await harness.replies(thread)
    await platform.write("ben", "a bystander", thread)
    await platform.write("ana", "talk in the channel", platform.support_place)
    await harness.settle()
    assert [post.text for post in platform.posts if post.author == "bot"] == ["echo: hi", "echo: marker"]


async def test_it_shows_that_it_is_working(harness):
    release = asyncio.Event()

    async def slow(ctx):
        await release.wait()
        await echo(ctx)

    platform = await harness.start(slow)
    thread = await platform.mention("ana", "hi")
    await until(lambda: platform.working == [thread])
    assert not platform.said(thread)
    release.set()
    await harness.replies(thread)


async def test_the_card_goes_to_staff_and_the_customer_sees_only_the_status(harness):
    platform = await harness.start(refund_flow([]))
    thread = await platform.mention("ana", "refund 40")
    assert (await harness.card()).place == platform.staff_place
    (status,) = await harness.replies(thread)
    assert "for approval" in status.text and "Approve" not in status.buttons


async def test_approvers_and_admins_may_be_a_group(harness):
    paid = []
    harness.platform.group_members = {"chief"}
    platform = await harness.start(refund_flow(paid), approvals={"approvers": [harness.platform.group]})
    await platform.mention("ana", "refund 40")
    card = await harness.card()
    await platform.press("lead", card, "Approve")
    assert "not an approver" in await harness.told_privately("lead")
    await platform.press("chief", card, "Approve")
    await until(lambda: paid == [40])


async def test_a_failed_run_alerts_staff(harness):
    async def broken(ctx):
        raise KeyError("order")

    platform = await harness.start(broken)
    await platform.direct("ana", "hi")
    (alert,) = await harness.replies(platform.staff_place)
    assert "Node \"broken\" failed: KeyError: 'order'" in alert.text


async def test_a_message_over_the_limit_is_refused_by_name(harness):
    platform = await harness.start(echo, limits={"message_characters": 100})
    (reply,) = await harness.replies(await platform.direct("ana", "x" * 101))
    assert "limit of 100 characters" in reply.text


async def test_a_bad_token_stops_the_start_with_the_fix(harness):
    keys = ["bot_token", "app_token"] if harness.platform.name == "slack" else ["token"]
    for key in keys:
        with pytest.raises(ConfigError, match=f"refused adapters.{harness.platform.name}.{key}") as raised:
            await harness.start(echo, adapters=[harness.adapter(**{key: "not-the-right-token"})])
        assert "not-the-right-token" not in str(raised.value)
