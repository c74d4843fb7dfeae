"""A reply as a value: its text, who wrote it, how the question ended, and what it cites."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

from ...memory import checkpoints
from ...memory.checkpoints import (
    Checkpoint,
    SavedReply,
)
from ...memory.messages import Source
from .journal import Journal

Origin = Literal["model", "document", "fixed", "handler"]
"""Who wrote the text: a model, a quoted document, sayso's `wording`, or the user's own code."""

Outcome = Literal["answered", "offered", "declined", "unavailable", "replied"]
"""The question got an answer, or the closest passage. Or no source covers it, the model is down, or it was none."""


@dataclass(frozen=True)
class Reply:
    """What a run tells its asker in the end, with its origin, outcome and sources."""

    text: str
    origin: Origin
    outcome: Outcome
    sources: tuple[Source, ...] = ()
    passages: tuple[str, ...] = ()
    """The fingerprints of the passages that it quotes or cites."""
    is_gap: bool = False
    """Whether the question counts as a gap even if the reply does not decline it."""

    @classmethod
    def answer(cls, text: str, origin: Origin, passages: Sequence[Mapping[str, Any]] = ()) -> "Reply":
        """Build an answer that cites these search results."""
        return cls(text, origin, "answered", _as_sources(passages), _fingerprints(passages))

    @classmethod
    def offer(cls, text: str, passages: Sequence[Mapping[str, Any]]) -> "Reply":
        """Build a reply that quotes the first of these search results, and names all of them as sources."""
        return cls(text, "document", "offered", _as_sources(passages), _fingerprints(passages[:1]))

    @classmethod
    def fixed(cls, sentence: str, outcome: Outcome = "replied") -> "Reply":
        """Build a reply from one of sayso's fixed sentences."""
        return cls(sentence, "fixed", outcome)

    @classmethod
    def from_stored(cls, saved: SavedReply) -> "Reply":
        """Rebuild a saved reply. Data from earlier releases may lack `outcome` and `origin`."""
        outcome = cast(Outcome, saved.get("outcome", "answered"))
        default_origin = "model" if outcome == "answered" else "fixed"
        origin = cast(Origin, saved.get("origin", default_origin))
        sources = tuple(map(Source.model_validate, saved["sources"]))
        return cls(
            saved["text"], origin, outcome, sources, tuple(saved.get("passages", ())), saved.get("is_gap", False)
        )

    def saved_at(self, path: str) -> Checkpoint:
        """Return the checkpoint that records this as the reply of the visit at `path`."""
        sources = [source.stored() for source in self.sources]
        value: SavedReply = {"text": self.text, "sources": sources, "outcome": self.outcome, "origin": self.origin}
        if self.passages:
            value["passages"] = list(self.passages)
        if self.is_gap:
            value["is_gap"] = True
        return checkpoints.REPLY.at(path, value)


def _as_sources(passages: Sequence[Mapping[str, Any]]) -> tuple[Source, ...]:
    sources = [{key: passage[key] for key in Source.model_fields if passage.get(key)} for passage in passages]
    return tuple(map(Source.model_validate, sources))


def _fingerprints(passages: Sequence[Mapping[str, Any]]) -> tuple[str, ...]:
    return tuple(passage["fingerprint"] for passage in passages if passage.get("fingerprint"))


def recorded_replies(steps: Iterable[Checkpoint]) -> list[Reply]:
    """Return the replies that agents have recorded among these steps, oldest first."""
    return [Reply.from_stored(saved) for saved in checkpoints.REPLY.values(steps)]


def passages_used(steps: Iterable[Checkpoint]) -> list[str]:
    """Return the fingerprints of the passages that the replies among these steps quote or cite."""
    return [fingerprint for reply in recorded_replies(steps) for fingerprint in reply.passages]


def final_reply(journal: Journal, text: str) -> Reply:
    """Return the reply that a run gives by ending with this `response`.

    If an agent wrote the response last, the reply has that agent's origin and outcome, even after a hook has edited
    it. A response that a handler or a merge has put together has those of the replies that it repeats in full.
    """
    if not checkpoints.REPLY.values(journal):
        return Reply(text, "handler", "replied")
    replies = _replies_repeated_in(journal, text)
    if not replies:
        edited = _reply_of_last_writer(journal)
        if edited:
            return replace(edited, text=text, sources=())
        return Reply(text, "handler", "replied")
    answers = [reply for reply in replies if reply.outcome in ("answered", "offered")]
    return replace((answers or replies)[-1], text=text, sources=_sources(replies))


def sources_for(journal: Journal, text: str) -> tuple[Source, ...]:
    """Return the sources that a message with this text may cite."""
    return _sources(_replies_repeated_in(journal, text))


def _replies_repeated_in(journal: Journal, text: str) -> list[Reply]:
    """Return the recorded replies that a text repeats in full. Their sources support those words, and no others."""
    return [reply for reply in recorded_replies(journal) if reply.text and reply.text in text]


def _reply_of_last_writer(journal: Journal) -> Reply | None:
    """Return the reply of the node that last set `response`, or None if that node was not an agent."""
    changes = {visit: record.get("changed", {}) for visit, record in checkpoints.NODE.by_key(journal).items()}
    writes = [(visit, changed["response"]) for visit, changed in changes.items() if "response" in changed]
    # A flow around the writer reports the same change again, so the first visit with the last value is the writer.
    writer = next((visit for visit, response in writes if response == writes[-1][1]), None)
    saved = checkpoints.REPLY.find(journal, writer) if writer else None
    return Reply.from_stored(saved) if saved else None


def _sources(replies: Sequence[Reply]) -> tuple[Source, ...]:
    """Return the replies' sources, with each document or page once, as it was first cited."""
    cited = [source for reply in replies for source in reply.sources]
    first: dict[tuple[str, int | None], Source] = {}
    for source in cited:
        first.setdefault((source.source, source.page), source)
    return tuple(first.values())
