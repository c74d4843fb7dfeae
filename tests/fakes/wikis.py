"""Zendesk Guide, Notion and Confluence. Each refuses what the real API does, and gives few results at a time."""

import base64
import re
import uuid
from urllib.parse import urlencode

from aiohttp import web

from tests.fakes.server import Server

TOKEN, EMAIL = "token-0123456789abcdef", "bot@example.com"
AT_A_TIME = 2  # each of them may give fewer than was asked for


def _basic(user):
    return f"Basic {base64.b64encode(f'{user}:{TOKEN}'.encode()).decode()}"


class _Api(Server):
    def route(self, method, path, name, handler):
        async def handle(request):
            async def respond():
                return web.json_response(await handler(request))

            return await self.with_faults(request, name, respond)

        self.app.router.add_route(method, path, handle)

    def require(self, condition, what):
        if not condition:
            self.violations.append(what)
            raise web.HTTPBadRequest(text=what)

    def paged(self, items, cursor):
        """Returns some items, and the cursor for the rest."""
        self.require(cursor is None or cursor.startswith("c/+"), "a cursor that was not given out")
        start = int(cursor[3:]) if cursor else 0
        return items[start : start + AT_A_TIME], f"c/+{start + AT_A_TIME}" if items[start + AT_A_TIME :] else None


class FakeZendesk(_Api):
    def __init__(self):
        super().__init__()
        self.articles = {}
        self.route("GET", "/api/v2/help_center/{locale}/articles", "list", self._list)

    @property
    def entry(self):
        return {"path": "zendesk://acme.zendesk.com/hc/en-us", "api_url": self.url, "email": EMAIL, "token": TOKEN}

    def put(self, name, text, is_draft=False, is_restricted=False):
        id = self.articles.get(name, {"id": 100 + len(self.articles)})["id"]
        self.articles[name] = {
            "id": id,
            "title": name,
            "body": f"<p>{text}</p>",
            "draft": is_draft,
            "user_segment_id": 7 if is_restricted else None,
            "html_url": f"https://acme.zendesk.com/hc/en-us/articles/{id}-{name}",
        }

    def delete(self, name):
        del self.articles[name]

    async def _list(self, request):
        given = request.headers.get("Authorization")
        if given not in (None, _basic(f"{EMAIL}/token"), f"Bearer {TOKEN}"):
            raise web.HTTPUnauthorized(text='{"error": "Couldn\'t authenticate you"}')
        if request.match_info["locale"] != "en-us":
            raise web.HTTPNotFound
        self.require(set(request.query) <= {"page[size]", "page[after]", "sort_by", "sort_order"}, "unknown parameter")
        self.require(0 < int(request.query["page[size]"]) <= 100, "page[size]")
        visible = [each for each in self.articles.values() if given or not (each["draft"] or each["user_segment_id"])]
        articles, cursor = self.paged(visible, request.query.get("page[after]"))
        # The last page has a cursor too, and only has_more says that it is the last.
        return {"articles": articles, "meta": {"has_more": bool(cursor), "after_cursor": cursor or "c/+0"}}


class FakeConfluence(_Api):
    def __init__(self):
        super().__init__()
        self.pages = {}
        self.folders = {}  # by id: whether it is restricted, or None if the account may not see it
        self.bodies_sent = []
        self.route("GET", "/wiki/rest/api/content/search", "list", self._search)
        self.route("GET", "/wiki/rest/api/content/{id}/restriction/byOperation/read", "restriction", self._restriction)

    @property
    def entry(self):
        path = "confluence://acme.atlassian.net/wiki/spaces/HELP"
        return {"path": path, "api_url": f"{self.url}/wiki", "email": EMAIL, "token": TOKEN, "for_everyone": True}

    def put(self, name, text, is_draft=False, is_restricted=False, ancestors=()):
        old = self.pages.get(name, {"id": str(100 + len(self.pages)), "version": 0})
        own = {"body": f"<p>{text}</p>", "is_draft": is_draft, "is_restricted": is_restricted, "ancestors": ancestors}
        self.pages[name] = {"id": old["id"], "title": name, "version": old["version"] + 1, **own}

    def delete(self, name):
        del self.pages[name]

    def _authenticate(self, request):
        if request.headers.get("Authorization") != _basic(EMAIL):
            raise web.HTTPForbidden(text='{"message": "Current user not permitted to use Confluence"}')

    async def _search(self, request):
        self._authenticate(request)
        query = re.fullmatch(r'type = page and space = "HELP" order by created|id = (\d+)', request.query["cql"])
        self.require(query, "could not parse cql")
        found = [page for page in self.pages.values() if not page["is_draft"] and query[1] in (None, page["id"])]
        pages, cursor = self.paged(found, request.query.get("cursor"))
        following = urlencode({"next": "true", "cursor": cursor, "cql": request.query["cql"]})
        links = {"next": f"/rest/api/content/search?{following}"} if cursor else {}
        expand = request.query.get("expand", "").split(",")
        return {"results": [self._content(page, expand) for page in pages], "size": len(pages), "_links": links}

    def _content(self, page, expand):
        """Only what was asked for is there. A page's restrictions are its own, not those that it inherits."""
        links = {"webui": f"/spaces/HELP/pages/{page['id']}/{page['title']}"}
        content = {"id": page["id"], "type": "page", "status": "current", "title": page["title"], "_links": links}
        if "version" in expand:
            content["version"] = {"number": page["version"]}
        if "ancestors" in expand:
            content["ancestors"] = [{"id": id, "title": id} for id in page["ancestors"]]
        if "body.storage" in expand:
            self.bodies_sent.append(page["title"])
            content["body"] = {"storage": {"value": page["body"], "representation": "storage"}}
        kinds = [kind for kind in ("user", "group") if f"restrictions.read.restrictions.{kind}" in expand]
        if kinds:
            content["restrictions"] = {"read": self._readers(page["is_restricted"], kinds)}
        return content

    def _readers(self, is_restricted, kinds):
        named = {kind: [{"name": "staff"}] if is_restricted and kind == "group" else [] for kind in kinds}
        return {"operation": "read", "restrictions": {kind: {"results": some} for kind, some in named.items()}}

    async def _restriction(self, request):
        self._authenticate(request)
        if self.folders.get(request.match_info["id"]) is None:
            raise web.HTTPNotFound
        return self._readers(self.folders[request.match_info["id"]], ["user", "group"])


