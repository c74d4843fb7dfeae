"""Pinecone, over its REST API. sayso writes only in a namespace of its own."""

from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import quote

from ....config.environment import required_variable
from ....config.schema.rag import VectorStoreSettings
from ...http import JsonService
from ..embedder import Vectors
from .base import Record

CONTROL_PLANE = "https://api.pinecone.io"
API_VERSION = "2025-04"
UPSERT_VALUES = 60_000  # as JSON, under the limit of 2 MB for a request


class PineconeStore:
    """A RemoteStore on a Pinecone index. With no `url`, the index's host is looked up on first use."""

    def __init__(self, settings: VectorStoreSettings, owner: str) -> None:
        given = settings.api_key.get_secret_value() if settings.api_key else None
        key = given or required_variable("PINECONE_API_KEY", "Pinecone needs an api_key")
        headers = {"Api-Key": key, "X-Pinecone-Api-Version": API_VERSION}
        self._service = JsonService(
            "Pinecone", headers, "rag.vector_store, and that the index has the embedder's dimension"
        )
        self._settings = settings
        self._host = settings.url
        self._own_namespace = {"namespace": f"sayso-{owner}"}

    async def keys(self) -> set[str]:
        keys: set[str] = set()
        paging: dict[str, str] = {}
        while True:
            page = await self._call("GET", "/vectors/list", params=self._own_namespace | paging)
            keys.update(vector["id"] for vector in page.get("vectors", []))
            token = page.get("pagination", {}).get("next")
            if not token:
                return keys
            paging = {"paginationToken": token}

    async def add(self, vectors: Mapping[str, Vectors]) -> None:
        rows = [{"id": key, "values": vector.tolist()} for key, vector in vectors.items()]
        size = max(1, UPSERT_VALUES // len(rows[0]["values"]))
        for start in range(0, len(rows), size):
            await self._call(
                "POST", "/vectors/upsert", json={"vectors": rows[start : start + size], **self._own_namespace}
            )

    async def remove(self, keys: Collection[str]) -> None:
        await self._call("POST", "/vectors/delete", json={"ids": list(keys), **self._own_namespace})

    async def nearest(self, vector: Vectors, limit: int) -> dict[str, float]:
        found = await self._call(
            "POST", "/query", json={"vector": vector.tolist(), "topK": limit, **self._own_namespace}
        )
        return {match["id"]: match["score"] for match in found["matches"]}

    async def records(self, vector: Vectors, limit: int) -> list[Record]:
        query = {"vector": vector.tolist(), "topK": limit, "includeMetadata": True, "includeValues": True}
        found = await self._call("POST", "/query", json=query | {"namespace": self._settings.namespace or ""})
        return [Record(match["id"], match.get("metadata") or {}, match["values"]) for match in found["matches"]]

    async def close(self) -> None:
        await self._service.close()

    async def _call(self, method: str, path: str, **options: Any) -> Any:
        if self._host is None:
            about = await self._service.call("GET", f"{CONTROL_PLANE}/indexes/{quote(self._settings.index_name or '')}")
            self._host = about["host"] if "://" in about["host"] else f"https://{about['host']}"
        return await self._service.call(method, f"{str(self._host).rstrip('/')}{path}", **options)
