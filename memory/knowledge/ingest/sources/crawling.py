"""Finds a site's pages by following its links."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx

from .....config.errors import SaysoError
from .....config.textfiles import UnreadableFile
from ....http import ServiceError
from ...passages import digest
from ..document import Document, Reading, Withheld
from .base import EXCLUDED, DocumentRef

AT_A_TIME = 4
LOGGED_EVERY = 200  # pages

_NO_PAGE = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|ico|css|m?js|xml|json|zip|gz|exe|dmg|mp[34]|webm|woff2?)$")
_NO_NEW_PAGE = re.compile(r"(?i)(?:utm_\w+|ref|source|fbclid|gclid|replytocom|share|print|sort\w*|order|q|s|search)=")

log = logging.getLogger(__name__)


@dataclass
class Page:
    """What a request gave. `address` is where its redirects ended. With no document and no error, it is unchanged."""

    address: str
    document: Document | None = None
    error: SaysoError | None = None
    links: list[str] = field(default_factory=list[str])

    async def read(self) -> Document | None:
        if self.error:
            raise self.error
        return self.document


Fetch = Callable[[str, bool], Awaitable[Page]]
"""Fetches a page, with its links if the second argument is true."""


def links_in(data: bytes, reading: Reading) -> list[str]:
    """Return the pages of the same host that a page links to. Call it through a ParserProcess."""
    from ..formats import html

    host = httpx.URL(reading.address).host.removeprefix("www.")
    found: list[str] = []
    for link in html.links_in(html.elements.parsed(reading.text(data)), reading.address):
        with suppress(httpx.InvalidURL):
            url = httpx.URL(link)
            query = [part for part in url.query.decode().split("&") if part and not _NO_NEW_PAGE.match(part)]
            if url.host.removeprefix("www.") == host and not _NO_PAGE.search(url.path):
                found.append(str(url.copy_with(query="&".join(query).encode() or None)))
    return list(dict.fromkeys(found))


async def crawl(
    start: str,
    fetch: Fetch,
    is_wanted: Callable[[str], bool],
    is_excluded: Callable[[str], bool],
    memos: Mapping[str, dict[str, Any]],
    most: int,
) -> list[DocumentRef]:
    """Return the pages that links lead to from `start`. Raises SaysoError if the site seems to be out of order."""
    pages: dict[str, Page] = {}

    async def visit(url: str) -> Page:
        try:
            if is_excluded(url) and url != start:
                raise Withheld(EXCLUDED)
            return await fetch(url, True)
        except UnreadableFile as error:
            return Page(url, error=error)
        except ServiceError as error:  # the pages behind it must not look removed
            return Page(url, error=error, links=list(memos))

    async def follow(urls: list[str]) -> None:
        waiting = [url for url in urls if url not in pages]
        seen = {*pages, *waiting}
        while waiting:
            group, waiting = waiting[:AT_A_TIME], waiting[AT_A_TIME:]
            for url, page in zip(group, await asyncio.gather(*map(visit, group)), strict=True):
                pages[url] = page
                new = [link for link in page.links if link not in seen]
                seen.update(new)
                waiting += filter(is_wanted, new)
                if len(pages) % LOGGED_EVERY == 0:
                    log.info("Following the links of %s: %d pages so far", start, len(pages))
            if len(pages) + len(waiting) > most:
                raise SaysoError(f"it has over {most:,} pages. Give a longer address, or raise limits.site_pages")

    await follow([start])
    if pages[start].error and not pages[start].links and not isinstance(pages[start].error, Withheld):
        raise SaysoError(f"no sitemap lists pages under this address, and the page itself {pages[start].error}")
    if 2 * len(memos.keys() - pages.keys()) > len(memos):  # as when a sitemap or a menu is missing for a while
        await follow([url for url in memos if is_wanted(url)])
    return _distinct(pages, is_wanted, memos)


def _distinct(pages: dict[str, Page], is_wanted: Callable[[str], bool], known: Collection[str]) -> list[DocumentRef]:
    """Leave out each page that redirects to another or to an unwanted one, and each new copy of another."""
    addresses: set[str] = set()
    contents: set[str] = set()
    found: list[DocumentRef] = []
    for url, page in sorted(pages.items(), key=lambda item: (item[0] != item[1].address, item[0] not in known)):
        content = digest([part.text for part in page.document.parts]) if page.document else page.address
        is_a_copy = page.address in addresses or (content in contents and url not in known)
        if not is_a_copy and is_wanted(page.address):
            found.append(DocumentRef(url, "", page.read))
        addresses.add(page.address)
        contents.add(content)
    return found
