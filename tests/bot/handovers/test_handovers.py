"""Handing over, and learning from it."""

import asyncio

import pytest

from sayso.agents import Agent
from sayso.bot.testing import ScriptedModel
from tests.chatting import WORDING
from tests.fakes.discord import FakeDiscord
from tests.fakes.server import until
from tests.harness import BotHarness

QUESTION, IN_OTHER_WORDS = "Do you offer gift wrapping?", "Can I get my order wrapped as a present?"
ANSWER = "Yes, gift wrapping is free: tick the box at checkout."


async def start(harness, node=None, staff=(), **settings):
    return await harness.start(node, staff={"members": [harness.platform.person("sam")], **dict(staff)}, **settings)


async def shown(chat, place, text):
    return await until(lambda: next((post for post in chat.said(place) if text in post.text), None))


@pytest.fixture
async def chat(harness, help_folder):
    return await start(harness, documents=help_folder)


async def decline(harness):
    (declined,) = await harness.replies(place := await harness.platform.mention("ana", QUESTION))
    return place, declined


async def hand_over(harness, presses=1):
    place, declined = await decline(harness)
    for _ in range(presses):
        await harness.platform.press("ana", declined, "Talk to a person")
    card = await harness.card("Claim")
    await shown(harness.platform, place, WORDING.handed_over)
    return place, card


async def claim_and_answer(harness, place, card):
    await harness.platform.press("sam", card, "Claim")
    await until(lambda: "Claimed by sam" in card.text)
    await harness.platform.write("sam", ANSWER, place)
    await harness.card("Save as answer")


async def hand_back(chat, card):
    await chat.press("sam", card, "Hand back")
    await until(lambda: "Handed back" in card.text)


async def ask_the_same_as_someone_else(harness):
    await harness.replies(await harness.platform.direct("cy", "Is gift wrapping available?"))


async def test_a_declined_question_offers_a_person(harness, chat):
    _, declined = await decline(harness)
    assert declined.text == WORDING.not_covered
    assert list(declined.buttons) == ["Talk to a person"]


@pytest.mark.storage
async def test_asking_twice_for_a_person_posts_one_card_with_the_question(harness, chat):
    _, card = await hand_over(harness, presses=2)
    await harness.settle()
    assert QUESTION in card.text
    assert "Not claimed" in await chat.command("sam", "pending")
    assert len(chat.said(chat.staff_place)) == 1


@pytest.mark.usefixtures("hashing_embedder")
async def test_only_staff_can_claim(harness, chat):
    _, card = await hand_over(harness)
    await chat.press("ana", card, "Claim")
    assert "Only staff" in await harness.told_privately("ana")


@pytest.mark.storage
@pytest.mark.usefixtures("hashing_embedder")
async def test_the_bot_only_forwards_until_staff_hand_back(harness, chat):
    place, card = await hand_over(harness)
    await claim_and_answer(harness, place, card)
    said = len(chat.said(place))
    thanks = await chat.write("ana", "Can I return an item?", place)
    await shown(chat, chat.under(card), "Can I return an item?")
    assert "staff had taken over" in await chat.command("sam", f"why {chat.link(thanks)}")
    await hand_back(chat, card)
    assert len(chat.said(place)) == said
    await chat.write("ana", "Can I return an item?", place)
    await shown(chat, place, "30 days")


@pytest.mark.storage
async def test_an_answer_that_staff_save_closes_the_gap(harness, chat):
    place, card = await hand_over(harness)
    await ask_the_same_as_someone_else(harness)
    assert "2 × " in await chat.command("sam", "gaps")
    await claim_and_answer(harness, place, card)
    assert await chat.edit("sam", card, "Save as answer") == {
        "question": QUESTION,
        "answer": ANSWER,
        "readers": "if impersonal",
    }
    await hand_back(chat, card)
    (learnt,) = await harness.replies(await chat.direct("ben", IN_OTHER_WORDS))
    assert ANSWER in learnt.text
    assert "saved answer 1" in learnt.text
    assert "no open gaps" in await chat.command("sam", "gaps")


