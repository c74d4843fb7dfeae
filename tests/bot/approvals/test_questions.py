import asyncio

import pytest

from sayso.agents import Ask, Say
from sayso.bot import Bot
from sayso.bot.testing import Chat
from tests.agents.building import flow_of
from tests.chatting import WORDING, texts
from tests.fakes.server import until
from tests.nodes import echo


def asking(*asks, **edges):
    nodes = {"echo": echo, "done": Say("Got " + " ".join(f"{{{ask.settings.into}}}" for ask in asks))}
    nodes |= {f"ask{n}": ask for n, ask in enumerate(asks)}
    names = ",".join(f"ask{n}" for n in range(len(asks)))
    return flow_of(
        nodes, (f"START > {names}", None, "input == 'go'"), ("START > echo", None, "input != 'go'"), f"{names} > done"
    )


async def said(chat, text, user="ana"):
    return [reply.text for reply in await chat.send(text, user)]


async def test_the_askers_next_message_answers_also_after_a_restart(tmp_path):
    flow = asking(Ask("Name?", into="name"))
    async with Chat(Bot(flow, data_dir=tmp_path)) as chat:
        assert await said(chat, "go") == ["Name?"]
        assert await said(chat, "Ben", "ben") == ["echo: Ben"]
    async with Chat(Bot(flow, data_dir=tmp_path)) as chat:
        assert await said(chat, "{input} Ana") == ["Got {input} Ana"]
        assert await said(chat, "more") == ["echo: more"]


async def test_with_choices_other_text_is_an_ordinary_turn(tmp_path):
    async with Chat(Bot(asking(Ask("Size?", into="size", choices=["Small", "Large"])), data_dir=tmp_path)) as chat:
        assert (await chat.send("go", "ana"))[0].buttons == ["Small", "Large"]
        assert await said(chat, "what sizes?") == ["echo: what sizes?"]
        assert await said(chat, " large ") == ["Got Large"]
        assert "no longer open" in (await chat.press("Small", "ana"))[0].text


async def test_a_conversation_shows_one_ask_at_a_time(tmp_path):
    async with Chat(Bot(asking(Ask("A?", into="a"), Ask("B?", into="b")), data_dir=tmp_path)) as chat:
        assert [await said(chat, text) for text in ["go", "1", "2"]] == [["A?"], ["B?"], ["Got 1 2"]]


async def test_an_ask_times_out(tmp_path):
    flow = asking(Ask("A?", into="a", timeout=0.1), Ask("B?", into="b", timeout=0.1))
    flow.node("late", Say("Too late for A")).edge("ask0", "late", "timeout")
    async with Chat(Bot(flow, data_dir=tmp_path)) as chat:
        await chat.send("go", "ana")
        await until(lambda: len(chat.messages) == 4)
        assert [message.text for message in chat.messages] == ["A?", "Too late for A", "B?", WORDING.unanswered]
        assert await said(chat, "hello") == ["echo: hello"]


async def test_text_that_leads_to_the_same_choices_is_told_to_choose(tmp_path):
    flow = flow_of(
        {"ask": Ask("Size?", into="s", choices=["S", "L"]), "say": Say("Got {s}")}, "START > ask", "ask > say"
    )
    async with Chat(Bot(flow, data_dir=tmp_path)) as chat:
        replies = [await said(chat, text) for text in ["go", "medium", "s"]]
    assert replies == [["Size?"], ["Please choose one of: S, L."], ["Got S"]]


@pytest.mark.parametrize("choices", [["Team", "Support", "Manager"], []])
@pytest.mark.parametrize("answer", ["Team", "Support", "Manager"])
async def test_an_answer_to_a_question_is_no_request_for_a_person(open_chat, choices, answer):
    nodes = {"ask": Ask("Which?", choices=choices), "say": Say("You chose {answer}.")}
    async with open_chat(flow_of(nodes, "START > ask", "ask > say")) as chat:
        await chat.send("hi")
        assert texts(await chat.send(answer)) == [f"You chose {answer}."]
        await chat.send("hi")
        assert "Claim" in (await chat.send("I want to talk to a person"))[0].buttons


@pytest.mark.parametrize("is_shown_first", [False, True])
async def test_a_question_that_staff_overtook_is_not_answered_by_the_next_message(open_chat, is_shown_first):
    go_on, begun = asyncio.Event(), []

    async def triage(ctx):
        if ctx.state["input"] != "refund":
            return await echo(ctx)
        begun.append(1)
        await go_on.wait()
        return "ask"

    nodes = {"triage": triage, "ask": Ask("Which order?"), "say": Say("Order {answer}.")}
    flow = flow_of(nodes, "START > triage", "triage > END", ("triage > ask", "ask"), "ask > say")
    async with open_chat(flow) as chat:
        await chat.send("I want to talk to a person")
        asking = asyncio.create_task(chat.send("refund"))
        await until(lambda: begun)
        if is_shown_first:
            go_on.set()
            await asking
        pressing = asyncio.create_task(chat.press("Reply to customer", "sam", form={"reply": "I am on it."}))
        await until(lambda: any("Claimed" in message.status for message in chat.messages))
        go_on.set()
        await asyncio.gather(asking, pressing)
        await chat.press("Hand back", "sam")
        assert texts(await chat.send("thanks")) == ["echo: thanks"]
