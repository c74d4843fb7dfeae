"""`POST /api/messages` and `POST /api/runs`. They exist only if `http.api_token` is set."""

import hmac
import json
import math
import time
from collections import deque
from typing import Any, cast

from aiohttp import web

from ...config.addresses import PLAYGROUND
from ...config.errors import ConfigError, LimitExceeded, suggest
from ...memory.database import StorageError
from ..admin.dispatch import RunningBot
from . import requests

_FIELDS = {"messages": ("to", "text"), "runs": ("to", "state", "node")}
_MOST_BYTES_FOR_A_CHARACTER = 12  # one beyond the basic plane, written as two JSON escapes
_BYTES_FOR_THE_REST = 4096


def routes(bot: RunningBot, token: str) -> list[web.RouteDef]:
    return [web.post("/api/{kind:messages|runs}", _Api(bot, token).answer)]


class _Api:
    """Answers 202 once a request is stored, and otherwise says in JSON what is wrong with it."""

    def __init__(self, bot: RunningBot, token: str) -> None:
        self._bot = bot
        self._token = token.encode()
        self._accepted = deque[float]()

    async def answer(self, request: web.Request) -> web.Response:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(errors="replace"), self._token):
            problem = "Send http.api_token as the header `Authorization: Bearer TOKEN`."
            return _error(401, problem, {"WWW-Authenticate": "Bearer"})
        wait = self._seconds_until_allowed()
        if wait:
            most = self._bot.profile.settings.limits.api_requests_per_minute
            problem = f"Over the limit of {most} requests a minute (limits.api_requests_per_minute)."
            return _error(429, problem, {"Retry-After": str(wait)})
        try:
            checked = await self._checked(request)
            return web.json_response(
                {"id": await self._bot.database.locking(checked.to).write(requests.store, checked)}, status=202
            )
        except requests.KeyReused as error:
            return _error(409, error.problem)
        except ConfigError as error:
            return _error(400, error.problem)
        except LimitExceeded as error:
            return _error(413, str(error))
        except StorageError:
            return _error(503, "The bot's database is out of reach. Try again with the same Idempotency-Key.")

    def _seconds_until_allowed(self) -> int:
        """Count a request towards the limit and return 0, or else return how long the caller has to wait."""
        now = time.monotonic()
        while self._accepted and self._accepted[0] <= now - 60:
            self._accepted.popleft()
        if len(self._accepted) >= self._bot.profile.settings.limits.api_requests_per_minute:
            return math.ceil(self._accepted[0] + 60 - now)
        self._accepted.append(now)
        return 0

    async def _checked(self, request: web.Request) -> requests.Request:
        profile = self._bot.profile
        kind = request.match_info["kind"]
        body = await self._body(request, kind)
        for name in body.keys() - _FIELDS[kind]:
            raise ConfigError(f'there is no field "{name[:40]}". {suggest(name[:40], _FIELDS[kind])}')
        platforms = [name for name in self._bot.platform_names if name != PLAYGROUND]
        key = request.headers.get("Idempotency-Key")
        if kind == "messages":
            return requests.to_send(profile, platforms, body.get("to"), body.get("text"), key)
        return requests.to_start(profile, platforms, body.get("to"), body.get("state", {}), body.get("node"), key)

    async def _body(self, request: web.Request, kind: str) -> dict[str, Any]:
        limits = self._bot.profile.settings.limits
        if kind == "messages":
            most, setting = _MOST_BYTES_FOR_A_CHARACTER * limits.message_characters, "message_characters"
        else:
            most, setting = 3 * limits.state_bytes, "state_bytes"
        try:
            body = json.loads(await request.clone(client_max_size=most + _BYTES_FOR_THE_REST).read())
        except web.HTTPRequestEntityTooLarge:
            raise LimitExceeded(f"The body is too large (limits.{setting}).") from None
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise ConfigError(f"the body must be a JSON object with the fields {', '.join(_FIELDS[kind])}.")
        return cast(dict[str, Any], body)


def _error(status: int, problem: str, headers: dict[str, str] | None = None) -> web.Response:
    return web.json_response({"error": problem}, status=status, headers=headers)
