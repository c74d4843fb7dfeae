"""A channel with `answer: questions`."""

import pytest

from sayso.agents import Agent
from sayso.bot.testing import ScriptedModel
from tests.bot.handovers.desk import HOUR, MINUTE, card, cards, say, shown, start, support_channel
from tests.chatting import MARKER, NO_RECALL, WORDING, holding
from tests.fakes.discord import FORUM

PROBLEM = "My kite does not load since the upgrade"


async def listening(harness, node=None, **settings):
    return await start(harness, node, channels={support_channel(harness.platform): {"answer": "questions"}}, **settings)


async def test_talk_gets_silence_and_no_card_or_gap_and_why_knows_it(harness, help_folder, clock):
    chat = await listening(harness, documents=help_folder)
    talk = [
        await say(harness, "ana", text) for text in ("anyone watching the match tonight?", f"brb, {MARKER}", "hi all")
    ]
    await chat.write(
        "ana",
        f"{chat.naming('ben')} can you look?",
        chat.support_place,
        **{"escape": False} if chat.name == "slack" else {},
    )
    if chat.name == "slack":
        await chat.write("sam", "me!", chat.under(talk[0]))
    clock.advance(HOUR)
    await harness.settle()
    assert [post for post in chat.posts if post.author == "bot" and post.place != chat.posts[-1].place] == []
    assert len(chat.working) == 1
    assert "neither a question nor a problem" in await chat.command("sam", f"why {chat.link(talk[1])}")
    assert "match" not in await chat.command("sam", "gaps")
    await chat.command("ana", "forget me")
    assert holding(harness) == []


@pytest.mark.storage
@pytest.mark.usefixtures("hashing_embedder")
async def test_a_problem_that_it_cannot_answer_goes_to_staff_after_a_while_and_a_restart(harness, help_folder, clock):
    chat = await listening(harness, documents=help_folder)
    problem = await say(harness, "ana", PROBLEM)
    assert not chat.said(chat.under(problem))
    assert "goes to staff soon" in await chat.command("sam", "pending")
    await harness.stop()
    clock.advance(15 * MINUTE)
    await listening(harness, documents=help_folder)
    assert PROBLEM in (await card(chat)).text
    await shown(chat, chat.under(problem), WORDING.handed_over)


@pytest.mark.parametrize("then", ["solved", "staff", "deleted", "blocked"])
async def test_a_problem_that_is_settled_meanwhile_is_not_handed_over(slack_harness, clock, then):
    chat = await listening(slack_harness)
    problem = await say(slack_harness, "ana", PROBLEM)
    if then == "deleted":
        await chat.delete(problem)
    elif then == "blocked":
        await chat.command("admin", f"block {chat.person('ana')}")
    else:
        await say(
            slack_harness, *{"solved": ("ana", "it works now"), "staff": ("sam", "On it.")}[then], chat.under(problem)
        )
    await slack_harness.settle()
    clock.advance(15 * MINUTE)
    await say(slack_harness, "ben", PROBLEM)
    clock.advance(15 * MINUTE)
    await shown(chat, chat.staff_place, "Customer: ben")
    assert [case for case in cards(chat) if "has had no answer" in case.text and "ana" in case.text] == []


@pytest.mark.parametrize("text", ["I need to talk to a person", "Our server has been down since the upgrade"])
async def test_a_request_for_a_person_and_an_outage_go_to_staff_at_once(harness, text):
    chat = await listening(harness)
    await shown(chat, chat.under(await chat.write("ana", text, chat.support_place)), WORDING.handed_over)


async def test_a_model_answers_a_problem_and_may_keep_out(slack_harness):
    chat = await listening(slack_harness, Agent(ScriptedModel("NO_ANSWER", "Clear the cache.")), memory=NO_RECALL)
    posts = [await say(slack_harness, "ana", text) for text in ("who is in for pizza?", PROBLEM)]
    assert [[post.text for post in chat.said(chat.under(each))] for each in posts] == [[], ["Clear the cache."]]


@pytest.mark.usefixtures("hashing_embedder")
async def test_every_forum_post_is_taken(discord_harness, help_folder, clock):
    chat = await start(discord_harness, documents=help_folder, channels={f"discord:{FORUM}": {"answer": "questions"}})
    await shown(chat, await chat.post_in_forum("ana", "Return an item", "after delivery"), "30 days")
    place = await chat.post_in_forum("ben", "Kites", "blue ones")
    await discord_harness.settle()
    assert not chat.said(place)
    clock.advance(15 * MINUTE)
    await shown(chat, chat.staff_place, "blue ones")


async def test_a_problem_in_several_posts_makes_one_card_with_all_of_them(slack_harness, clock):
    chat = await listening(slack_harness)
    for text in ("why is my invoice blank?", "it says error 42", "order 1001"):
        await say(slack_harness, "ana", text)
    await say(slack_harness, "ben", PROBLEM)
    await say(slack_harness, "ben", "nvm, figured it out")
    clock.advance(15 * MINUTE)
    case = await card(chat)
    await slack_harness.settle()
    assert all(text in case.text for text in ("invoice blank", "error 42", "order 1001"))
    assert cards(chat) == [case]


@pytest.mark.usefixtures("hashing_embedder")
async def test_the_closest_passage_settles_a_problem_only_if_it_helped(slack_harness, help_folder, clock):
    chat = await listening(slack_harness, documents=help_folder)
    posts = [await say(slack_harness, name, "I cannot find the password reset") for name in ("ana", "ben")]
    await chat.press("ana", chat.said(chat.under(posts[0]))[0], "Helpful")
    await slack_harness.told_privately("ana")
    clock.advance(15 * MINUTE)
    assert "Customer: ben" in (await card(chat)).text
    assert "ana" not in await chat.command("sam", "pending")


async def test_a_reply_by_staff_in_the_channel_answers_it(discord_harness):
    chat = await listening(discord_harness)
    await chat.reply("sam", "Try again now.", await say(discord_harness, "ana", PROBLEM))
    await discord_harness.settle()
    assert "Nothing is waiting" in await chat.command("sam", "pending")


async def test_a_statement_that_the_documents_are_about_is_answered(harness, help_folder):
    chat = await listening(harness, documents=help_folder)
    post = await say(harness, "ana", "bought an item last week and would rather return it")
    await shown(chat, chat.under(post), "30 days")


@pytest.mark.parametrize(
    "text", ["new here, how do I order kites", "Hello, is there a kite shop", "I would like to know about kites"]
)
async def test_a_question_with_no_question_mark_reaches_staff(slack_harness, clock, text):
    chat = await listening(slack_harness)
    await say(slack_harness, "ana", text)
    clock.advance(16 * MINUTE)
    assert text in (await card(chat)).text
