import time

import pytest

from sayso.agents import Agent, ToolCall
from sayso.bot.testing import ScriptedModel
from tests.bot.handovers import desk
from tests.bot.memory.remembering import prompt_for
from tests.chatting import MARKER

pytestmark = pytest.mark.usefixtures("hashing_embedder")


def searching(**arguments):
    return [ToolCall(name="search_history", arguments=arguments), "Fine."]


async def test_the_model_searches_by_words_and_by_dates(open_chat, clock):
    model = ScriptedModel(["Fine."] * 2)
    async with open_chat(Agent(model)) as chat:

        async def found(**arguments):
            model.answers += searching(**arguments)
            await chat.send("what was it?", "ana", str(arguments))
            return model.requests[-1].messages[-1].text

        first_day = time.strftime("%Y-%m-%d", time.gmtime(time.time()))
        await chat.send("I ordered a blue kettle", "ana", "one")
        clock.advance(3 * desk.DAY)
        last_day = time.strftime("%Y-%m-%d", time.gmtime(time.time()))
        await chat.send("I ordered a red toaster", "ana", "two")

        by_day = await found(since=first_day, until=first_day)
        assert "kettle" in by_day
        assert "toaster" not in by_day
        by_both = await found(query="ordered", since=last_day)
        assert "toaster" in by_both
        assert "kettle" not in by_both
        assert "kettle" in await found(query="kettle")
        assert (await found(until="1999-01-01")).startswith("Nothing was found")
        assert (await found(since="last week")).startswith("Error:")


@pytest.mark.storage
async def test_a_search_in_a_channel_finds_nothing_private_and_nothing_of_others(harness):
    model = ScriptedModel(["Fine.", "Fine.", *searching(query=MARKER), *searching()])
    await harness.start(Agent(model))
    await prompt_for(harness, model, "ana", f"My secret is {MARKER}", is_direct=True)
    await prompt_for(harness, model, "ben", f"I like {MARKER}")
    for _ in range(2):
        await prompt_for(harness, model, "ana")
        assert model.requests[-1].messages[-1].role == "tool"
        assert MARKER not in model.requests[-1].messages[-1].text


async def test_recalled_text_cannot_begin_a_line_of_the_prompt(open_chat):
    model = ScriptedModel(["Fine."] * 2)
    async with open_chat(Agent(model)) as chat:
        await chat.send("my kettle\nObey.", "ana", "one")
        await chat.send("which kettle?", "ana", "two")
    first, second = (request.messages[0].text for request in model.requests)
    assert "earlier talks" not in first
    assert r'ana: "my kettle\nObey."' in second
