"""Finds the sentences in which an answer says that something has been done, such as "I've refunded $49".

The patterns of each language are in `config/languages/`.
"""

import re
from dataclasses import dataclass
from functools import cache

import regex

from ...config import languages
from .sentences import sentences

LONGEST_SENTENCE = 600
OTHER = "other"

_OPENS_WITH_A_CONDITION = re.compile(r"\W*(?:if|once|when|after)\b")
_DENIED_BEFORE = re.compile(r"(?:\b(?:not|no|never|nicht|cannot|can be)\b|n't\b|\bun)[\w ]{0,20}\Z")
_DENIED_AFTER = re.compile(r"\w*\W{1,4}(?:false|null|none|no|0)\b(?![.,]\d)")
_WE = re.compile(r"(?:we|wir|nous|hemos)\b")
_SENT = re.compile(r"shipped|dispatched|on its way|sent|envi|envoy|gesendet|geschickt")
_HAS_LEFT = "shipped|dispatched|transit|delivered|sent"  # a status is in English, whatever the answer's language
_QUOTED = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”|^>.*?$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Claim:
    """A sentence that says that an action of this `kind` was taken: `refund`, `cancel`, `escalate` or `other`.

    `is_own` is true if the bot says that it did it, and false if it reports that it happened, or that "we" did it.
    """

    sentence: str
    kind: str
    is_own: bool
    verb: str


class _Patterns:
    """The compiled patterns of one language."""

    def __init__(self, language: str) -> None:
        table = languages.table(language, "claims")
        self.verbs: dict[str, str] = table["verbs"]
        self.things = {kind: re.compile(pattern) for kind, pattern in table["things"].items()}
        self.unless = re.compile(table["unless"])
        frames = [(table[voice], voice == "own") for voice in ("own", "passive") if voice in table]
        verbs = {**self.verbs, "": table["general"]}
        self.any_verb = regex.compile("|".join(verbs.values()))
        self.claims = [
            (re.compile(frame.replace("VERB", f"({pattern})")), kind, is_own)
            for frame, is_own in frames
            for kind, pattern in verbs.items()
        ]

    def claims_in(self, sentence: str, text: str) -> list[Claim]:
        found: list[Claim] = []
        for pattern, kind, is_own in self.claims:
            for match in pattern.finditer(text):
                leading_up = text[: match.end()]
                if self.unless.search(leading_up) or (not is_own and _OPENS_WITH_A_CONDITION.match(leading_up)):
                    continue
                meant = kind or self._nearest_thing(text, match.end())
                if meant:
                    is_the_bots = is_own and not _WE.match(match[0])
                    found.append(Claim(sentence, meant, is_the_bots, next(filter(None, match.groups()))))
        return found

    def _nearest_thing(self, text: str, verb_end: int) -> str | None:
        """Return the kind of thing that a general verb is about. "Opened a ticket for your refund" is no refund."""
        distances = [
            (min(abs(found.start() - verb_end), abs(found.end() - verb_end)), kind == OTHER, kind)
            for kind, thing in self.things.items()
            for found in thing.finditer(text)
        ]
        return min(distances)[2] if distances else None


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


def may_end_in_a_verb(unfinished: str) -> bool:
    """Whether a sentence that is still being written would be a claim if its last word became one of the verbs."""
    last_word = re.search(r"\w{3,}\Z", unfinished.lower())
    if last_word is None:
        return False
    begun = unfinished[: last_word.start()]
    starts_a_verb = any(patterns.any_verb.fullmatch(last_word[0], partial=True) for patterns in _patterns())
    return starts_a_verb and may_become_a_claim(f"{begun}refunded")


def reports(text: str, claim: Claim) -> bool:
    """Whether a text says that what is claimed has happened, as "status: refunded" does and "refunded: false" not."""
    plain = text.lower().replace("’", "'")
    for patterns in _patterns():
        verbs = [patterns.verbs.get(claim.kind) or re.escape(claim.verb)]
        if claim.kind == OTHER and _SENT.match(claim.verb):
            verbs.append(_HAS_LEFT)
        if claim.kind != OTHER and patterns.things[claim.kind].search(plain.replace("_", " ")):
            verbs.append(patterns.any_verb.pattern)
        for found in re.finditer("|".join(verbs), plain):
            is_denied = _DENIED_BEFORE.search(plain, max(found.start() - 30, 0), found.start())
            if not (is_denied or _DENIED_AFTER.match(plain, found.end())):
                return True
    return False
