"""Joins a question that was typed as several quick messages."""

import asyncio
import time

from sqlalchemy import Connection

from ...config.schema.settings import Settings
from ...memory.database import Database
from ...memory.messages import Incoming
from ...memory.queues import inbox
from ...memory.queues.inbox import Event

MOST_PIECES = 8
LOOK_SECONDS = 0.1


def _pieces(connection: Connection, settings: Settings, event: Event) -> tuple[list[tuple[Event, Incoming]], bool]:
    """Return the waiting messages that make up one question with this event, and whether more may follow."""
    pieces = [(event, Incoming.model_validate(event.body))]
    waiting = (other for other in inbox.waiting_in(connection, event.lane, MOST_PIECES) if other.id > event.id)
    while len(pieces) < MOST_PIECES:
        last_event, last = pieces[-1]
        if last.text.endswith(("?", "？")):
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
        if not (is_quick and fits and is_same_sender):
            break
        pieces.append((following, message))
    return pieces, False


async def wait_for_more(database: Database, settings: Settings, event: Event) -> None:
    """Wait until no further message can join this one."""
    while True:
        _, may_continue = await database.read(_pieces, settings, event)
        if not may_continue:
            return
        await asyncio.sleep(LOOK_SECONDS)


def joined(connection: Connection, settings: Settings, event: Event, message: Incoming) -> Incoming:
    """Return the message with those that continue it joined on, and mark their events as done."""
    pieces, _ = _pieces(connection, settings, event)
    for other, _ in pieces[1:]:
        inbox.finish(connection, other.id, joined=event.id)
    text = "\n".join(piece.text for _, piece in pieces if piece.text)
    has_attachments = any(piece.has_attachments for _, piece in pieces)
    return message.model_copy(update={"text": text, "has_attachments": has_attachments})
