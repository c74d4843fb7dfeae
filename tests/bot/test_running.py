import asyncio

import httpx
import pytest

from sayso.bot import Bot
from sayso.bot.testing import Chat
from sayso.config import SaysoError
from tests.fakes.server import free_port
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


async def test_healthz_and_readyz_show_no_detail(tmp_path, model_server):
    port = free_port()
    bot = Bot(llm=model_server.settings(), data_dir=tmp_path, http={"port": port})
    async with bot.running([], is_service=True), httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}") as client:
        assert (await client.get("/readyz")).status_code == 200
        model_server.is_down = True
        ready = await client.get("/readyz")
        assert (ready.status_code, ready.json()["checks"]["model"]) == (503, "failing")
        assert model_server.url not in ready.text
        assert (await client.get("/healthz")).status_code == 200


@pytest.mark.usefixtures("hashing_embedder")
async def test_health_finds_a_real_fault_in_each_part(tmp_path, help_folder):
    bot = Bot(documents=help_folder, data_dir=tmp_path, health={"max_memory_percent": 0.001})
    async with Chat(bot):
        assert [failure.split(":")[0] for failure in (await bot.health()).failures] == ["memory"]
        store = bot.runtime.profile.services.index._store
        await store.remove(await store.keys())
        await bot.runtime.database.write(
            lambda connection: connection.exec_driver_sql(
                "CREATE TRIGGER broken BEFORE INSERT ON marks BEGIN SELECT RAISE(ABORT, 'broken'); END"
            )
        )
        health = await bot.health()
    assert not health.is_healthy
    assert [failure.split(":")[0] for failure in health.failures] == ["database", "index", "memory"]


async def test_health_works_on_a_bot_that_is_not_started(tmp_path):
    assert (await Bot(echo, data_dir=tmp_path).health()).is_healthy
