"""Reads a help centre on the web by its sitemap, and never leaves that site."""

import asyncio
import zlib
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import httpx
from defusedxml import ElementTree  # pyright: ignore[reportMissingTypeStubs]

from ....config.errors import SaysoError, describe
from ....config.textfiles import UnreadableFile
from ...http import ServiceError, http_client
from .parser_process import ParserProcess
from .parsers import Document, parse
from .source import DocumentRef, DocumentSource

MOST_SITEMAPS = 200
MOST_REDIRECTS = 5
PAGE_SECONDS = 60
SILENCE_SECONDS = 20  # the longest wait for any piece of a response

_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "text/markdown": ".md",
    "text/plain": ".txt",
}


def _read_sitemap(data: bytes, limit: int, address: str) -> tuple[bool, list[tuple[str, str]]]:
    """Parse a sitemap. Returns whether it lists other sitemaps, and each address with the time of its last change."""
    if data.startswith(b"\x1f\x8b"):
        data = zlib.decompressobj(31).decompress(data, limit)
    root: Any = ElementTree.fromstring(data.lstrip())
    entries = [(entry.findtext("{*}loc", "").strip(), entry.findtext("{*}lastmod", "")) for entry in root]
    is_index = root.tag.endswith("sitemapindex")
    found: list[tuple[str, str]] = []
    for url, changed in entries:
        if url:
            absolute = httpx.URL(address).join(url).copy_with(fragment=None)
            stamp = changed if "T" in changed else ""  # a date with no time hides a second change on the same day
            found.append((str(absolute), stamp))
    return is_index, found


class SiteSource(DocumentSource):
    """The pages that a web site's sitemap lists."""

    _client: httpx.AsyncClient | None = None

    async def documents(self, parser: ParserProcess) -> list[DocumentRef]:
        self._client = http_client(SILENCE_SECONDS, headers={"User-Agent": "sayso"})
        return await _Site(self._client, self.entry.location, self.settings.limits.document_bytes, parser).pages()

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()


class _Site:
    def __init__(self, client: httpx.AsyncClient, address: str, limit: int, parser: ParserProcess) -> None:
        self._client = client
        self._parser = parser
        self._limit = limit
        given = httpx.URL(address)
        is_sitemap = given.path.endswith((".xml", ".gz")) or "sitemap" in given.path
        self._sitemap = given if is_sitemap else given.join("/sitemap.xml")
        self._under = "/" if is_sitemap else given.path

    async def pages(self) -> list[DocumentRef]:
        """List the pages. Raises if any sitemap cannot be read, because its pages would otherwise look removed."""
        sitemaps = [self._sitemap]
        stamps = dict[str, str]()
        for sitemap in sitemaps:
            is_index, entries = await self._entries(sitemap)
            if is_index:
                listed = dict.fromkeys(url for url, _ in entries if self._is_own(url))
                sitemaps += [url for url in listed if url not in sitemaps]
            else:
                stamps |= {str(url): changed for url, changed in entries if url.path.startswith(self._under)}
            if len(sitemaps) > MOST_SITEMAPS:
                raise SaysoError(f"it has over {MOST_SITEMAPS} sitemaps. Name the one with the help pages")
        return [DocumentRef(url, stamp, partial(self._page, httpx.URL(url))) for url, stamp in stamps.items()]

    async def _entries(self, sitemap: httpx.URL) -> tuple[bool, list[tuple[httpx.URL, str]]]:
        try:
            data, _ = await self._fetch(sitemap)
            is_index, entries = await self._parser.run(len(data), _read_sitemap, data, self._limit, str(sitemap))
            return is_index, await asyncio.to_thread(lambda: [(httpx.URL(url), changed) for url, changed in entries])
        except Exception as error:
            raise SaysoError(f"the sitemap {sitemap} cannot be read: {describe(error)}") from None

    def _is_own(self, url: httpx.URL) -> bool:
        own = self._sitemap
        if url.scheme not in ("http", "https"):
            return False
        return url.host.removeprefix("www.") == own.host.removeprefix("www.") and url.port == own.port

    async def _page(self, url: httpx.URL) -> Document:
        data, kind = await self._fetch(url)
        suffix = _SUFFIXES.get(kind) or PurePosixPath(url.path).suffix
        document = await self._parser.run(len(data), parse, suffix, data, self._limit)
        return replace(document, link=str(url))

    async def _fetch(self, url: httpx.URL) -> tuple[bytes, str]:
        """Return a page's bytes and content type, following redirects within the site.

        UnreadableFile means that the page is to be dropped. After a ServiceError, what was indexed of it stays.
        """
        for _ in range(MOST_REDIRECTS):
            if not self._is_own(url):
                raise UnreadableFile(f"leads to another site, {url.host}.")
            try:
                async with asyncio.timeout(PAGE_SECONDS), self._client.stream("GET", url) as response:
                    if response.next_request is None:
                        return await self._body(response)
                    url = response.next_request.url
            except (httpx.HTTPError, TimeoutError) as error:
                raise ServiceError(f"could not be fetched ({describe(error)}).") from None
        raise ServiceError("redirects too often.")

    async def _body(self, response: httpx.Response) -> tuple[bytes, str]:
        if response.status_code in (404, 410):
            raise UnreadableFile(f"is gone ({response.status_code}).")
        if not response.is_success:
            raise ServiceError(f"could not be fetched ({response.status_code}).")
        data = bytearray()
        async for piece in response.aiter_bytes():
            data += piece
            if len(data) > self._limit:
                raise UnreadableFile(f"is over the limit of {self._limit:,} bytes (limits.document_bytes).")
        return bytes(data), response.headers.get("content-type", "text/html").partition(";")[0].strip()
