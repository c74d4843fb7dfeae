"""Stores messages from chats that took place before the bot, or beside it."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, select

from ..database.prepared import add_row, has_row, rows_with
from ..database.tables import memories, messages
from ..database.tables import tombstones as tombstone_table
from ..queues import inbox
from ..records import tombstones
from . import block_store, word_index

IMPORTED = "imported"  # starts the name of an imported conversation, and is the audience of one with no channel


class ImportedLine(NamedTuple):
    """A message to import. One that `is_from_platform` has the id that its adapter would give it.

    `unplaced_id` is the id that it has if it was imported before with no channel.
    """

    external_id: str
    user_id: str
    conversation: str
    audience: str | None
    role: str
    author: str
    text: str
    created: float
    is_from_platform: bool = False
    unplaced_id: str = ""


def add(connection: Connection, lines: Sequence[ImportedLine]) -> int:
    """Store imported messages, and return how many were new.

    They are in no window, since none of the bot's conversations has their name.

    Each leaves a bare id in the inbox, as a live message does, so that what was erased is not imported again.
    """
    people = {line.user_id for line in lines if line.is_from_platform}
    forgotten = {user_id: tombstones.time_of(connection, "person", user_id) or 0 for user_id in people}
    new = 0
    for line in lines:
        conversation = line.conversation.removeprefix(f"{IMPORTED}:")
        stored_in = f"{IMPORTED}:{conversation}"
        if line.is_from_platform:
            identity = [line.external_id]
            is_known = line.created < forgotten[line.user_id] or _was_seen(connection, line.external_id)
        else:
            identity = [line.user_id, conversation, line.external_id]
            is_live = exists().where(messages.c.conversation == conversation, messages.c.text == line.text)
            own = {"external_id": line.external_id, "user_id": line.user_id, "conversation": stored_in}
            is_known = connection.scalar(select(is_live)) or has_row(connection, messages, **own)
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()
        if not is_known and inbox.add_bare_id(connection, f"{IMPORTED}:{digest[:32]}"):
            row = {name: value for name, value in line._asdict().items() if name in messages.c}
            row |= {"conversation": stored_in, "audience": line.audience or IMPORTED, "turn": 0, "run_id": ""}
            _drop_unplaced_copy(connection, line)
            add_row(connection, messages, row)
            new += 1
    return new


def _drop_unplaced_copy(connection: Connection, line: ImportedLine) -> None:
    if not line.unplaced_id:
        return
    for copy in rows_with(connection, messages, external_id=line.unplaced_id, user_id=line.user_id):
        block_store.drop_covering(connection, messages.c.id == copy.id)
        connection.execute(delete(memories).filter_by(message_id=copy.id))
        word_index.drop(connection, [copy.id])
        connection.execute(delete(messages).filter_by(id=copy.id))


def _was_seen(connection: Connection, platform_id: str) -> bool:
    """Whether the running bot has stored this message, or has erased it."""
    event = inbox.find(connection, platform_id)
    if event and "ignored" not in event.body:
        return True
    is_deleted = has_row(connection, tombstone_table, kind="message", key=platform_id)
    return is_deleted or has_row(connection, messages, external_id=platform_id)
