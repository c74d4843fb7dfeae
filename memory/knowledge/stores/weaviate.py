"""Weaviate, over its REST and GraphQL routes. sayso writes only in a collection of its own."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any
from uuid import UUID

from ....config.errors import ConfigError
from ....config.schema.rag import VectorStoreSettings
from ...http import JsonService, ServiceError
from ..embedder import Vectors
from ..passages import digest
from .base import Record

PAGE = 1000


class WeaviateStore:
    """A RemoteStore on Weaviate. Each owner and embedder has a collection of its own."""

    def __init__(self, settings: VectorStoreSettings, owner: str, embedder: str) -> None:
        name = settings.index_name or "Sayso"
        if not all(re.fullmatch(r"[A-Za-z_]\w*", part) for part in (name, settings.text_field, settings.source_field)):
            raise ConfigError("Weaviate's index_name and fields take only letters, digits and _.")
        headers = {"Authorization": f"Bearer {settings.api_key.get_secret_value()}"} if settings.api_key else {}
        self._service = JsonService("Weaviate", headers, "rag.vector_store")
        self._settings = settings
        self._index_name = name[0].upper() + name[1:]
        self._prefix = f"{self._index_name}_{owner}_"
        self._own_collection = self._prefix + digest(embedder)[:8]

    async def keys(self) -> set[str]:
        await self._prepare()
        ids: list[str] = []
        while True:
            paging = {"class": self._own_collection, "limit": PAGE}
            if ids:
                paging["after"] = ids[-1]
            page = (await self._call("GET", "/objects", params=paging)).get("objects")
            if not page:
                return {UUID(id).hex for id in ids}
            ids += [item["id"] for item in page]

    async def _prepare(self) -> None:
        """Create this embedder's collection, and delete those of other embedders.

        A collection keeps the dimension of its first vector, so each embedder has its own.
        """
        listed: list[Any] = (await self._call("GET", "/schema")).get("classes") or []
        names = [collection["class"] for collection in listed]
        for name in names:
            if name.startswith(self._prefix) and name != self._own_collection:
                await self._call("DELETE", f"/schema/{name}")
        if self._own_collection not in names:
            await self._call("POST", "/schema", json={"class": self._own_collection, "vectorizer": "none"})

    async def add(self, vectors: Mapping[str, Vectors]) -> None:
        objects = [
            {"class": self._own_collection, "id": str(UUID(key)), "vector": row.tolist()}
            for key, row in vectors.items()
        ]
        for result in await self._call("POST", "/batch/objects", json={"objects": objects}):
            _raise_for(result.get("result", {}).get("errors"))

    async def remove(self, keys: Collection[str]) -> None:
        where = {"path": ["id"], "operator": "ContainsAny", "valueTextArray": [str(UUID(key)) for key in keys]}
        await self._call("DELETE", "/batch/objects", json={"match": {"class": self._own_collection, "where": where}})

    async def nearest(self, vector: Vectors, limit: int) -> dict[str, float]:
        found = await self._near(self._own_collection, vector, limit, "_additional { id distance }")
        return {UUID(item["_additional"]["id"]).hex: 1 - item["_additional"]["distance"] for item in found}

    async def records(self, vector: Vectors, limit: int) -> list[Record]:
        fields = f"{self._settings.text_field} {self._settings.source_field} _additional {{ id vector }}"
        found = await self._near(self._index_name, vector, limit, fields)
        return [Record(item["_additional"]["id"], item, item["_additional"]["vector"]) for item in found]

    async def close(self) -> None:
        await self._service.close()

    async def _near(self, collection: str, vector: Vectors, limit: int, fields: str) -> list[Any]:
        arguments = f"nearVector: {{vector: {json.dumps(vector.tolist())}}}, limit: {limit}"
        found = await self._call(
            "POST", "/graphql", json={"query": f"{{ Get {{ {collection}({arguments}) {{ {fields} }} }} }}"}
        )
        _raise_for(found.get("errors"))
        return found["data"]["Get"][collection]

    async def _call(self, method: str, path: str, **options: Any) -> Any:
        base = (self._settings.url or "").rstrip("/").removesuffix("/v1")
        return await self._service.call(method, f"{base}/v1{path}", **options)


def _raise_for(errors: Any) -> None:
    """Raise ServiceError if an answer lists errors. Weaviate answers 200 even to a batch or a query that failed."""
    if errors:
        raise ServiceError(f"Weaviate refused it ({json.dumps(errors)[:200]}). Check rag.vector_store.")
