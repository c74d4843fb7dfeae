"""The passages that one audience may see, held in memory, with their keyword scores."""

import copy
import math
import re
from collections.abc import Sequence
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from ..bm25 import Keywords
from ..passages import Passage
from ..terms import Query, language_of_document, parts_of

HINT_WEIGHT = 0.3
FEWEST_PARTS = 0.4  # the share of a word's parts from which a passage counts as holding some of the word

_HIRAGANA = re.compile(r"[\u3040-\u309f]")  # in Japanese it mostly spells grammar, as stop words do elsewhere


class Corpus:
    """The passages that a search can find. They must be given in the order of their documents."""

    _keywords: Keywords

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.sources = {passage.key: passage.source for passage in passages}
        self.numbers = {passage.key: number for number, passage in enumerate(passages)}
        self._keys = [passage.key for passage in passages]
        self.quotes: dict[str, tuple[str, str]] = {}
        """The quotation and the fingerprint of each passage that has been a hit, by its key."""
        self._spans: dict[str, slice] = {}
        for number, passage in enumerate(passages):
            first = self._spans[passage.source].start if passage.source in self._spans else number
            self._spans[passage.source] = slice(first, number + 1)
        self.language_by_source = {
            source: language_of_document(passage.text for passage in passages[span])
            for source, span in self._spans.items()
        }
        self.languages = sorted(set(self.language_by_source.values()))

    def scored_by(self, keywords: Keywords) -> "Corpus":
        """Return a copy that takes its keyword scores from `keywords`. The methods that take terms need one."""
        corpus = copy.copy(self)
        corpus._keywords = keywords
        return corpus

    def language_of(self, key: str) -> str:
        return self.language_by_source[self.sources[key]]

    def by_terms(self, terms: Sequence[str], hints: Sequence[str], limit: int) -> dict[str, float]:
        """Return the keyword scores of up to `limit` best passages, by key."""
        scores = self._keywords.scores(terms)
        if hints:
            scores = scores + HINT_WEIGHT * self._keywords.scores(hints)
        found = np.flatnonzero(scores > 0)
        if len(found) > limit:
            found = found[scores[found].argpartition(-limit)[-limit:]]
        return dict(zip(map(self._keys.__getitem__, found.tolist()), scores[found].tolist(), strict=True))

    def most_held(self, terms: Sequence[str], keys: Sequence[str]) -> int:
        """Return the largest number of these terms that one of the passages holds."""
        numbers = [self.numbers[key] for key in keys]
        counts = np.zeros(len(numbers), int)
        for term in terms:
            counts += self._holders(term)[numbers]
        return int(counts.max(initial=0))

    def coverage(self, query: Query, key: str) -> float:
        """Return the share of a question that a passage holds. The rarer a term is, the more it counts."""
        language = self.language_of(key)
        number = self.numbers[key]
        held = total = 0.0
        for term in filterfalse(_HIRAGANA.search, query.terms_in(language)):
            holders = self._holders(term)
            count = int(holders.sum())
            rarity = math.log(1 + (len(holders) - count + 0.5) / (count + 0.5))
            total += rarity
            if holders[number]:
                held += rarity
            else:
                held += rarity * self._share_of_parts(term, number)
        return held / total if total else 0

    def _share_of_parts(self, term: str, number: int) -> float:
        parts = parts_of(term)
        share = sum(bool(self._holders(part)[number]) for part in parts) / (len(parts) or 1)
        return share if share >= FEWEST_PARTS else 0

    def share_in(self, source: str, terms: Sequence[str]) -> float:
        """Return the fraction of the terms that this document holds, which is 1 if there are no terms."""
        if not terms:
            return 1
        return sum(bool(self._holders(term)[self._spans[source]].any()) for term in terms) / len(terms)

    def _holders(self, term: str) -> NDArray[np.bool_]:
        """Return, for each passage, whether it holds the term."""
        return self._keywords.scores([term]) > 0

    def neighbour(self, passage: Passage, step: int) -> Passage | None:
        """Return the passage `step` positions away, if it is on the same page, so that a citation stays true."""
        number = self.numbers[passage.key] + step
        other = self.passages[number] if 0 <= number < len(self.passages) else None
        if other and (other.source, other.page) == (passage.source, passage.page):
            return other
        return None
