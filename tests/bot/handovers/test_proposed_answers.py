"""What resolved a case is proposed to staff, and reaches no customer by itself."""

import pytest
from sqlalchemy import select

from sayso.bot.testing import Chat
from sayso.memory.database import tables
from sayso.memory.records import proposals
from tests.bot.handovers.desk import start
from tests.chatting import back_up, restore
from tests.fakes.discord import FORUM
from tests.fakes.server import until

pytestmark = pytest.mark.usefixtures("hashing_embedder")

QUESTION, ANSWER = "Do you engrave teapots?", "Yes, engraving takes a week."


async def proposed(database):
    return await database.read(proposals.newest, 2**62, 10)


@pytest.fixture
async def chat(open_chat, help_folder):
    staff = {"channel": "local:staff", "members": ["local:sam"], "ask_rating": True}
    async with open_chat(None, documents=help_folder, staff=staff, admins="local:admin") as chat:
        for text in (QUESTION, "I want to talk to a person"):
            await chat.send(text, user="ana")
        await chat.press("Reply to customer", "sam", form={"reply": ANSWER})
        yield chat


async def ask(chat: Chat, user):
    return (await chat.send(QUESTION, user=user, conversation=user))[0].text


async def test_a_resolved_handover_is_given_to_customers_only_once_staff_accept_it(chat):
    await chat.press("Resolve", "sam")
    assert ANSWER not in await ask(chat, "ben")
    assert f"1. {QUESTION}" in await chat.command("answers proposed", "sam")
    assert ANSWER in await chat.command("answers proposed 1", "sam")
    assert "for only local:ana" in await chat.command(f"answers accept 1 for them {QUESTION} | In a week.", "sam")
    assert "In a week." in await ask(chat, "ana")
    assert "In a week." not in await ask(chat, "cleo")
    assert "No open proposal" in await chat.command("answers accept 1 for everyone", "sam")


@pytest.mark.parametrize("end", ["dismissed", "rated bad", "forgotten", "saved before"])
async def test_a_proposal_goes(chat, end):
    if end == "saved before":
        await chat.press("Save as answer", "sam", form={"question": QUESTION, "answer": ANSWER})
    await chat.press("Resolve", "sam")
    database = chat.bot.runtime.database
    assert len(await proposed(database)) == (end != "saved before")
    if end == "rated bad":
        await chat.press("Bad", "ana")
    elif end != "saved before":
        await chat.command("answers dismiss 1" if end == "dismissed" else "forget local:ana", "admin")
    assert await proposed(database) == []


async def test_forget_reaches_the_command_that_accepted_an_answer_for_one_person(chat):
    async def audited():
        return str(await chat.bot.runtime.database.read(lambda c: c.scalars(select(tables.audit.c.detail)).all()))

    await chat.press("Resolve", "sam")
    await chat.command(f"answers accept 1 for them {QUESTION} | Yours says Ana.", "sam")
    assert "Yours says Ana." in await audited()
    await chat.command("forget local:ana", "admin")
    assert "Yours says Ana." not in await audited()


def proposal_with(helper):
    return proposals.Proposal("local:forum", "", f"Asked of {helper}", ANSWER, "", True, [f"local:{helper}"])


async def test_a_restore_brings_back_no_proposal_that_was_decided_or_erased(open_chat):
    staff = {"channel": "local:staff", "members": ["local:sam"]}
    async with open_chat(None, staff=staff, admins="local:admin") as chat:
        await chat.send("hello")
        await back_up(chat.bot, "older")
        for helper in ("ben", "cleo", "dan"):
            await chat.bot.runtime.database.write(proposals.add, proposal_with(helper))
        await back_up(chat.bot)
        await chat.command("answers dismiss 1", "sam")
        await chat.command("forget local:cleo", "admin")

    async def after_restoring(*backups):
        for backup in backups:
            await restore(chat.bot, backup)
        async with open_chat(None, staff=staff, admins="local:admin") as restored:
            return [each.question for each in await proposed(restored.bot.runtime.database)]

    assert await after_restoring("copy") == ["Asked of dan"]
    assert "Asked of dan" in await after_restoring("older", "copy")


@pytest.mark.parametrize("end", ["accepted", "helper forgotten", "reply deleted"])
async def test_a_forums_solved_post_is_proposed_once(discord_harness, help_folder, end):
    platform = discord_harness.platform
    channels = {f"discord:{FORUM}": {"answer": "questions"}}
    chat = await start(discord_harness, documents=help_folder, channels=channels, admins=platform.person("admin"))
    database = discord_harness.runtime.database
    thread = await chat.post_in_forum("ana", "Engraving", QUESTION)
    reply = await chat.write("ben", ANSWER, thread)
    for tag in ("Bug", "✅ Solved", "✅ Solved"):
        await chat.tag(thread, tag)
    await until(lambda: any("answers proposed 1" in post.text for post in chat.said(chat.staff_place)))
    await discord_harness.settle()
    (proposal,) = await proposed(database)
    assert (proposal.question, proposal.answer) == (f"Engraving\n{QUESTION}", ANSWER)
    if end == "accepted":
        assert "for everyone" in await chat.command("sam", "answers accept 1")
    elif end == "reply deleted":
        await chat.delete(reply)
    else:
        await chat.command("admin", f"forget {platform.person('ben')}")

    async def is_gone():
        return not await proposed(database)

    await until(is_gone)
