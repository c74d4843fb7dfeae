"""Long-term recall, through the commands, beside dense search alone in the same run.

python -m tests.benchmarks.recall [FOLDER with messages.jsonl and questions.jsonl]
"""

import asyncio
import json
import statistics
import sys
from pathlib import Path

from sayso.memory.knowledge.embedder import LocalEmbedder
from tests.benchmarks.retrieval import CACHE
from tests.fakes.server import SHARED
from tests.process import sayso


async def main(folder):
    messages, questions = (
        [*map(json.loads, (folder / f"{name}.jsonl").read_text().splitlines())] for name in ("messages", "questions")
    )
    (bot := CACHE / folder.name).mkdir(parents=True, exist_ok=True)
    (bot / "config.yaml").write_text("name: recall")
    assert (await sayso(bot, "history", "import", folder / "messages.jsonl")).status == 0
    lines = (await sayso(bot, "history", "search", "--batch", folder / "questions.jsonl")).out.splitlines()
    found = {"sayso": [[result["id"] for result in json.loads(line)["results"]] for line in lines], "dense alone": []}

    embedder = LocalEmbedder()
    vectors = await embedder.embed([f"{message['author']}: {message['text']}" for message in messages])
    for question, asked in zip(questions, await embedder.embed([q["question"] for q in questions]), strict=True):
        ranked = (messages[at] for at in (-(vectors @ asked)).argsort())
        found["dense alone"].append([message["id"] for message in ranked if message["user"] == question["user"]][:10])
    for name, results in found.items():
        shares = [
            len(set(q["gold"]) & set(ids)) / len(set(q["gold"])) for q, ids in zip(questions, results, strict=True)
        ]
        print(f"{name:12} R@10 {statistics.mean(shares):.3f}")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).absolute() if sys.argv[1:] else SHARED / "data" / "recall"))
