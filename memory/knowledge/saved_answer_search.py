"""Finds the saved answers that are near to a question, and puts them among the documents' passages."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from ...config.schema.rag import RagSettings
from ..database import Database
from ..http import ServiceError
from ..records import saved_answers
from ..records.saved_answers import SavedAnswer
from . import same_question
from .embedder import Embedder, Vectors
from .passages import digest
from .search.excerpts import Hit
from .search.hybrid import SearchResult
from .terms import language_of_document, terms

MOST_COMPARED = 3


class SavedAnswers:
    """Searches the answers that staff have saved."""

    def __init__(self, database: Database, embedder: Embedder, settings: RagSettings) -> None:
        self._database = database
        self._embedder = embedder
        self._settings = settings
        self._vectors: dict[str, Vectors] = {}
        self._languages: dict[SavedAnswer, str] = {}

    async def before(
        self, found: SearchResult, question: str, top_k: int | None, is_for_model: bool, scopes: Collection[str]
    ) -> SearchResult:
        """Put the saved answers that are about the same thing as the question before the hits in `found`.

        Those that are only near, as the one about Canada is to a question about Russia, are for a model alone. It can
        tell the difference, and nothing else can. An answer that has a scope is left out, unless that is in `scopes`.
        """
        fitting: list[Hit] = []
        near: list[Hit] = []
        for saved, score in await self._nearest(question, scopes):
            language = self._languages[saved]
            likeness = await same_question.likeness(question, saved.question, saved.answer, language, self._embedder)
            hit = Hit(saved.source, saved.question, saved.answer, saved.answer, round(score, 4))
            hit = replace(hit, fingerprint=digest(saved.source, saved.answer))
            if likeness == "different":
                near.append(replace(hit, is_distant=True))
            else:
                fitting.append(replace(hit, is_same_question=likeness == "same"))
        fitting.sort(key=lambda hit: not hit.is_same_question)
        documents = [replace(hit, is_distant=True) for hit in found.hits] if found.declined else found.hits
        if is_for_model:
            return SearchResult([*fitting, *near, *documents], found.declined and not fitting)
        if not fitting:
            return found
        hits = [hit for hit in [fitting[0], *documents] if not hit.is_distant]
        return SearchResult(hits[: top_k or self._settings.top_k], declined=False)

    async def _nearest(self, question: str, scopes: Collection[str]) -> list[tuple[SavedAnswer, float]]:
        """Return the few saved answers that are nearest, by meaning or by the share of their words that is asked."""
        everything = await self._database.read(saved_answers.everything)
        self._languages = {
            one: self._languages[one] if one in self._languages else language_of_document([one.question, one.answer])
            for one in everything
        }
        allowed = {one: language for one, language in self._languages.items() if one.scope in (None, *scopes)}
        asked = {language: set(terms(question, language)) for language in set(allowed.values())}
        scores: dict[SavedAnswer, float] = {}
        for one, language in allowed.items():
            own = set(terms(one.question, language))
            scores[one] = len(own & asked[language]) / (len(own) or 1)
        with suppress(ServiceError):  # the words still find them
            for one, similarity in (await self._similarities(question, allowed)).items():
                scores[one] = (similarity + max(similarity, scores[one])) / 2
        # Of two that are equally near, the one that was saved for this customer comes first.
        ranked = sorted(scores, key=lambda one: (round(scores[one], 1), bool(one.scope), scores[one], one.saved))
        nearest = reversed(ranked[-MOST_COMPARED:])
        return [(one, scores[one]) for one in nearest if scores[one] >= self._settings.similarity_needed]

    async def _similarities(self, question: str, languages: Mapping[SavedAnswer, str]) -> dict[SavedAnswer, float]:
        understood = [one for one, language in languages.items() if self._embedder.understands(language)]
        if not understood:
            return {}
        texts = {one: (one.question, f"{one.question}\n{one.answer}") for one in understood}
        new = [text for pair in texts.values() for text in pair if text not in self._vectors]
        question_vector = await self._embedder.embed_question(question)
        self._vectors |= dict(zip(new, await self._embedder.embed(new), strict=True))
        return {one: max(float(self._vectors[text] @ question_vector) for text in pair) for one, pair in texts.items()}
