"""The passages that one audience may see, held in memory, with their keyword scores."""

import copy
from collections.abc import Sequence

from ..bm25 import Keywords
from ..passages import Passage


class Corpus:
    """The passages that a search can find. They must be given in the order of their documents."""

    _keywords: Keywords

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.sources = {passage.key: passage.source for passage in passages}
        self.numbers = {passage.key: number for number, passage in enumerate(passages)}
        self._spans: dict[str, slice] = {}
        for number, passage in enumerate(passages):
            first = self._spans[passage.source].start if passage.source in self._spans else number
            self._spans[passage.source] = slice(first, number + 1)

    def scored_by(self, keywords: Keywords) -> "Corpus":
        """Return a copy that takes its keyword scores from `keywords`. The methods that take terms need one."""
        corpus = copy.copy(self)
        corpus._keywords = keywords
        return corpus

    def by_terms(self, terms: Sequence[str], limit: int) -> dict[str, float]:
        """Return the keyword scores of the best passages, by key."""
        return {self.passages[number].key: score for number, score in self._keywords.best(terms, limit).items()}

    def holding_all(self, terms: Sequence[str], keys: Sequence[str]) -> list[str]:
        """Return those of `keys` whose passages hold every term. With no terms, return none."""
        for term in terms:
            scores = self._keywords.scores([term])
            keys = [key for key in keys if scores[self.numbers[key]] > 0]
            if not keys:
                break
        return list(keys) if terms else []

    def share_in(self, source: str, terms: Sequence[str]) -> float:
        """Return the fraction of the terms that this document holds, which is 1 if there are no terms."""
        if not terms:
            return 1
        return sum(bool(self._keywords.scores([term])[self._spans[source]].any()) for term in terms) / len(terms)

    def neighbour(self, passage: Passage, step: int) -> Passage | None:
        """Return the passage `step` positions away, if it is on the same page, so that a citation stays true."""
        number = self.numbers[passage.key] + step
        other = self.passages[number] if 0 <= number < len(self.passages) else None
        if other and (other.source, other.page) == (passage.source, passage.page):
            return other
        return None
