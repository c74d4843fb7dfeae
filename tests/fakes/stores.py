"""Pinecone's and Weaviate's HTTP APIs on loopback, as their documentation describes them."""

import json
import re
from collections import defaultdict

import numpy as np
from aiohttp import web

from tests.fakes.server import Server


def ranked(items, vector, limit):
    """`items` maps ids to (vector, fields). Gives (id, cosine), best first."""
    cosines = {id: np.dot(v, vector) / np.linalg.norm(v) / np.linalg.norm(vector) for id, (v, _) in items.items()}
    return sorted(((id, float(cosine)) for id, cosine in cosines.items()), key=lambda pair: -pair[1])[:limit]


class FakeStore(Server):
    key = "fake-store-key"

    def __init__(self, header, value):
        super().__init__()
        self.spaces = defaultdict(dict)

        @web.middleware
        async def guard(request, handler):
            if request.headers.get(header) != value:
                return web.Response(status=401, text="Unauthorized")
            return await self.with_faults(request, request.method, lambda: handler(request))

        self.app.middlewares.append(guard)

    def put_own(self, id, vector, fields):
        self.spaces["Mine"][id] = (vector, fields)

    def own_ids(self):
        return set(self.spaces["Mine"])


class FakePinecone(FakeStore):
    def __init__(self):
        super().__init__("Api-Key", self.key)
        self.app.add_routes([web.get("/indexes/{name}", self._describe), web.get("/vectors/list", self._list)])
        self.app.add_routes([web.post("/vectors/{verb}", self._change), web.post("/query", self._query)])

    def settings(self, foreign=False):
        own = {"namespace": "Mine"} if foreign else {}
        return {
            "type": "pinecone",
            "url": self.url,
            "api_key": self.key,
            "index_name": "help",
            "environment": "x",
        } | own

    async def _describe(self, request):
        return web.json_response({"name": request.match_info["name"], "host": self.url})

    async def _list(self, request):
        ids, start = sorted(self.spaces[request.query["namespace"]]), int(request.query.get("paginationToken", 0))
        more = {"pagination": {"next": str(start + 3)}} if start + 3 < len(ids) else {}
        return web.json_response({"vectors": [{"id": id} for id in ids[start : start + 3]]} | more)

    async def _change(self, request):
        body = await request.json()
        if request.content_length > 2_000_000 or len(body.get("ids", [])) > 1000:
            self.violations.append("a request is over Pinecone's limits")
        space = self.spaces[body["namespace"]]
        space.update({vector["id"]: (vector["values"], {}) for vector in body.get("vectors", [])})
        for id in body.get("ids", []):
            space.pop(id, None)
        return web.json_response({})

    async def _query(self, request):
        body = await request.json()
        space = self.spaces[body["namespace"]]
        matches = [
            {"id": id, "score": score, "values": space[id][0] if body.get("includeValues") else []}
            | ({"metadata": space[id][1]} if body.get("includeMetadata") else {})
            for id, score in ranked(space, body["vector"], body["topK"])
        ]
        return web.json_response({"matches": matches})


class FakeWeaviate(FakeStore):
    def __init__(self):
        super().__init__("Authorization", f"Bearer {self.key}")
        self.app.add_routes([web.route("*", "/v1/schema", self._schema), web.delete("/v1/schema/{name}", self._drop)])
        self.app.add_routes([web.get("/v1/objects", self._list), web.route("*", "/v1/batch/objects", self._batch)])
        self.app.add_routes([web.post("/v1/graphql", self._graphql)])

    def settings(self, foreign=False):
        return {"type": "weaviate", "url": self.url, "api_key": self.key} | ({"index_name": "mine"} if foreign else {})

    async def _schema(self, request):
        if request.method == "POST":
            self.spaces[(await request.json())["class"]].clear()
        return web.json_response({"classes": [{"class": name} for name in self.spaces]})

    async def _drop(self, request):
        del self.spaces[request.match_info["name"]]
        return web.Response()

    async def _list(self, request):
        ids = sorted(id for id in self.spaces[request.query["class"]] if id > request.query.get("after", ""))
        return web.json_response({"objects": [{"id": id} for id in ids[:3]]})

    async def _batch(self, request):
        body = await request.json()
        if request.method == "DELETE":
            for id in body["match"]["where"]["valueTextArray"]:
                self.spaces[body["match"]["class"]].pop(id, None)
            return web.json_response({})
        for item in body["objects"]:
            space = self.spaces[item["class"]]
            if any(len(vector) != len(item["vector"]) for vector, _ in space.values()):
                return web.json_response([{"result": {"errors": {"error": [{"message": "vector lengths differ"}]}}}])
            space[item["id"]] = (item["vector"], {})
        return web.json_response([{"result": {}} for _ in body["objects"]])

    async def _graphql(self, request):
        pattern = r"\{ Get \{ (\w+)\(nearVector: \{vector: (\[.*\])\}, limit: (\d+)\) \{ ([\w ]*)_additional"
        name, vector, limit, fields = re.match(pattern, (await request.json())["query"]).groups()
        space = self.spaces.get(name)
        if space is None or any(field not in known for field in fields.split() for _, known in space.values()):
            return web.json_response({"errors": [{"message": f"Cannot query field on type {name}"}]})
        found = [
            {field: space[id][1][field] for field in fields.split()}
            | {"_additional": {"id": id, "distance": 1 - score, "vector": space[id][0]}}
            for id, score in ranked(space, json.loads(vector), int(limit))
        ]
        return web.json_response({"data": {"Get": {name: found}}})
