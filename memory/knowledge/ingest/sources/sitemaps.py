"""Finds and reads a site's list of its pages: a sitemap as XML or as text, or `llms.txt`."""

import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urldefrag, urljoin

import httpx
from defusedxml import ElementTree  # pyright: ignore[reportMissingTypeStubs]

from .....config.errors import SaysoError, describe
from .....config.textfiles import UnreadableFile, decode_text
from ....http import ServiceError
from ..parser_process import ParserProcess
from .site_client import SiteClient, is_a_refusal

MOST_SITEMAPS = 200

Pages = dict[str, str]
"""Each page's address, with the time of its last change if that is known."""


class NoList(UnreadableFile):
    """What an address gave is no list of pages. Many sites answer any address with a web page."""


def is_a_list(url: httpx.URL) -> bool:
    name = url.path.rpartition("/")[2]
    return name.endswith((".xml", ".gz", "llms.txt")) or "sitemap" in url.path


def _entries(data: bytes, limit: int, address: str) -> tuple[list[str], Pages]:
    """Return the further lists that a list names, and its pages. Call it through a ParserProcess."""
    if data.startswith(b"\x1f\x8b"):
        data = zlib.decompressobj(31).decompress(data, limit)
    text = decode_text(data).strip()

    def absolute(url: str) -> str:
        return str(httpx.URL(urldefrag(urljoin(address, url.strip())).url))

    if text.startswith("<"):
        if not re.search(r"<(?:\w+:)?(?:urlset|sitemapindex)\b", text[:5000]):
            raise NoList("is not a sitemap.")
        root: Any = ElementTree.fromstring(text)
        found = {entry.findtext("{*}loc", "").strip(): entry.findtext("{*}lastmod", "") for entry in root}
        # A date with no time hides a second change on the same day.
        pages = {absolute(url): changed if "T" in changed else "" for url, changed in found.items() if url}
        return (list(pages), {}) if root.tag.endswith("sitemapindex") else ([], pages)
    listed = re.findall(r"\]\(\s*<?([^\s()<>]+)|^(?:[-*] +)?(https?://\S+)\s*$", text, re.MULTILINE)
    urls = [absolute("".join(groups)) for groups in listed]
    if not urls:
        raise NoList("lists no pages.")
    pages = dict.fromkeys((url for url in urls if not url.endswith(("llms.txt", "llms-full.txt"))), "")
    return [url for url in urls if url.endswith("llms.txt")], pages


class Sitemaps:
    def __init__(self, client: SiteClient, parser: ParserProcess, limit: int) -> None:
        self._client = client
        self._parser = parser
        self._limit = limit

    async def discover(self, folder: httpx.URL, named: list[str], is_wanted: Callable[[str], bool]) -> Pages:
        """Return the wanted pages of the first list that has any. `named` are the sitemaps in robots.txt."""
        in_robots = [url for url in (folder.join(name) for name in named) if self._client.is_own(url)]
        usual = [
            folder.join(start + name) for name in ("sitemap.xml", "sitemap.txt", "llms.txt") for start in ("", "/")
        ]
        tried: set[httpx.URL] = set()
        for group in [usual[:1], in_robots, *([url] for url in usual[1:])]:
            pages: Pages = {}
            for url in group:
                if url not in tried:
                    tried.add(url)
                    with suppress(NoList):
                        pages |= await self.pages(url, may_be_missing=True)
            pages = {url: changed for url, changed in pages.items() if is_wanted(url)}
            if pages:
                return pages
        return {}

    async def pages(self, first: httpx.URL, may_be_missing: bool = False) -> Pages:
        """Return a list's pages. Raises if any part of it cannot be read, because those would look removed."""
        lists = [first]
        pages: Pages = {}
        for url in lists:
            further, own = await self._read(url, may_be_missing and url is first)
            pages |= own
            lists += [each for each in map(httpx.URL, further) if self._client.is_own(each) and each not in lists]
            if len(lists) > MOST_SITEMAPS:
                raise SaysoError(f"it has over {MOST_SITEMAPS} sitemaps. Name the one with the help pages")
        return pages

    async def _read(self, url: httpx.URL, may_be_missing: bool) -> tuple[list[str], Pages]:
        is_fetched = False
        try:
            response = await self._client.get(url)
            is_fetched = True
            return await self._parser.run(len(response.body), _entries, response.body, self._limit, str(response.url))
        except (UnreadableFile, ServiceError) as error:
            is_missing = is_a_refusal(error) if isinstance(error, ServiceError) else not is_fetched
            if may_be_missing and (is_missing or isinstance(error, NoList)):
                raise NoList(str(error)) from None
            raise SaysoError(f"the sitemap {url} {describe(error)}") from None
