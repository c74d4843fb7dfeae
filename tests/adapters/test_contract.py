"""What every adapter does: the same tests over Slack, Discord and the terminal."""

import asyncio

from markdown_it import MarkdownIt

from sayso.agents import Agent, Ask, Flow, Say
from tests.fakes.server import until
from tests.nodes import echo, recall, refund_flow, saying


async def test_a_mention_is_answered_in_its_thread(any_stage):
    platform = await any_stage.start(echo)
    thread = await platform.mention("ana", "is 1 < 2 & 3 > 2?")
    (reply,) = await any_stage.replies(thread)
    assert reply.text.strip() == "echo: is 1 < 2 & 3 > 2?"


async def test_a_direct_message_needs_no_mention(any_stage):
    platform = await any_stage.start(recall)
    await any_stage.replies(await platform.direct("ana", "one"))
    replies = await any_stage.replies(await platform.direct("ana", "two"), 2)
    assert replies[1].text.strip() == "one + two"


async def test_a_follow_up_keeps_its_own_threads_context(any_stage):
    platform = await any_stage.start(recall)
    first = await platform.mention("ana", "apples")
    await any_stage.replies(first)
    await any_stage.replies(await platform.mention("ana", "pears"))
    await platform.write("ana", "more", first)
    assert (await any_stage.replies(first, 2))[1].text.strip() == "apples + more"


async def test_a_message_that_arrives_twice_is_answered_once(any_stage):
    platform = await any_stage.start(echo)
    place = await platform.direct("ana", "hi")
    await platform.deliver(platform.posts[0])
    await any_stage.settle()
    assert len(platform.said(place)) == 1


async def test_quick_messages_are_answered_in_order(any_stage):
    async def slower_at_first(ctx):
        await asyncio.sleep(0.05 if ctx.state["input"] == "0" else 0)
        await echo(ctx)

    platform = await any_stage.start(slower_at_first)
    for number in range(8):
        place = await platform.direct("ana", str(number))
    assert [reply.text.strip() for reply in await any_stage.replies(place, 8)] == [f"echo: {n}" for n in range(8)]


async def test_sources_stand_under_the_answer(any_stage, help_folder):
    platform = await any_stage.start(Agent(), documents=help_folder)
    (reply,) = await any_stage.replies(await platform.mention("ana", "How long do I have to return an item?"))
    assert reply.text.index("within 30 days") < reply.text.index("Source: returns.md")


async def test_a_long_answer_keeps_its_code_whole(any_stage):
    rows = [f"SELECT a**2 + b**2 FROM table_{number}; # step" for number in range(700)]
    platform = await any_stage.start(saying("**Note**\n\n```sql\n" + "\n".join(rows) + "\n```\n\nThe end"))
    place = await platform.direct("ana", "sql")
    await until(lambda: any("The end" in post.text for post in platform.said(place)))
    tokens = [token for post in platform.said(place) for token in MarkdownIt().parse(post.text)]
    fences = [token for token in tokens if token.type == "fence"]
    assert "".join(fence.content for fence in fences).splitlines() == rows
    assert {fence.info for fence in fences} == {"sql"}
    assert tokens[1].content == "**Note**"


async def test_no_text_can_ping_anyone(any_stage):
    attack = "@everyone @here <!channel> <!here|here> <@U0LEAD> <@123> <@&700> <!subteam^S0> \x1b[2J\x07"
    platform = await any_stage.start(refund_flow([]))
    await any_stage.replies(await platform.direct("ana", attack))
    await platform.direct("ana", f"refund 5 {attack}")
    card = await any_stage.card()
    await platform.press("lead", card, "Approve")
    await until(lambda: "Approved by" in card.text)
    assert "everyone" in card.text
    assert not any(post.pings for post in platform.posts)


async def test_only_an_approvers_press_counts_and_only_once(any_stage):
    paid = []
    platform = await any_stage.start(refund_flow(paid))
    thread = await platform.mention("ana", "refund 40")
    card = await any_stage.card()
    assert platform.person("ana") in card.text and "amount = 40.0" in card.text
    approve = card.buttons["Approve"]

    await platform.press("stranger", card, "Approve")
    assert "not an approver" in await any_stage.told_privately("stranger")
    assert paid == []

    await asyncio.gather(*(platform.press("lead", card, "Approve", approve) for _ in range(2)))
    assert "Approved by lead" in await any_stage.told_privately("lead")
    await until(lambda: "Paid 40" in platform.said(thread)[-1].text and not card.buttons)
    assert paid == [40]
    assert f"Approved by lead ({platform.person('lead')})" in card.text


async def test_a_card_still_works_after_a_restart(any_stage):
    paid = []
    platform = await any_stage.start(refund_flow(paid))
    thread = await platform.mention("ana", "refund 7")
    card = await any_stage.card()
    await any_stage.stop()
    await any_stage.start(refund_flow(paid))
    await platform.press("lead", card, "Reject")
    await until(lambda: "not approved" in platform.said(thread)[-1].text and "Rejected by lead" in card.text)
    assert paid == []


async def test_choices_are_buttons_for_the_asker_alone(any_stage):
    flow = Flow().node("ask", Ask("Which?", into="size", choices=["S", "L"])).node("say", Say("Size {size}"))
    platform = await any_stage.start(flow.edge("START", "ask").edge("ask", "say"))
    thread = await platform.mention("ana", "a shirt")
    question = await any_stage.card("L")
    await platform.press("ben", question, "S")
    assert "person who asked" in await any_stage.told_privately("ben")
    await platform.press("ana", question, "L")
    assert (await any_stage.replies(thread, 2))[1].text.strip() == "Size L"
    assert not question.buttons


async def test_health_is_for_admins_and_works_while_the_model_is_down(any_stage, model_server, help_folder):
    platform = await any_stage.start(Agent(), llm=model_server.settings(), documents=help_folder)
    refusal = await platform.command("ana", "health")
    assert "Only admins" in refusal and "database" not in refusal
    healthy = await platform.command("admin", "health")
    assert "Healthy" in healthy
    assert all(f"ok      {part}:" in healthy for part in (platform.name, "database", "model", "index", "memory"))
    model_server.is_down = True
    degraded = await platform.command("admin", "health")
    assert "Degraded" in degraded and "FAILING model" in degraded and "ok      database" in degraded
    assert not platform.posts


async def test_a_customer_sees_an_apology_and_no_traceback(any_stage):
    async def broken(ctx):
        raise KeyError("internal detail")

    platform = await any_stage.start(broken)
    (reply,) = await any_stage.replies(await platform.direct("ana", "hi"))
    assert "Sorry" in reply.text and "internal" not in reply.text
