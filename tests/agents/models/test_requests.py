import asyncio

import pytest

from sayso.agents import ModelError
from sayso.agents.models.factory import as_model
from sayso.agents.models.model import ModelRequest
from sayso.memory import Message

HELLO = ModelRequest([Message(role="user", text="Hello")])


async def test_a_stream_that_never_ends_is_cut_off(model_server):
    pauses = [asyncio.Event() for _ in range(200)]
    model_server.script = [[piece for pause in pauses for piece in ("more ", pause)]]
    model, next_pause = as_model(model_server.settings(stream_timeout=0.5)), iter(pauses)

    def keep_it_going(_):
        asyncio.get_running_loop().call_later(0.05, next(next_pause).set)

    async with model.in_use():
        with pytest.raises(ModelError, match=r"llm\.stream_timeout"):
            await model.request(ModelRequest(HELLO.messages, on_text=keep_it_going))


async def test_openai_is_told_not_to_store_the_conversation(model_server):
    model = as_model(model_server.settings("openai"))
    async with model.in_use():
        await model.request(HELLO)
    assert model_server.seen[0].body["store"] is False
