"""Ranks passages by keywords and vectors together, in the light of the conversation."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..database import Database
from ..messages import Message
from . import passages
from .embedder import Embedder, Vectors
from .stores import VectorStore
from .words import keywords

CANDIDATES = 100
CONTEXT_MESSAGES = 4
CONTEXT_CHARACTERS = 300  # of each earlier message, so that one long answer does not drown the question
FOLLOW_UP_WEIGHT = 1.5
NEW_TOPIC_WEIGHT = 0.15
UNRELATED = 0.2  # a message less similar than this to a passage is not about it, whatever came before


@dataclass(frozen=True)
class Hit:
    source: str
    heading: str
    text: str
    score: float


@dataclass(frozen=True)
class Found:
    """`declined` means that no passage is close enough to answer from."""

    hits: list[Hit]
    declined: bool


@dataclass(frozen=True)
class _Ranking:
    vector: Vectors
    similarity: dict[str, float]
    scores: dict[str, float]

    @property
    def best_similarity(self) -> float:
        return max(self.similarity.values(), default=0)


class Searcher:
    def __init__(self, database: Database, embedder: Embedder, store: VectorStore, min_similarity: float) -> None:
        self._database = database
        self._embedder = embedder
        self._store = store
        self._min_similarity = min_similarity

    async def search(self, question: str, top_k: int, history: Sequence[Message]) -> Found:
        alone = await self._rank(question)
        stands_alone = alone.best_similarity >= self._min_similarity
        scores, declined = alone.scores, not stands_alone
        spoken = [message.text[:CONTEXT_CHARACTERS] for message in history if message.role != "tool"]
        if spoken:
            in_context = await self._rank("\n".join([question, *reversed(spoken[-CONTEXT_MESSAGES:])]))
            on_topic = await self._similarity_to_topic(alone, in_context)
            changes_topic = stands_alone and alone.best_similarity - on_topic > 0.1
            weight = NEW_TOPIC_WEIGHT if changes_topic else FOLLOW_UP_WEIGHT
            scores = _blend((1, alone.scores), (weight, in_context.scores))
            follows_up = on_topic >= UNRELATED and in_context.best_similarity >= self._min_similarity
            declined = not (stands_alone or follows_up)
        best = await self._database.read(passages.by_keys, _best(scores, top_k))
        hits = [Hit(found.source, found.heading, found.text, round(scores[key], 4)) for key, found in best.items()]
        return Found(sorted(hits, key=lambda hit: (-hit.score, hit.source)), declined or not hits)

    async def _rank(self, text: str) -> _Ranking:
        (vector,) = await self._embedder.embed([text])
        similarity = await self._store.nearest(vector, CANDIDATES)
        by_words = await self._database.read(passages.by_words, keywords(text), CANDIDATES)
        return _Ranking(vector, similarity, _blend((1, _scaled(similarity)), (1, _scaled(by_words))))

    async def _similarity_to_topic(self, alone: _Ranking, in_context: _Ranking) -> float:
        """How well the message by itself matches the document that the conversation is about."""
        leading = _best(in_context.scores, 20)
        found = await self._database.read(passages.by_keys, leading)
        ranked = [found[key] for key in leading if key in found]
        return max(
            (float(part.vector @ alone.vector) for part in ranked if part.source == ranked[0].source),
            default=0,
        )


def _best(scores: dict[str, float], count: int) -> list[str]:
    return sorted(scores, key=lambda key: (-scores[key], key))[:count]


def _scaled(scores: dict[str, float]) -> dict[str, float]:
    low, high = min(scores.values(), default=0), max(scores.values(), default=0)
    return {key: (score - low) / (high - low) if high > low else 1 for key, score in scores.items()}


def _blend(*weighted: tuple[float, dict[str, float]]) -> dict[str, float]:
    total = sum(weight for weight, _ in weighted)
    keys = {key for _, scores in weighted for key in scores}
    return {key: sum(weight * scores.get(key, 0) for weight, scores in weighted) / total for key in keys}
