"""Tells whether a question is the one that a saved answer was written for.

Similarity alone cannot: "Do you ship to Russia?" is as near to "Do you ship to Canada?" as a paraphrase is. So each
word of the saved question must have its counterpart in the one that is asked.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Literal

from ...config import languages
from ..http import ServiceError
from ..language import ENGLISH
from .embedder import Embedder
from .terms import codes, terms

Likeness = Literal["same", "related", "different"]
"""A `related` question is about the same thing, but adds something to the saved one or leaves something out."""

SAME_WORD = 0.8  # the similarity from which two words are forms or translations of each other
SAME_ACTION = 0.82  # the similarity of two whole questions from which their verbs may differ
SHARED_STEM = 5  # letters at the start of two words, as in Canada and Canadian
MOST_WORDS = 40
OF_AN_UNSPACED_QUESTION = 0.8  # the share of its terms that must be asked, which are mostly pairs of characters

_WORD = re.compile(r"[^\W_]+")
_AFTER_A_SUBJECT = re.compile(r"\b(?:i|you|u|we|to) (\w+)", re.IGNORECASE)
_WHY_OR_PAST = re.compile(r"\b(?:why|did|was|who)\b", re.IGNORECASE)
_DIRECTION = re.compile(r"\b(?:(from|von|aus|desde)|to|into|nach|zu|hacia|vers) (?:the |my |a )?(\w+)", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:not|no|never|without|cannot)\b|n['’]t\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Word:
    text: str
    stem: str
    is_name: bool


@cache
def _stems(name: str) -> frozenset[str]:
    return frozenset(terms(languages.table(ENGLISH, "questions")[name]))


@cache
def _synonym_groups() -> dict[str, int]:
    groups: list[str] = languages.table(ENGLISH, "questions")["synonyms"]
    return {stem: number for number, group in enumerate(groups) for stem in terms(group)}


def _words(text: str, language: str) -> list[_Word]:
    """Return the words that say what a text is about. A name is a number, or is capitalised inside a sentence."""
    found: dict[str, _Word] = {}
    for match in _WORD.finditer(text):
        word = match[0]
        starts_a_sentence = not text[: match.start()].rstrip() or text[: match.start()].rstrip()[-1] in ".!?"
        is_capitalised = word != "I" and not word.islower() and not starts_a_sentence and not text.isupper()
        is_name = (is_capitalised and language != "de") or any(map(str.isdigit, word))
        stems = terms(word, language) or ([word.lower()] if is_name and word.isupper() else [])
        if stems and (is_name or stems[0] not in _stems("light")):
            found.setdefault(stems[0], _Word(word.lower(), stems[0], is_name))
    return list(found.values())


def _shared_start(one: str, other: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


def _is_spelled_alike(one: _Word, other: _Word) -> bool:
    if one.stem == other.stem:
        return True
    if not (one.text.isalpha() and other.text.isalpha()):
        return False
    groups = _synonym_groups()
    if one.stem in groups and other.stem in groups:
        return groups[one.stem] == groups[other.stem]
    shared = _shared_start(one.text, other.text)
    return shared >= SHARED_STEM and shared >= min(len(one.text), len(other.text)) - 1


def _are_opposed(one: _Word, other: _Word) -> bool:
    """Whether two words are known to differ, or differ only in a prefix, as "enable" and "disable" do."""
    groups = _synonym_groups()
    return (one.stem in groups and other.stem in groups) or _shared_start(one.text[::-1], other.text[::-1]) >= 4


async def likeness(asked: str, question: str, answer: str, language: str, embedder: Embedder) -> Likeness:
    """Compare what is `asked` with a saved question and its answer, which are in `language`."""
    if set(codes(asked)) - set(codes(f"{question} {answer}")) or set(codes(question)) - set(codes(asked)):
        return "different"
    if len(terms(question, language)) > 2 * len(question.split()):
        return _by_terms(asked, question, answer, language)
    given = _words(asked[: MOST_WORDS * 20], language)[:MOST_WORDS]
    wanted = _words(question, language)
    mentioned = [*wanted, *_words(answer, language)]
    missing = [word for word in wanted if not any(_is_spelled_alike(word, other) for other in given)]
    extra = [word for word in given if not any(_is_spelled_alike(word, other) for other in mentioned)]
    if missing and embedder.understands(language):
        with suppress(ServiceError):
            missing, extra = await _without_equivalents(missing, extra, asked, question, embedder)
    is_negated = bool(_NEGATION.search(asked)) != bool(_NEGATION.search(question))
    is_swapped = missing and (extra or len(missing) * 2 > len(wanted))
    if (
        is_swapped
        or _roles_differ(asked, question, language)
        or any(word.is_name for word in [*missing, *extra])
        or not wanted
    ):
        return "same" if _WORD.findall(asked.lower()) == _WORD.findall(question.lower()) else "different"
    adds_something = any(word.stem not in _stems("harmless") for word in extra)
    asks_otherwise = bool(_WHY_OR_PAST.search(asked)) != bool(_WHY_OR_PAST.search(question))
    return "related" if missing or adds_something or is_negated or asks_otherwise else "same"


def _roles_differ(asked: str, question: str, language: str) -> bool:
    """Whether the same words mean something else: another number, or "from" in place of "to"."""

    def is_origin(text: str) -> dict[tuple[str, ...], bool]:
        return {tuple(terms(word, language)): bool(origin) for origin, word in _DIRECTION.findall(text)}

    if not set(re.findall(r"\d+", question)) <= set(re.findall(r"\d+", asked)):
        return True
    given = is_origin(asked)
    return any(word and given.get(word, role) != role for word, role in is_origin(question).items())


def _by_terms(asked: str, question: str, answer: str, language: str) -> Likeness:
    """Compare questions in a script without spaces, where there are no words to pair."""
    given = set(terms(asked, language))
    wanted = set(terms(question, language))
    if len(given & wanted) < OF_AN_UNSPACED_QUESTION * len(wanted):
        return "different"
    extra = given - wanted.union(terms(answer, language))
    if wanted <= given:
        return "related" if extra else "same"
    return "different" if extra else "related"


async def _without_equivalents(
    missing: list[_Word], extra: list[_Word], asked: str, question: str, embedder: Embedder
) -> tuple[list[_Word], list[_Word]]:
    """Pair the saved question's missing words with extra ones that mean the same. Returns those that are left."""
    vectors = await embedder.embed([question, *(word.text for word in [*missing, *extra])])
    by_word = dict(zip([*missing, *extra], vectors[1:], strict=True))
    is_much_alike = float(vectors[0] @ await embedder.embed_question(asked)) >= SAME_ACTION
    verbs = {word.lower() for word in _AFTER_A_SUBJECT.findall(question)[:1]}
    asked_verbs = {word.lower() for word in _AFTER_A_SUBJECT.findall(asked)}
    still_missing: list[_Word] = []
    for word in missing:
        candidates = [other for other in extra if not _are_opposed(word, other)]
        equivalents = [other for other in candidates if float(by_word[word] @ by_word[other]) >= SAME_WORD]
        may_be_reworded = word.text in verbs and not word.is_name and is_much_alike and candidates == extra
        if may_be_reworded:
            equivalents += [other for other in candidates if other.text in asked_verbs]
        if equivalents or may_be_reworded:
            extra = [other for other in extra if other not in equivalents]
        else:
            still_missing.append(word)
    return still_missing, extra
