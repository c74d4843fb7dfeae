"""How ingest and search grow with ten times the documents.

python -m tests.benchmarks.scale [FOLDER with articles/ and questions.jsonl]
"""

import asyncio
import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from sayso.bot import Bot
from sayso.bot.testing import Chat
from tests.fakes.server import SHARED


async def measure(articles, questions):
    with tempfile.TemporaryDirectory() as folder:
        (documents := Path(folder, "help")).mkdir()
        for article in articles:
            shutil.copy(article, documents)
        began, times = time.perf_counter(), []
        async with Chat(bot := Bot(documents=documents, data_dir=Path(folder, "data"))):
            ingest = time.perf_counter() - began
            for question in questions:
                began = time.perf_counter()
                await bot.runtime.profile.services.index.search(question)
                times.append(time.perf_counter() - began)
    return sum(article.stat().st_size for article in articles) / 1000, ingest, statistics.median(times) * 1000


async def main(folder):
    articles = sorted((folder / "articles").iterdir())
    questions = [json.loads(line)["question"] for line in (folder / "questions.jsonl").read_text().splitlines()][:200]
    await measure(articles[:1], questions[:1])  # loads the embedder and Chroma
    tenth, whole = await measure(articles[::10], questions), await measure(articles, questions)
    for name, small, large in zip(["kB of text", "ingest, s", "search, ms"], tenth, whole, strict=True):
        print(f"{name:12}{small:10.1f}{large:10.1f}{large / small:8.1f} times")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else SHARED / "data" / "support"))
