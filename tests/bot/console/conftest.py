from contextlib import asynccontextmanager

import pytest

from tests.bot.console.browsing import browser_for
from tests.fakes.server import free_port


@asynccontextmanager
async def _console(harness):
    """Yields a function that starts the bot, and logs its admin in. `sam` and `tess` are staff."""
    port = free_port()
    async with browser_for(port) as web:

        async def start(node, **settings):
            staff = {"members": [harness.platform.person(name) for name in ("sam", "tess")]}
            chat = await harness.start(node, **{"http": {"port": port}, "staff": staff} | settings)
            await web.log_in(chat)
            return chat, web

        yield start


@pytest.fixture
async def console(slack_harness):
    async with _console(slack_harness) as start:
        yield start


@pytest.fixture
async def any_console(harness):
    """On each platform, and with the mark `storage` on PostgreSQL too."""
    async with _console(harness) as start:
        yield start
