"""The commands for anyone, as messages to the bot."""

import pytest

from sayso.agents import Ask
from tests.bot.handovers.desk import shown, start
from tests.chatting import MARKER, WORDING, holding, texts
from tests.fakes.server import until


def echo(state):
    return {"response": f"echo: {state['input']}"}


@pytest.mark.storage
async def test_forget_me_erases_only_after_its_author_has_confirmed(harness):
    chat = await start(harness, echo)
    await harness.replies(await chat.mention(MARKER, f"I am {MARKER}"))
    (asked,) = await harness.replies(place := await chat.mention(MARKER, "Forget me."))
    await chat.press("ben", asked, "Erase my data")
    assert WORDING.not_your_question in await harness.told_privately("ben")
    assert holding(harness)
    await chat.press(MARKER, asked, "Erase my data")
    await shown(chat, place, "Erased: ")
    await until(lambda: not asked.buttons)
    await harness.drained()
    assert holding(harness) == holding(harness, chat.person(MARKER)) == []


async def test_memory_is_shown_to_its_owner_alone(harness):
    chat = await start(harness, echo)
    await harness.replies(direct := await chat.direct("ana", f"I live in {MARKER}"))
    place = await chat.mention("ana", "memory")
    if chat.name == "discord":
        await chat.press("ana", (await harness.replies(place))[0], "Show me")
    assert MARKER in await harness.told_privately("ana")
    assert not any(MARKER in post.text for post in chat.said(place))
    await chat.write("ana", "/sayso memory", direct)
    assert MARKER in (await shown(chat, direct, "I keep 1 messages")).text


async def test_help_names_commands_as_messages_and_none_for_staff(open_chat):
    async with open_chat(None) as chat:
        (reply,) = await chat.send("help", "admin")
        assert texts(await chat.send("sayso pause", "admin")) == [WORDING.not_covered]
    assert "sayso forget me" in reply.text
    assert "/sayso" not in reply.text
    assert "pause" not in reply.text


async def test_a_bare_word_stays_with_a_flow_that_may_want_it(open_chat):
    async with open_chat(echo) as chat:
        assert texts(await chat.send("reset")) == ["echo: reset"]
        assert "Starting afresh" in (await chat.send("sayso reset"))[0].text
    async with open_chat(Ask("Which part?", into="response")) as chat:
        await chat.send("it broke")
        assert texts(await chat.send("memory")) == ["memory"]


async def test_a_blocked_person_can_still_ask_to_be_forgotten(open_chat):
    async with open_chat(echo) as chat:
        await chat.command("block local:user", "admin")
        assert await chat.send("sayso help") == []
        assert texts(await chat.send("Please forget me!")) == [WORDING.confirm_forget]
