"""Fetches from one web site. It never leaves that site, and keeps to its robots.txt."""

import httpx
from protego import Protego

from .....config.errors import SaysoError
from .....config.textfiles import UnreadableFile, decode_text
from ....http import ServiceError
from ..document import Withheld
from .fetching import Fetcher, Response

MOST_REDIRECTS = 5
LONGEST_PAUSE = 30  # seconds of Crawl-delay
ROBOTS_BYTES = 512_000  # as much as RFC 9309 has a crawler read
AGENT = "sayso"


class SiteClient:
    def __init__(self, address: httpx.URL, limit: int) -> None:
        self._address = address
        self._fetcher = Fetcher(limit)
        self._robots = Protego.parse("")

    async def aclose(self) -> None:
        await self._fetcher.aclose()

    async def read_robots(self) -> list[str]:
        """Read robots.txt, and return the sitemaps that it names. If its server fails, nothing may be fetched."""
        try:
            response = await self.get(self._address.join("/robots.txt"))
            self._robots = Protego.parse(decode_text(response.body[:ROBOTS_BYTES], "utf-8"))
        except (UnreadableFile, ServiceError) as error:
            if isinstance(error, ServiceError) and not is_a_refusal(error):
                raise SaysoError(f"its robots.txt {error}") from None
        self._fetcher.pause = min(self._robots.crawl_delay(AGENT) or 0, LONGEST_PAUSE)
        return list(self._robots.sitemaps)

    def is_own(self, url: httpx.URL) -> bool:
        is_same_host = url.host.removeprefix("www.") == self._address.host.removeprefix("www.")
        return url.scheme in ("http", "https") and is_same_host and url.port == self._address.port

    async def get(self, url: httpx.URL, headers: dict[str, str] | None = None, is_a_page: bool = False) -> Response:
        """Return a response that is a success or 304, after any redirects within the site.

        UnreadableFile means that the page is to be dropped. After a ServiceError, what was indexed of it stays.
        """
        for _ in range(MOST_REDIRECTS):
            if not self.is_own(url):
                raise UnreadableFile(f"leads to another site, {url.host}.")
            if is_a_page:
                self.require_allowed(url)
            response = await self._fetcher.send("GET", url, headers=headers)
            if response.status in (404, 410):
                raise UnreadableFile(f"is gone ({response.status}).")
            if is_a_page and response.status in (401, 403):
                raise UnreadableFile(f"is not open to everyone ({response.status}).")
            if 200 <= response.status < 300 or response.status == 304:
                return response
            if response.redirect is None:
                raise ServiceError(f"could not be fetched ({response.status}).", response.status)
            url = response.redirect
        raise ServiceError("redirects too often.", 400)

    def require_allowed(self, url: httpx.URL) -> None:
        if not self._robots.can_fetch(str(url), AGENT):
            raise Withheld("is disallowed by robots.txt.")


def is_a_refusal(error: ServiceError) -> bool:
    """Whether the server works, and will not give this address. Some answer 403 for any file that they lack."""
    return 400 <= error.status < 500 and error.status not in (408, 429)
