"""`sayso run` as a process that is stopped, or dies."""

import json
import signal

import pytest

from tests.chatting import texts
from tests.fakes.server import until
from tests.fakes.slack import FakeSlack
from tests.process import Service

HANDLERS = """
import asyncio, os

async def answer(ctx):
    open("began", "a").write(ctx.state["input"])
    if ctx.state["input"] == "poison":
        await asyncio.sleep(0.3)
        os._exit(9)
    await asyncio.sleep(1)
    ctx.state["response"] = "answered " + ctx.state["input"]
"""


@pytest.fixture
async def service(tmp_path):
    async with FakeSlack() as slack, Service(tmp_path) as service:
        graph = {"nodes": [{"name": "a", "handler": "handlers::answer"}], "edges": [{"from": "START", "to": "a"}]}
        config = {"name": "x", "graph": graph, "adapters": {"slack": slack.settings()}}
        (tmp_path / "config.yaml").write_text(json.dumps(config | {"staff": {"channel": slack.staff_channel}}))
        (tmp_path / "handlers.py").write_text(HANDLERS)
        await service.start()
        yield service, slack


async def test_sigterm_lets_a_running_turn_finish(service, tmp_path):
    service, slack = service
    place = await slack.direct("ana", "hi")
    await until((tmp_path / "began").exists)
    assert await service.stop(signal.SIGTERM) == 0
    assert texts(slack.said(place)) == ["answered hi"]


async def test_a_message_that_always_crashes_the_bot_is_set_aside_and_its_neighbour_is_not(service):
    service, slack = service
    innocent, poisoned = await slack.direct("ben", "hi"), await slack.direct("ana", "poison")
    await slack.direct("ana", "next")
    for _ in range(5):
        assert await service.process.wait() == 9
        await service.start()
    await until(lambda: len(slack.said(poisoned)) == 2)
    assert "Sorry" in slack.said(poisoned)[0].text
    assert slack.said(poisoned)[1].text == "answered next"
    assert texts(slack.said(innocent)) == ["answered hi"]
    assert "set aside" in slack.said(slack.staff_place)[0].text
