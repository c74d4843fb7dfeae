"""Hybrid search: finds passages by keywords and vectors together, and takes earlier messages into account."""

import re
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from ....config.schema.rag import RagSettings
from ...language import ENGLISH
from ...messages import Message
from ..terms import Query, terms
from . import excerpts, ranking
from .corpus import Corpus
from .excerpts import Hit
from .ranking import Scores

CANDIDATES = 100
CONTEXT_MESSAGES = 4
CONTEXT_CHARACTERS = 300  # of each earlier message, so that one long answer does not drown the rest
PASSAGE_HISTORY_SHARE = 0.35  # within a document, the message ("and yearly?") counts more than the history
FOLLOW_UP_KEYWORDS = 0.5
FOLLOW_UP_TERMS = 20

# Where vectors cannot tell, a question is on topic if one of its best passages holds this much of it.
COVERAGE = 0.2
COVERING_PASSAGES = 3
LONGEST_POLITE_MESSAGE = 600
# In English, that passage's document must hold this share of the question's terms, or the passage this many.
MOST_KEYWORDS = 0.65
MANY_KEYWORDS = 4

# A long question is less similar to any one passage, but shares more words with it. Each lowers the bar a little.
NEAR_PASSAGES = 30
MOST_SHARED_TERMS = 5
PER_SHARED_TERM = 1 / 15

# As shares of `min_similarity`, so that one setting fits them to another embedder.
WITH_EVERY_KEYWORD = 0.8
STILL_ON_TOPIC = 0.55


@dataclass(frozen=True)
class SearchResult:
    """The hits of a search. `declined` means that the question is off topic: no passage is close to it."""

    hits: list[Hit]
    declined: bool


class Searchable(Protocol):
    """An index of documents that can be searched: sayso's own, or the user's."""

    languages: Sequence[str]
    """The languages of the documents that have been searched, as far as they are known."""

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
    """A question's cosine similarity to the nearest passages, and a way to get it for others.

    `understands` says whether the embedder knows a language. For documents in any other, keywords decide, as they
    do for the documents in `waiting`, whose vectors have yet to be made.
    """

    nearest: Scores
    similarity_to: Callable[[list[str]], Awaitable[float]]
    understands: Callable[[str], bool]
    waiting: Collection[str] = ()


def _earlier_query(history: Sequence[Message], languages: Collection[str]) -> Query:
    spoken = [message.text[:CONTEXT_CHARACTERS] for message in history if message.role != "tool"]
    return Query.of("\n".join(reversed(spoken[-CONTEXT_MESSAGES:])), languages)


def terms_needed(question: str, history: Sequence[Message], languages: Collection[str]) -> list[str]:
    """Return every term that a Searcher may look up in its corpus for this question."""
    queries = (Query.of(question, languages), _earlier_query(history, languages))
    return [term for query in queries for term in (*query.terms, *query.hints)]


