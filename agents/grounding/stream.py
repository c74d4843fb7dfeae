"""Lets an answer be shown while it is written, as far as it has passed the check."""

import re

from . import claims
from .check import Evidence
from .figures import figures_in
from .sentences import sentences

# A last word that may grow into another figure, link or code, and a last number that may still get its unit.
_OPEN_WORD = re.compile(r"\S*(?:[\d@_/`]|\w\.\w|[A-Z]{4})\S*\Z")
_OPEN_NUMBER = re.compile(r"\S*\d[\d.,]*(?: \S{0,10}){1,2}\Z")
LOOKED_BACK = 300  # characters


class CheckedStream:
    """Cuts each version of a growing answer off before the first sentence that has not passed."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._passed = ""
        self._failed = ""

    def passed(self, text: str) -> str:
        """Return the start of the text that may be shown."""
        if not text.startswith(self._passed):  # a fallback model has started over
            self._passed = ""
        if self._failed and text.startswith(self._failed):
            return self._passed.rstrip()
        *finished, unfinished = sentences(text[len(self._passed) :])
        for sentence in finished:
            if self._evidence.unfounded_in(sentence):
                self._failed = self._passed + sentence
                return self._passed.rstrip()
            self._passed += sentence
        settled = self._without_open_end(unfinished)
        if claims.may_become_a_claim(settled) or self._evidence.unfounded_in(settled):
            return self._passed.rstrip()
        return (self._passed + settled).rstrip()

    def _without_open_end(self, unfinished: str) -> str:
        if claims.may_end_in_a_verb(unfinished[-LOOKED_BACK:]):
            unfinished = unfinished[: unfinished.rfind(" ") + 1]
        if self._evidence.pages is None:
            return unfinished
        start = max(len(unfinished) - LOOKED_BACK, 0)
        word = _OPEN_WORD.search(unfinished, start)
        if word:
            unfinished = unfinished[: unfinished.rfind(" ", 0, word.start() + 1) + 1]
        number = _OPEN_NUMBER.search(unfinished, start)
        if number and not all(figure.unit for figure in figures_in(number[0])):
            return unfinished[: number.start()]
        return unfinished
