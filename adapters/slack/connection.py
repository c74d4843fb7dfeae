"""The Socket Mode connection: kept open, with back-off."""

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
LOOK_EVERY_SECONDS = 0.2
LONGEST_BACKOFF_SECONDS = 60

log = logging.getLogger(__name__)


class SocketConnection:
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
        opened = await self._api.prove("app_token", "apps_connections_open", app_token=self._app_token)
        self._handler = AsyncSocketModeHandler(self._app, self._app_token, ping_interval=self.ping_seconds)
        client = self._handler.client
        # Its own reconnection waits a whole ping interval, and never longer.
        client.wss_uri = opened["url"]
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
        wait = 0.0
        while True:
            began = time.monotonic()
            while await self.is_open():
                await asyncio.sleep(LOOK_EVERY_SECONDS)
            wait = min(wait * 2 or 0.25, LONGEST_BACKOFF_SECONDS) if time.monotonic() - began < 5 else 0.25
            await asyncio.sleep(wait)
            if await self.is_open():  # Slack asked for a refresh, which the SDK does by itself
                continue
            try:
                await self.close()
                await self.open()
            except Exception as error:
                self.problem = f"the socket is down, and is being reopened ({describe(error)})"
                log.warning("Slack: %s", self.problem)
