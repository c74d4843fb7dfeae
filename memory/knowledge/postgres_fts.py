"""Keyword search over passages, with PostgreSQL's full-text search.

PostgreSQL's own ranking ignores how rare a word is. So it only finds and counts the words, and BM25 scores them.
"""

import hashlib
import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from ..database import key_values
from ..database.prepared import driver_of
from .bm25 import LENGTH_WEIGHT, SATURATION, Keywords
from .terms import language_of_document, passage_terms

LONGEST_TERM = 500  # characters; a lexeme holds 2,046 bytes
MOST_REPEATS = 255
TERMS_VERSION = 3  # raise it when `terms.py` changes what it makes of a text
_VERSION_KEY = "terms_version"

_MATCHES = """
    SELECT word.lexeme, array_agg(key), array_agg(cardinality(word.positions))
    FROM passage_words, unnest(ts_filter(setweight(words, 'A', %s::text[]), '{a}')) AS word
    WHERE words @@ %s::tsquery GROUP BY word.lexeme
"""


def _lexeme(term: str) -> str:
    if len(term) <= LONGEST_TERM:
        return term
    return hashlib.sha256(term.encode()).hexdigest()


def add(connection: Connection, source: str) -> None:
    """Index the keywords of a document's passages.

    Terms hold no quote or backslash, so none needs escaping. Positions serve only to count repeats.
    """
    driver = driver_of(connection)
    query = "SELECT key, heading, text FROM passages WHERE source = %s ORDER BY position"
    passages = driver.execute(query, [source]).fetchall()
    language = language_of_document(text for _, _, text in passages)
    for key, heading, text in passages:
        terms = passage_terms(heading, text, language)
        repeats = dict[str, int]()
        for term in map(_lexeme, terms):
            repeats[term] = min(repeats.get(term, 0) + 1, MOST_REPEATS)
        words = " ".join(f"'{term}':{','.join(map(str, range(1, count + 1)))}" for term, count in repeats.items())
        driver.execute("INSERT INTO passage_words VALUES (%s, %s::tsvector, %s)", [key, words, len(terms) or 1])


def update_terms(connection: Connection) -> None:
    """Index all keywords again, if a release that made other terms has indexed them."""
    if key_values.get(connection, _VERSION_KEY) == TERMS_VERSION:
        return
    driver = driver_of(connection)
    driver.execute("DELETE FROM passage_words")
    for (source,) in driver.execute("SELECT source FROM documents").fetchall():
        add(connection, source)
    key_values.put(connection, _VERSION_KEY, TERMS_VERSION)


def lengths(connection: Connection, keys: Sequence[str]) -> NDArray[np.float32]:
    """Return the length of each passage, divided by their mean length."""
    known = dict(driver_of(connection).execute("SELECT key, length FROM passage_words").fetchall())
    found = np.array([known.get(key, 1) for key in keys], np.float32)
    return found / found.mean() if keys else found


class FoundWords(Keywords):
    """The BM25 scores for the terms of one search.

    `numbers` gives the position of each passage that the audience may see, by its key. `shares` comes from `lengths`.
    """

    def __init__(
        self, connection: Connection, terms: Sequence[str], numbers: Mapping[str, int], shares: NDArray[np.float32]
    ) -> None:
        self._count = len(numbers)
        self._scores: dict[str, tuple[list[int], NDArray[np.float32]]] = {}
        wanted = list(dict.fromkeys(map(_lexeme, terms)))
        query = " | ".join(f"'{term}'" for term in wanted)
        if not wanted:
            return
        for term, keys, counts in driver_of(connection).execute(_MATCHES, [wanted, query]):
            found = {numbers[key]: count for key, count in zip(keys, counts, strict=True) if key in numbers}
            positions = list(found)
            repeats = np.array(list(found.values()), np.float32)
            rarity = math.log(1 + (self._count - len(found) + 0.5) / (len(found) + 0.5))
            damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * shares[positions])
            self._scores[term] = positions, (rarity * repeats / (repeats + damping)).astype(np.float32)

    def scores(self, wanted: Sequence[str]) -> NDArray[np.float32]:
        total = np.zeros(self._count, np.float32)
        for term in wanted:
            found = self._scores.get(_lexeme(term))
            if found:
                positions, scores = found
                total[positions] += scores
        return total
