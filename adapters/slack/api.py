"""Slack's Web API, with its failures sorted by what the caller should do about them."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Any, cast

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from ...config.errors import ConfigError, SaysoError
from ..adapter import TryLater, Undeliverable
from . import SlackSettings, events

REQUEST_SECONDS = 15
PAGE = 200

_RATE_LIMITS = ("ratelimited", "rate_limited", "message_limit_exceeded")
_TRANSIENT_ERRORS = (
    *("internal_error", "fatal_error", "service_unavailable", "request_timeout"),
    *("team_added_to_org", "org_login_required"),  # while a workspace moves into an organisation
)
_BAD_BLOCKS = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long")
# The operator can fix these, and the messages should then still go out.
_TOKEN_ERRORS = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
_FIXES = {
    "not_in_channel": "Invite the bot with /invite.",
    "channel_not_found": "Check the channel's id, and invite the bot with /invite.",
    "missing_scope": "Update the app from slack-manifest.yaml, and install it again.",
}
_TOKENS = {"bot_token": ("xoxb-", "OAuth & Permissions"), "app_token": ("xapp-", "Basic Information")}


class BadBlocks(Undeliverable):
    """Slack refused the form of a message, and may take the same text in a plainer one."""


class Api:
    """A client for Slack's Web API that raises sayso's errors in place of the SDK's."""

    def __init__(self, settings: SlackSettings) -> None:
        # No retry handlers: the default one posts again after a dropped connection, which can post twice.
        self.client: Any = AsyncWebClient(
            settings.bot_token.get_secret_value(),
            base_url=settings.base_url.rstrip("/") + "/",
            timeout=REQUEST_SECONDS,
            retry_handlers=[],
        )

    def open(self) -> None:
        self.client.session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(REQUEST_SECONDS))

    async def close(self) -> None:
        if self.client.session:
            await self.client.session.close()

    async def call(self, method: str, **arguments: Any) -> Any:
        """Call an SDK method by name.

        Raises TryLater for a rate limit, Undeliverable for a refusal, and SaysoError for an error that is worth a
        retry.
        """
        try:
            return await getattr(self.client, method)(**arguments)
        except SlackApiError as error:
            code, status = _code_of(error)
            if status == 429 or code in _RATE_LIMITS:
                retry_after = cast(Any, error).response.headers.get("Retry-After", 1)
                raise TryLater(float(retry_after)) from None
            if status >= 500 or code in _TRANSIENT_ERRORS + _TOKEN_ERRORS:
                raise SaysoError(f"Slack answered {code}") from None
            refusal = BadBlocks if code in _BAD_BLOCKS else Undeliverable
            raise refusal(f"Slack refused it ({code}). {_FIXES.get(code, '')}".strip()) from None

    async def verify_token(self, key: str, method: str, **arguments: str) -> Any:
        """Make a call that tests the token in the setting `key`. Raises ConfigError if Slack refuses it."""
        try:
            return await getattr(self.client, method)(**arguments)
        except SlackApiError as error:
            code, status = _code_of(error)
            if status not in (200, 401) or code in _TRANSIENT_ERRORS + _RATE_LIMITS:
                raise SaysoError(f"Slack answered {code}") from None
            prefix, page = _TOKENS[key]
            raise ConfigError(
                f"Slack refused adapters.slack.{key} ({code}). Copy the token that starts with {prefix} from "
                f"the app's {page} page."
            ) from None

    async def pages(self, method: str, listed: str, **arguments: Any) -> AsyncGenerator[dict[str, Any]]:
        """Yield the items under the key `listed` from every page of a paginated method.

        A page that is rate limited is asked for again, since starting over would meet the same limit.
        """
        cursor = None
        while True:
            try:
                page = await self.call(method, limit=PAGE, cursor=cursor, **arguments)
            except TryLater as error:
                await asyncio.sleep(error.seconds)
                continue
            for item in page.get(listed, []):
                yield item
            cursor = page.get("response_metadata", {}).get("next_cursor")
            if not cursor:
                return

    async def history(self, place: str, oldest: float | str) -> list[dict[str, Any]]:
        """The raw messages of a channel or thread that are later than `oldest`, oldest first."""
        channel, thread = events.channel_and_thread(place)
        method = "conversations_replies" if thread else "conversations_history"
        where = {"ts": thread} if thread else {}
        after = oldest if isinstance(oldest, str) else f"{oldest:.6f}"
        pages = self.pages(method, "messages", channel=channel, oldest=after, include_all_metadata=True, **where)
        # A thread's first message comes with its replies, however old it is.
        messages = [item async for item in pages if float(item["ts"]) > float(after)]
        return sorted(messages, key=lambda item: float(item["ts"]))


def _code_of(error: Any) -> tuple[str, int]:
    """Return Slack's error code and the HTTP status. A proxy's error page has no JSON, so its code is the status."""
    response = error.response
    status = getattr(response, "status_code", None) or response.status
    data: Any = getattr(response, "data", None)
    code = data.get("error") if hasattr(data, "get") else None
    return code or f"HTTP {status}", status
