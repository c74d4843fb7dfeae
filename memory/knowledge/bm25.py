"""Keyword search: BM25 over stems, where a code such as ERR-4012 also counts whole."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


SATURATION, LENGTH_WEIGHT = 1.2, 0.75  # BM25's k1 and b
MOST_TERMS = 100  # a pasted log must not become a query of thousands of terms

_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_]+")  # Chinese and Japanese have no spaces
_CODE = re.compile(
    r"(?<![\w.])(?=[\w./-]{4})(?:[a-z]+[-_./]?\d[\w./-]*\w|[a-z]+[-_]\d|0x[\da-f]+|\d{5,}|[a-z]+(?:_[a-z]+)+)"
)
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about also am an and any are as at be been being but by can could d did do does don for from get had has
        have he hello her hey hi him his how i if in into is it its just know like ll m me more my need no not of ok
        okay on or our please re s she should so some t tell than thank thanks that the their them then there these
        they this those to us ve want was we were what when where which who why will with would yes you your""",
    )
)


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    import Stemmer  # pyright: ignore[reportMissingTypeStubs]

    return cast(Any, Stemmer).Stemmer("english", 0).stemWord(word)  # not shared, as one is not safe across threads


def codes(text: str) -> list[str]:
    """Return the codes in a text, such as error codes, as terms that start with `#`.

    Punctuation is dropped, so `ERR4012` matches `ERR-4012`, but `err 4012` does not. `1st` and `30-day` are not codes.
    """
    return ["#" + re.sub(r"[-_./]", "", code) for code in _CODE.findall(text.casefold())]


def terms(text: str) -> list[str]:
    """Return the stems of a text's words, without stop words."""
    return [_stem(word) for word in _WORD.findall(text.casefold()) if word not in _STOP_WORDS]


def query_terms(text: str) -> list[str]:
    """Return a question's distinct codes and stems, at most MOST_TERMS of them."""
    return list(dict.fromkeys(all_terms(text)))[:MOST_TERMS]


def all_terms(text: str) -> list[str]:
    """Return a text's codes and stems, with repeats."""
    return codes(text) + terms(text)


class Keywords(ABC):
    """Scores a fixed list of texts against search terms."""

    @abstractmethod
    def scores(self, wanted: Sequence[str]) -> "NDArray[np.float32]":
        """Return a score for each text, which is 0 if it holds none of the terms."""

    def best(self, wanted: Sequence[str], limit: int) -> dict[int, float]:
        """Return the scores of up to `limit` best matches, by their positions in the list."""
        scores = self.scores(wanted)
        top = scores.argpartition(-limit)[-limit:] if len(scores) > limit else range(len(scores))
        return {int(at): float(scores[at]) for at in top if scores[at] > 0}


class KeywordIndex(Keywords):
    """A BM25 index in memory."""

    def __init__(self, texts: Sequence[str]) -> None:
        import bm25s  # pyright: ignore[reportMissingTypeStubs]

        logging.getLogger("bm25s").setLevel(logging.WARNING)  # importing it turns on its debug log
        self._count = len(texts)
        self._bm25: Any = bm25s.BM25(k1=SATURATION, b=LENGTH_WEIGHT)
        term_lists = [all_terms(text) or ["-"] for text in texts]  # "-" is a filler that no search asks for
        self._bm25.index(term_lists or [["-"]], show_progress=False)

    def scores(self, wanted: Sequence[str]) -> "NDArray[np.float32]":
        return self._bm25.get_scores([*wanted, "\0"])[: self._count]


HEADING_WEIGHT = 3


def searched_text(heading: str, text: str) -> str:
    """Return the text to index for a passage. Its heading is repeated, so that it weighs more."""
    return f"{heading}\n" * HEADING_WEIGHT + text
