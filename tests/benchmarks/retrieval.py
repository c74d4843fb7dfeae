"""Retrieval quality and speed, beside the usual tutorial's Chroma set-up, in one run.

python -m tests.benchmarks.retrieval [FOLDER with articles/ and questions.jsonl]

With no folder, it measures all the sets in ../shared/data.
"""

import asyncio
import json
import re
import statistics
import sys
import time
from pathlib import Path

from sayso.bot import Bot
from sayso.bot.cli.input_files import SearchQuestion
from sayso.bot.testing import Chat
from tests.benchmarks import answers, desk
from tests.benchmarks.tutorial import tutorial
from tests.fakes.server import SHARED

CACHE = Path(__file__).parents[2] / "build" / "benchmarks"


def holds_evidence(evidence, texts):
    """Whether the first 5,000 characters cover half of the evidence's words, in runs of four."""
    words, found = re.findall(r"\w+", evidence.lower()), " ".join(re.findall(r"\w+", " ".join(texts)[:5000].lower()))
    run = min(4, len(words))
    starts = [at for at in range(len(words) - run + 1) if f" {' '.join(words[at : at + run])} " in f" {found} "]
    return len({at + step for at in starts for step in range(run)}) >= len(words) / 2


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


async def support(folder):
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
    return {name: report(rows) for name, rows in results.items()}


def show(title, reports):
    print(f"\n{title:42}" + "".join(f"{name:>12}" for name in reports))
    for measure in reports["sayso"]:
        print(f"{measure:42}" + "".join(f"{row[measure]:12.3f}" for row in reports.values()), flush=True)


async def all_sets(data):
    show("support", await support(data / "support"))
    off_topic = [row for row in answers.rows_of(data / "support" / "questions.jsonl") if "offtopic" in row["kind"]]
    (cache := CACHE / "community").mkdir(parents=True, exist_ok=True)
    show("community", await answers.community(data / "community", cache, off_topic))
    show("languages", await answers.languages(data / "languages", CACHE))
    show("grounding", await answers.grounding(data / "grounding"))
    show("intents", await desk.requests_for_a_person(data))


if __name__ == "__main__":
    if sys.argv[1:]:
        show(sys.argv[1], asyncio.run(support(Path(sys.argv[1]))))
    else:
        asyncio.run(all_sets(SHARED / "data"))