class Searcher:
    """Searches a corpus for one question.

    With no `vector_scores`, keywords alone decide. Earlier messages are always matched by keywords, which is quick.
    """

    def __init__(
        self, corpus: Corpus, settings: RagSettings, question: str, vector_scores: VectorScores | None
    ) -> None:
        self._corpus = corpus
        self._settings = settings
        self._question = question
        self._query = Query.of(question, corpus.languages)
        self._vector_scores = vector_scores
        found = vector_scores.nearest if vector_scores else {}
        self._all_nearest = {key: score for key, score in found.items() if key in corpus.sources}
        self._nearest = self._all_nearest
        self._has_all_vectors = bool(
            vector_scores and not vector_scores.waiting and all(map(vector_scores.understands, corpus.languages))
        )
        if not self._has_all_vectors:
            self._nearest = {key: found[key] for key in self._nearest if self._has_vectors(corpus.sources[key])}
        self._best_similarity = max(self._nearest.values(), default=0)
        self._uses_keywords = vector_scores is None or settings.retrieval_strategy != "semantic"
        # An embedder cannot tell ERR-4012 from ERR-4013.
        self._exact_matches = self._by_terms(self._query.codes) if self._uses_keywords else {}

    async def search(self, top_k: int, history: Sequence[Message]) -> SearchResult:
        """Rank the passages, with extra weight for the document under discussion, and decide whether to decline."""
        sources = self._corpus.sources
        scores = self._hybrid_scores()
        documents = ranking.of_documents(scores, sources)
        is_covered = bool(self._exact_matches) or self._is_near_in_meaning() or self._is_near_in_words(scores)
        is_covered = is_covered or self._is_in_a_table(scores)
        said_before = _earlier_query(history, self._corpus.languages)
        earlier = self._by_terms(said_before.terms, said_before.hints)
        if earlier:
            discussed = ranking.of_documents(earlier, sources)
            topic = ranking.best_first(discussed)[0]
            on_topic = await self._similarity_to(topic, earlier)
            lead = self._lead(documents, topic, on_topic) if is_covered else 0
            weight = ranking.weight_of_history(lead)
            documents = ranking.blended((1, documents), (weight, discussed))
            scores = ranking.blended((1, scores), (weight * PASSAGE_HISTORY_SHARE, earlier))
            leader = ranking.best_first(documents)[0]
            is_covered = is_covered or self._follows_up(topic, on_topic)
            is_covered = is_covered or self._follows_up(leader, await self._similarity_to(leader, earlier))
        results = ranking.of_results(documents, scores, sources)
        hits = excerpts.best_hits(self._corpus, results, top_k, self._settings.chunk_size)
        return SearchResult(hits, declined=not (hits and is_covered))

    def _has_vectors(self, source: str) -> bool:
        """Whether the vectors of a document say anything about its meaning."""
        language = self._corpus.language_by_source[source]
        vectors = self._vector_scores
        return vectors is not None and vectors.understands(language) and source not in vectors.waiting

    def _threshold(self, share: float) -> float:
        return self._settings.similarity_needed * share

    def _by_terms(self, wanted: Sequence[str], hints: Sequence[str] = ()) -> Scores:
        if not wanted:
            return {}
        return ranking.scaled(self._corpus.by_terms(wanted, hints, CANDIDATES), CANDIDATES)

    def _hybrid_scores(self) -> Scores:
        by_meaning = ranking.scaled(self._all_nearest, CANDIDATES)
        by_terms = self._by_terms(self._query.terms, self._query.hints)
        scores: Scores = {}
        for key in by_meaning | by_terms:
            if not (self._has_all_vectors or self._has_vectors(self._corpus.sources[key])):
                share = ranking.FOREIGN_VECTOR_SHARE
            else:
                share = ranking.VECTOR_SHARE if self._uses_keywords else 1
            scores[key] = share * by_meaning.get(key, 0) + (1 - share) * by_terms.get(key, 0)
        for key in self._exact_matches:
            scores[key] = scores.get(key, 0) + 1
        return scores

    def _is_near_in_meaning(self) -> bool:
        """Whether the question by itself is similar enough to a passage to be on topic."""
        if not self._nearest:
            return False
        if self._best_similarity >= self._threshold(1):
            return True
        if not self._uses_keywords:
            return False
        near = ranking.best_first(self._nearest)[:NEAR_PASSAGES]
        wanted = self._query.terms_in(self._corpus.language_of(near[0]))
        shared = min(self._corpus.most_held(wanted, near), MOST_SHARED_TERMS)
        if self._best_similarity >= self._threshold(1 - shared * PER_SHARED_TERM):
            return True
        close = [key for key in near if self._nearest[key] >= self._threshold(WITH_EVERY_KEYWORD)]
        return 0 < len(wanted) == self._corpus.most_held(wanted, close)

    def _is_near_in_words(self, scores: Scores) -> bool:
        """Whether a passage that has no useful vector holds enough of the question for it to be on topic."""
        for key in ranking.best_first(scores)[:COVERING_PASSAGES]:
            source = self._corpus.sources[key]
            if self._has_vectors(source):
                continue
            if self._corpus.language_of(key) == ENGLISH:
                wanted = self._query.terms_in(ENGLISH)
                is_near = (
                    self._corpus.share_in(source, wanted) >= MOST_KEYWORDS
                    or self._corpus.most_held(wanted, [key]) >= MANY_KEYWORDS
                )
            else:
                is_near = self._corpus.coverage(self._query, key) >= COVERAGE or self._covers_a_clause(key)
            if is_near:
                return True
        return False

    def _is_in_a_table(self, scores: Scores) -> bool:
        """Whether a row, with its header and heading, holds most of the question. A table's vector blurs its rows."""
        for key in ranking.best_first(scores)[:COVERING_PASSAGES] if self._uses_keywords else ():
            passage = self._corpus.passages[self._corpus.numbers[key]]
            language = self._corpus.language_of(key)
            rows = [line for line in passage.text.split("\n") if line.lstrip().startswith("|")]
            wanted = set(self._query.stems[language])
            above = wanted.intersection(terms("\n".join([passage.heading, *rows[:1]]), language))
            for row in rows[1:]:
                in_row = wanted.intersection(terms(row, language))
                if in_row and len(in_row | above) >= max(2, MOST_KEYWORDS * len(wanted)):
                    return True
        return False

    def _covers_a_clause(self, key: str) -> bool:
        """Whether a passage holds enough of one clause. A polite message may be mostly greetings and background."""
        clauses = re.split(r"[.,;!?\n。、！？،؟]", self._question[:LONGEST_POLITE_MESSAGE])
        queries = [Query.of(clause, self._corpus.languages) for clause in clauses]
        return len(queries) > 1 and any(self._corpus.coverage(query, key) >= COVERAGE for query in queries)

    def _lead(self, documents: Scores, topic: str, on_topic: float) -> float:
        """How much better the message matches elsewhere than in the document under discussion."""
        best_document = ranking.best_first(documents)[0]
        if self._exact_matches or not (self._has_vectors(topic) and self._has_vectors(best_document)):
            return 1 - documents.get(topic, 0)
        if self._best_similarity >= self._threshold(1):
            return self._best_similarity - on_topic
        return 0

    async def _similarity_to(self, source: str, earlier: Scores) -> float:
        """Return the question's cosine similarity to a document, or 0 with no vectors."""
        if self._vector_scores is None or not self._has_vectors(source):
            return 0
        sources = self._corpus.sources
        near = [score for key, score in self._nearest.items() if sources[key] == source]
        if near:
            return max(near)
        return await self._vector_scores.similarity_to([key for key in earlier if sources[key] == source])

    def _follows_up(self, topic: str, on_topic: float) -> bool:
        """Whether the message is still about the document under discussion.

        That is also true of a message with no keywords at all, such as "yes, I do".
        """
        if self._has_vectors(topic) and on_topic >= self._threshold(STILL_ON_TOPIC):
            return True
        stems = self._query.stems[self._corpus.language_by_source[topic]]
        return self._corpus.share_in(topic, stems[:FOLLOW_UP_TERMS]) >= FOLLOW_UP_KEYWORDS
