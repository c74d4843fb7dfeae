"""Keyword search: BM25 over the terms that `terms.py` makes."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


SATURATION, LENGTH_WEIGHT = 1.2, 0.75  # BM25's k1 and b


class Keywords(ABC):
    """Scores a fixed list of texts against search terms."""

    @abstractmethod
    def scores(self, wanted: Sequence[str]) -> "NDArray[np.float32]":
        """Return a score for each text, which is 0 if it holds none of the terms."""


class KeywordIndex(Keywords):
    """A BM25 index in memory. It is given the terms of each text."""

    def __init__(self, term_lists: Iterable[list[str]]) -> None:
        import bm25s  # pyright: ignore[reportMissingTypeStubs]

        logging.getLogger("bm25s").setLevel(logging.WARNING)  # importing it turns on its debug log
        filled = [terms or ["-"] for terms in term_lists]  # "-" is a filler that no search asks for
        self._count = len(filled)
        self._bm25: Any = bm25s.BM25(k1=SATURATION, b=LENGTH_WEIGHT)
        self._bm25.index(filled or [["-"]], show_progress=False)

    def scores(self, wanted: Sequence[str]) -> "NDArray[np.float32]":
        return self._bm25.get_scores([*wanted, "\0"])[: self._count]
