"""Finds the saved answer to a question, and puts it before the documents."""

from contextlib import suppress

from ...config.schema.rag import RagSettings
from ..database import Database
from ..http import ServiceError
from ..records import saved_answers
from .bm25 import codes, terms
from .embedder import Embedder, Vectors
from .search.excerpts import Hit
from .search.hybrid import SearchResult

# As shares of `min_similarity`. To displace a document, the questions must be nearer than to fill a gap.
FILLS_A_GAP = 1.16
OUTRANKS = 1.35
SAME_QUESTION = 1.6


def _share_needed(found: SearchResult, question: str, saved: Hit) -> float:
    """Return the multiple of `min_similarity` that a saved answer must reach to be used.

    It is highest when a document has a word that the saved answer lacks. "Do you ship gifts?" is near to "Do you wrap
    gifts?", but the document about shipping should win.
    """
    if found.declined:
        return FILLS_A_GAP
    differing = set(terms(question)) - set(terms(f"{saved.heading} {saved.text}"))
    if differing.isdisjoint(terms(" ".join(hit.text for hit in found.hits))):
        return OUTRANKS
    return SAME_QUESTION


class SavedAnswers:
    """Searches the answers that staff have saved, by the similarity of their vectors."""

    def __init__(self, database: Database, embedder: Embedder, settings: RagSettings) -> None:
        self._database = database
        self._embedder = embedder
        self._settings = settings
        self._vectors: dict[str, Vectors] = {}

    async def before(self, found: SearchResult, question: str, top_k: int | None = None) -> SearchResult:
        """Put the nearest saved answer before the hits in `found`, if it is near enough. Otherwise return `found`."""
        with suppress(ServiceError):  # the documents still answer by keywords
            best = await self._nearest(question)
            if best and best.score >= self._settings.similarity_needed * _share_needed(found, question, best):
                hits = [best] if found.declined else [best, *found.hits]
                limit = top_k or self._settings.top_k
                return SearchResult(hits[:limit], False)
        return found

    async def _nearest(self, question: str) -> Hit | None:
        asked_codes = set(codes(question))

        def is_about_other_codes(saved_question: str) -> bool:
            """Compare codes exactly, because an embedder cannot tell ERR-4012 from ERR-4013."""
            if not asked_codes:
                return False
            own = codes(saved_question)
            return bool(own) and asked_codes.isdisjoint(own)

        everything = await self._database.read(saved_answers.everything)
        saved = [one for one in everything if not is_about_other_codes(one.question)]
        if not saved:
            return None
        texts = {one: (one.question, f"{one.question}\n{one.answer}") for one in saved}
        new = [text for pair in texts.values() for text in pair if text not in self._vectors]
        question_vector = await self._embedder.embed_question(question)
        vectors = await self._embedder.embed(new)
        self._vectors |= dict(zip(new, vectors, strict=True))
        scores = {
            one: max(float(self._vectors[text] @ question_vector) for text in pair) for one, pair in texts.items()
        }
        best = max(saved, key=lambda one: (scores[one], one.saved))
        return Hit(best.source, best.question, best.answer, best.answer, round(scores[best], 4))