@pytest.mark.storage
@pytest.mark.one_platform
async def test_stats_count_each_outcome(harness, chat):
    place, card = await hand_over(harness, presses=2)
    await ask_the_same_as_someone_else(harness)
    await claim_and_answer(harness, place, card)
    await chat.write("ana", "Can I return an item?", place)
    await shown(chat, chat.under(card), "Can I return an item?")
    await chat.edit("sam", card, "Save as answer")
    await hand_back(chat, card)
    await chat.write("ana", "Can I return an item?", place)
    await shown(chat, place, "30 days")
    (learnt,) = await harness.replies(await chat.direct("ben", IN_OTHER_WORDS))
    await chat.press("ben", learnt, "Helpful")
    await harness.told_privately("ben")
    stats = await chat.command("sam", "stats")
    assert "Answered: 1\nOffered the closest passage: 1\n" in stats
    assert "  confirmed helpful: 1\n  not helpful: 0\n  no word either way: 1\nDeclined: 2" in stats
    assert "Escalated to staff: 1" in stats
    assert len(chat.said(chat.staff_place)) == 1


@pytest.mark.storage
@pytest.mark.usefixtures("hashing_embedder")
async def test_a_resolved_hand_over_waits_no_more(harness, chat):
    place, card = await hand_over(harness)
    await claim_and_answer(harness, place, card)
    await hand_back(chat, card)
    await chat.press("sam", card, "Resolve")
    await until(lambda: "Resolved by sam" in card.text)
    assert "Nothing is waiting" in await chat.command("sam", "pending")


async def test_only_reply_reaches_a_customer_on_the_other_platform(slack_harness, tmp_path):
    async with FakeDiscord() as discord:
        adapters = [slack_harness.adapter(), BotHarness(discord, tmp_path).adapter()]
        slack = await start(slack_harness, adapters=adapters)
        place = await discord.direct("ana", "I want to talk to a human, please")
        card = await slack_harness.card("Claim")
        await slack.write("sam", "she is a bit odd", slack.under(card))
        await slack.edit("sam", card, "Reply to customer", reply="Hello @everyone, what is wrong?")
        reply = await shown(discord, place, "what is wrong?")
        await discord.write("ana", "my kettle leaks", place)
        await shown(slack, slack.under(card), "my kettle leaks")
        await slack_harness.settle()
        assert [post.text for post in discord.said(place)] == [WORDING.handed_over, reply.text]
        assert not reply.pings
        assert "waiting" not in await discord.command("ana", "forget me")
        await until(lambda: "forgotten" in card.text)
        assert not any(b"kettle" in file.read_bytes() for file in (tmp_path / "data").glob("sayso.db*"))


@pytest.mark.storage
async def test_staff_who_write_in_mid_answer_silence_the_bot_until_the_idle_time(harness, clock):
    may_answer = asyncio.Event()

    async def slowly(request):
        await may_answer.wait()
        return "A draft."

    chat = await start(harness, Agent(model := ScriptedModel(slowly, "Back again.")), staff={"idle": "10m"})
    place = await chat.mention("ana", "Where is my order?")
    await until(lambda: model.requests and chat.working)
    await chat.write("ben", "me too", place)
    await chat.write("sam", "I'll look into it.", place)
    card = await harness.card("Hand back")
    may_answer.set()
    await harness.drained()
    clock.advance(600)
    await until(lambda: "Handed back" in card.text)
    await chat.write("ana", "And how do I track it?", place)
    assert [post.text for post in await harness.replies(place)] == ["Back again."]
    assert "I'll look into it." in str(model.requests[-1].messages)
    assert len(chat.said(chat.staff_place)) == 1


async def test_a_customer_is_promised_nobody_if_the_card_fails(harness):
    chat = await start(harness)
    chat.closed_channels.add(chat.staff_channel.partition(":")[2])
    assert (await harness.replies(await chat.direct("ana", "Talk to a person")))[0].text == WORDING.not_handed_over
