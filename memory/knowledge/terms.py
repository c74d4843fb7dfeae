"""Turns text into the terms that keyword search compares.

The main terms are stems and codes. *Hints* weigh less. They are the pairs of neighbouring stems, and outside English
also the parts of each stem, which match compounds and the endings that a stemmer misses.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, cast

import regex

from ...config.languages import SNOWBALL_NAMES
from ...config.unicode import normalised
from ..language import ENGLISH, SAMPLE, UNSPACED, language_of, stop_words

MOST_TERMS = 100  # a pasted log must not become a query of thousands of terms
HEADING_WEIGHT = 3
PART_LENGTH = 4
LONGEST_WORD = 40  # characters of a word that are cut into parts

# Korean has spaces, but joins its particles to its words, so it is cut up in the same way.
_CUT_UP = rf"{UNSPACED}\p{{Hangul}}"
_WORD = regex.compile(rf"(?V1)([{_CUT_UP}]+)|[[\p{{L}}\p{{M}}\p{{N}}]--[{_CUT_UP}]]+")
_HAN = regex.compile(r"\p{Han}")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_VOWEL_MARKS = re.compile(r"[\u05b0-\u05bd\u05c1\u05c2\u064b-\u0652\u0640]")  # Hebrew and Arabic mostly do without
_CODE = re.compile(
    r"(?<![\w.])(?=[\w./-]{4})(?:[a-z]+[-_./]?\d[\w./-]*\w|[a-z]+[-_]\d|0x[\da-f]+|\d{5,}|[a-z]+(?:_[a-z]+)+)", re.ASCII
)


def without_addresses(markdown: str) -> str:
    """Return a passage without the targets of its links, which its reader does not see and which say little."""
    return re.sub(r"\]\((?:https?|mailto):[^\s()]*\)", "]", markdown)


def _folded(text: str) -> str:
    return normalised(text).casefold()


@lru_cache(maxsize=100_000)
def _stem(word: str, language: str) -> str:
    """Return a word's stem without accents, which people often leave out."""
    import Stemmer  # pyright: ignore[reportMissingTypeStubs]

    stem: str = word
    if language in SNOWBALL_NAMES:
        stemmer = cast(Any, Stemmer).Stemmer(SNOWBALL_NAMES[language], 0)  # one is not safe across threads
        stem = stemmer.stemWord(word)
    return _ACCENT.sub("", unicodedata.normalize("NFD", stem)).replace("ı", "i") or word


def _character_pairs(run: str) -> list[str]:
    """Cut text that has no spaces into overlapping pairs of characters. A Chinese character is also a word itself."""
    pieces: list[str] = []
    for at, character in enumerate(run):
        if len(run) == 1 or _HAN.match(character):
            pieces.append(character)
        if at + 1 < len(run):
            pieces.append(run[at : at + 2])
    return pieces


def codes(text: str) -> list[str]:
    """Return the codes in a text, such as error codes, as terms that start with `#`.

    Punctuation is dropped, so `ERR4012` matches `ERR-4012`, but `err 4012` does not. `1st` and `30-day` are not codes.
    """
    return ["#" + re.sub(r"[-_./]", "", code) for code in _CODE.findall(_folded(text))]


def terms(text: str, language: str = ENGLISH, left_out: Collection[str] = ()) -> list[str]:
    """Return the stems of a text's words, without the language's stop words and without the words in `left_out`."""
    common = stop_words(language)
    found: list[str] = []
    for word in _WORD.finditer(_folded(text)):
        if word[1]:
            found += _character_pairs(word[1])
        elif word[0] not in common and word[0] not in left_out:
            found.append(_stem(word[0], language))
    return found


def plain_words(text: str) -> list[str]:
    """Return every word of a text, for a search by staff, who type what they remember of it.

    Case, accents and English endings are dropped. Digits are parted from letters, so `1234` finds `ORD1234`.
    """
    found: list[str] = []
    without_signs = regex.sub(r"\p{So}", " ", text)  # folding would make letters of № and ™
    for word in _WORD.finditer(_VOWEL_MARKS.sub("", _folded(without_signs))):
        if word[1]:
            found += _character_pairs(word[1])
            continue
        bare = _ACCENT.sub("", unicodedata.normalize("NFD", word[0]))
        for part in re.findall(r"\d+|\D+", bare):
            found.append("".join(str(int(digit)) for digit in part) if part.isdecimal() else _stem(part, ENGLISH))
    return found


def all_terms(text: str, language: str = ENGLISH) -> list[str]:
    """Return a text's codes and stems, with repeats."""
    return codes(text) + terms(text, language)


def parts_of(stem: str) -> list[str]:
    """Return the overlapping runs of letters in a stem, as terms that start with `~`. A short stem has none."""
    if len(stem) < PART_LENGTH or not stem.isalpha():
        return []
    marked = f"_{stem[:LONGEST_WORD]}_"
    return ["~" + marked[at : at + PART_LENGTH] for at in range(len(marked) - PART_LENGTH + 1)]


def _hints(stems: list[str], language: str) -> list[str]:
    pairs = [f"{first}_{second}" for first, second in pairwise(stems)]
    if language == ENGLISH:
        return pairs
    return pairs + [part for stem in stems for part in parts_of(stem)]


def passage_terms(heading: str, text: str, language: str) -> list[str]:
    """Return the terms under which a passage is indexed. Those of its heading are repeated, so that they weigh more."""

    def of(part: str) -> list[str]:
        stems = terms(part, language)
        return codes(part) + stems + _hints(stems, language)

    return of(heading) * HEADING_WEIGHT + of(without_addresses(text))


@dataclass(frozen=True)
class Query:
    """The distinct terms of a question. `stems` has them for each language that the documents are in."""

    codes: list[str]
    stems: dict[str, list[str]]
    hints: list[str]

    @classmethod
    def of(cls, text: str, languages: Collection[str] = (ENGLISH,)) -> "Query":
        # A stop word of one language would be a rare word in another, so all of them are left out.
        left_out = frozenset[str]().union(*map(stop_words, languages))
        stems = {language: terms(text, language, left_out) for language in languages}
        hints = [hint for language in languages for hint in _hints(stems[language][:MOST_TERMS], language)]
        distinct = {language: _distinct(stems[language])[:MOST_TERMS] for language in languages}
        return cls(_distinct(codes(text))[:MOST_TERMS], distinct, _distinct(hints))

    @property
    def terms(self) -> list[str]:
        """The codes, and the stems in every language."""
        return _distinct([*self.codes, *(stem for stems in self.stems.values() for stem in stems)])

    def terms_in(self, language: str) -> list[str]:
        return self.codes + self.stems[language]


def _distinct(found: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(found))


def language_of_document(texts: Iterable[str]) -> str:
    """Return the language of the document with these passages. If that is not clear, Latin letters count as English."""
    sample = "\n".join(texts)[:SAMPLE]
    is_latin = sum(map(str.isascii, sample)) >= 0.9 * len(sample)
    return language_of(sample) or (ENGLISH if is_latin else "")
