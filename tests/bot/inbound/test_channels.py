"""Where the bot answers, and what it reads there."""

import pytest

from sayso.agents import Agent
from tests.chatting import echoing_model


def support(chat):
    return f"{chat.name}:{chat.support_place[0] if chat.name == 'slack' else chat.support_place}"


async def test_a_channel_can_have_every_question_answered_with_its_own_instructions(harness):
    channels = {support(harness.platform): {"answer": "questions", "instructions": "Speak like a pirate."}}
    chat = await harness.start(Agent(model := echoing_model()), channels=channels)
    await chat.write("ana", "nice weather today", chat.support_place)
    await chat.write("ana", "is anyone there?", chat.staff_place)
    question = await chat.write("ana", "where is my order?", chat.support_place)
    await harness.replies(chat.under(question))
    await harness.settle()
    assert ["pirate" in request.messages[0].text for request in model.requests] == [True, False]


async def test_never_other_servers_and_strangers_are_ignored_and_why_says_so(harness):
    chat = harness.platform
    access = {"direct_messages": [chat.person("ana")], "discord_servers": ["1"]}
    await harness.start(Agent(model := echoing_model()), channels={support(chat): {"answer": "never"}}, access=access)
    await chat.mention("ben", "one")
    await chat.direct("ben", "two")
    await chat.mention("ben", "three", chat.staff_channel.partition(":")[2])
    await harness.replies(await chat.direct("ana", "four"))
    reasons = [await chat.command("admin", f"why {chat.link(post)}") for post in chat.posts[:3] if post.author == "ben"]
    assert "answer: never" in reasons[0]
    assert "direct_messages" in reasons[1]
    assert chat.name == "slack" or ("discord_servers" in reasons[2] and len(model.requests) == 1)


async def test_a_forum_post_is_read_with_its_title(discord_harness):
    chat = await discord_harness.start(Agent(echoing_model()), channels={"discord:602": {"answer": "questions"}})
    place = await chat.post_in_forum("ana", "How do I descale?", "It is the blue kettle.")
    assert (await discord_harness.replies(place))[0].text == "About How do I descale?\nIt is the blue kettle."


@pytest.mark.storage
async def test_mentioned_in_the_middle_of_a_thread_it_reads_what_came_before(harness):
    chat = await harness.start(Agent(model := echoing_model()))
    first = await chat.write("ana", "my kettle leaks", chat.support_place)
    if chat.name == "discord":
        await chat.open_thread(first)
    await chat.write("ben", "is it under warranty?", place := chat.under(first))
    await chat.write("ben", "<@U0BOT>" if chat.name == "slack" else "<@900>", place, escape=False)
    assert (await harness.replies(place))[0].text.endswith(
        "(the customer that you are answering) wrote:\nis it under warranty?"
    )
    assert "my kettle leaks" in str(model.requests[0].messages)
