"""A question that is typed as several messages."""

import asyncio

import pytest

from sayso.agents import Agent, ToolCall, tool
from sayso.bot.testing import ScriptedModel
from sayso.memory.history import transcript
from sayso.memory.records import daily_stats
from tests.chatting import MARKER, NO_MEMORY, WORDING, holding, texts
from tests.fakes.server import until

LONG = 600  # of `gather`, so that a test would time out if anything waited for it


class SlowModel(ScriptedModel):
    """Repeats the question, or with `first` gives that answer first. It waits while `may_answer` is clear."""

    def __init__(self, *first):
        super().__init__([*first, *[lambda request: f"About {request.messages[-1].text}"] * 9])
        self.asked, self.may_answer = [], asyncio.Event()

    async def request(self, request):
        self.asked.append(request.messages[-1].text)
        await self.may_answer.wait()
        return await super().request(request)

    async def is_asked(self, text):
        await until(lambda: text in self.asked)


async def start(harness, model, tools=(), **settings):
    return await harness.start(Agent(model, tools=tools), **{"gather": LONG, "memory": NO_MEMORY} | settings)


@pytest.mark.storage
async def test_a_message_with_no_question_mark_is_answered_at_once(harness):
    model = SlowModel()
    model.may_answer.set()
    chat = await start(harness, model)
    await harness.replies(place := await chat.direct("ana", "my kettle leaks"))
    await chat.write("ana", "at the lid", place)
    assert texts(await harness.replies(place, 2)) == ["About my kettle leaks", "About at the lid"]


@pytest.mark.storage
async def test_the_turn_starts_over_for_each_piece_and_counts_once(harness):
    model = SlowModel()
    chat = await start(harness, model, gather=0.01, limits={"model_turns_per_minute": 2})
    place = await chat.direct("ana", "my kettle")
    await model.is_asked("my kettle")
    await chat.write("ana", "leaks", place)
    await model.is_asked("my kettle\nleaks")
    await chat.write("ana", "what now?", place)
    await model.is_asked(whole := "my kettle\nleaks\nwhat now?")
    await chat.write("ana", "and the price?", place)
    model.may_answer.set()
    assert texts(await harness.replies(place, 2)) == [f"About {whole}", "About and the price?"]
    await harness.drained()
    database = harness.runtime.database
    (conversation,) = await database.read(transcript.conversations_of, chat.person("ana"))
    said = [row.text for row in await database.read(transcript.latest, conversation, 9) if row.role == "user"]
    assert said == [whole, "and the price?"]
    assert sum(day["messages"] for day in (await database.read(daily_stats.by_day, 2)).values()) == 2
    assert [post for post in chat.posts if post.place == chat.staff_place] == []


@pytest.mark.storage
@pytest.mark.one_platform
async def test_an_answer_that_is_ready_just_after_a_piece_is_not_sent_and_calls_no_tool(harness, monkeypatch):
    monkeypatch.setattr("sayso.bot.turns.runner.CANCEL_POLL_SECONDS", LONG)
    calls = []

    @tool(repeatable=True)
    def cancel_order() -> None:
        calls.append(1)

    model = SlowModel(ToolCall(name="cancel_order"))
    chat = await start(harness, model, [cancel_order])
    place = await chat.direct("ana", "cancel my order")
    await model.is_asked("cancel my order")
    await chat.write("ana", "no, wait", place)
    await until(lambda: not chat.unacked)
    model.may_answer.set()
    assert texts(await harness.replies(place)) == ["About cancel my order\nno, wait"]
    assert calls == []


@pytest.mark.storage
@pytest.mark.one_platform
@pytest.mark.parametrize("repeatable", [True, False])
async def test_a_turn_whose_tool_has_begun_does_not_start_over(harness, repeatable):
    calls, may_end = [], asyncio.Event()

    @tool(repeatable=repeatable)
    async def cancel_order() -> str:
        calls.append(1)
        await may_end.wait()
        return "fine"

    model = SlowModel(ToolCall(name="cancel_order"))
    model.may_answer.set()
    chat = await start(harness, model, [cancel_order])
    place = await chat.direct("ana", "cancel my order")
    await until(lambda: calls)
    await chat.write("ana", "the blue one", place)
    await until(lambda: not chat.unacked)
    may_end.set()
    assert texts(await harness.replies(place, 2)) == ["About fine", "About the blue one"]
    assert calls == [1]


async def test_a_turn_that_has_given_the_notice_does_not_start_over(slack_harness):
    model = SlowModel()
    chat = await start(slack_harness, model)
    await chat.command("admin", "notice Deliveries are late.")
    place = await chat.direct("ana", "my parcel")
    await model.is_asked("my parcel")
    await chat.write("ana", "is missing", place)
    await until(lambda: not chat.unacked)
    model.may_answer.set()
    expected = ["Deliveries are late.", "About my parcel", "About is missing"]
    assert texts(await slack_harness.replies(place, 3)) == expected


async def test_another_persons_message_is_no_piece(slack_harness):
    model = SlowModel()
    chat = await start(slack_harness, model)
    place = await chat.mention("ana", "my kettle leaks")
    await model.is_asked("my kettle leaks")
    await chat.write("ben", "<@U0BOT> mine too", place, escape=False)
    await until(lambda: not chat.unacked)
    model.may_answer.set()
    first, second = texts(await slack_harness.replies(place, 2))
    assert (first, "kettle" in second) == ("About my kettle leaks", False)


async def test_a_request_for_a_person_in_a_later_piece_is_heard(slack_harness):
    model = SlowModel()
    chat = await start(slack_harness, model)
    place = await chat.direct("ana", "my kettle leaks")
    await model.is_asked("my kettle leaks")
    await chat.write("ana", "I want to talk to a human", place)
    assert texts(await slack_harness.replies(place)) == [WORDING.handed_over]
    assert "my kettle leaks" in (await slack_harness.card("Resolve")).text


async def test_a_piece_that_comes_after_a_restart_still_joins(slack_harness):
    first, second = SlowModel(), SlowModel()
    chat = await start(slack_harness, first)
    place = await chat.direct("ana", "my kettle")
    await first.is_asked("my kettle")
    await slack_harness.stop()
    await start(slack_harness, second)
    await second.is_asked("my kettle")
    await chat.write("ana", "leaks", place)
    await second.is_asked("my kettle\nleaks")
    second.may_answer.set()
    assert texts(await slack_harness.replies(place)) == ["About my kettle\nleaks"]


@pytest.mark.storage
@pytest.mark.one_platform
@pytest.mark.parametrize("how", ["forget", "delete"])
async def test_an_erasure_in_the_middle_leaves_no_piece(harness, how):
    model = SlowModel()
    chat = await start(harness, model)
    place = await chat.direct("ana", "my code is")
    await model.is_asked("my code is")
    second = await chat.write("ana", MARKER, place)
    await model.is_asked(f"my code is\n{MARKER}")
    await (chat.command("ana", "forget me") if how == "forget" else chat.delete(second))
    await until(lambda: not chat.unacked)
    await chat.write("ana", "hello again?", place)
    model.may_answer.set()
    await until(lambda: "About hello again?" in texts(chat.said(place)))
    await until(lambda: not holding(harness))
