"""Ranks a person's messages for a question, from the arrays of `blocks.py`.

The weights are round figures from a linear model, which was checked on people whom it had not been fitted to.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..knowledge.bm25 import SATURATION
from ..knowledge.terms import Query
from .blocks import Arrays, signs_of, term_hash
from .dates import named_dates

Scores = NDArray[Any]

KEYWORDS = 3.5
MEANING = 2.0
REPLY = 1.75  # for the message after a question that matches
CONVERSATION = 2.5  # for each message of a conversation, times its best match
DATE = 3.5
AUTHOR = 2.25
LENGTH = 2.0  # a longer message is likelier to state something

NEARBY = {1: 0.7, 2: 0.5}  # by distance: a keyword counts this much for a neighbouring message that lacks it
LENGTH_WEIGHT = 0.3  # BM25's b
LONG_TERMS = 50
COMPARED = 300  # vectors
SCALED = 100
RELATED = 0.3  # the cosine from which a message with none of the question's keywords is worth a model's attention


class Ranking:
    """One search. `lines` are the messages that are `searched`, in order within each conversation."""

    def __init__(self, arrays: Arrays, searched: NDArray[np.bool_], question: str) -> None:
        self._arrays = arrays
        self._question = question
        self._wanted = [term_hash(term) for term in Query.of(question).terms]
        chosen = np.flatnonzero(searched)
        keys = [arrays.lines[name][chosen] for name in ("id", "created", "conversation")]
        self._positions = chosen[np.lexsort(keys)]
        self.lines = arrays.lines.take(self._positions)
        conversations = self.lines["conversation"]
        self._conversation = np.cumsum(np.append(False, conversations[1:] != conversations[:-1]))

    def nearest_by_signs(self, question_vector: bytes) -> list[int]:
        """Return the ids of the messages whose vectors are worth reading. Their signs estimate the cosine."""
        embedded = np.flatnonzero(self.lines["has_vector"])
        if len(embedded) > COMPARED:
            asked = np.frombuffer(signs_of(question_vector), np.uint64)
            all_signs = self._arrays.signs.view(np.uint64).reshape(-1, len(asked))
            differing = np.bitwise_count(all_signs ^ asked).astype(np.float32) @ np.ones(len(asked), np.float32)
            rows = (np.cumsum(self._arrays.lines["has_vector"]) - 1)[self._positions[embedded]]
            embedded = embedded[np.argpartition(differing[rows], COMPARED)[:COMPARED]]
        return self.lines["id"][embedded].tolist()

    def scores(self, cosines: Mapping[int, float]) -> tuple[Scores, NDArray[np.bool_]]:
        """Return each line's score, and whether it has anything to do with the question. `cosines` are by id."""
        lines = self.lines
        by_meaning = np.zeros(len(lines), np.float32)
        compared = np.flatnonzero(np.isin(lines["id"], list(cosines)))
        by_meaning[compared] = [cosines[message_id] for message_id in lines["id"][compared].tolist()]
        is_close = by_meaning >= RELATED
        by_meaning = _scaled(by_meaning)
        own_keywords, nearby_keywords = self._keyword_scores()
        match = (_scaled(own_keywords) + by_meaning) / 2
        follows_question = np.append(False, lines["asks"][:-1] & (np.diff(self._conversation) == 0))
        starts = np.flatnonzero(np.diff(self._conversation, prepend=-1))
        by_date = self._date_scores()
        scores = (
            KEYWORDS * _scaled(nearby_keywords)
            + MEANING * by_meaning
            + REPLY * np.roll(match, 1) * follows_question
            + CONVERSATION * np.maximum.reduceat(match, starts)[self._conversation]
            + DATE * by_date
            + AUTHOR * np.isin(lines["author"], self._wanted)
            + LENGTH * np.log1p(lines["terms"].clip(max=LONG_TERMS), dtype=np.float32) / math.log1p(LONG_TERMS)
        )
        is_related = (own_keywords > 0) | is_close
        return scores, is_related | (np.roll(is_related, 1) & follows_question) | (by_date > 0.5)

    def _keyword_scores(self) -> tuple[Scores, Scores]:
        """Return BM25 scores: from each line's own terms, and with those of its neighbours."""
        count = len(self.lines)
        lengths = self.lines["terms"].astype(np.float32)
        damping = 1 + SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / (lengths.mean() or 1))
        own, nearby = np.zeros(count, np.float32), np.zeros(count, np.float32)
        for having in self._lines_with_each(self._wanted):
            weights = math.log(1 + (count - len(having) + 0.5) / (len(having) + 0.5)) / damping[having]
            own[having] += weights
            best = np.zeros(count, np.float32)
            best[having] = weights
            for distance, share in NEARBY.items():
                for neighbours in ((having - distance).clip(0), (having + distance).clip(max=count - 1)):
                    together = self._conversation[neighbours] == self._conversation[having]
                    best[neighbours] = np.maximum(best[neighbours], share * weights * together)
            nearby += best
        return own, nearby

    def _lines_with_each(self, wanted: Sequence[int]) -> list[NDArray[np.intp]]:
        """Return, for each term that occurs, the positions in `lines` that have it."""
        terms = self._arrays.terms
        may_be_wanted = np.zeros(2**16, np.bool_)  # one look-up by a hash's low half rules out nearly all
        may_be_wanted[[term % 2**16 for term in wanted]] = True
        entries = np.flatnonzero(may_be_wanted.take(terms.view("<u2")[::2]))
        in_lines = np.full(len(self._arrays.lines), -1)
        in_lines[self._positions] = np.arange(len(self._positions))
        owners = in_lines[np.searchsorted(np.cumsum(self._arrays.lines["terms"], dtype=np.int64), entries, "right")]
        found, owners = terms[entries[owners >= 0]], owners[owners >= 0]
        return [having for having in (owners[found == term] for term in wanted) if len(having)]

    def _date_scores(self) -> Scores:
        """Score each line from 0 to 1 by how well its time fits a date that the question names."""
        scores = np.zeros(len(self.lines), np.float32)
        for year, month, day in named_dates(self._question):
            days = (self.lines["created"] // 86400).astype("datetime64[D]")
            months = days.astype("datetime64[M]")
            years, months_of_year = np.divmod(months.astype(np.int64), 12)
            fits = (years + 1970 == year if year else True) & (months_of_year + 1 == month if month else True)
            share = 0.6 + 0.4 * ((days - months).astype(np.int64) + 1 == day) if day else 0.8 if month else 0.3
            scores = np.maximum(scores, fits * share)
        return scores


def _scaled(scores: Scores) -> Scores:
    """Scale scores to 0..1, where the hundredth best is 0."""
    above_zero = scores[scores > 0]
    best = above_zero.max(initial=0)
    low = np.partition(above_zero, -SCALED)[-SCALED] if len(above_zero) >= SCALED else 0
    low = 0 if low == best else low  # more than a hundred are equally good
    return ((scores - low) / ((best - low) or 1)).clip(0, 1)
