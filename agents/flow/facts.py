"""`ctx.facts`: what a person has said that will matter again, by topic."""

import re
import time
from collections.abc import Iterator, MutableMapping, Sequence
from typing import TYPE_CHECKING, cast

from ...config.errors import LimitExceeded
from ...config.unicode import well_formed
from ...memory import checkpoints
from ...memory.masking import masked
from ...memory.records.facts import LONGEST_FACT, LONGEST_TOPIC, KnownFact, as_topic
from .errors import FlowError

if TYPE_CHECKING:
    from .context import Context


class Facts(MutableMapping[str, str]):
    """A dict of text, by topic. Each change is a saved step, so a node that starts again does not make it twice."""

    def __init__(self, ctx: "Context") -> None:
        self._ctx = ctx

    def __getitem__(self, topic: str) -> str:
        return self._ctx.run.facts[as_topic(str(topic))].text

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._ctx.run.facts))

    def __len__(self) -> int:
        return len(self._ctx.run.facts)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __delitem__(self, topic: str) -> None:
        self[topic] = ""  # no KeyError, or a node that starts again would fail here

    def __setitem__(self, topic: str, fact: str) -> None:
        if not (isinstance(cast(object, topic), str) and isinstance(cast(object, fact), str) and as_topic(topic)):
            raise FlowError('ctx.facts holds text under a topic, as in ctx.facts["plan"] = "Pro".')
        if len(topic) > LONGEST_TOPIC or len(fact) > LONGEST_FACT:
            raise LimitExceeded(f"a topic has at most {LONGEST_TOPIC} characters, and a fact {LONGEST_FACT}.")
        run = self._ctx.run
        if not run.services.keeps_facts:
            return
        topic, text = cleaned(topic, fact, run.services.mask)
        step = checkpoints.FACT.at(self._ctx.next_key("fact"), {"topic": topic, "text": text})
        if run.journal.get(step.key) == step or self.get(topic) == text:
            return
        run.journal.note(step)
        others = {name: known for name, known in run.facts.items() if name != topic}
        new = KnownFact("", run.user.id, run.user.name, topic, text, "", False, False, run.id, None, time.time())
        run.facts = {topic: new} | others if text else others


def cleaned(topic: str, fact: str, mask: Sequence[re.Pattern[str]]) -> tuple[str, str]:
    """Return a topic and its fact as they are stored: on one line, and with secrets masked."""
    topic = as_topic(masked(well_formed(topic), mask))
    text = masked(" ".join(well_formed(fact).split()), mask)
    labelled = masked(f"{topic}: {text}")  # the topic may be what shows a value to be a password
    return topic, labelled.removeprefix(f"{topic}: ") if text else ""
