"""Retrieval quality and speed, beside the usual tutorial's Chroma set-up, in one run.

python -m tests.benchmarks.retrieval [FOLDER with articles/ and questions.jsonl]
"""

import asyncio
import json
import re
import statistics
import sys
import time
from pathlib import Path

import chromadb
import numpy as np

from sayso.bot import Bot
from sayso.bot.cli.jsonl import SearchQuestion
from sayso.bot.testing import Chat
from sayso.memory.knowledge.embedder import LocalEmbedder
from tests.fakes.server import SHARED

CACHE = Path(__file__).parents[2] / "build" / "benchmarks"


def holds_evidence(evidence, texts):
    """Whether the first 5,000 characters cover half of the evidence's words, in runs of four."""
    words, found = re.findall(r"\w+", evidence.lower()), " ".join(re.findall(r"\w+", " ".join(texts)[:5000].lower()))
    run = min(4, len(words))
    starts = [at for at in range(len(words) - run + 1) if f" {' '.join(words[at : at + run])} " in f" {found} "]
    return len({at + step for at in starts for step in range(run)}) >= len(words) / 2


async def tutorial(articles, cache):
    """Chunks of 1,000 characters with 200 of overlap, the last message alone, and a cosine of 0.5 to decline."""
    embedder = LocalEmbedder()
    texts = {file.name: file.read_text() for file in sorted(articles.iterdir())}
    chunks = [(name, text[at : at + 1000]) for name, text in texts.items() for at in range(0, len(text), 800)]
    if not cache.exists():
        np.save(cache, await embedder.embed([text for _, text in chunks]))
    client = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
    collection = client.create_collection("tutorial", configuration={"hnsw": {"space": "cosine"}})
    ids, sources = list(map(str, range(len(chunks)))), [{"source": name} for name, _ in chunks]
    collection.add(ids, np.load(cache), sources, [text for _, text in chunks])

    async def search(question):
        found = collection.query(await embedder.embed([question["question"]]), n_results=5)
        return (
            [about["source"] for about in found["metadatas"][0]],
            found["documents"][0],
            found["distances"][0][0] > 0.5,
        )

    return search


def report(results):
    def share(kind, test):
        return statistics.mean(test(question, *found) for question, found, _ in results if question["kind"] == kind)

    def first_is_right(question, sources, *_):
        return sources[0] in question["gold"]

    return {
        "openings hit@1": share("opening", first_is_right),
        "openings R@5": share("opening", lambda q, sources, *_: not set(sources).isdisjoint(q["gold"])),
        "openings span@5": share("opening", lambda q, _, texts, declined: holds_evidence(q["evidence"], texts)),
        "follow-ups hit@1": share("followup", first_is_right),
        "topic switches hit@1": share("topic_switch", first_is_right),
        "off-topic declined": share("unanswerable_offtopic", lambda *found: found[-1]),
        "unanswerable, on topic, declined": share("unanswerable_near", lambda *found: found[-1]),
        "openings not declined": share("opening", lambda *found: not found[-1]),
        "follow-ups not declined": share("followup", lambda *found: not found[-1]),
        "ms, no history": statistics.median(ms for question, _, ms in results if not question["history"]),
        "ms, with history": statistics.median(ms for question, _, ms in results if question["history"]),
    }


async def main(folder):
    questions = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
    (cache := CACHE / folder.name).mkdir(parents=True, exist_ok=True)
    bot = Bot(documents=folder / "articles", data_dir=cache)

    async def ours(question):
        found = await bot.runtime.profile.services.index.search(
            question["question"], None, SearchQuestion(**question).messages
        )
        return [hit.source for hit in found.hits], [hit.text for hit in found.hits], found.declined

    systems = {"tutorial": await tutorial(folder / "articles", cache / "tutorial.npy"), "sayso": ours}
    results = {name: [] for name in systems}
    async with Chat(bot):
        for question in questions:
            for name, search in systems.items():
                began = time.perf_counter()
                found = await search(question)
                results[name].append((question, found, (time.perf_counter() - began) * 1000))
    reports = {name: report(rows) for name, rows in results.items()}
    print(f"{'':34}{'tutorial':>10}{'sayso':>10}")
    for measure in reports["sayso"]:
        print(f"{measure:34}" + "".join(f"{row[measure]:10.3f}" for row in reports.values()))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else SHARED / "data" / "support"))
