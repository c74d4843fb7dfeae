import pytest

from sayso.adapters.slack import blocks, events
from sayso.memory import Outgoing
from tests.fakes.server import until
from tests.nodes import echo, recall, refund_flow, saying


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<@U0BOT> a &lt;b&gt; &amp;amp; c", "a <b> &amp; c"),
        ("<@U0BOT|support>: mail <mailto:a@b.co|a@b.co>", "mail a@b.co"),
        ("<@U0BOT> see <https://a.co/x|this> in <#C1|general>", "see this (https://a.co/x) in #general"),
    ],
)
def test_text_reaches_the_flow_as_it_was_typed(sent, typed):
    event = {"type": "message", "user": "U1", "channel": "C1", "ts": "1.0", "text": sent}
    assert events.message_from(event, "U0BOT").text == typed


def test_markdown_and_code_go_out_unchanged():
    text = "**Note** [docs](https://a.co)\n\n```html\n<!DOCTYPE html> a**2 + b**2 # step me@here.com\n```"
    (part,) = blocks.split(Outgoing(text=text))
    assert blocks.content(part)["blocks"] == [{"type": "markdown", "text": text}]


async def test_many_headings_stay_within_the_limit_on_blocks(slack_harness):
    slack = await slack_harness.start(saying("\n\n".join(f"## Part {n}\n\ntext" for n in range(60))))
    place = await slack.direct("ana", "hi")
    await until(lambda: any("Part 59" in post.text for post in slack.said(place)))
    assert sum(post.text.count("## Part") for post in slack.said(place)) == 60


async def test_an_event_that_the_bot_has_no_use_for_is_acknowledged(slack_harness):
    slack = await slack_harness.start(echo)
    envelope = await slack.event({"type": "reaction_added", "user": "U0ANA"})
    await until(lambda: envelope in slack.acks)


async def test_a_thread_in_a_direct_message_shares_its_history(slack_harness):
    slack = await slack_harness.start(recall)
    (first,) = await slack_harness.replies(await slack.direct("ana", "one"))
    await slack.write("ana", "two", thread := ("D0ANA", first.id))
    assert (await slack_harness.replies(thread))[0].text == "one + two"


async def test_a_group_that_cannot_be_checked_approves_nothing(slack_harness):
    paid = []
    slack_harness.platform.group_members = {"chief"}
    slack_harness.platform.dice = lambda call: 500 if call == "usergroups.users.list" else None
    slack = await slack_harness.start(refund_flow(paid), approvals={"approvers": ["slack:group:S0FINANCE"]})
    await slack.mention("ana", "refund 40")
    await slack.press("chief", await slack_harness.card(), "Approve")
    assert "not an approver" in await slack_harness.told_privately("chief")
    assert paid == []


async def test_the_asker_has_a_name_and_an_email(slack_harness):
    async def who(ctx):
        ctx.state["response"] = f"{ctx.user.id} {ctx.user.name} {ctx.user.email}"

    slack = await slack_harness.start(who)
    (reply,) = await slack_harness.replies(await slack.direct("ana", "hi"))
    assert reply.text == "slack:U0ANA ana ana@example.com"
