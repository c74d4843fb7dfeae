"""Forwards, tables, replies, a thread's first post, speakers, and who a message is for."""

import pytest

from sayso.adapters.addressing import speaks_to
from sayso.agents import Agent
from tests.chatting import MARKER, WORDING, echoing_model, holding, texts
from tests.fakes.server import until
from tests.nodes import echo


async def in_a_thread_under(chat, post):
    if chat.name == "discord":
        await chat.open_thread(post)
    return chat.under(post)


async def test_a_forwarded_message_is_read_and_masked(harness):
    chat = await harness.start(echo)
    place = await chat.direct("ana", "one")
    await chat.forward("ana", "", place, "It fails.\nCard 4242 4242 4242 4242")
    assert (await harness.replies(place, 2))[1].text.startswith("echo: > It fails.\n> Card [")


async def test_a_pasted_table_is_read_and_a_links_preview_is_not(slack_harness):
    slack = await slack_harness.start(echo)
    bold = {"type": "rich_text_section", "elements": [{"type": "text", "text": "Or"}, {"type": "text", "text": "der"}]}
    rows = [
        [{"type": "rich_text", "elements": [bold]}, None],
        [{"type": "raw_text", "text": "A1"}, {"type": "raw_number", "value": 0}],
    ]
    attachments = [{"blocks": [{"type": "table", "rows": rows}]}, {"from_url": "https://x.test", "text": "A preview"}]
    await slack.write("ana", "these?", place := ("D0ANA", None), attachments=attachments)
    assert texts(await slack_harness.replies(place)) == ["echo: these?\n\n| Order |  |\n| A1 | 0 |"]


async def test_a_reply_that_is_only_a_mention_stands_for_its_message_which_goes_with_its_author(discord_harness):
    chat = await discord_harness.start(echo)
    question = await chat.write("ana", f"is {MARKER} on sale?", chat.support_place)
    reply = await chat.reply("ben", chat.naming("bot"), question)
    assert texts(await discord_harness.replies(reply.id)) == [f"echo: is {MARKER} on sale?"]
    await discord_harness.drained()
    await chat.command("ana", "forget me")
    assert MARKER not in await chat.command("ben", "memory")


async def test_a_bare_mention_in_a_known_thread_stands_for_the_message_before_it(harness):
    chat = await harness.start(echo, staff={"members": [harness.platform.person("sam")]})
    await harness.replies(place := await chat.mention("ana", "one"))
    await chat.write("ben", "and is it blue?", place)
    await harness.settle()
    await chat.write("ben", chat.naming("bot"), place, escape=False)
    assert texts(await harness.replies(place, 2))[1] == "echo: and is it blue?"


async def test_the_post_that_began_a_long_thread_is_read_even_from_an_app(harness):
    chat = await harness.start(Agent(model := echoing_model()))
    slacks = {"bot_id": "B0PAGER", "username": "pagerbot", "attachments": [{"title": "Disk full"}]}
    extras = slacks if chat.name == "slack" else {"embeds": [{"type": "rich", "title": "Disk full"}]}
    place = await in_a_thread_under(chat, await chat.write("pagerbot", "", chat.support_place, **extras))
    for number in range(25):
        await chat.write("ben", f"line {number}", place)
    await chat.write("ana", f"{chat.naming('bot')} what now?", place, escape=False)
    await harness.replies(place)
    lines = texts(model.requests[0].messages[1:])
    assert lines[:2] == ['"pagerbot" (someone else) wrote:\nDisk full', '"ben" (someone else) wrote:\nline 5']


async def test_the_file_of_a_threads_first_post_is_read_and_goes_with_its_author(slack_harness):
    slack = await slack_harness.start(Agent(model := echoing_model()))
    first = await slack.attach("ana", "it crashed", slack.support_place, slack.file("a.log", MARKER.encode()))
    await slack.write("ben", f"{slack.naming('bot')} why?", place := slack.under(first), escape=False)
    await slack_harness.replies(place)
    assert MARKER in model.requests[0].messages[1].text
    await slack_harness.drained()
    await slack.command("ana", "forget me")
    assert not holding(slack_harness)


@pytest.mark.storage
async def test_the_model_is_told_who_wrote_what(harness):
    chat = await harness.start(Agent(model := echoing_model()), staff={"members": [harness.platform.person("sam")]})
    await harness.replies(place := await chat.mention("ana", "one"))
    await chat.write("sam", "We will look.", place)
    await chat.press("sam", card := await harness.card("Hand back"), "Hand back")
    await until(lambda: "Hand back" not in card.buttons)
    await chat.write("ben", f"{chat.naming('bot')} me too", place, escape=False)
    await harness.replies(place, 2)
    assert [(message.role, message.text) for message in model.requests[-1].messages[1:]] == [
        ("user", '"ana" (someone else) wrote:\none'),
        ("assistant", "About one"),
        ("user", "A member of our staff wrote:\nWe will look."),
        ("user", '"ben" (the customer that you are answering) wrote:\nme too'),
    ]


