import asyncio
import subprocess
import sys

import pytest

from sayso.bot import Bot
from sayso.bot.testing import Chat
from sayso.config import SaysoError
from tests.nodes import echo, recall


async def test_two_messages_at_once_are_both_remembered_and_answered(tmp_path):
    async with Chat(Bot(recall, data_dir=tmp_path)) as chat:
        first, second = await asyncio.gather(chat.send("a"), chat.send("b"))
    assert [reply.text for reply in first + second] == ["a", "a + b"]


async def test_conversations_run_side_by_side(tmp_path):
    barrier = asyncio.Barrier(50)

    async def meet(ctx):
        await barrier.wait()
        await echo(ctx)

    async with Chat(Bot(meet, data_dir=tmp_path)) as chat:
        replies = await asyncio.gather(*(chat.send(str(n), conversation=str(n)) for n in range(50)))
    assert [reply.text for (reply,) in replies] == [f"echo: {n}" for n in range(50)]


async def test_a_second_bot_on_the_same_folder_is_refused(tmp_path):
    async with Chat(Bot(echo, data_dir=tmp_path)):
        with pytest.raises(SaysoError, match="Another sayso is running"):
            await Bot(echo, data_dir=tmp_path).invoke({"input": "hi"})
    assert (await Bot(echo, data_dir=tmp_path).invoke({"input": "hi"}))["response"] == "echo: hi"


async def test_any_text_is_stored_and_answered(tmp_path):
    async with Chat(Bot(recall, data_dir=tmp_path)) as chat:
        assert (await chat.send("a\x00b \ud83d 😀"))[0].text == "a\x00b \ufffd 😀"


def test_a_bot_of_handlers_loads_no_heavy_library(tmp_path):
    program = "import asyncio, sys, sayso.bot; asyncio.run(sayso.bot.Bot(lambda: None).invoke({})); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).split()
    assert "sqlalchemy" in loaded
    assert not {"chromadb", "fastembed", "numpy", "pydantic_ai", "discord", "slack_bolt"} & set(loaded)
