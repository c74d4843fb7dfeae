"""Hybrid search: finds passages by keywords and vectors together, and takes earlier messages into account."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ....config.schema.rag import RagSettings
from ...messages import Message
from ..bm25 import codes, query_terms, terms
from . import excerpts, ranking
from .corpus import Corpus
from .excerpts import Hit
from .ranking import Scores

CANDIDATES = 100
CONTEXT_MESSAGES = 4
CONTEXT_CHARACTERS = 300  # of each earlier message, so that one long answer does not drown the rest
PASSAGE_HISTORY_SHARE = 0.35  # within a document, the message ("and yearly?") counts more than the history
MOST_KEYWORDS = 0.65  # with no vectors, the share of a question's keywords that its best document must hold
FOLLOW_UP_KEYWORDS = 0.5
FOLLOW_UP_TERMS = 20

# As shares of `min_similarity`, so that one setting fits them to another embedder.
WITH_EVERY_KEYWORD = 0.7
STANDS_ALONE = 0.9
STILL_ON_TOPIC = 0.5


@dataclass(frozen=True)
class SearchResult:
    """The hits of a search. `declined` means that no passage is close enough to answer from."""

    hits: list[Hit]
    declined: bool


class Searchable(Protocol):
    """An index of documents that can be searched: sayso's own, or the user's."""

    async def search(
        self, text: str, top_k: int | None = None, history: Sequence[Message] = (), place: str = ""
    ) -> SearchResult:
        """Search for a question. `place` is where the question was asked, which decides what it may find."""
        ...

    async def check(self) -> str:
        """Run a real query, and describe the index."""
        ...


@dataclass(frozen=True)
class VectorScores:
    """A question's cosine similarity to the nearest passages, and a way to get it for others."""

    nearest: Scores
    similarity_to: Callable[[list[str]], Awaitable[float]]

    @property
    def best(self) -> float:
        return max(self.nearest.values(), default=0)


def _earlier_terms(history: Sequence[Message]) -> list[str]:
    spoken = [message.text[:CONTEXT_CHARACTERS] for message in history if message.role != "tool"]
    return query_terms("\n".join(reversed(spoken[-CONTEXT_MESSAGES:])))


def terms_needed(question: str, history: Sequence[Message]) -> list[str]:
    """Return every term that a Searcher may look up in its corpus for this question."""
    return [*codes(question), *query_terms(question), *terms(question)[:FOLLOW_UP_TERMS], *_earlier_terms(history)]


@dataclass(frozen=True)
class Searcher:
    """Searches a corpus for one question.

    With no `vector_scores`, keywords alone decide. Earlier messages are always matched by keywords, which is quick.
    """

    corpus: Corpus
    settings: RagSettings
    question: str
    vector_scores: VectorScores | None

    async def search(self, top_k: int, history: Sequence[Message]) -> SearchResult:
        """Rank the passages, with extra weight for the document under discussion, and decide whether to decline."""
        scores = self._hybrid_scores()
        documents = ranking.of_documents(scores, self.corpus.sources)
        is_covered = self._is_covered(documents)
        earlier = self._by_terms(_earlier_terms(history))
        if earlier:
            discussed = ranking.of_documents(earlier, self.corpus.sources)
            topic = ranking.best_first(discussed)[0]
            on_topic = await self._similarity_to(topic, earlier)
            lead = self._lead(documents, topic, on_topic) if is_covered else 0
            weight = ranking.weight_of_history(lead)
            documents = ranking.blended((1, documents), (weight, discussed))
            scores = ranking.blended((1, scores), (weight * PASSAGE_HISTORY_SHARE, earlier))
            is_covered = is_covered or self._follows_up(topic, on_topic)
        results = ranking.of_results(documents, scores, self.corpus.sources)
        hits = excerpts.best_hits(self.corpus, results, top_k, self.settings.chunk_size)
        return SearchResult(hits, declined=not (hits and is_covered))

    @property
    def _uses_keywords(self) -> bool:
        return self.vector_scores is None or self.settings.retrieval_strategy != "semantic"

    def _threshold(self, share: float) -> float:
        return self.settings.similarity_needed * share

    def _by_terms(self, wanted: list[str]) -> Scores:
        if not wanted:
            return {}
        return ranking.scaled(self.corpus.by_terms(wanted, CANDIDATES), CANDIDATES)

    def _exact_matches(self) -> Scores:
        """Score the passages that hold the question's codes. An embedder cannot tell ERR-4012 from ERR-4013."""
        return self._by_terms(codes(self.question)) if self._uses_keywords else {}

    def _hybrid_scores(self) -> Scores:
        by_meaning = ranking.scaled(self.vector_scores.nearest, CANDIDATES) if self.vector_scores else {}
        by_terms = self._by_terms(query_terms(self.question)) if self._uses_keywords else {}
        scores = ranking.blended((ranking.VECTOR_SHARE, by_meaning), (1 - ranking.VECTOR_SHARE, by_terms))
        for key in self._exact_matches():
            scores[key] = scores.get(key, 0) + 1
        return scores

    def _is_covered(self, documents: Scores) -> bool:
        """Whether the question by itself matches the documents well enough to be answered from them."""
        if self._exact_matches() or (self.vector_scores and self.vector_scores.best >= self._threshold(1)):
            return True
        wanted = query_terms(self.question)
        if self.vector_scores is None:
            if not documents:
                return False
            best_document = ranking.best_first(documents)[0]
            return self.corpus.share_in(best_document, wanted) >= MOST_KEYWORDS
        threshold = self._threshold(WITH_EVERY_KEYWORD)
        near = [key for key, score in self.vector_scores.nearest.items() if score >= threshold]
        return self._uses_keywords and bool(self.corpus.holding_all(wanted, near))

    def _lead(self, documents: Scores, topic: str, on_topic: float) -> float:
        """How much better the message matches elsewhere than in the document under discussion."""
        if self.vector_scores is None or self._exact_matches():
            return 1 - documents.get(topic, 0)
        if self.vector_scores.best >= self._threshold(STANDS_ALONE):
            return self.vector_scores.best - on_topic
        return 0

    async def _similarity_to(self, source: str, earlier: Scores) -> float:
        """Return the question's cosine similarity to a document, or 0 with no vectors."""
        if self.vector_scores is None:
            return 0
        near = [score for key, score in self.vector_scores.nearest.items() if self.corpus.sources[key] == source]
        if near:
            return max(near)
        return await self.vector_scores.similarity_to([k for k in earlier if self.corpus.sources[k] == source])

    def _follows_up(self, topic: str, on_topic: float) -> bool:
        """Whether the message is still about the document under discussion.

        That is also true of a message with no keywords at all, such as "yes, I do".
        """
        return (
            on_topic >= self._threshold(STILL_ON_TOPIC)
            or self.corpus.share_in(topic, terms(self.question)[:FOLLOW_UP_TERMS]) >= FOLLOW_UP_KEYWORDS
        )
