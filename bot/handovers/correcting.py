"""The form in which staff correct a customer's facts. It has one line for each, as `topic: fact`."""

import hashlib
import re
from collections.abc import Sequence

from sqlalchemy import Connection

from ...agents.flow.facts import cleaned
from ...config.errors import SaysoError
from ...config.schema.settings import Settings
from ...memory.messages import ButtonId, Field, Form
from ...memory.records import facts
from ...memory.records.facts import LONGEST_FACT, LONGEST_TOPIC, KnownFact, Origin
from ...memory.records.handovers import Handover
from . import known
from .cards import LABELS, LONGEST_FIELD

NO_FACTS = "none"
HINT = f'The customer can read these. One a line, as "topic: fact". To remove all, write "{NO_FACTS}".'


def form(connection: Connection, handover: Handover) -> Form:
    shown = _in_form(connection, handover)
    lines = Field(name="facts", label="What the customer has stated", value=_written(shown), hint=HINT)
    return Form(id=str(ButtonId(handover.id, "facts", _revision(shown))), title=LABELS["facts"], fields=(lines,))


def apply(connection: Connection, settings: Settings, handover: Handover, revision: str, typed: str) -> None:
    """Store what was changed in the form. Raises SaysoError, and changes nothing, if that is not clear."""
    shown = _in_form(connection, handover)
    if revision and revision != _revision(shown):
        raise SaysoError("The facts changed while the form was open, so nothing was saved. Open it again.")
    wanted = {} if typed.lower().strip('". ') == NO_FACTS else _read(typed, settings)
    changed = [fact for fact in shown if not wanted.get(fact.topic)]
    facts.remove(connection, changed)
    by_topic = {fact.topic: fact for fact in shown}
    reader = known.reader_of(connection, handover)
    here = Origin(handover.customer, handover.audience or handover.conversation)
    for topic, text in wanted.items():
        old = by_topic.get(topic)
        if not text or (old and old.text == text):
            continue
        if old and old.audience == here.audience:
            facts.correct(connection, old, text)
            changed.append(old)
        else:  # what staff have learnt in a direct message must not reach the channel of the old fact
            changed += facts.put(connection, reader, here, topic, text)
    known.show_changes(connection, changed)


def _in_form(connection: Connection, handover: Handover) -> list[KnownFact]:
    """Return the newest facts that the field has room for."""
    shown = facts.shown_to(connection, known.reader_of(connection, handover))
    while len(_written(shown)) > LONGEST_FIELD:
        shown.pop()
    return shown


def _written(shown: Sequence[KnownFact]) -> str:
    return "".join(f"{fact.topic}: {fact.text}\n" for fact in shown)


def _revision(shown: Sequence[KnownFact]) -> str:
    return hashlib.sha256(_written(shown).encode()).hexdigest()[:8]


def _read(typed: str, settings: Settings) -> dict[str, str]:
    wanted: dict[str, str] = {}
    for number, line in enumerate(typed.splitlines(), 1):
        if not line.strip():
            continue
        parts = re.fullmatch(r"\s*(?:[-*•] )?([^:：]*[^:：\s])\s*[:：](?!//)(.*)", line)
        if parts is None:
            raise SaysoError(f'Line {number} has no topic, so nothing was saved. Write it as in "plan: Pro".')
        topic, text = cleaned(parts[1], parts[2], settings.memory.mask)
        if len(topic) > LONGEST_TOPIC or len(text) > LONGEST_FACT:
            raise SaysoError(
                f"Line {number} is too long, so nothing was saved. "
                f"A topic has at most {LONGEST_TOPIC} characters, and a fact {LONGEST_FACT}."
            )
        if wanted.setdefault(topic, text) != text:
            raise SaysoError(f"Line {number} repeats a topic, so nothing was saved. A topic holds one fact.")
    return wanted
