"""A reply that a platform refuses arrives in another way."""

import pytest

from tests.chatting import refunds
from tests.fakes.discord import SUPPORT
from tests.fakes.server import until
from tests.nodes import echo, saying


@pytest.mark.parametrize("code", ["rate_limited", "org_login_required", "invalid_blocks"])
async def test_a_reply_that_slack_refuses_for_now_or_for_its_form_arrives(slack_harness, code):
    codes = [code]
    slack_harness.platform.refusal = lambda method, _: method == "chat.postMessage" and codes and codes.pop()
    slack = await slack_harness.start(echo)
    assert [post.text for post in await slack_harness.replies(await slack.direct("ana", "hi"))] == ["echo: hi"]


async def test_a_reply_goes_as_bare_text_if_slack_takes_no_blocks(slack_harness):
    slack_harness.platform.refusal = lambda _, given: given.get("blocks") and "invalid_blocks"
    slack = await slack_harness.start(saying("<!channel> hi"))
    (post,) = await slack_harness.replies(await slack.direct("ana", "hi"))
    assert post.text.endswith("channel> hi")
    assert not post.pings


async def test_an_approved_japanese_card_loses_its_buttons_on_slack(slack_harness):
    slack = await slack_harness.start(refunds([].append))
    await slack.direct("ana", "50 " + "返金をお願いします。" * 200)
    await slack.press("lead", card := await slack_harness.card(), "Approve")
    await until(lambda: not card.buttons)


@pytest.mark.parametrize("refusal", [(403, 50013), (400, 160006)])
async def test_where_discord_refuses_the_thread_the_customer_is_answered_in_the_channel(discord_harness, refusal):
    discord = await discord_harness.start(refunds([].append))
    discord.thread_refusal = refusal
    asked = await discord.mention("ana", "50")
    (notice,) = await discord_harness.replies(SUPPORT)
    assert str(notice.raw["message_reference"]["message_id"]) == asked
    await discord.press("lead", await discord_harness.card(), "Approve")
    assert (await discord_harness.replies(SUPPORT, 2))[1].text == "Paid 50."
    assert not notice.buttons
