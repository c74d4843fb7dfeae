"""Tells which language a text is in. A language is named by its two-letter code, such as `de`."""

import re
from functools import cache
from typing import Any

import regex

from ..config.languages import LANGUAGES, SNOWBALL_NAMES

ENGLISH = "en"
SAMPLE = 3000  # characters that are looked at
SURE = 0.6  # the probability from which the identifier is believed
FEW_WORDS = 8
FEW_CHARACTERS = 4

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""The scripts that put no spaces between words, for a character class of the `regex` library."""

_ENGLISH_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about also am an and any are as at be been being but by can could d did do does don for from get had has
        have he hello her hey hi him his how i if in into is it its just know like ll m me more my need no not of ok
        okay on or our please re s she should so some t tell than thank thanks that the their them then there these
        they this those to us ve want was we were what when where which who why will with would yes you your""",
    )
)
_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|(?<!\S)\S*[/_=@\\]\S*", re.DOTALL)
_HAN = regex.compile(r"\p{Han}")
_WORD = regex.compile(rf"[{UNSPACED}]|[\p{{L}}\p{{M}}]+")


@cache
def stop_words(language: str) -> frozenset[str]:
    """Return the words of a language that are too common to search for. There are none for some languages."""
    if language == ENGLISH:
        return _ENGLISH_STOP_WORDS
    from bm25s import stopwords  # pyright: ignore[reportMissingTypeStubs]

    name = SNOWBALL_NAMES.get(language, "")
    return frozenset(getattr(stopwords, f"STOPWORDS_{name.upper()}", ()))


@cache
def _foreign_stop_words() -> frozenset[str]:
    return frozenset(word for language in SNOWBALL_NAMES if language != ENGLISH for word in stop_words(language))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # pyright: ignore[reportMissingTypeStubs]

    identifier: Any = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)  # pyright: ignore
    identifier.set_languages(LANGUAGES)
    return identifier


def language_of(text: str) -> str:
    """Return the language of a text's prose, or "" if that is not clear, as for "ok" or an order number.

    The identifier takes "invoice question" for French, and needs 100 MB. So it is not asked about a few words with
    no sign of another language, nor about what is plainly English.
    """
    words = _WORD.findall(_NOT_PROSE.sub(" ", text[:SAMPLE]).lower())
    if len(words) < 2 and "".join(words).isascii():
        return ""
    if len(words) <= FEW_CHARACTERS and all(map(_HAN.match, words)):  # Chinese or Japanese
        return ""
    elsewhere = _foreign_stop_words()
    english = sum(word in _ENGLISH_STOP_WORDS and word not in elsewhere for word in words)
    foreign = sum(not word.isascii() or (word in elsewhere and word not in _ENGLISH_STOP_WORDS) for word in words)
    if "¿" in text[:SAMPLE] and not english:
        return "es"
    if english > 2 * foreign and english >= len(words) / 10:
        return ENGLISH
    if not foreign and len(words) < FEW_WORDS:
        return ""
    language, probability = _identifier().classify(_NOT_PROSE.sub(" ", text[:SAMPLE]))
    return language if probability >= SURE else ""
