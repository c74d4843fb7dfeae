import asyncio
import json

import pytest

from sayso.agents import Agent
from sayso.bot import Bot
from sayso.bot.runtime import memory_jobs
from sayso.bot.testing import Chat, ScriptedModel
from sayso.memory.history import long_term
from tests.fakes.server import until
from tests.process import sayso

QUESTION = "what is my order number?"


def prompt(request):
    return "\n".join(message.text for message in request.messages)


@pytest.mark.storage
async def test_what_was_said_in_private_is_recalled_only_for_that_person_in_private(harness):
    model = ScriptedModel(["Noted."] * 9)
    chat = await harness.start(Agent(model), memory={"window": 1})

    async def asked(write, name, text):
        before = len(model.requests)
        place = await write(name, text)
        await until(lambda: len(model.requests) > before and chat.said(place))
        return prompt(model.requests[-1])

    await asked(chat.direct, "ana", "My order number is K7731")
    await asked(chat.direct, "ana", "It is raining here")
    await asked(chat.mention, "ana", "My other order number is M5512")
    assert "K7731" not in await asked(chat.direct, "ben", QUESTION)
    in_public = await asked(chat.mention, "ana", QUESTION)
    assert "M5512" in in_public
    assert "K7731" not in in_public
    in_private = await asked(chat.direct, "ana", QUESTION)
    assert "K7731" in in_private
    assert "M5512" in in_private
    assert " UTC, " in in_private
    assert "K7731" in await chat.command("ana", "memory")
    assert "K7731" not in await chat.command("ben", "memory")
    await chat.command("ana", "reset")
    assert "K7731" not in await asked(chat.direct, "ana", QUESTION)


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_long_thread_keeps_a_summary_made_behind_the_turns(tmp_path, monkeypatch):
    monkeypatch.setattr(memory_jobs, "PAUSE_SECONDS", 0.02)
    may_summarise = asyncio.Event()

    async def answer(request):
        if request.messages[0].text != memory_jobs.SUMMARISE:
            return "Noted."
        await may_summarise.wait()
        return "They want a blue kettle." if "line 0" in prompt(request) else "Lost the start."

    model = ScriptedModel([answer] * 30, summarises=True)
    async with Chat(bot := Bot(Agent(model), data_dir=tmp_path, memory={"window": 2})) as chat:
        for number in range(8):
            await chat.send(f"line {number}")
        may_summarise.set()
        await until(lambda: bot.runtime.database.read(long_term.summary, "local:main"))
        await chat.send("and now?")
    assert any("blue kettle" in prompt(request) and "and now?" in prompt(request) for request in model.requests)


async def test_history_is_imported_once_searched_and_exported(tmp_path):
    (tmp_path / "config.yaml").write_text("name: x\n")
    said = [
        ("a", "ana", "My dog is a beagle"),
        ("b", "ana", "Card 4242 4242 4242 4242"),
        ("c", "ben", "My dog is a pug"),
    ]
    common = {"conversation": "old", "author": "customer", "time": "2025-05-08T13:56:00"}
    lines = [json.dumps({"id": id, "user": user, "text": text} | common) for id, user, text in said]
    (tmp_path / "old.jsonl").write_text("\n".join(lines))
    (tmp_path / "asked.jsonl").write_text('{"id": 1, "user": "ana", "question": "Which pet do I have?"}')
    assert "Imported 3" in (await sayso(tmp_path, "history", "import", "old.jsonl")).out
    assert "Imported 0" in (await sayso(tmp_path, "history", "import", "old.jsonl")).out
    found = (await sayso(tmp_path, "history", "search", "--batch", "asked.jsonl")).json
    assert [result["id"] for result in found["results"]] == ["a", "b"]
    exported = (await sayso(tmp_path, "history", "export", "ana")).out.splitlines()
    assert [json.loads(line)["text"] for line in exported] == ["My dog is a beagle", "Card [card ending 4242]"]
    (tmp_path / "export.jsonl").write_text("\n".join(exported))
    assert "Imported 0" in (await sayso(tmp_path, "history", "import", "export.jsonl")).out
    await sayso(tmp_path, "forget", "ana", "--yes")
    (tmp_path / "old.jsonl").write_text("\n".join([*lines, lines[2].replace('"old"', '"other"')]))
    assert "Imported 1" in (await sayso(tmp_path, "history", "import", "old.jsonl")).out
