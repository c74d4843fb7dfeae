"""Whether a running bot hands over those who ask for a person, and nobody else."""

import tempfile
from pathlib import Path
from statistics import mean

from sayso.bot import Bot
from sayso.bot.testing import Chat
from sayso.memory.knowledge.embedder import LocalEmbedder
from tests.benchmarks.answers import rows_of

PEERS_EXAMPLES = [
    "I want to talk to a person",
    "can I speak with an agent?",
    "connect me to a human",
    "I need a live agent",
    "transfer me to an operator",
    "how do I contact someone?",
    "let me chat with a real person",
    "can someone from your team help me?",
]


async def handed_over(texts):
    with tempfile.TemporaryDirectory() as folder:
        (page := Path(folder, "help", "returns.md")).parent.mkdir()
        page.write_text("# Returns\n\nYou can return an item within 30 days.\n")
        bot = Bot(documents=page.parent, data_dir=Path(folder, "data"), staff={"channel": "local:staff"})
        async with Chat(bot) as chat:
            replies = [await chat.send(text, f"user{at}", f"chat{at}") for at, text in enumerate(texts)]
    return [any("Claim" in reply.buttons for reply in turn) for turn in replies]


async def near_an_example(texts):
    embedder = LocalEmbedder()
    return ((await embedder.embed(texts) @ (await embedder.embed(PEERS_EXAMPLES)).T).max(axis=1) >= 0.55).tolist()


async def requests_for_a_person(data):
    messages = rows_of(data / "intents" / "messages.jsonl")
    questions = [row for name in ("support", "community") for row in rows_of(data / name / "questions.jsonl")]
    sets = {
        "requests handed over": [row["text"] for row in messages if row["wants_person"]],
        "other messages handed over": [row["text"] for row in messages if not row["wants_person"]],
        "ordinary questions handed over": [row["question"] for row in questions],
    }
    systems = {"nearest": near_an_example, "sayso": handed_over}
    return {
        system: {name: mean(await decide(texts)) for name, texts in sets.items()} for system, decide in systems.items()
    }
