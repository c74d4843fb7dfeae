"""HTTP for the sources of documents: within a size limit, and waiting when the server asks for that."""

import asyncio
import base64
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from .....config.errors import ConfigError, SaysoError, describe
from .....config.secrets import remember
from .....config.textfiles import UnreadableFile
from ....http import ServiceError, http_client
from .base import DocumentSource

RESPONSE_SECONDS = 60
SILENCE_SECONDS = 20  # the longest wait for any piece of a response
LONGEST_WAIT = 120  # seconds. If a server asks for more, it is left alone until the next refresh.
MOST_TRIES = 5
MOST_REFUSALS = 4  # requests that have used up their tries
MOST_FAILURES = 20  # in a row. Then the server counts as down, so that each page does not wait out a timeout.


@dataclass(frozen=True)
class Response:
    url: httpx.URL
    status: int
    headers: httpx.Headers
    body: bytes
    charset: str
    redirect: httpx.URL | None


class Fetcher:
    """Sends the requests of one ingest to one server. A wait that one request is told to make holds for all."""

    def __init__(self, limit: int, headers: dict[str, str] | None = None) -> None:
        self._client = http_client(SILENCE_SECONDS, headers={"User-Agent": "sayso", **(headers or {})})
        self._limit = limit
        self._not_before = 0.0
        self._failures = self._refusals = 0
        self.pause = 0.0
        """The seconds to leave between requests."""

    async def aclose(self) -> None:
        await self._client.aclose()

    async def send(self, method: str, url: httpx.URL | str, **options: Any) -> Response:
        """Return the response, whatever its status. Raises ServiceError if there is none."""
        tries = 0
        while True:
            await self._wait_for_turn()
            response = await self._send_once(method, url, options)
            tries += 1
            wait = _seconds_to_wait(response, tries)
            if wait is None:
                return response
            self._not_before = max(self._not_before, time.monotonic() + wait)
            if tries == MOST_TRIES:
                self._refusals += 1
                return response

    async def _wait_for_turn(self) -> None:
        if self._failures >= MOST_FAILURES or self._refusals >= MOST_REFUSALS:
            raise ServiceError("was not fetched, since the server keeps failing.")
        while (wait := self._not_before - time.monotonic()) > 0:
            if wait > LONGEST_WAIT:
                raise ServiceError(f"was not fetched, since the server asks for a wait of over {LONGEST_WAIT} s.")
            await asyncio.sleep(wait)
        self._not_before = time.monotonic() + self.pause

    async def _send_once(self, method: str, url: httpx.URL | str, options: dict[str, Any]) -> Response:
        body = bytearray()
        try:
            async with asyncio.timeout(RESPONSE_SECONDS), self._client.stream(method, url, **options) as response:
                async for piece in response.aiter_bytes():
                    body += piece
                    if len(body) > self._limit:
                        raise UnreadableFile(f"is over the limit of {self._limit:,} bytes (limits.document_bytes).")
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            self._failures += 1
            raise ServiceError(f"could not be fetched ({describe(error)}).") from None
        self._failures = 0
        charset = response.charset_encoding if response.charset_encoding == response.encoding else ""
        redirect = response.next_request and response.next_request.url
        return Response(response.url, response.status_code, response.headers, bytes(body), charset or "", redirect)


def _seconds_to_wait(response: Response, tries: int) -> float | None:
    """Return how long to wait before the request is sent again, or None if it is not to be."""
    asked = response.headers.get("retry-after", "").strip()
    if response.status != 429 and not (asked and response.status >= 500):
        return None
    with suppress(ValueError):
        return float(asked) if asked[:1].isdigit() else parsedate_to_datetime(asked).timestamp() - time.time()
    return 2.0 ** (tries - 1)


def basic(user: str, password: str) -> str:
    """Return the value of an Authorization header."""
    return f"Basic {remember(base64.b64encode(f'{user}:{password}'.encode()).decode())}"


class ApiSource(DocumentSource):
    """A source behind a JSON API. Its credentials go only to its own address, and no redirect is followed."""

    after_email = ""
    """What the service wants after the email, in the name that goes with a token."""

    _fetcher: Fetcher | None = None

    def check(self) -> None:
        if self.entry.email and not self.entry.token:
            raise ConfigError(f"rag.documents: {self.entry.location} has an email and no token. Add the API token.")

    def headers(self) -> dict[str, str]:
        """Return the credentials: a token with its account's email, or a token alone."""
        if self.entry.token is None:
            return {}
        token = self.entry.token.get_secret_value()
        if self.entry.email:
            return {"Authorization": basic(self.entry.email + self.after_email, token)}
        return {"Authorization": f"Bearer {token}"}

    async def call(self, method: str, url: str, **options: Any) -> Any:
        """Return the decoded answer. Raises ServiceError for anything else."""
        limit = self.settings.limits.document_bytes
        self._fetcher = self._fetcher or Fetcher(limit, {"Accept": "application/json", **self.headers()})
        response = await self._fetcher.send(method, url, **options)
        if response.status == 200:
            with suppress(ValueError):
                return json.loads(response.body)
        fix = "Check path and the credentials" if response.status < 429 else "The service is busy or down"
        raise ServiceError(
            f"could not be fetched ({response.status} from {response.url.path}). {fix}.", response.status
        )

    async def aclose(self) -> None:
        if self._fetcher:
            await self._fetcher.aclose()


class Cursors:
    """The cursors of one listing, so that a server that repeats one cannot keep it going for ever."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def checked(self, cursor: str | None) -> str:
        if not cursor or cursor in self._seen:
            raise SaysoError("its list of pages does not come to an end")
        self._seen.add(cursor)
        return cursor
