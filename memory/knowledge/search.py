"""Finds passages by keywords and vectors together, in the light of the conversation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...config.schema import RagSettings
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

# As shares of `min_similarity`, so that one setting fits them to another embedder.
WITH_EVERY_KEYWORD = 0.7
STANDS_ALONE = 0.9
STILL_ON_TOPIC = 0.5


@dataclass(frozen=True)
class Found:
    """`declined` means that no passage is close enough to answer from."""

    hits: list[Hit]
    declined: bool


@dataclass(frozen=True)
class _Match:
    words: list[str]
    vector: Vectors
    similarity: Scores
    passages: Scores
    documents: Scores

    @property
    def best_similarity(self) -> float:
        return max(self.similarity.values(), default=0)


@dataclass(frozen=True)
class Searcher:
    """`sources` gives the document of each passage that may be found."""

    database: Database
    embedder: Embedder
    store: VectorStore
    settings: RagSettings
    sources: Mapping[str, str]

    async def search(self, question: str, top_k: int, history: Sequence[Message]) -> Found:
        asked = await self._match(question)
        documents, scores, is_covered = asked.documents, asked.passages, await self._is_covered(asked)
        spoken = [message.text[:CONTEXT_CHARACTERS] for message in history if message.role != "tool"]
        earlier = await self._match("\n".join(reversed(spoken[-CONTEXT_MESSAGES:]))) if spoken else None
        if earlier and earlier.documents and earlier.best_similarity >= self._share(WITH_EVERY_KEYWORD):
            topic = ranking.best_first(earlier.documents)[0]
            on_topic = await self._similarity_to(topic, asked, earlier)
            stands_alone = is_covered and asked.best_similarity >= self._share(STANDS_ALONE)
            lead = 1 if any(map(is_code, asked.words)) and is_covered else asked.best_similarity - on_topic
            weight = ranking.weight_of_history(lead if stands_alone or lead == 1 else 0)
            documents = ranking.blended((1, documents), (weight, earlier.documents))
            scores = ranking.blended((1, scores), (weight * PASSAGE_HISTORY_SHARE, earlier.passages))
            is_covered = is_covered or on_topic >= self._share(STILL_ON_TOPIC) or await self._has_words(topic, asked)
        results = ranking.of_results(documents, scores, self.sources)
        hits = await self.database.read(excerpts.best_hits, results, self.sources, top_k, self.settings.chunk_size)
        return Found(hits, declined=not (hits and is_covered))

    def _share(self, share: float) -> float:
        return self.settings.min_similarity * share

    async def _match(self, text: str) -> _Match:
        words = keywords(text)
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
        if asked.best_similarity >= self.settings.min_similarity:
            return True
        for code in filter(is_code, asked.words):  # an embedder makes little of ERR-4012
            if self._known(await self.database.read(passages.by_words, [code], 1)):
                return True
        with_all = await self.database.read(passages.by_words, asked.words, CANDIDATES, "AND")
        return any(asked.similarity.get(key, 0) >= self._share(WITH_EVERY_KEYWORD) for key in with_all)

    async def _similarity_to(self, source: str, asked: _Match, earlier: _Match) -> float:
        if near := [score for key, score in asked.similarity.items() if self.sources[key] == source]:
            return max(near)
        keys = [key for key in earlier.passages if self.sources[key] == source]
        found = await self.database.read(passages.by_keys, keys)
        return max((float(passage.vector @ asked.vector) for passage in found.values()), default=0)

    async def _has_words(self, source: str, asked: _Match) -> bool:
        """True too of a message with no keywords at all, such as "yes, I do"."""
        return await self.database.read(passages.count_words_in, source, asked.words) * 2 >= len(asked.words)
