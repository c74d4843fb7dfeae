"""The shipped contract suite, over Slack, Discord and the terminal."""

import pytest

from sayso.adapters import Discord, Slack
from sayso.bot.testing import AdapterContract
from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.fakes.terminal import Screen


class TestSlack(AdapterContract):
    @pytest.fixture
    async def platform(self):
        async with FakeSlack() as fake:
            yield fake

    def new_adapter(self, platform):
        return Slack(**platform.settings())


class TestDiscord(AdapterContract):
    @pytest.fixture
    async def platform(self):
        async with FakeDiscord() as fake:
            yield fake

    def new_adapter(self, platform):
        return Discord(**platform.settings())


class TestTerminal(AdapterContract):
    @pytest.fixture
    def platform(self):
        screen = Screen()
        screen.staff_channel = "local:staff"
        return screen

    def new_adapter(self, platform):
        return platform
