"""Reads old chats from a platform's export or a file of messages, and stores them for recall."""

import time
from pathlib import Path

from ...adapters import exports
from ...adapters.discord import export as discord_export
from ...adapters.exports import Exported
from ...adapters.slack import export as slack_export
from ...config.addresses import as_channel_id
from ...config.errors import ConfigError
from ...config.schema.settings import Settings
from ...memory.database import Database
from ...memory.history import imports
from ...memory.history.imports import ImportedLine
from ...memory.history.recall import Recall
from ...memory.masking import masked
from ...memory.messages import Incoming
from ..admin import people
from ..admin.reindex import progress_bar
from ..formatting import shortened
from .input_files import ImportedMessage, read_records
from .times import Times

STORED_AT_A_TIME = 500
OUR_SIDE = ("agent", "assistant", "bot")
FORMATS = "Slack's export, DiscordChatExporter's JSON, or one file of JSON Lines or CSV"


def read(path: Path, settings: Settings) -> tuple[list[ImportedLine], list[str]]:
    """Return the messages to import, with secrets masked, and what else to tell the user. All of it is checked."""
    exported = _exported(path)
    lines = _from_records(path, settings) if exported is None else list(map(_from_platform, exported.messages))
    notes = _notes_on(exported) if exported else []
    retention = settings.memory.retention
    too_old = sum(line.created < time.time() - retention for line in lines) if retention else 0
    if too_old:
        notes.append(f"Past memory.retention, so the bot will erase them: {too_old}.")
    return [line._replace(text=masked(line.text, settings.memory.mask)) for line in lines], notes


def _exported(path: Path) -> Exported | None:
    """Read a platform's export. Returns None for one file that is in no platform's format."""
    exported = Exported()
    with exports.opened(path) as export:
        unread = export.chosen
        for platform in (discord_export, slack_export):
            own = {file: None for file in unread if platform.is_own(export, file)}
            if own:
                platform.read(export, own, exported)
            unread = [file for file in unread if file not in own]
        if unread != export.chosen:
            return exported
        if [str(file) for file in unread] == [path.absolute().as_posix()] and path.suffix.lower() != ".html":
            return None
    raise ConfigError(f"this holds no messages that can be imported. Give {FORMATS}.", str(path))


def _notes_on(exported: Exported) -> list[str]:
    left_out = "; ".join(f"{count} {reason}" for reason, count in exported.left_out.items())
    notes = [f"Left out: {left_out}."] if left_out else []
    if exported.unplaced:
        notes.append(
            f"In no known channel, so recalled only in their authors' direct messages: {exported.unplaced}. "
            "Import the whole export, with its channels.json, to place them."
        )
    return notes


def _from_platform(message: Incoming) -> ImportedLine:
    return ImportedLine(
        external_id=message.id,
        user_id=message.user.id,
        conversation=message.conversation,
        audience=message.audience,
        role="user",
        author=message.user.name,
        text=message.text,
        created=message.sent or 0,
        is_from_platform=True,
        unplaced_id=slack_export.id_without_channel(message),
    )


def _from_records(file: Path, settings: Settings) -> list[ImportedLine]:
    records = [each for each in read_records(file, ImportedMessage) if each.session is None and each.topic is None]
    times = Times([record.time for record in records])
    lines: list[ImportedLine] = []
    texts: dict[tuple[str, str, str], str] = {}
    for record in records:
        user_id = people.for_import(record.user, settings)
        where = f'{file}, id "{shortened(record.id, 40)}"'
        if texts.setdefault((user_id, record.conversation, record.id), record.text) != record.text:
            raise ConfigError("two messages of a conversation have this id. Give each its own.", where)
        try:
            created = times.seconds(record.time)
            audience = as_channel_id(record.channel, user_id) if record.channel else None
        except ConfigError:
            problem = f'the channel "{shortened(record.channel, 60)}" is not an id'
            raise ConfigError(f"{problem}. Write one such as slack:C0123ABC, or leave it out.", where) from None
        except ValueError as error:
            raise ConfigError(f'the time "{shortened(record.time, 60)}" {error}', where) from None
        role = "assistant" if record.author.strip().lower() in OUR_SIDE else "user"
        about = (record.id, user_id, record.conversation, audience)
        lines.append(ImportedLine(*about, role, record.author, record.text, created))
    return lines


async def store(database: Database, recall: Recall, lines: list[ImportedLine]) -> str:
    """Store the lines a group at a time, so that a running bot can write in between, and then index them."""
    new = 0
    for start in range(0, len(lines), STORED_AT_A_TIME):
        new += await database.write(imports.add, lines[start : start + STORED_AT_A_TIME])
    done = 0
    with progress_bar("Indexing messages") as progress:
        while embedded := await recall.embed_new():
            done += embedded
            progress(done, max(new, done))
    for user_id in {line.user_id for line in lines}:
        await recall.index(user_id)
    return f"Imported {new} messages. {len(lines) - new} were there already, or have been erased."
