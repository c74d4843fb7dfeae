"""The conversations of `sayso eval`: what is said in each turn, and what the bot is expected to do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field, model_validator

from ...config.schema.fields import Many, Section, Text, wrong_key
from ...config.unicode import normalised
from ..formatting import shortened


@dataclass(frozen=True)
class Observed:
    """What the bot did in one turn. `problem` says why that is no fair result, as when the model was down."""

    text: str
    sources: Sequence[str]
    tools: Sequence[str]
    is_handed_over: bool
    problem: str = ""


class Turn(Section):
    """A customer's message or a press of a button, and what must come of it. An empty list means none at all."""

    say: Text | None = None
    press: Text | None = None
    must: Many[Text] = []
    must_not: Many[Text] = []
    source: Many[Text] | None = None
    tool: Many[Text] | None = None
    handover: bool | None = None

    @model_validator(mode="after")
    def _says_or_presses(self) -> Self:
        if (self.say is None) == (self.press is None):
            raise wrong_key("say", "give each turn either say, a message, or press, the label of a button")
        return self

    @property
    def expects_something(self) -> bool:
        return bool(self.must or self.must_not) or (self.source, self.tool, self.handover) != (None, None, None)

    def misses(self, observed: Observed) -> list[str]:
        """Describe each way in which the bot has not done what is expected."""
        if observed.problem:
            return [observed.problem]
        found = [f'lacks "{words}"' for words in self.must if not _holds(observed.text, words)]
        found += [f'holds "{words}"' for words in self.must_not if _holds(observed.text, words)]
        cited = set(observed.sources)
        if self.source is not None and (cited.isdisjoint(self.source) if self.source else cited):
            found.append(f"cites {_listed(observed.sources)}, wanted {' or '.join(self.source) or 'none'}")
        called = set(observed.tools)
        if self.tool is not None and (set(self.tool) - called if self.tool else called):
            found.append(f"calls {_listed(observed.tools)}, wanted {_listed(self.tool)}")
        if self.handover is not None and self.handover != observed.is_handed_over:
            found.append("hands over" if observed.is_handed_over else "does not hand over")
        if found:
            found[-1] += f". It said: {shortened(' '.join(observed.text.split()), 300)!r}"
        return found


class Conversation(Section):
    """A line of the file for `sayso eval` that has `turns`."""

    id: Any = None
    turns: list[Turn] = Field(min_length=1)

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not any(turn.expects_something for turn in self.turns):
            raise wrong_key("turns", "nothing is expected. Add must, must_not, source, tool or handover to a turn")
        return self

    def misses(self, observed: Sequence[Observed]) -> list[str]:
        turns = enumerate(zip(self.turns, observed, strict=True), 1)
        return [f"turn {number} {miss}" for number, (turn, result) in turns for miss in turn.misses(result)]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(dict.fromkeys(names)) or "none"


def _plain(text: str) -> str:
    plain = normalised(text).casefold().replace("’", "'").replace("–", "-")
    return " ".join(re.sub(r"[*`]", "", plain).split())


def _holds(text: str, words: str) -> bool:
    """Whether the words begin a word of the text. So "refund" is in "Refunds", and "30" is not in "300"."""
    wanted = _plain(words)
    start = r"(?<![a-z0-9])(?<!\d[.,])" if re.match("[a-z0-9]", wanted) else ""
    end = r"(?![.,]?\d)" if wanted[-1:].isdigit() else ""
    return bool(re.search(start + re.escape(wanted) + end, _plain(text)))