async def test_it_is_silent_when_the_asker_turns_to_a_colleague(harness):
    chat = await harness.start(echo)
    await harness.replies(place := await chat.mention("ana", "one"))
    aside = await chat.write("ana", f"{chat.naming('ben')} can you look?", place, escape=False)
    await chat.write("ana", f"my colleague {chat.naming('ben')} has it too", place, escape=False)
    assert "has it too" in (await harness.replies(place, 2))[1].text
    assert "speaks to someone else" in await chat.command("admin", f"why {chat.link(aside)}")


@pytest.mark.parametrize(
    ("text", "is_to_them"),
    [
        ("hey @ben can you look?", True),
        ("any idea, @ben?", True),
        ("can you look @ben", True),
        ("that's odd. cc @ben @ben", True),
        ("Can I send it as a gift to @ben?", False),
        ("Can you send it to @ben?", False),
        ("@ben told me shipping is free. Is that right?", False),
    ],
)
def test_speaking_to_someone_differs_from_speaking_of_them(text, is_to_them):
    assert speaks_to(text, "@ben") is is_to_them


async def test_what_staff_wrote_before_the_first_mention_is_theirs_and_no_takeover_after_a_restart(harness):
    settings = {"staff": {"members": [harness.platform.person("sam")]}}
    chat = await harness.start(Agent(model := echoing_model()), **settings)
    place = await in_a_thread_under(chat, await chat.write("ana", "shipping?", chat.support_place))
    await chat.write("sam", "Ask the bot.", place)
    await chat.write("ana", f"{chat.naming('bot')} one", place, escape=False)
    await harness.replies(place)
    assert model.requests[0].messages[2].text == "A member of our staff wrote:\nAsk the bot."
    await harness.stop()
    await harness.start(Agent(model), **settings)
    await harness.settle()
    await chat.write("ana", "two", place)
    await harness.replies(place, 2)
    assert chat.said(chat.staff_place) == []


async def test_can_you_answer_this_stands_for_the_message_before_it(harness):
    chat = await harness.start(echo)
    place = await in_a_thread_under(chat, await chat.write("ana", "how long?", chat.support_place))
    await chat.write("ben", f"{chat.naming('bot')} can you answer this?", place, escape=False)
    assert texts(await harness.replies(place)) == ["echo: how long?"]


async def test_what_the_asker_says_to_someone_else_still_reaches_staff(harness):
    chat = await harness.start(echo)
    await harness.replies(place := await chat.mention("ana", "talk to a person"))
    await chat.write("ana", f"{chat.naming('sam')} are you there?", place, escape=False)
    assert "are you there?" in (await harness.replies(chat.under(await harness.card("Claim"))))[0].text
    assert texts(chat.said(place)) == [WORDING.handed_over]


async def test_a_notice_from_slack_itself_is_not_answered(slack_harness):
    slack = await slack_harness.start(echo)
    await slack.write("ana", "A file was removed.", place := ("D0ANA", None), user="USLACK")
    await slack_harness.settle()
    assert slack.said(place) == []


@pytest.mark.storage
async def test_an_edit_that_adds_the_mention_is_answered_once(harness):
    chat = await harness.start(echo, staff={"members": [harness.platform.person("sam")]})
    post = await chat.write("ana", "how much?", chat.support_place)
    for text in ("how much?", "how much is it?"):
        await chat.rewrite(post, f"{chat.naming('bot')} {text}")
    await harness.replies(place := chat.under(post))
    aside = await chat.write("ben", "and in blue?", place)
    await harness.settle()
    for _ in range(2):
        await chat.rewrite(aside, f"{chat.naming('bot')} and in blue?")
    await harness.replies(place, 2)
    await harness.settle()
    assert texts(chat.said(place)) == ["echo: how much?", "echo: and in blue?"]


async def test_a_piece_that_is_deleted_while_files_are_read_is_left_out(slack_harness, monkeypatch):
    slack = await slack_harness.start(Agent(echoing_model()), gather=0.5)
    place = ("D0ANA", None)

    async def fetch(attachment, limit):
        if second in slack.posts:
            await slack.delete(second)
            await until(lambda: not slack.unacked)
        return b"boom"

    monkeypatch.setattr(slack_harness.runtime.platforms["slack"].adapter, "fetch", fetch)
    await slack.attach("ana", "see", place, slack.file("a.log"))
    second = await slack.write("ana", f"{MARKER}?", place)
    assert texts(await slack_harness.replies(place)) == ["About see\n\n[Attached: a.log]\n```\nboom\n```"]
