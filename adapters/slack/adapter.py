"""The connection to Slack."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Collection
from contextlib import asynccontextmanager
from typing import Any, cast

import aiohttp
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from ...config.errors import ConfigError, SaysoError
from ...config.schema import SlackSettings
from ...memory.messages import Incoming, Outgoing, Press, User
from ..adapter import Receiver, TryLater, Undeliverable
from ..background import Background
from . import blocks, events
from .people import People

CONNECT_SECONDS = 20
REQUEST_SECONDS = 15
CLOCK_SKEW_SECONDS = 300
MARKER = "sayso_message"
WORKING_EMOJI = "eyes"

_PASSING_ERRORS = (
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
    "team_added_to_org",
)
# The operator can mend these, and the messages should then still go out.
_TOKEN_ERRORS = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
_FIXES = {
    "not_in_channel": "Invite the bot with /invite.",
    "channel_not_found": "Check the channel's id, and invite the bot with /invite.",
    "missing_scope": "Update the app from slack-manifest.yaml, and install it again.",
}

log = logging.getLogger(__name__)
_sdk_log = logging.getLogger("slack_bolt")
_sdk_log.setLevel(logging.ERROR)  # below this it advises on OAuth, and prints whole payloads


class SlackAdapter:
    platform = "slack"
    seconds_between_edits = 1.5  # 40 of the 50 updates a minute that a workspace is allowed
    ping_seconds: float = 10

    def __init__(self, settings: SlackSettings) -> None:
        self._settings = settings
        # No retry handlers: the default one posts again after a dropped connection, which can post twice.
        self._client: Any = AsyncWebClient(
            settings.bot_token.get_secret_value(),
            base_url=settings.base_url.rstrip("/") + "/",
            timeout=REQUEST_SECONDS,
            retry_handlers=[],
        )
        self._people = People(self._client)
        self._background = Background()
        self._handler: Any = None

    async def start(self, receiver: Receiver) -> None:
        self._client.session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(REQUEST_SECONDS))
        app_token = self._settings.app_token.get_secret_value()
        # The SDK would retry a bad app token for ever, and try the bot token only at the first event.
        self._identity = await self._with_token("bot_token", "xoxb-", "OAuth & Permissions", "auth_test")
        opened = await self._with_token(
            "app_token", "xapp-", "Basic Information", "apps_connections_open", app_token=app_token
        )
        self._handler = AsyncSocketModeHandler(self._app(receiver), app_token, ping_interval=self.ping_seconds)
        self._handler.client.wss_uri = opened["url"]
        async with asyncio.timeout(CONNECT_SECONDS):
            await self._handler.connect_async()
        log.info("Slack: connected to %s as @%s", self._identity.get("team"), self._identity.get("user"))

    async def _with_token(self, key: str, prefix: str, page: str, method: str, **arguments: str) -> Any:
        try:
            return await getattr(self._client, method)(**arguments)
        except SlackApiError as error:
            code, status = _code_of(error)
            if status != 200 or code in _PASSING_ERRORS:
                raise SaysoError(f"Slack answered {code}") from None
            raise ConfigError(
                f"Slack refused adapters.slack.{key} ({code}). Copy the token that starts with {prefix} from "
                f"the app's {page} page."
            ) from None

    def _app(self, receiver: Receiver) -> AsyncApp:
        bot_user = self._identity["user_id"]

        async def authorize() -> AuthorizeResult:
            return AuthorizeResult(
                enterprise_id=self._identity.get("enterprise_id"),
                team_id=self._identity.get("team_id"),
                bot_id=self._identity.get("bot_id"),
                bot_user_id=bot_user,
                bot_token=self._settings.bot_token.get_secret_value(),
            )

        async def listen(body: dict[str, Any], ack: Any, respond: Any) -> Any:
            if "command" in body:
                self._background.start(self._answer_command(receiver, body, respond))
            elif body.get("type") == "block_actions":
                await receiver.receive(events.press_from(body))
            elif message := events.message_from(body.get("event", {}), bot_user):
                await receiver.receive(message)
            return await ack()

        # A middleware sees every payload, and Bolt acknowledges only when it has returned without an error.
        app: Any = AsyncApp(
            name="sayso", client=self._client, authorize=authorize, process_before_response=True, logger=_sdk_log
        )
        app.use(listen)
        return app

    async def _answer_command(self, receiver: Receiver, body: dict[str, Any], respond: Any) -> None:
        text = await receiver.command(User(id=f"slack:{body['user_id']}", name=body.get("user_name", "")), body["text"])
        for part in blocks.split(Outgoing(text=text, verbatim=True)):
            await respond(response_type="ephemeral", **blocks.content(part))

    async def stop(self) -> None:
        handler, self._handler = self._handler, None
        if handler:
            await handler.close_async()
        await self._background.stop()
        if self._client.session:
            await self._client.session.close()

    async def check(self) -> str:
        if not self._handler or not await self._handler.client.is_connected():
            raise SaysoError("the socket is down, and is being reopened")
        await self._call("auth_test")
        return f"connected to {self._identity.get('team')}"

    async def identify(self, user: User, groups: Collection[str]) -> User:
        return await self._people.identify(user, groups)

    def split(self, message: Outgoing) -> list[Outgoing]:
        return blocks.split(message)

    async def post(self, place: str, part: Outgoing, key: str) -> str:
        channel, thread = events.channel_and_thread(place)
        posted = await self._call(
            "chat_postMessage",
            channel=channel,
            thread_ts=thread,
            metadata={"event_type": MARKER, "event_payload": {"key": key}},
            unfurl_links=False,  # Slack would fetch a link that a model wrote, with whatever it holds
            unfurl_media=False,
            **blocks.content(part),
        )
        return posted["ts"]

    async def find(self, place: str, part: Outgoing, key: str, after: str | None, since: float) -> str | None:
        async for message in self._history(place, after or f"{since - CLOCK_SKEW_SECONDS:.6f}"):
            if message.get("metadata", {}).get("event_payload", {}).get("key") == key:
                return message["ts"]
        return None

    async def _history(self, place: str, oldest: str) -> AsyncGenerator[dict[str, Any]]:
        channel, thread = events.channel_and_thread(place)
        method, where = ("conversations_replies", {"ts": thread}) if thread else ("conversations_history", {})
        cursor = None
        while True:
            page = await self._call(
                method,
                channel=channel,
                oldest=oldest,
                include_all_metadata=True,
                limit=200,
                cursor=cursor,
                **where,
            )
            for message in page["messages"]:
                yield message
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return

    async def edit(self, place: str, message_id: str, part: Outgoing) -> None:
        channel, _ = events.channel_and_thread(place)
        await self._call("chat_update", channel=channel, ts=message_id, **blocks.content(part))

    async def remove(self, place: str, message_id: str) -> None:
        await self._call("chat_delete", channel=events.channel_and_thread(place)[0], ts=message_id)

    async def answer_privately(self, press: Press, text: str) -> None:
        channel, thread = events.channel_and_thread(press.place)
        user = press.user.id.removeprefix("slack:")
        for part in blocks.split(Outgoing(text=text, verbatim=True)):
            await self._call("chat_postEphemeral", channel=channel, thread_ts=thread, user=user, **blocks.content(part))

    @asynccontextmanager
    async def working(self, message: Incoming) -> AsyncGenerator[None]:
        channel, timestamp = events.channel_and_thread(message.id)
        reaction = {"channel": channel, "timestamp": timestamp, "name": WORKING_EMOJI}
        done = asyncio.Event()

        async def react() -> None:
            try:
                await self._call("reactions_add", **reaction)
            finally:  # also after a restart, when the reaction is there already
                await done.wait()
                await self._call("reactions_remove", **reaction)

        self._background.start(react(), quietly=True)
        try:
            yield
        finally:
            done.set()

    async def _call(self, method: str, **arguments: Any) -> Any:
        try:
            return await getattr(self._client, method)(**arguments)
        except SlackApiError as error:
            code, status = _code_of(error)
            if status == 429:
                raise TryLater(float(cast(Any, error).response.headers.get("Retry-After", 1))) from None
            if status >= 500 or code in _PASSING_ERRORS + _TOKEN_ERRORS:
                raise SaysoError(f"Slack answered {code}") from None
            raise Undeliverable(f"Slack refused it ({code}). {_FIXES.get(code, '')}".strip()) from None


def _code_of(error: Any) -> tuple[str, int]:
    """A proxy's error page has a status and no JSON."""
    response = error.response
    status = getattr(response, "status_code", None) or response.status
    data: Any = getattr(response, "data", None)
    return (data.get("error") if hasattr(data, "get") else None) or f"HTTP {status}", status
