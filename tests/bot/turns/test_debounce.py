import asyncio

import pytest

from sayso.agents import Agent
from tests.chatting import echoing_model


@pytest.mark.storage
@pytest.mark.one_platform
async def test_quick_messages_get_one_answer(harness):
    chat = await harness.start(Agent(echoing_model()), gather=5)
    place = await chat.direct("ana", "hi")
    for text in ("my kettle leaks", "what now?", "and the price?"):
        await asyncio.sleep(0.2)
        await chat.write("ana", text, place)
    expected = ["About hi\nmy kettle leaks\nwhat now?", "About and the price?"]
    assert [post.text for post in await harness.replies(place, 2)] == expected
