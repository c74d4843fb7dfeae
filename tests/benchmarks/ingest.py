"""How reading and cutting grow with the input, in each format, and how long a large folder takes.

python -m tests.benchmarks.ingest
"""

import asyncio
import gc
import json
import random
import tempfile
import time
from pathlib import Path

import openpyxl
import pptx

from sayso.bot import Bot
from sayso.memory.knowledge.ingest.parser_process import COLLECT_AFTER
from sayso.memory.knowledge.terms import stop_words
from tests.memory.knowledge.ingest import files
from tests.memory.knowledge.ingest.reading import chunks, library, read
from tests.memory.knowledge.ingest.test_office import NUMBERING

SMALL, PAGES = 200, 5000
LINE = "A teapot can be returned within thirty days, if it is in its first box."


def repeated(template, count, start="", end=""):
    return start + "".join(template.format(n=n, line=LINE) for n in range(count)) + end


def workbook(count):
    book = openpyxl.Workbook()
    for n in range(count * 5):
        book.active.append([f"Land {n}", n, LINE])
        if n % 5 == 4:
            book.active.merge_cells(f"A{n}:A{n + 1}")
    return files.saved(book.save)


def deck(count):
    slides = pptx.Presentation()
    for n in range(count // 4):
        slide = slides.slides.add_slide(slides.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = f"Step {n}", LINE
    return files.saved(slides.save)


def api(count):
    paths = {f"/{n}": {"get": {"summary": LINE, "responses": {"200": {"description": LINE}}}} for n in range(count)}
    return json.dumps({"openapi": "3.0.0", "paths": paths})


INPUTS = {
    "text .txt": lambda count: repeated("{n} {line}\n", count * 10),
    "sections .md": lambda count: repeated("## Step\n\n{line} [a](b.md) `{n}`\n\n```\nls\n```\n\n", count),
    "components .mdx": lambda count: repeated('<Tab title="{n}">\n{line} {{/* a */}}\n</Tab>\n:::tip\nA\n:::\n', count),
    "one line .mdx": lambda count: repeated("<b>{n}</b> [{line} {{ <x ", count * 5),
    "table .md": lambda count: repeated("| {n} | {line} |\n", count * 5, "| a | b |\n|---|---|\n"),
    "list .html": lambda count: repeated("<li>{line}<div class=comment>{n}</div>", count * 2, "<ol>"),
    "folds .html": lambda count: repeated("<h2 id=h{n}>A</h2><button>{n}?</button><div hidden>{line}</div>", count),
    "table .html": lambda count: repeated("<tr><td rowspan=2>{n}<td>{line}<tr><td>b", count, "<table>"),
    "articles .csv": lambda count: repeated('{n}?,"{line}"\n', count, "question,answer\n"),
    "sections .rst": lambda count: repeated("Step {n}\n==========\n\n{line} :ref:`a`\n\n", count),
    "operations .json": api,
    "list .docx": lambda count: files.docx(*[files.item(LINE)] * count, numbering=NUMBERING),
    "pages .pdf": lambda count: files.pdf(*(f"{n} {LINE}\n" * 10 for n in range(count // 4))),
    "merged cells .xlsx": workbook,
    "slides .pptx": deck,
}


def seconds_to_read(suffix, data):
    """The least of three runs, in processor time."""
    times = []
    for _ in range(3):
        gc.collect()
        began = time.process_time()
        chunks(read(suffix, data, limit=10**9))
        times.append(time.process_time() - began)
    return min(times)


async def large_folder(folder):
    words = random.Random(1)
    vocabulary = [f"{word}{ending}" for word in sorted(stop_words("en")) for ending in ("ic", "ory", "ant", "ule")]
    (pages := folder / "help").mkdir()
    for n in range(PAGES):
        sections = (f"## Part {part}\n\n{' '.join(words.choices(vocabulary, k=60))}\n\n" for part in range(3))
        (pages / f"{n}.md").write_text(f"---\ntitle: Page {n}\n---\n{''.join(sections)}")
    (pages / "returns.md").write_text(LINE)
    entry = {"path": pages, "base_url": "https://example.com/"}
    began = time.monotonic()
    async with (bot := Bot(documents=entry, data_dir=folder / "bot")).running([], is_service=True):
        found = await bot.runtime.documents.search("Can a teapot be returned?")
        print(f"first answer, from {found.hits[0].source}: {time.monotonic() - began:.0f} s")
    began = time.monotonic()
    async with library(folder, entry) as index:
        print(f"first reading of {len(index.report.added):,} pages: {time.monotonic() - began:.1f} s")
        began = time.monotonic()
        await index.ingest()
        print(f"second reading, all unchanged: {time.monotonic() - began:.1f} s")


if __name__ == "__main__":
    gc.set_threshold(COLLECT_AFTER)  # as in the process that reads documents
    for name, make in INPUTS.items():
        seconds_to_read(suffix := name.rpartition(" ")[2], make(8))
        gc.freeze()
        small, large = (seconds_to_read(suffix, make(count)) for count in (SMALL, 10 * SMALL))
        print(f"{name:20}{small * 1000:8.0f} ms{large * 1000:8.0f} ms{large / small:6.1f} times", flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(large_folder(Path(temporary)))
