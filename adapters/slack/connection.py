"""Keeps the Socket Mode connection open, and reopens it with back-off."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from ...config.errors import describe
from .api import Api

CONNECT_SECONDS = 10
POLL_SECONDS = 0.2
LONGEST_BACKOFF_SECONDS = 60

log = logging.getLogger(__name__)


class SocketConnection:
    """The websocket on which Slack sends events. `on_hello` is called each time Slack greets a new connection."""

    ping_seconds: float = 10

    def __init__(self, api: Api, app: AsyncApp, app_token: str, on_hello: Callable[[], None]) -> None:
        self._api = api
        self._app = app
        self._app_token = app_token
        self._on_hello = on_hello
        self._handler: Any = None
        self.problem = "the socket is down, and is being reopened"

    async def open(self) -> None:
        # The SDK would retry a bad app token for ever, so the address is fetched here.
        opened = await self._api.verify_token("app_token", "apps_connections_open", app_token=self._app_token)
        self._handler = AsyncSocketModeHandler(self._app, self._app_token, ping_interval=self.ping_seconds)
        client = self._handler.client
        client.wss_uri = opened["url"]
        # The SDK's own reconnection always waits one ping interval, and never backs off.
        client.default_auto_reconnect_enabled = False
        client.message_listeners.append(self._notice_hello)
        async with asyncio.timeout(CONNECT_SECONDS):
            await self._handler.connect_async()

    async def _notice_hello(self, _client: object, message: dict[str, Any], _raw: object) -> None:
        if message.get("type") == "hello":
            self._on_hello()

    async def is_open(self) -> bool:
        return bool(self._handler) and await self._handler.client.is_connected()

    async def close(self) -> None:
        handler = self._handler
        self._handler = None
        if handler:
            await handler.close_async()

    async def keep_open(self) -> None:
        """Reopen the socket whenever it closes, until cancelled. The wait doubles while connections keep failing."""
        wait = 0.0
        while True:
            began = time.monotonic()
            while await self.is_open():
                await asyncio.sleep(POLL_SECONDS)
            is_flapping = time.monotonic() - began < 5
            wait = min(wait * 2, LONGEST_BACKOFF_SECONDS) if wait and is_flapping else 0.25
            await asyncio.sleep(wait)
            if await self.is_open():  # Slack asked for a refresh, which the SDK does by itself
                continue
            try:
                await self.close()
                await self.open()
            except Exception as error:
                self.problem = f"the socket is down, and is being reopened ({describe(error)})"
                log.warning("Slack: %s", self.problem)
