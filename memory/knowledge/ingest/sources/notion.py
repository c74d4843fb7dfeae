"""Reads pages in Notion: one page or database with all that is under it, or all that a connection is given."""

import json
import re
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from .....config.errors import ConfigError, SaysoError
from .....config.textfiles import UnreadableFile
from ....http import ServiceError
from ..document import Document
from ..parser_process import ParserProcess
from . import notion_blocks
from .base import EXCLUDED, DocumentRef, withheld
from .fetching import ApiSource, Cursors

API_URL = "https://api.notion.com"
API_VERSION = "2025-09-03"
PAGE_SIZE = 100
DEEPEST = 50  # pages above a page, and blocks inside a block
SETTLED_SECONDS = 120  # the time of an edit is rounded down to the minute, so a second edit may not change it

_ADDRESS = re.compile(r"notion://(?:workspace/?|.*?(?P<id>[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12})/?(?:[?#].*)?)")
_COLLECTIONS = {"page_id": "pages", "block_id": "blocks", "database_id": "databases", "data_source_id": "data_sources"}
_DRAFT = re.compile(r"(?i).*\b(?:draft|in review|in progress|not started|archived|internal|unpublished)\b.*")

Object = dict[str, Any]


class NotionSource(ApiSource):
    """A page's blocks are fetched only when it has been edited.

    The API does not say who may read a page, only whether it is published on the web. Any other counts as restricted.
    """

    keys = ("token", "api_url")

    def check(self) -> None:
        self._root()

    def _root(self) -> str:
        address = _ADDRESS.fullmatch(self.entry.location)
        if address is None:
            raise ConfigError("rag.documents: write notion:// and a page's id, or notion://workspace.")
        if self.entry.token is None:
            raise ConfigError(f"rag.documents: {self.entry.location} needs a token. Add that of a Notion connection.")
        return (address["id"] or "").replace("-", "")

    def headers(self) -> dict[str, str]:
        return super().headers() | {"Notion-Version": API_VERSION}

    def _url(self, path: str) -> str:
        return f"{(self.entry.api_url or API_URL).rstrip('/').removesuffix('/v1')}/v1/{path}"

    async def documents(self, parser: ParserProcess) -> list[DocumentRef]:
        root = self._root()
        only_pages = {"filter": {"property": "object", "value": "page"}}
        pages = {page["id"]: page async for page in self._listing("POST", "search", only_pages) if "url" in page}
        self._known: dict[str, Object | None] = dict(pages)
        # Search may miss a page, so one counts as deleted only when Notion says so.
        for id in {memo["id"] for memo in self.memos.values() if "id" in memo} - pages.keys():
            page = await self._object("page_id", id)
            pages |= {id: page} if page else {}
        found: list[DocumentRef] = []
        for page in pages.values():
            line = await self._with_ancestors(page)
            is_under_root = not root or any(root in _ids_in(each) for each in line)
            if is_under_root and not any(map(_is_deleted, line)):
                found.append(self._ref(page, line, parser))
        if not found:
            raise SaysoError("it has no page that the token may read. In Notion, add the connection to the page")
        return found

    def _ref(self, page: Object, line: list[Object], parser: ParserProcess) -> DocumentRef:
        link = page.get("public_url") or page["url"]
        if self.excludes("/".join(notion_blocks.title_of(each) for each in reversed(line) if each["object"] == "page")):
            return withheld(link, EXCLUDED)
        if not self.is_internal and not page.get("public_url"):
            return withheld(link, "is not published on the web. Publish it, or limit the set to channels.")
        if not self.is_internal and any(map(_is_a_draft, line)):
            return withheld(link, "has the status of a draft, or is under a page that has.")
        edited = page["last_edited_time"]
        is_settled = time.time() - datetime.fromisoformat(edited).timestamp() > SETTLED_SECONDS
        return DocumentRef(link, edited if is_settled else "", partial(self._read, page, link, parser))

    async def _listing(self, method: str, path: str, given: Object) -> AsyncIterator[Object]:
        asked = given | {"page_size": PAGE_SIZE}
        cursors = Cursors()
        while True:
            listed = await self.call(method, self._url(path), **{"json" if method == "POST" else "params": asked})
            if listed.get("request_status", {}).get("type") == "incomplete":
                raise ServiceError("has more pages than Notion will list. Give the connection fewer.")
            for result in listed["results"]:
                yield result
            if not listed["has_more"]:
                return
            asked["start_cursor"] = cursors.checked(listed["next_cursor"])

    async def _object(self, kind: str, id: str) -> Object | None:
        """Return a page, a block or a database, or None if it is gone or is not shared with the connection."""
        if id not in self._known:
            try:
                self._known[id] = await self.call("GET", self._url(f"{_COLLECTIONS[kind]}/{id}"))
            except ServiceError as error:
                if error.status != 404:
                    raise
                self._known[id] = None
        return self._known[id]

    async def _with_ancestors(self, first: Object) -> list[Object]:
        line = [first]
        while len(line) < DEEPEST and line[-1].get("parent", {}).get("type") in _COLLECTIONS:
            parent = line[-1]["parent"]
            kind = "database_id" if "database_id" in parent else parent["type"]
            above = await self._object(kind, parent[kind])
            if above is None:
                break
            line.append(above)
        return line

    async def _read(self, page: Object, link: str, parser: ParserProcess) -> Document:
        copies: list[str] = []
        try:
            blocks = await self._children(page["id"], copies, 0)
        except ServiceError as error:
            if error.status == 404:
                raise UnreadableFile("is gone.") from None
            raise
        size = len(json.dumps(blocks))
        document = await parser.run(size, notion_blocks.read, page, blocks, self.reading(link))
        return replace(document, memo={"id": page["id"]}, is_volatile=bool(copies))

    async def _children(self, id: str, copies: list[str], depth: int) -> list[Object]:
        """Return the blocks in a page or a block, each with its own `children`. Synced blocks are added to `copies`."""
        blocks = [block async for block in self._listing("GET", f"blocks/{id}/children", {}) if "type" in block]
        for block in blocks:
            original = block.get("synced_block", {}).get("synced_from")
            if original:
                copies.append(original["block_id"])
                if await self._may_be_shown(original["block_id"]) and depth < DEEPEST:
                    block["children"] = await self._children(original["block_id"], copies, depth + 1)
            elif block["has_children"] and block["type"] not in notion_blocks.NOT_OPENED and depth < DEEPEST:
                block["children"] = await self._children(block["id"], copies, depth + 1)
        return blocks

    async def _may_be_shown(self, block_id: str) -> bool:
        """Whether readers can see a synced block, which they can only if they can see the page that it comes from."""
        block = await self._object("block_id", block_id)
        line = await self._with_ancestors(block) if block else []
        owner = next((each for each in line if each["object"] == "page"), None)
        return owner is not None and not _is_deleted(owner) and (self.is_internal or bool(owner.get("public_url")))


def _ids_in(found: Object) -> list[str]:
    """Return an object's id and its parent's, which may be one that cannot be fetched."""
    ids = [found["id"], *(value for key, value in found.get("parent", {}).items() if key.endswith("_id"))]
    return [id.replace("-", "") for id in ids]


def _is_deleted(found: Object) -> bool:
    return any(found.get(flag) for flag in ("in_trash", "archived", "is_archived"))


def _is_a_draft(found: Object) -> bool:
    properties: dict[str, Any] = found["properties"] if found["object"] == "page" else {}
    for name, value in properties.items():
        choice = value.get("status") or value.get("select")
        if choice and name.lower() in ("status", "state", "visibility") and _DRAFT.fullmatch(choice["name"]):
            return True
        if "checkbox" in value and name.lower() == ("draft" if value["checkbox"] else "published"):
            return True
    return False