def rich(text, href=None, **style):
    return [{"type": "text", "plain_text": text, "href": href, "annotations": style}]


class FakeNotion(_Api):
    def __init__(self):
        super().__init__()
        self.objects, self.children, self.pages = {}, {}, {}
        self.missed_by_search = set()
        self.bodies_sent = []
        self.root = str(uuid.uuid4())
        self._edits = 0
        self.route("POST", "/v1/search", "list", self._search)
        self.route("GET", "/v1/blocks/{id}/children", "children", self._children)
        self.route("GET", "/v1/{kind:pages|blocks|databases}/{id}", "retrieve", self._retrieve)

    @property
    def entry(self):
        return {"path": f"notion://Help-{self.root.replace('-', '')}", "api_url": self.url, "token": TOKEN}

    def put(self, name, text, is_draft=False, is_restricted=False, parent=None):
        id = self.pages.setdefault(name, str(uuid.uuid4()))
        self._edits += 1
        status = {"type": "status", "status": {"name": "Draft" if is_draft else "Done"}}
        self.objects[id] = {
            "object": "page",
            "id": id,
            "last_edited_time": f"2020-01-01T00:{self._edits:02}:00.000Z",
            "in_trash": False,
            "parent": parent or {"type": "data_source_id", "data_source_id": "source", "database_id": self.root},
            "url": f"https://www.notion.so/{name}-{id.replace('-', '')}",
            "public_url": None if is_restricted else f"https://acme.notion.site/{name}-{id.replace('-', '')}",
            "properties": {"Name": {"type": "title", "title": rich(name)}, "Status": status},
        }
        self.children[id] = []
        self.add(id, "paragraph", rich_text=rich(text))
        return id

    def add(self, parent, kind, **content):
        id = str(uuid.uuid4())
        key = f"{self.objects[parent]['object']}_id"
        self.objects[id] = {"object": "block", "id": id, "type": kind, kind: content}
        self.objects[id]["parent"] = {"type": key, key: parent}
        self.children.setdefault(parent, []).append(id)
        return id

    def delete(self, name):
        self.objects[self.pages[name]]["in_trash"] = True

    def _check(self, request):
        self.require(request.headers.get("Notion-Version") == "2025-09-03", "missing_version")
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise web.HTTPUnauthorized(text='{"object": "error", "code": "unauthorized"}')

    def _list(self, items, asked):
        self.require(0 < int(asked.get("page_size", 100)) <= 100, "page_size")
        results, cursor = self.paged(items, asked.get("start_cursor"))
        return {"object": "list", "results": results, "has_more": bool(cursor), "next_cursor": cursor}

    async def _search(self, request):
        self._check(request)
        asked = await request.json()
        self.require(set(asked) <= {"filter", "page_size", "start_cursor"}, "unknown parameter")
        self.require(asked["filter"] == {"property": "object", "value": "page"}, "filter")
        pages = [self.objects[id] for name, id in self.pages.items() if name not in self.missed_by_search]
        return self._list([page for page in pages if not page["in_trash"]], asked)

    async def _retrieve(self, request):
        self._check(request)
        found = self.objects.get(request.match_info["id"])
        if found is None or f"{found['object']}s" != request.match_info["kind"]:
            raise web.HTTPNotFound(text='{"object": "error", "code": "object_not_found"}')
        return found

    async def _children(self, request):
        self._check(request)
        parent = request.match_info["id"]
        if "start_cursor" not in request.query:
            self.bodies_sent += [name for name, id in self.pages.items() if id == parent]
        blocks = [self.objects[id] | {"has_children": id in self.children} for id in self.children.get(parent, [])]
        return self._list(blocks, request.query)
