"""A document that costs too much to read is skipped by name, and the others are indexed."""

import asyncio
import os
import time

import pytest

from sayso.config.textfiles import MEGABYTE, OverBudget
from sayso.memory.knowledge.ingest.parser_process import ParserProcess
from tests.process import sayso

ALIASES = "\n".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else 'x'] * 9)}]" for n in range(12))


@pytest.mark.usefixtures("hashing_embedder")
@pytest.mark.parser_process
async def test_costly_documents_do_not_stop_the_others(tmp_path, help_folder):
    (tmp_path / "config.yaml").write_text("name: x\nrag: {documents: ./help}\nlimits: {document_seconds: 2}\n")
    (help_folder / "aliases.md").write_text(f"---\n{ALIASES}\ntitle: *a11\ndraft: *a11\n---\nWe sell tea.")
    (help_folder / "comments.md").write_text("x" + "<!--" * 1000 + "x" * 4000)
    (help_folder / "nested.html").write_text("<div><section>" * 30_000 + "deep")
    os.mkfifo(help_folder / "pipe.md")
    report = (await sayso(tmp_path, "ingest")).out
    assert "Skipped nested.html" in report
    assert "Skipped pipe.md" in report
    assert "5 added" in report


async def test_work_past_the_time_budget_is_stopped_while_the_event_loop_goes_on():
    parser = ParserProcess(0.5, 1000 * MEGABYTE)
    parsing = asyncio.create_task(parser.run(1, pow, 9, 9**9))
    ticks = 0
    while not parsing.done():
        ticks += 1
        await asyncio.sleep(0.01)
    with pytest.raises(OverBudget, match=r"limits\.document_seconds"):
        await parsing
    assert ticks > 10
    assert await parser.run(1, time.sleep, 0) is None
    await parser.aclose()


async def test_work_past_the_memory_budget_is_stopped():
    parser = ParserProcess(10, 500 * MEGABYTE)
    with pytest.raises(OverBudget, match=r"limits\.document_memory_bytes"):
        await parser.run(1, bytearray, 600 * MEGABYTE)
    await parser.aclose()
