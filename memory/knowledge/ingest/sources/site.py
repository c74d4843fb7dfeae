"""Reads a help centre on the web, by its list of pages or else by following its links."""

import re
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

import httpx

from .....config.errors import SaysoError
from .....config.textfiles import UnreadableFile
from ..document import Document, Withheld
from ..formats import FORMATS, parse
from ..parser_process import ParserProcess
from . import crawling
from .base import EXCLUDED, DocumentRef, DocumentSource, withheld
from .crawling import Page
from .fetching import Response
from .site_client import SiteClient
from .sitemaps import Pages, Sitemaps, is_a_list

_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "text/markdown": ".md",
    "text/csv": ".csv",
}
_SIGN_IN = re.compile(r"(?i)/(?:log-?in|sign[-_]?in|auth|sso)(?:[/.]|$)")
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class SiteSource(DocumentSource):
    """The pages in a sitemap, or those under an address."""

    has_maintenance_pages = True

    _client: SiteClient | None = None

    async def documents(self, parser: ParserProcess) -> list[DocumentRef]:
        given = httpx.URL(self.entry.location).copy_with(fragment=None)
        limits = self.settings.limits
        client = self._client = SiteClient(given, limits.document_bytes)
        named = await client.read_robots()
        sitemaps = Sitemaps(client, parser, limits.document_bytes)
        fetch = partial(self._page, client, parser)
        if is_a_list(given):
            pages = await sitemaps.pages(given)
        else:
            under = re.sub(r"/(?:index\.\w+)?$", "", given.path)

            def is_wanted(url: str) -> bool:
                return f"{unquote(urlsplit(url).path)}/".startswith(f"{under}/") and client.is_own(httpx.URL(url))

            pages = await sitemaps.discover(given.copy_with(path=f"{under}/", query=None), named, is_wanted)
            if not pages:
                start = str(given.copy_with(path=given.path))  # with the slash after the host, as links have it
                return await crawling.crawl(start, fetch, is_wanted, self._excludes, self.memos, limits.site_pages)
        return self._listed(client, pages, fetch)

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    def _listed(self, client: SiteClient, pages: Pages, fetch: crawling.Fetch) -> list[DocumentRef]:
        async def read(url: str) -> Document | None:
            page = await fetch(url, False)
            return await page.read()

        found: list[DocumentRef] = []
        for url, stamp in pages.items():
            try:
                if self._excludes(url):
                    raise Withheld(EXCLUDED)
                client.require_allowed(httpx.URL(url))
                found.append(DocumentRef(url, stamp, partial(read, url)))
            except Withheld as why:
                found.append(withheld(url, str(why)))
        most = self.settings.limits.site_pages
        if sum(not self._excludes(url) for url in pages) > most:
            raise SaysoError(f"it has over {most:,} pages. Give a longer address, or raise limits.site_pages")
        return found

    def _excludes(self, url: str) -> bool:
        """A pattern may start at the site's root, or at the entry's address."""
        path = unquote(urlsplit(url).path)
        under = urlsplit(self.entry.location).path.rstrip("/")
        return self.excludes(path.lstrip("/")) or self.excludes(path.removeprefix(f"{under}/").lstrip("/"))

    async def _page(self, client: SiteClient, parser: ParserProcess, url: str, needs_links: bool) -> Page:
        """Fetch a page, unless its server says that it is as it was."""
        memo = self.memos.get(url, {})
        is_enough = "links" in memo or not needs_links
        conditions = {header: memo[name] for name, header in _VALIDATORS.items() if name in memo and is_enough}
        response = await client.get(httpx.URL(url), conditions, is_a_page=True)
        address = str(response.url.copy_with(fragment=None))
        if address != url and self._excludes(address):
            raise Withheld(EXCLUDED)
        if _SIGN_IN.search(response.url.path) and not _SIGN_IN.search(urlsplit(url).path):
            raise UnreadableFile("leads to a page for signing in.")
        if response.status == 304:
            return Page(address, links=memo.get("links", []))
        suffix = _suffix_of(response)
        reading = self.reading(address, charset=response.charset)
        size = len(response.body)
        page = Page(address)
        if needs_links and suffix == ".html":
            page.links = await parser.run(size, crawling.links_in, response.body, reading)
        try:
            if re.search(r"(?i)(?:^|, *|sayso: *)(?:noindex|none)", response.headers.get("x-robots-tag", "")):
                raise Withheld("is marked noindex.")
            document = await parser.run(size, parse, suffix, response.body, reading)
        except UnreadableFile as error:  # a page with no text of its own may still lead to others
            return replace(page, error=error)
        new_memo = {name: value for name, value in response.headers.items() if name in _VALIDATORS and value.isascii()}
        document = replace(document, link=url, memo=new_memo | ({"links": page.links} if needs_links else {}))
        return replace(page, document=document)


def _suffix_of(response: Response) -> str:
    kind = response.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
    by_name = PurePosixPath(response.url.path).suffix.lower()
    return _SUFFIXES.get(kind) or (".txt" if kind == "text/plain" and by_name not in FORMATS else by_name)
