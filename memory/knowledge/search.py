"""Finds passages by keywords and vectors together, in the light of the conversation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ...config.rag_schema import RagSettings
from ..database import Database
from ..messages import Message
from . import excerpts, passages, ranking
from .embedder import Embedder, Vectors
from .excerpts import Hit
from .ranking import Scores
from .stores import VectorStore
from .words import is_code, keywords

CANDIDATES = 100
CONTEXT_MESSAGES = 4
CONTEXT_CHARACTERS = 300  # of each earlier message, so that one long answer does not drown the rest
PASSAGE_HISTORY_SHARE = 0.35  # within a document the message itself leads: "and yearly?"
MOST_KEYWORDS = 0.65  # with no vectors, the share of a question's keywords that its best document must hold

# As shares of `min_similarity`, so that one setting fits them to another embedder.
WITH_EVERY_KEYWORD = 0.7
STANDS_ALONE = 0.9
STILL_ON_TOPIC = 0.5


@dataclass(frozen=True)
class Found:
    """`declined` means that no passage is close enough to answer from."""

    hits: list[Hit]
    declined: bool


class Searchable(Protocol):
    async def search(self, text: str, top_k: int | None = None, history: Sequence[Message] = ()) -> Found: ...

    async def check(self) -> str:
        """Runs a real query, and describes the index."""
        ...


@dataclass(frozen=True)
class _Match:
    """`vector` is None when only keywords were searched."""

    words: list[str]
    vector: "Vectors | None"
    similarity: Scores
    passages: Scores
    documents: Scores

    @property
    def best_similarity(self) -> float:
        return max(self.similarity.values(), default=0)


@dataclass(frozen=True)
class Searcher:
    """`sources` gives the document of each passage that may be found. With no `store`, keywords alone decide."""

    database: Database
    embedder: Embedder
    store: VectorStore | None
    settings: RagSettings
    sources: Mapping[str, str]

    async def search(self, question: str, top_k: int, history: Sequence[Message]) -> Found:
        asked = await self._match(question)
        documents, scores, is_covered = asked.documents, asked.passages, await self._is_covered(asked)
        spoken = [message.text[:CONTEXT_CHARACTERS] for message in history if message.role != "tool"]
        earlier = await self._match("\n".join(reversed(spoken[-CONTEXT_MESSAGES:]))) if spoken else None
        if (
            earlier
            and earlier.documents
            and (not self.store or earlier.best_similarity >= self._share(WITH_EVERY_KEYWORD))
        ):
            topic = ranking.best_first(earlier.documents)[0]
            on_topic = await self._similarity_to(topic, asked, earlier)
            weight = ranking.weight_of_history(self._lead(asked, topic, on_topic) if is_covered else 0)
            documents = ranking.blended((1, documents), (weight, earlier.documents))
            scores = ranking.blended((1, scores), (weight * PASSAGE_HISTORY_SHARE, earlier.passages))
            is_covered = (
                is_covered or on_topic >= self._share(STILL_ON_TOPIC) or await self._may_follow_up(topic, asked)
            )
        results = ranking.of_results(documents, scores, self.sources)
        hits = await self.database.read(excerpts.best_hits, results, self.sources, top_k, self.settings.chunk_size)
        return Found(hits, declined=not (hits and is_covered))

    def _lead(self, asked: _Match, topic: str, on_topic: float) -> float:
        """How much better the message matches elsewhere than in the document under discussion."""
        if asked.vector is None or any(map(is_code, asked.words)):
            return 1 - asked.documents.get(topic, 0)
        return asked.best_similarity - on_topic if asked.best_similarity >= self._share(STANDS_ALONE) else 0

    def _share(self, share: float) -> float:
        return self.settings.similarity_needed * share

    async def _match(self, text: str) -> _Match:
        words = [] if self.store and self.settings.retrieval_strategy == "semantic" else keywords(text)
        vector, similarity = None, Scores()
        if self.store:
            (vector,) = await self.embedder.embed([text])
            similarity = self._known(await self.store.nearest(vector, CANDIDATES))
        by_words = self._known(await self.database.read(passages.by_words, words, CANDIDATES))
        scores = ranking.blended(
            (ranking.VECTOR_SHARE, ranking.scaled(similarity, CANDIDATES)),
            (1 - ranking.VECTOR_SHARE, ranking.scaled(by_words, CANDIDATES)),
        )
        return _Match(words, vector, similarity, scores, ranking.of_documents(scores, self.sources))

    def _known(self, scores: Scores) -> Scores:
        return {key: score for key, score in scores.items() if key in self.sources}

    async def _is_covered(self, asked: _Match) -> bool:
        if asked.best_similarity >= self.settings.similarity_needed:
            return True
        for code in filter(is_code, asked.words):  # an embedder makes little of ERR-4012
            if self._known(await self.database.read(passages.by_words, [code], 1)):
                return True
        if asked.vector is None:
            best = ranking.best_first(asked.documents)[:1]
            return bool(best) and await self._has_words(best[0], asked, MOST_KEYWORDS)
        with_all = await self.database.read(passages.by_words, asked.words, CANDIDATES, "AND")
        return any(asked.similarity.get(key, 0) >= self._share(WITH_EVERY_KEYWORD) for key in with_all)

    async def _similarity_to(self, source: str, asked: _Match, earlier: _Match) -> float:
        if asked.vector is None:
            return 0
        if near := [score for key, score in asked.similarity.items() if self.sources[key] == source]:
            return max(near)
        keys = [key for key in earlier.passages if self.sources[key] == source]
        found = await self.database.read(passages.by_keys, keys)
        return max((float(passage.vector @ asked.vector) for passage in found.values()), default=0)

    async def _may_follow_up(self, topic: str, asked: _Match) -> bool:
        return not (self.store and self.settings.retrieval_strategy == "semantic") and await self._has_words(
            topic, asked
        )

    async def _has_words(self, source: str, asked: _Match, share: float = 0.5) -> bool:
        """True too of a message with no keywords at all, such as "yes, I do"."""
        return await self.database.read(passages.count_words_in, source, asked.words) >= share * len(asked.words)
