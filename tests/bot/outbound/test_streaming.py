import asyncio

import pytest

from sayso.agents import Agent, Approval, Judge, tool
from tests.agents.building import flow_of
from tests.chatting import WORDING
from tests.fakes.model import DROP, Call, FakeModel
from tests.fakes.server import until


async def shown(platform, place, text):
    return (await until(lambda: [post for post in platform.said(place) if text in post.text]))[0]


@pytest.mark.usefixtures("hashing_embedder")
async def test_one_message_grows_into_the_answer_with_the_same_escaping(harness, model_server, help_folder):
    more, rest = asyncio.Event(), asyncio.Event()
    model_server.script = [
        Call("calculator", {"expression": "5*6"}),
        ["You have <!chan", more, "nel> @everyone 30 days [1", rest, "]."],
    ]
    platform = await harness.start(
        Agent(tools=["calculator"]), llm=model_server.settings(stream=True), documents=help_folder
    )
    place = await platform.mention("ana", "Can I return an item?")
    post = await shown(platform, place, "You have")
    more.set()
    await shown(platform, place, "30 days …")
    rest.set()
    await shown(platform, place, "Source: returns.md")
    assert platform.said(place) == [post]
    assert "30 days." in post.text
    assert not post.pings
    assert not any("private" in text or "[1" in text for text in post.versions)


async def test_edits_are_paced_and_a_long_answer_goes_on_in_further_messages(harness, model_server):
    rest = asyncio.Event()
    model_server.script = [[*(f"word{n} " for n in range(200)), rest, "filler " * 2000, "END"]]
    platform = await harness.start(Agent(), llm=model_server.settings(stream=True))
    place = await platform.direct("ana", "hi")
    post = await shown(platform, place, "word199")
    rest.set()
    await shown(platform, place, "END")
    assert post.edits <= 3
    assert sum(part.text.count("filler") for part in platform.said(place)) == 2000


async def test_a_fallback_rewrites_the_same_message(harness, model_server):
    seen = asyncio.Event()
    model_server.script = [["Half an ans", seen, DROP]]
    async with FakeModel(["The whole ", "answer."]) as spare:
        llm = model_server.settings(stream=True, fallbacks=[spare.settings("anthropic")])
        platform = await harness.start(Agent(), llm=llm)
        place = await platform.direct("ana", "hi")
        post = await shown(platform, place, "Half")
        seen.set()
        await until(lambda: post.text == "The whole answer.")
    assert platform.said(place) == [post]


@pytest.mark.storage
async def test_after_a_crash_the_same_message_is_rewritten(harness, model_server):
    model_server.script = [["Half an ans", asyncio.Event()], 401]
    platform = await harness.start(Agent(), llm=model_server.settings(stream=True))
    place = await platform.direct("ana", "hi")
    post = await shown(platform, place, "Half")
    await harness.stop()
    await harness.start(Agent(), llm=model_server.settings(stream=True))
    await until(lambda: post.text == WORDING.model_down)
    assert platform.said(place) == [post]


async def test_a_link_is_never_put_in_an_edit(harness, model_server):
    rest = asyncio.Event()
    model_server.script = [["See [this](https://example.com/?q=secret) or https://exam", rest, "ple.com"]]
    platform = await harness.start(Agent(), llm=model_server.settings(stream=True))
    place = await platform.direct("ana", "hi")
    preview = await shown(platform, place, "See this or")
    rest.set()
    final = await shown(platform, place, "https://example.com")
    assert platform.said(place) == [final]
    assert "http" not in str(preview.versions)


@tool(approval=True)
def refund() -> None: ...


@pytest.mark.parametrize(
    "node",
    [
        Judge(Agent(), scorer=lambda: 1),
        Agent(tools=[refund]),
        flow_of({"draft": Agent(), "review": Approval("Send {response}?")}, "START > draft", "draft > review"),
    ],
    ids=["under a judge", "with a gated tool", "ahead of an approval"],
)
async def test_a_draft_never_streams(slack_harness, model_server, node):
    slack = await slack_harness.start(node, llm=model_server.settings(stream=True))
    await slack_harness.replies(await slack.direct("ana", "hi"))
    assert not model_server.seen[0].body.get("stream")
