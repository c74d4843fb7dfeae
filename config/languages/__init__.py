"""What sayso knows of each language, in one TOML file for each. All but the English one were written by a model.

A file has these tables, and `en.toml` explains their format:

    wording   the fixed sentences. The English ones are the defaults in `config/wording.py`.
    talk      question words, and words that add nothing to a message
    intents   example sentences for thanks, "that didn't work" and the like
    units     the words that say what a number counts
    claims    how an answer says that something has been done
    triage    patterns for a request for a person, an outage and the like. The English ones are in `triage.toml`.
"""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

SHIPPED = ("en", "de", "es", "fr", "ja", "pt")

SNOWBALL_NAMES = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek", "en": "english",
    "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian", "fi": "finnish", "fr": "french",
    "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian",
    "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
}  # fmt: skip
"""The languages that have a stemmer, with its name in Snowball."""

# Dialects and rare languages are left out, because a short message in a common language is often taken for one.
LANGUAGES = frozenset(
    [*SNOWBALL_NAMES, "bg", "bn", "he", "ja", "km", "ko", "lo", "lv", "sk", "sl", "sw", "th", "tl", "uk", "vi", "zh"]
)
"""The languages that sayso can tell a text to be in."""


@cache
def _file(language: str) -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath(f"{language}.toml").read_text(encoding="utf-8"))


def table(language: str, name: str) -> dict[str, Any]:
    """Return one table of a language's file. It is empty if there is no such file or table."""
    return _file(language).get(name, {}) if language in SHIPPED else {}


def triage() -> dict[str, Any]:
    """Return the English patterns and examples for what a message needs from staff."""
    return _file("triage")
