"""What the report, the stats and the gaps count."""

import csv
import io

import pytest

from sayso.agents import Agent, Ask
from sayso.bot.admin.commands import COMMANDS
from sayso.bot.cli.shared import run_in_shell
from sayso.bot.reports import gaps
from sayso.bot.reports.figures import percentile_90
from sayso.bot.testing import ScriptedModel
from tests.agents.building import flow_of
from tests.bot.handovers.desk import DAY, PERSON, posts_with, shown, start
from tests.chatting import MARKER, NO_RECALL, back_up, holding, restore
from tests.fakes.server import until

pytestmark = pytest.mark.usefixtures("hashing_embedder")

RETURNS = "Can I return an item?"


async def totals(chat):
    """The rows for all conversations: this period's, and the one's before."""
    rows = csv.DictReader(io.StringIO(await chat.command("report csv", "sam")))
    return [
        {key: int(value) for key, value in list(row.items())[4:] if value not in ("", "0")}
        for row in rows
        if row["by"] == "all"
    ]


async def test_a_conversation_counts_once_by_how_it_ended_and_erasing_changes_nothing(open_chat, help_folder, clock):
    async with open_chat(None, documents=help_folder) as chat:
        await chat.send(RETURNS, "ana", "a")
        clock.advance(8 * DAY)
        for text in ("hi", "Do you sell kites?", RETURNS, "thanks, that worked"):
            await chat.send(text, "ana", "a")
        await chat.send("hello", "ben", "b")
        await chat.send(RETURNS, "cy", "c")
        await chat.press("Not helpful", "cy")
        await chat.send(PERSON, "dee", "d")
        await chat.press("Resolve", "sam")
        await chat.press("Bad", "dee")
        await chat.send(PERSON, "eve", "e")
        counted = await totals(chat)
        assert counted == [
            {
                "conversations": 4,
                "solved_confirmed": 1,
                "handed_over": 2,
                "unsolved": 1,
                "resolved": 1,
                "backlog": 1,
                "rated_bad": 1,
            },
            {"conversations": 1, "solved_assumed": 1},
        ]
        for name in ("ana", "cy", "dee"):
            await chat.command("forget me", name)
        assert await totals(chat) == counted


@pytest.mark.parametrize(("values", "expected"), [([], None), ([7], 7), (range(1, 11), 9), (range(1, 12), 10)])
def test_the_90th_percentile_is_one_of_the_values(values, expected):
    assert percentile_90(list(values)) == expected


async def test_a_question_stays_text_in_the_csv(open_chat):
    async with open_chat(None) as chat:
        await chat.send("=SUM(A1) kites?")
        assert ",gap,'=SUM(A1) kites?,1," in await chat.command("report 30 csv", "sam")


async def test_a_greeting_that_a_model_answers_is_no_answer(open_chat):
    async with open_chat(Agent(ScriptedModel("Hello!")), memory=NO_RECALL) as chat:
        await chat.send("hi")
        assert "Answered: 0" in await chat.command("stats", "sam")


async def test_gaps_have_pages_and_can_be_dismissed(open_chat, monkeypatch):
    monkeypatch.setattr(gaps, "ON_A_PAGE", 2)
    async with open_chat(None) as chat:
        for text in ("kites?", "kites?", "hats?", "shoes?"):
            await chat.send(text)
        first = await chat.command("gaps", "sam")
        assert "and 1 more: /sayso gaps 2" in first
        assert "hats" in await chat.command("gaps 2", "sam")
        assert "no open gap #99" in await chat.command("gaps dismiss 99", "sam")
        number = first.partition("#")[2].partition(",")[0]
        assert await chat.command(f"gaps dismiss #{number}", "sam") == "Questions dismissed: 2."
        assert "kites" not in await chat.command("gaps", "sam")


async def test_a_gap_is_the_question_that_was_given_in_reply(open_chat):
    flow = flow_of({"ask": Ask("What is it?", into="input"), "agent": Agent()}, "START > ask", "ask > agent")
    async with open_chat(flow) as chat:
        await chat.send("hello")
        await chat.send("Do you sell kites?")
        assert "1 × Do you sell kites?" in await chat.command("gaps", "sam")


@pytest.mark.storage
@pytest.mark.one_platform
async def test_the_weekly_report_is_posted_once_and_its_gaps_go_with_their_asker(harness, clock):
    weekly = {"weekly_report": "mon"}
    chat = await start(harness, staff=weekly)
    await harness.replies(await chat.direct("ana", f"Do you sell {MARKER}?"))
    await harness.drained()
    await harness.stop()
    clock.advance(7 * DAY)
    await start(harness, staff=weekly)
    assert "Conversations: 1 (0)" in (await shown(chat, chat.staff_place, "Report from")).text
    await shown(chat, chat.staff_place, MARKER)
    await harness.stop()
    await start(harness, staff=weekly)
    await chat.command("ana", "forget me")
    await until(lambda: not posts_with(chat, chat.staff_place, MARKER))
    assert len(posts_with(chat, chat.staff_place, "Report from")) == 1
    assert holding(harness) == []


async def test_a_report_from_the_shell_leaves_the_closing_of_gaps_to_the_bot(open_chat):
    async with open_chat(None) as chat:
        await chat.send("Do you sell kites?")
        await chat.command("answers add Do you sell kites? | Yes.", "sam")
        report = await run_in_shell(COMMANDS["report"], "", chat.bot.settings, chat.bot.runtime.database)
        assert "not solved: 1 (0)" in report
        assert await chat.command("gaps", "sam") == "There are no open gaps."


async def test_a_restore_keeps_the_counts_and_ends_a_newer_hand_over(open_chat, help_folder):
    async with open_chat(None, documents=help_folder) as chat:
        await chat.send(PERSON, "ana", "a")
        await back_up(chat.bot)
        await chat.send(RETURNS, "ben", "b")
        await chat.send(PERSON, "cy", "c")
        await chat.press("Resolve", "sam", "c")
        await chat.send(PERSON, "dee", "d")
        before, _ = await totals(chat)
    assert (before["conversations"], before["backlog"]) == (4, 2)
    for _ in range(2):
        await restore(chat.bot)
        async with open_chat(None, documents=help_folder) as chat:
            assert (await totals(chat))[0] == before | {"backlog": 1}
