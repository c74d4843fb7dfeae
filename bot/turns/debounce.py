"""Joins a question that was typed as several quick messages."""

import asyncio
import time

from sqlalchemy import Connection

from ...agents.intents import has_question_mark
from ...config.schema.settings import Settings
from ...memory.database import Database
from ...memory.messages import Incoming
from ...memory.queues import inbox
from ...memory.queues.inbox import Event
from ..profile import Profile

MOST_PIECES = 8
LOOK_SECONDS = 0.1


def _pieces(connection: Connection, settings: Settings, event: Event) -> tuple[list[tuple[Event, Incoming]], bool]:
    """Return the waiting messages that make up one question with this event, and whether more may follow."""
    pieces = [(event, Incoming.model_validate(event.body))]
    waiting = (other for other in inbox.waiting_in(connection, event.lane, MOST_PIECES) if other.id > event.id)
    while len(pieces) < MOST_PIECES:
        last_event, last = pieces[-1]
        if has_question_mark(last.text[-1:]):
            break
        following = next(waiting, None)
        if following is None:
            return pieces, time.time() < last_event.created + settings.gather
        if following.kind != "message":
            break
        message = Incoming.model_validate(following.body)
        is_quick = (message.sent or 0) - (last.sent or 0) <= settings.gather
        fits = sum(len(piece.text) for _, piece in pieces) + len(message.text) < settings.limits.message_characters
        is_same_sender = (message.user.id, message.place) == (last.user.id, last.place)
        if message.is_for_others or not (is_quick and fits and is_same_sender):
            break
        pieces.append((following, message))
    return pieces, False


def applies(profile: Profile, message: Incoming) -> bool:
    """Whether to wait for further messages that continue this one.

    Only a bot that is a single agent does, because a custom flow may want each message by itself. A local message is
    never debounced, because in the terminal a person waits for each answer.
    """
    return bool(profile.settings.gather and message.sent and profile.is_one_agent and not message.is_for_others)


async def with_continuations(database: Database, settings: Settings, event: Event) -> tuple[Incoming, list[int]]:
    """Wait until no further message can join this one. Returns them as one message, and the ids of the later events."""
    pieces, may_continue = await database.read(_pieces, settings, event)
    while may_continue:
        await asyncio.sleep(LOOK_SECONDS)
        pieces, may_continue = await database.read(_pieces, settings, event)
    text = "\n".join(piece.text for _, piece in pieces if piece.text)
    attachments = tuple(attachment for _, piece in pieces for attachment in piece.attachments)
    message = pieces[0][1].model_copy(update={"text": text, "attachments": attachments})
    return message, [other.id for other, _ in pieces[1:]]
