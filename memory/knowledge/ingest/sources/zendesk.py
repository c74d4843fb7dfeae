"""Reads the articles of a help centre in Zendesk Guide."""

import re
from functools import partial
from typing import Any

from .....config.errors import ConfigError
from ...passages import digest
from ..document import Document, Part, Reading
from ..formats import completed
from ..parser_process import ParserProcess
from .base import EXCLUDED, DocumentRef, withheld
from .fetching import ApiSource, Cursors

PAGE_SIZE = 100

_ADDRESS = re.compile(r"zendesk://(?P<host>[^/]+)(?:/hc)?(?:/(?P<locale>[a-zA-Z]{2,3}(?:-\w+)?))?/?")


class ZendeskSource(ApiSource):
    """The articles in one language. Zendesk's list holds their text, so only the changed ones are converted."""

    keys = ("token", "email", "api_url")
    after_email = "/token"

    def check(self) -> None:
        super().check()
        self._articles_url()

    def _articles_url(self) -> str:
        address = _ADDRESS.fullmatch(self.entry.location)
        if address is None or address["locale"] in (None, "hc"):
            raise ConfigError("rag.documents: write it with its language, as zendesk://acme.zendesk.com/hc/en-us.")
        root = (self.entry.api_url or f"https://{address['host']}").rstrip("/")
        return f"{root}/api/v2/help_center/{address['locale'].lower()}/articles"

    async def documents(self, parser: ParserProcess) -> list[DocumentRef]:
        found: dict[int, DocumentRef] = {}
        cursors = Cursors()
        # By the time of creation, so that an article that is moved meanwhile is not missed.
        query = {"page[size]": str(PAGE_SIZE), "sort_by": "created_at", "sort_order": "asc"}
        while True:
            listed = await self.call("GET", self._articles_url(), params=query)
            found |= {article["id"]: self._ref(article, parser) for article in listed["articles"]}
            if not listed["meta"]["has_more"]:
                return list(found.values())
            query["page[after]"] = cursors.checked(listed["meta"]["after_cursor"])

    def _ref(self, article: dict[str, Any], parser: ParserProcess) -> DocumentRef:
        link = article["html_url"]
        if self.excludes(link.rpartition("/")[2]) or self.excludes(article["title"]):
            return withheld(link, EXCLUDED)
        if not self.is_internal and article["draft"]:
            return withheld(link, "is a draft.")
        if not self.is_internal and (article.get("user_segment_id") or article.get("user_segment_ids")):
            return withheld(link, "is only for a user segment.")
        title, body = article["title"], article["body"] or ""
        return DocumentRef(
            link, digest(title, body), partial(parser.run, len(body), _read, title, body, self.reading(link))
        )


def _read(title: str, body: str, reading: Reading) -> Document:
    from ..formats.html import fragment_to_markdown

    return completed(Document([Part(fragment_to_markdown(body, reading, has_anchors=True))], title), reading)
