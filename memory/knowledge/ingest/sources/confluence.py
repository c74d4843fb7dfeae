"""Reads the pages of a space in Confluence Cloud or Data Center."""

import re
from collections.abc import AsyncIterator
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from .....config.errors import ConfigError
from .....config.textfiles import UnreadableFile
from ....http import ServiceError
from ..document import Document
from ..parser_process import ParserProcess
from . import confluence_storage
from .base import EXCLUDED, DocumentRef, withheld
from .fetching import ApiSource, Cursors

PAGE_SIZE = 100

_ADDRESS = re.compile(r"confluence://(?P<site>.+?)/(?:spaces|display)/(?P<space>[\w~:-]+)(?:/(?:overview|pages)?/?)?")
_RESTRICTIONS = "restrictions.read.restrictions.user,restrictions.read.restrictions.group"

Content = dict[str, Any]


class ConfluenceSource(ApiSource):
    """The published pages of a space. A page's text is fetched only when its version has changed."""

    keys = ("token", "email", "api_url", "for_everyone")

    def check(self) -> None:
        super().check()
        self._address()

    def _address(self) -> re.Match[str]:
        address = _ADDRESS.fullmatch(self.entry.location)
        if address is None:
            raise ConfigError("rag.documents: name a whole space, as confluence://acme.atlassian.net/wiki/spaces/HELP.")
        if self.entry.token and not (self.is_internal or self.entry.for_everyone):
            raise ConfigError(
                f"rag.documents: with a token, customers would get pages of {self.entry.location} that need a login. "
                "Remove the token, limit the set to channels, or set for_everyone: true."
            )
        return address

    @property
    def _site(self) -> str:
        return f"https://{self._address()['site']}"

    @property
    def _content_url(self) -> str:
        return f"{(self.entry.api_url or self._site).rstrip('/')}/rest/api/content"

    async def documents(self, parser: ParserProcess) -> list[DocumentRef]:
        query = f'type = page and space = "{self._address()["space"]}" order by created'
        pages = {page["id"]: page async for page in self._search(query, f"version,ancestors,{_RESTRICTIONS}")}
        restricted = {id: _limits_readers(page.get("restrictions", {}).get("read")) for id, page in pages.items()}
        found: list[DocumentRef] = []
        for page in pages.values():
            link = self._site + page["_links"]["webui"]
            path = "/".join(each.get("title", "") for each in [*page["ancestors"], page])
            if self.excludes(path):
                found.append(withheld(link, EXCLUDED))
            elif not self.is_internal and (page["status"] != "current" or await self._is_restricted(page, restricted)):
                found.append(withheld(link, "is restricted or unpublished, or is under a page that is."))
            else:
                stamp = f"{page['version']['number']} {page['title']}"
                found.append(DocumentRef(link, stamp, partial(self._read, page["id"], link, parser)))
        return found

    async def _search(self, query: str, expand: str) -> AsyncIterator[Content]:
        """Yield the results. Of the next page's link only the query is used, so the token goes nowhere else."""
        given = {"cql": query, "expand": expand, "limit": str(PAGE_SIZE)}
        following: dict[str, str] = {}
        cursors = Cursors()
        while True:
            listed = await self.call("GET", f"{self._content_url}/search", params=following | given)
            for result in listed["results"]:
                yield result
            if "next" not in listed["_links"]:
                return
            following = dict(parse_qsl(urlsplit(cursors.checked(listed["_links"]["next"])).query))

    async def _is_restricted(self, page: Content, known: dict[str, bool]) -> bool:
        """A page inherits restrictions, and the API gives only its own. An ancestor may be a folder or a draft."""
        for id in [page["id"], *(ancestor["id"] for ancestor in page["ancestors"])]:
            if id not in known:
                try:
                    url = f"{self._content_url}/{id}/restriction/byOperation/read"
                    expand = "restrictions.user,restrictions.group"
                    known[id] = _limits_readers(await self.call("GET", url, params={"expand": expand}))
                except ServiceError as error:
                    if error.status not in (403, 404):
                        raise
                    known[id] = True
            if known[id]:
                return True
        return False

    async def _read(self, id: str, link: str, parser: ParserProcess) -> Document:
        # The storage format, since a rendered page includes other pages, restricted ones too.
        pages = [page async for page in self._search(f"id = {id}", "body.storage")]
        if not pages:
            raise UnreadableFile("is gone.")
        body = pages[0]["body"]["storage"]["value"]
        return await parser.run(len(body), confluence_storage.read, pages[0]["title"], body, self.reading(link))


def _limits_readers(restriction: Any) -> bool:
    """Whether a restriction on reading names anyone. One that cannot be seen counts as doing so."""
    try:
        return any(restriction["restrictions"][kind]["results"] for kind in ("user", "group"))
    except (KeyError, TypeError):
        return True
