import json

import pytest

from sayso.bot import Bot
from sayso.bot.testing import Chat


async def test_reload_takes_a_good_config_and_keeps_the_old_one_over_a_bad(tmp_path):
    def write(text, extra=""):
        (tmp_path / ".env").write_text(f"SAYSO_TEST_TEXT={text}\n")
        graph = "graph: {nodes: [{name: a, say: '${SAYSO_TEST_TEXT}'}], edges: [{from: START, to: a}]}"
        (tmp_path / "config.yaml").write_text(f"name: x\nadmins: local:user\n{graph}\n{extra}")

    write("one")
    async with Chat(Bot.from_config(tmp_path / "config.yaml")) as chat:
        write("two", "colour: red")
        assert "config.yaml:4" in await chat.command("reload")
        assert (await chat.send("hi"))[0].text == "one"
        write("two", "memory: {window: 3}\nwording: {reset: Fresh.}")
        assert "in need of a restart: memory." in await chat.command("reload")
        assert (await chat.send("hi"))[0].text == "two"
        assert await chat.command("reset") == "Fresh."


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_reload_that_adds_a_model_turns_recall_on(tmp_path, help_folder, model_server):
    path = tmp_path / "config.yaml"
    config = {"name": "x", "admins": "local:user", "rag": {"documents": str(help_folder)}}
    path.write_text(json.dumps(config))
    async with Chat(Bot.from_config(path)) as chat:
        await chat.send("My order number is K7731", conversation="monday")
        path.write_text(json.dumps(config | {"llm": model_server.settings()}))
        assert "Reloaded" in await chat.command("reload")
        await chat.send("What is my order number?", conversation="tuesday")
    assert "K7731" in model_server.seen[-1].text
