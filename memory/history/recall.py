"""Searches what a person said earlier, by keywords and vectors together."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from cachetools import LRUCache

from ...config.addresses import channel_of
from ..database import Database
from ..http import ServiceError
from ..knowledge.bm25 import KeywordIndex, query_terms
from ..knowledge.embedder import Embedder, Vectors
from . import long_term
from .long_term import HistoryLine

EMBEDDING_GROUP = 16
PEOPLE_IN_MEMORY = 50
NEIGHBOUR_SHARES = (0.3, 0.3)  # an answer often lies a line or two from the words that a question repeats
KEYWORD_SHARE = 0.5
RELATED = 0.3  # the cosine from which a line with none of the question's keywords is worth a model's attention


@dataclass(frozen=True)
class Recalled:
    said: HistoryLine
    score: float
    is_related: bool


@dataclass
class _Person:
    revision: Any
    said: list[HistoryLine]
    keywords: KeywordIndex
    vectors: dict[int, bytes] = field(default_factory=dict[int, bytes])


def _spoken(said: HistoryLine) -> str:
    return f"{said.author}: {said.text}" if said.author else said.text


class Recall:
    """The bot's answers in the channels `with_own_documents` may quote those, and are recalled only there."""

    def __init__(self, database: Database, embedder: Embedder, with_own_documents: Collection[str] = ()) -> None:
        self._with_own_documents = with_own_documents
        self._database = database
        self._embedder = embedder
        self._people = LRUCache[tuple[str, str | None], _Person](PEOPLE_IN_MEMORY)
        self._embedded_through = 0

    async def embed_new(self) -> int:
        """Embed some messages that have no vector yet, and say how many. Until then keywords find them."""
        name = self._embedder.name
        while True:
            new, through = await self._database.read(
                long_term.unembedded, name, self._embedded_through, EMBEDDING_GROUP
            )
            if new:
                vectors = await self._embedder.embed([_spoken(said) for said in new])
                await self._database.write(
                    long_term.put_vectors, name, {s.id: v.tobytes() for s, v in zip(new, vectors, strict=True)}
                )
            is_at_end = through == self._embedded_through
            self._embedded_through = through
            if new or is_at_end:
                return len(new)

    def drop_caches(self) -> None:
        self._people.clear()

    async def search(
        self,
        user_id: str,
        question: str,
        count: int,
        audience: str | None = None,
        leaving_out: Collection[int] = (),
        place: str = "",
    ) -> list[Recalled]:
        """`leaving_out` are the turns that the window already shows, and `place` is where the question was asked."""
        import numpy as np

        person = await self._person(user_id, audience, leaving_out)
        if person is None:
            return []
        by_terms = person.keywords.scores(query_terms(question))
        by_meaning = await self._similarities(person, question)
        own = KEYWORD_SHARE * _scaled(by_terms) + (1 - KEYWORD_SHARE) * _scaled(by_meaning)
        scores = own.copy()
        conversations = np.array([hash(said.conversation) for said in person.said])
        for distance, share in enumerate(NEIGHBOUR_SHARES, 1):
            together = conversations[distance:] == conversations[:-distance]
            scores[distance:] += share * own[:-distance] * together
            scores[:-distance] += share * own[distance:] * together
        ranked: list[int] = np.argsort(-scores, kind="stable").tolist()
        elsewhere = set(self._with_own_documents) - {channel_of(place)}

        def may_be_shown(said: HistoryLine) -> bool:
            is_confined = said.role == "assistant" and channel_of(said.conversation) in elsewhere
            return said.turn not in leaving_out and not is_confined

        best = list(islice((at for at in ranked if may_be_shown(person.said[at])), count))
        return [
            Recalled(person.said[at], round(float(scores[at]), 4), bool(by_terms[at] > 0 or by_meaning[at] >= RELATED))
            for at in best
        ]

    async def _person(self, user_id: str, audience: str | None, leaving_out: Collection[int]) -> _Person | None:
        revision = await self._database.read(long_term.revision, user_id)
        person = self._people.get((user_id, audience))
        if person is None or person.revision != revision:
            said = await self._database.read(long_term.recallable, user_id, audience)
            if all(line.turn in leaving_out for line in said):
                return None
            # The date counts as text, for questions such as "what did I order in May?".
            dated = [f"{_spoken(line)} {datetime.fromtimestamp(line.created, UTC):%-d %B %Y}" for line in said]
            keywords = await asyncio.to_thread(KeywordIndex, dated)
            person = self._people[user_id, audience] = _Person(
                revision, said, keywords, person.vectors if person else {}
            )
        lacking = [line.id for line in person.said if line.id not in person.vectors]
        if lacking:
            person.vectors |= await self._database.read(
                long_term.vectors_of, user_id, self._embedder.name, min(lacking) - 1
            )
        return person

    async def _similarities(self, person: _Person, question: str) -> Vectors:
        import numpy as np

        if person.vectors:
            with suppress(ServiceError):  # keywords still answer
                asked = await self._embedder.embed_question(question)
                rows = b"".join(person.vectors.get(said.id) or bytes(asked.nbytes) for said in person.said)
                return np.frombuffer(rows, np.float32).reshape(len(person.said), -1) @ asked
        return np.zeros(len(person.said), np.float32)


def _scaled(scores: Vectors) -> Vectors:
    """To 0..1, from the hundredth best."""
    ranked = sorted(scores.tolist(), reverse=True)
    low = ranked[99] if len(ranked) >= 100 else 0
    return ((scores - low) / ((ranked[0] - low) or 1)).clip(0, 1)
