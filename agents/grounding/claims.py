"""Finds the sentences in which an answer says that something has been done, such as "I've refunded $49".

The patterns of each language are in `config/languages/`.
"""

import re
from dataclasses import dataclass
from functools import cache

from ...config import languages
from .sentences import sentences

LONGEST_SENTENCE = 600
OTHER = "other"

_QUOTED = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”|^>.*?$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Claim:
    """A sentence that says that an action of this `kind` was taken: `refund`, `cancel`, `escalate` or `other`.

    `is_own` is true if the speaker says that they did it, and false if it only reports that it happened.
    """

    sentence: str
    kind: str
    is_own: bool


class _Patterns:
    """The compiled patterns of one language."""

    def __init__(self, language: str) -> None:
        table = languages.table(language, "claims")
        self.verbs: dict[str, str] = table["verbs"]
        self.things = {kind: re.compile(pattern) for kind, pattern in table["things"].items()}
        self.unless = re.compile(table["unless"])
        frames = [(table[voice], voice == "own") for voice in ("own", "passive") if voice in table]
        verbs = {**self.verbs, "": table["general"]}
        self.any_verb = re.compile("|".join(verbs.values()))
        self.claims = [
            (re.compile(frame.replace("VERB", pattern)), kind, is_own)
            for frame, is_own in frames
            for kind, pattern in verbs.items()
        ]

    def claims_in(self, sentence: str, text: str) -> list[Claim]:
        found: list[Claim] = []
        for pattern, kind, is_own in self.claims:
            for match in pattern.finditer(text):
                if self.unless.search(text[: match.end()]):
                    continue
                meant = kind or next((name for name, thing in self.things.items() if thing.search(text)), None)
                if meant:
                    found.append(Claim(sentence, meant, is_own))
        return found


@cache
def _patterns() -> list[_Patterns]:
    return [_Patterns(language) for language in languages.SHIPPED]


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").replace("*", "").split())[:LONGEST_SENTENCE]


def claims_in(answer: str) -> list[Claim]:
    """Return the answer's claims. A question, a quotation and a sentence such as "once it has been sent" have none."""
    found: list[Claim] = []
    for sentence in sentences(_QUOTED.sub("…", answer)):
        text = _plain(sentence)
        is_question = text.endswith(("?", "？"))
        for patterns in _patterns():
            if patterns.any_verb.search(text):
                claims = patterns.claims_in(sentence.strip(), text)
                found += [claim for claim in claims if claim.is_own or not is_question]
    return list(dict.fromkeys(found))


def may_become_a_claim(unfinished: str) -> bool:
    """Whether a sentence that is still being written says "I've updated" or the like, of whatever may follow."""
    text = _plain(unfinished)
    return any(pattern.search(text) for patterns in _patterns() for pattern, _, _ in patterns.claims)


def reports(text: str, kind: str) -> bool:
    """Whether a text speaks of an action of this kind as having happened, as "status: refunded" does."""
    plain = text.lower()
    for patterns in _patterns():
        verb = re.search(patterns.verbs[kind], plain) if kind in patterns.verbs else None
        if verb or (patterns.things[kind].search(plain) and patterns.any_verb.search(plain)):
            return True
    return False
