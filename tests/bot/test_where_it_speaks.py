import asyncio

import pytest

from sayso.agents import Agent
from sayso.bot import Bot
from sayso.bot.testing import ScriptedModel
from sayso.config import ConfigError
from tests.chatting import WORDING
from tests.fakes.server import until


def echo(count=9):
    return ScriptedModel([lambda request: f"About {request.messages[-1].text}"] * count)


def support(chat):
    return f"{chat.name}:{chat.support_place[0] if chat.name == 'slack' else chat.support_place}"


async def test_a_channel_can_have_every_question_answered_with_its_own_instructions(stage):
    channels = {support(stage.platform): {"answer": "questions", "instructions": "Speak like a pirate."}}
    chat = await stage.start(Agent(model := echo()), channels=channels)
    await chat.write("ana", "nice weather today", chat.support_place)
    await chat.write("ana", "is anyone there?", chat.staff_place)
    question = await chat.write("ana", "where is my order?", chat.support_place)
    await stage.replies(chat.under(question))
    await stage.settle()
    assert ["pirate" in request.messages[0].text for request in model.requests] == [True, False]


async def test_never_other_servers_and_strangers_are_ignored_and_why_says_so(stage):
    chat = stage.platform
    access = {"direct_messages": [chat.person("ana")], "discord_servers": ["1"]}
    await stage.start(Agent(model := echo()), channels={support(chat): {"answer": "never"}}, access=access)
    await chat.mention("ben", "one")
    await chat.direct("ben", "two")
    await chat.mention("ben", "three", chat.staff_channel.partition(":")[2])
    await stage.replies(await chat.direct("ana", "four"))
    reasons = [await chat.command("admin", f"why {chat.link(post)}") for post in chat.posts[:3] if post.author == "ben"]
    assert "answer: never" in reasons[0] and "direct_messages" in reasons[1]
    assert chat.name == "slack" or ("discord_servers" in reasons[2] and len(model.requests) == 1)


async def test_a_forum_post_is_read_with_its_title(discord_stage):
    chat = await discord_stage.start(Agent(echo()), channels={"discord:602": {"answer": "questions"}})
    place = await chat.post_in_forum("ana", "How do I descale?", "It is the blue kettle.")
    assert (await discord_stage.replies(place))[0].text == "About How do I descale?\nIt is the blue kettle."


@pytest.mark.storage
@pytest.mark.one_platform
async def test_quick_messages_get_one_answer(stage):
    chat = await stage.start(Agent(echo()), gather=5)
    place = await chat.direct("ana", "hi")
    for text in ("my kettle leaks", "what now?", "and the price?"):
        await asyncio.sleep(0.2)
        await chat.write("ana", text, place)
    expected = ["About hi\nmy kettle leaks\nwhat now?", "About and the price?"]
    assert [post.text for post in await stage.replies(place, 2)] == expected


@pytest.mark.storage
async def test_mentioned_in_the_middle_of_a_thread_it_reads_what_came_before(stage):
    chat = await stage.start(Agent(model := echo()))
    first = await chat.write("ana", "my kettle leaks", chat.support_place)
    if chat.name == "discord":
        await chat.open_thread(first)
    await chat.write("ben", "is it under warranty?", place := chat.under(first))
    await chat.write("ben", "<@U0BOT>" if chat.name == "slack" else "<@900>", place, escape=False)
    assert (await stage.replies(place))[0].text == "About is it under warranty?"
    assert "my kettle leaks" in str(model.requests[0].messages)


async def test_it_says_that_it_cannot_read_an_attachment(stage):
    chat = await stage.start(Agent(echo()))
    place = await chat.direct("ana", "one")
    await chat.attach("ana", "", place)
    await chat.attach("ana", "see this", place)
    expected = ["About one", WORDING.attachment, WORDING.attachment, "About see this"]
    assert [post.text for post in await stage.replies(place, 4)] == expected


async def test_in_draft_mode_staff_approve_edit_or_reject_each_answer(stage):
    chat = await stage.start(Agent(model := echo()), draft=True, staff={"members": [stage.platform.person("sam")]})
    place = await chat.direct("ana", "one")
    await chat.edit("sam", card := await stage.card(), answer="Better.")
    await until(lambda: "Better." in card.text)
    await chat.press("sam", card, "Approve")
    await stage.replies(place, 2)
    await until(lambda: not card.buttons)
    await chat.write("ana", "two", place)
    await chat.press("sam", await stage.card(), "Reject")
    expected = [WORDING.drafted, "Better.", WORDING.drafted, WORDING.unsure]
    assert [post.text for post in await stage.replies(place, 4)] == expected and len(model.requests) == 2


@pytest.mark.usefixtures("hashing_embedder")
async def test_fixed_sentences_and_labels_can_be_translated(stage, help_folder):
    german = {"not_covered": "Unbekannt.", "person_label": "Mensch", "too_long": "Höchstens {limit} Zeichen."}
    german |= {"source_label": "Quelle", "reset": "Von vorn."}
    chat = await stage.start(None, documents=help_folder, wording=german, limits={"message_characters": 40})
    place = await chat.direct("ana", "Who won the cup in 1966?")
    await chat.write("ana", "x" * 41, await chat.direct("ben", "Can I return an item?"))
    (declined,) = await stage.replies(place)
    assert (declined.text, list(declined.buttons)) == ("Unbekannt.", ["Mensch"])
    await until(lambda: all(text in str(chat.posts) for text in ("Quelle: returns.md", "Höchstens 40 Zeichen.")))
    assert "Von vorn." in await chat.command("ana", "reset")


@pytest.mark.parametrize(("own", "fix"), [({"not_coverd": "x"}, "not_covered"), ({"thanks": "{name}"}, "has no")])
def test_a_wrong_sentence_is_refused(own, fix):
    with pytest.raises(ConfigError, match=fix):
        Bot(wording=own)
