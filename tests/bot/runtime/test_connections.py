"""A platform's connection is watched, and its loss stops no other."""

import asyncio

from sayso.adapters import Discord, Slack
from sayso.adapters.discord.client import Client
from sayso.adapters.slack.connection import SocketConnection
from tests.fakes.discord import FakeDiscord
from tests.fakes.server import until
from tests.nodes import echo


async def test_a_socket_that_answers_no_pings_is_noticed_and_a_quiet_one_is_healthy(harness, monkeypatch):
    monkeypatch.setattr(SocketConnection, "ping_seconds", 0.6)
    monkeypatch.setattr(Client, "heartbeat_seconds", 1.8)
    platform = await harness.start(echo)
    await asyncio.sleep(2.5)
    assert (await harness.bot.health()).is_healthy
    assert platform.connections == 1

    async def is_healthy():
        return (await harness.bot.health()).is_healthy

    platform.answers_pings = False
    await until(lambda: platform.connections > 1, 40)
    platform.answers_pings = True
    await until(is_healthy)
    await harness.replies(await platform.direct("ana", "hi"))


async def test_one_platform_being_down_does_not_stop_the_other(slack_harness):
    async with FakeDiscord() as discord:
        discord.is_down = True
        adapters = [Discord(**discord.settings()), Slack(**slack_harness.platform.settings())]
        slack = await slack_harness.start(echo, adapters=adapters)
        await slack_harness.replies(await slack.direct("ana", "hi"))
        assert (await slack_harness.bot.health()).failures[0].startswith("discord")
        discord.is_down = False
        await until(adapters[0].is_listening)
        place = await discord.direct("ana", "hi")
        await until(lambda: discord.said(place))
        await slack_harness.stop()
