"""Keeps the passages of a retracted answer from being given again for the same kind of question."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import Connection

from ..database import Database
from ..http import ServiceError
from ..language import ENGLISH, language_of
from ..records import flags, runs
from .embedder import Embedder
from .search.hybrid import SearchResult
from .terms import terms

SAME_SUBJECT = 0.5  # the similarity of two questions


def add(connection: Connection, run_id: str, fingerprints: Sequence[str]) -> None:
    """Withhold these passages for questions like that of this run. A passage is free again once its text changes."""
    flags.turn_on(connection, "retraction", run_id, " ".join(fingerprints))


def _retracted(connection: Connection, fingerprints: set[str]) -> list[tuple[str | None, set[str]]]:
    """Return each retraction of any of these passages, with its question. That is None if it has been erased."""
    found: list[tuple[str | None, set[str]]] = []
    for run_id, text in flags.of_kind(connection, "retraction").items():
        affected = fingerprints.intersection(text.split())
        if affected:
            run = runs.find(connection, id=run_id)
            found.append((str(run.state.get("input", "")) if run else None, affected))
    return found


class Retractions:
    """Filters search results by the answers that staff have retracted."""

    def __init__(self, database: Database, embedder: Embedder) -> None:
        self._database = database
        self._embedder = embedder

    async def without_retracted(self, found: SearchResult, question: str) -> SearchResult:
        if not found.hits:
            return found
        withheld: set[str] = set()
        for earlier, fingerprints in await self._database.read(_retracted, {hit.fingerprint for hit in found.hits}):
            if earlier is None or await self._is_alike(question, earlier):
                withheld |= fingerprints
        hits = [hit for hit in found.hits if hit.fingerprint not in withheld]
        return SearchResult(hits, found.declined or all(hit.is_distant for hit in hits))

    async def _is_alike(self, question: str, earlier: str) -> bool:
        language = language_of(earlier) or ENGLISH
        if not set(terms(question, language)).isdisjoint(terms(earlier, language)):
            return True
        with suppress(ServiceError):
            vector = await self._embedder.embed_question(question)
            return float(vector @ await self._embedder.embed_question(earlier)) >= SAME_SUBJECT
        return True
