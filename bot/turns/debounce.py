"""Joins a question that was typed as several messages.

Nobody waits for a further piece. A turn begins at once, with the pieces that are there. If another comes before the
turn has sent or done anything, the turn is undone, and begins again with all of them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from ...agents.intents import has_question_mark
from ...config.schema.settings import Settings
from ...memory import checkpoints
from ...memory.checkpoints import Checkpoint
from ...memory.history import transcript
from ...memory.messages import Incoming
from ...memory.queues import inbox, outbox
from ...memory.queues.inbox import Event
from ...memory.records import handovers, runs
from ...memory.records.runs import StoredRun
from ..outbound import streaming
from ..profile import Profile

MOST_PIECES = 8

# Keys in an event's body.
PIECES = "pieces"  # of a turn that can still start over: the messages that it began with
CONTINUES = "continues"  # of a message that has made a turn start over, and so joins it however late it came
STARTED_AS = "started_as"  # of a turn that starts over: its run's id, so that `ctx.key` and rate limits stay

_WITHOUT_EFFECT = ("node", "model", "tools", "lookup", "usage", "citation", "attempt", "void")


class Piece(NamedTuple):
    """One message of a question, with the id of its event."""

    id: int
    message: Incoming


def applies(profile: Profile, message: Incoming) -> bool:
    """Whether further messages can continue this one.

    They can only for a bot that is a single agent, because a custom flow may want each message by itself. A local
    message is never continued, because in the terminal a person waits for each answer.
    """
    return bool(profile.settings.gather and message.sent and profile.is_one_agent and not message.is_for_others)


def is_open_ended(pieces: Sequence[Piece]) -> bool:
    return len(pieces) < MOST_PIECES and not has_question_mark(pieces[-1].message.text[-1:])


def _may_join(settings: Settings, pieces: Sequence[Piece], message: Incoming) -> bool:
    last = pieces[-1].message
    fits = sum(len(piece.message.text) for piece in pieces) + len(message.text) < settings.limits.message_characters
    is_same_sender = (message.user.id, message.place) == (last.user.id, last.place)
    return is_open_ended(pieces) and fits and is_same_sender and not message.is_for_others


def waiting_pieces(connection: Connection, settings: Settings, first: Piece) -> list[Piece]:
    """Return the waiting messages that make up one question, from this one on."""
    pieces = [first]
    if not is_open_ended(pieces):
        return pieces
    for event in inbox.waiting_in(connection, first.message.conversation, MOST_PIECES):
        if event.id <= first.id:
            continue
        if event.kind != "message":
            break
        message = Incoming.model_validate(event.body)
        is_quick = (message.sent or 0) - (pieces[-1].message.sent or 0) <= settings.gather
        if not ((is_quick or CONTINUES in event.body) and _may_join(settings, pieces, message)):
            break
        pieces.append(Piece(event.id, message))
    return pieces


def joined(pieces: Sequence[Piece]) -> Incoming:
    """Return the pieces as one message."""
    text = "\n".join(piece.message.text for piece in pieces if piece.message.text)
    attachments = tuple(attachment for piece in pieces for attachment in piece.message.attachments)
    return pieces[0].message.model_copy(update={"text": text, "attachments": attachments})


def to_keep(pieces: Sequence[Piece]) -> dict[str, Any]:
    """Return what a begun turn's event must hold, so that the turn can start over."""
    return {PIECES: [(piece.id, piece.message.stored()) for piece in pieces]}


def turn_continued_by(connection: Connection, settings: Settings, message: Incoming) -> Event | None:
    """Return the begun turn that this new message continues, if that has sent and done nothing yet."""
    waiting = inbox.waiting_in(connection, message.conversation, 2)
    if len(waiting) != 1 or PIECES not in waiting[0].body:
        return None
    event = waiting[0]
    pieces = _pieces_of(event)
    is_later = (message.sent or 0) >= (pieces[-1].message.sent or 0)
    if not (is_later and _may_join(settings, pieces, message)):
        return None
    return None if _has_had_effect(connection, runs.get(connection, event.body["run"])) else event


def _pieces_of(event: Event) -> list[Piece]:
    return [Piece(event_id, Incoming.model_validate(body)) for event_id, body in event.body[PIECES]]


def _has_had_effect(connection: Connection, run: StoredRun) -> bool:
    if run.to_erase or run.is_cancelled or run.is_muted or handovers.open_in(connection, run.conversation):
        return True
    if outbox.of_turn(connection, run.turn) or outbox.has(connection, streaming.key_of(run, run.turn)):
        return True
    return any(map(_is_an_act, runs.saved_steps(connection, run.id)))


def _is_an_act(step: Checkpoint) -> bool:
    """Whether a step has had an effect, or may have one now. A tool may run as soon as the model has asked for it."""
    if checkpoints.MODEL.matches(step):
        return bool(step.value["tool_calls"])
    return step.kind not in _WITHOUT_EFFECT or checkpoints.is_about_an_attempt(step.key)


def start_over(connection: Connection, event: Event) -> None:
    """Undo a turn, and make its messages wait again. Whoever runs it finds its run gone, and stops."""
    run = runs.get(connection, event.body["run"])
    transcript.remove_run(connection, run)
    runs.discard(connection, run)
    first, *others = _pieces_of(event)
    inbox.reopen(connection, first.id, first.message.stored() | {STARTED_AS: run.id})
    for piece in others:
        inbox.reopen(connection, piece.id, piece.message.stored() | {CONTINUES: True})
