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
from ..knowledge.bm25 import KeywordIndex
from ..knowledge.embedder import Embedder, Vectors
from ..knowledge.terms import Query, all_terms
from . import long_term
from .long_term import HistoryLine

EMBEDDING_GROUP = 16
PEOPLE_IN_MEMORY = 50
NEIGHBOUR_SHARES = (0.3, 0.3)  # an answer often lies a line or two from the words that a question repeats
KEYWORD_SHARE = 0.5
RELATED = 0.3  # the cosine from which a line with none of the question's keywords is worth a model's attention


@dataclass(frozen=True)
class Recalled:
    """A message that recall has found. `is_related` means that it shares a keyword or is close in meaning."""

    said: HistoryLine
    score: float
    is_related: bool


@dataclass
class _Person:
    """One person's recallable messages, indexed in memory. `revision` tells when they are out of date."""

    revision: Any
    said: list[HistoryLine]
    keywords: KeywordIndex
    vectors: dict[int, bytes] = field(default_factory=dict[int, bytes])


def _with_author(line: HistoryLine) -> str:
    return f"{line.author}: {line.text}" if line.author else line.text


class Recall:
    """Searches a person's older messages, and embeds new ones.

    `with_own_documents` are the channels that have documents of their own. The bot's answers there may quote those
    documents, so they are recalled only in the same channel.
    """

    def __init__(self, database: Database, embedder: Embedder, with_own_documents: Collection[str] = ()) -> None:
        self._with_own_documents = with_own_documents
        self._database = database
        self._embedder = embedder
        self._people = LRUCache[tuple[str, str | None], _Person](PEOPLE_IN_MEMORY)
        self._embedded_through = 0

    async def embed_new(self) -> int:
        """Embed some messages that have no vector yet, and return how many. Until then, only keywords find them."""
        name = self._embedder.name
        while True:
            new, through = await self._database.read(
                long_term.unembedded, name, self._embedded_through, EMBEDDING_GROUP
            )
            if new:
                vectors = await self._embedder.embed([_with_author(said) for said in new])
                by_id = {line.id: vector.tobytes() for line, vector in zip(new, vectors, strict=True)}
                await self._database.write(long_term.put_vectors, name, by_id)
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
        """Return the `count` older messages of a person that best match the question.

        `leaving_out` are the turns that the window already shows, and `place` is where the question was asked.
        """
        import numpy as np

        person = await self._person(user_id, audience, leaving_out)
        if person is None:
            return []
        by_terms = person.keywords.scores(Query.of(question).terms)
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

        allowed = (at for at in ranked if may_be_shown(person.said[at]))
        recalled: list[Recalled] = []
        for at in islice(allowed, count):
            score = round(float(scores[at]), 4)
            is_related = bool(by_terms[at] > 0 or by_meaning[at] >= RELATED)
            recalled.append(Recalled(person.said[at], score, is_related))
        return recalled

    async def _person(self, user_id: str, audience: str | None, leaving_out: Collection[int]) -> _Person | None:
        """Load a person's messages, or take them from the cache. None if loading finds none outside the window."""
        revision = await self._database.read(long_term.revision, user_id)
        person = self._people.get((user_id, audience))
        if person is None or person.revision != revision:
            said = await self._database.read(long_term.recallable, user_id, audience)
            if all(line.turn in leaving_out for line in said):
                return None
            # The date counts as text, for questions such as "what did I order in May?".
            dated = [f"{_with_author(line)} {datetime.fromtimestamp(line.created, UTC):%-d %B %Y}" for line in said]
            keywords = await asyncio.to_thread(KeywordIndex, map(all_terms, dated))
            known_vectors = person.vectors if person else {}
            person = _Person(revision, said, keywords, known_vectors)
            self._people[user_id, audience] = person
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
                question_vector = await self._embedder.embed_question(question)
                rows = b"".join(person.vectors.get(said.id) or bytes(question_vector.nbytes) for said in person.said)
                return np.frombuffer(rows, np.float32).reshape(len(person.said), -1) @ question_vector
        return np.zeros(len(person.said), np.float32)


def _scaled(scores: Vectors) -> Vectors:
    """Scale scores to 0..1, where the hundredth best is 0."""
    ranked = sorted(scores.tolist(), reverse=True)
    low = ranked[99] if len(ranked) >= 100 else 0
    return ((scores - low) / ((ranked[0] - low) or 1)).clip(0, 1)
