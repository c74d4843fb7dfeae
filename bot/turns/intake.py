"""Gathers the whole of a message before its turn begins: its author, its pieces, its thread and its files."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from sqlalchemy import Connection

from ...adapters.adapter import Adapter, CanReadHistory
from ...agents.intents import Intent, is_question
from ...agents.triage import LONGEST_CHATTER, Triaged
from ...config.errors import describe
from ...config.schema.settings import Settings
from ...memory import attachments
from ...memory.checkpoints import AttachedFile
from ...memory.database import Database
from ...memory.history import transcript
from ...memory.http import ServiceError
from ...memory.language import language_of
from ...memory.masking import masked
from ...memory.messages import Attachment, Image, Incoming
from ...memory.queues import inbox
from ...memory.queues.inbox import Event
from ...memory.records import flags, tombstones
from ..profile import Profile
from . import debounce
from .debounce import Piece
from .files import FileReader, Wanted

EARLIER_LINES = 20  # the most messages that are read from a thread before the bot's first mention
LONGEST_EARLIER_LINE = 2000
LONGEST_FIRST_OR_LAST = 8000  # the post that began the thread, and the one that the message follows
THREAD_SECONDS = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WholeMessage:
    """A message with all that belongs to it.

    `pieces` are the messages that it was joined from, if it can be continued.
    `earlier` are the messages before it that the history lacks.
    `files` are its own, and also the images and unreadable files of those earlier ones.
    `is_documented` is set for a statement in a channel that the documents are about.
    """

    message: Incoming
    pieces: Sequence[Piece] = ()
    earlier: Sequence[Incoming] = ()
    files: Sequence[AttachedFile] = ()
    images: Sequence[Image] = field(default=(), repr=False)
    intent: Intent | None = None
    triaged: Triaged = field(default_factory=Triaged)
    is_documented: bool = False

    @property
    def input(self) -> str:
        """What the flow gets as `state["input"]`: the text, or with no text the names of the files."""
        return self.message.text or attachments.labels(self.files)

    @property
    def is_open_ended(self) -> bool:
        """Whether a further message could join it."""
        return bool(self.pieces) and debounce.is_open_ended(self.pieces)

    @property
    def needs_answer(self) -> bool:
        return self.intent not in ("solved", "thanks")

    def files_to_keep(self, settings: Settings) -> Sequence[Attachment]:
        """Return the attachments that staff may need a copy of. One with a secret in its name is left out."""
        if not settings.staff.channel:
            return ()
        return [file for file in self.message.attachments if masked(file.name, settings.memory.mask) == file.name]


class Intake:
    """Does the part of a turn's start that needs the platform or takes time, and so cannot be in a transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._reader = FileReader()

    async def gather(self, profile: Profile, adapter: Adapter, event: Event, message: Incoming) -> WholeMessage:
        user = await profile.identify(adapter, message.user)
        pieces = [Piece(event.id, message)] if debounce.applies(profile, message) else []
        if pieces and debounce.is_open_ended(pieces):
            pieces = await self._database.read(debounce.waiting_pieces, profile.settings, pieces[0])
            message = debounce.joined(pieces)
        earlier = await self._earlier(profile, adapter, message)
        if earlier and profile.services.intents.by_words(message.text).intent == "above":
            message = message.model_copy(update={"text": ""})  # it says no more than a bare mention does
        files: list[AttachedFile] = []
        images: list[Image] = []
        if message.attachments or any(line.attachments for line in earlier):
            earlier, files, images = await self._read_files(profile, adapter, message, earlier)
        text = message.text or (earlier[-1].text if earlier else "")
        recognised = await profile.services.recognise(text)
        language = recognised.language or language_of(text)
        if language:
            user = user.model_copy(update={"language": language})
        if user is not message.user:
            message = message.model_copy(update={"user": user})
        intent = recognised.intent if text else None
        triaged = Triaged()
        if intent in (None, "person", "upset") and _needs_triage(profile, message):
            triaged = await profile.triage(text, language)
        if triaged.wants_person:
            intent = "person"
        is_statement = intent is None and triaged.topic in ("other", "off topic") and not is_question(text)
        is_documented = is_statement and await _is_documented(profile, message)
        return WholeMessage(message, pieces, earlier, files, images, intent, triaged, is_documented)

    async def _earlier(self, profile: Profile, adapter: Adapter, message: Incoming) -> list[Incoming]:
        """Return what the message follows on and the history lacks: the thread so far, and what it replies to."""
        lines = await self._thread_before(adapter, message)
        replied_to = message.replies_to
        if replied_to:
            lines = [*(line for line in lines if line.id != replied_to.id), replied_to]
        found: list[Incoming] = []
        for line in lines:
            is_quoted = line is lines[-1] and not message.text and not message.attachments
            if await self._database.read(_is_to_add, message, line, line is replied_to, is_quoted):
                longest = LONGEST_FIRST_OR_LAST if line in (lines[0], lines[-1]) else LONGEST_EARLIER_LINE
                text = masked(line.text[: 2 * longest], profile.services.mask)[:longest]
                author = line.user if line.user.name else await profile.identify(adapter, line.user)
                found.append(line.model_copy(update={"text": text, "user": author}))
        return found

    async def _thread_before(self, adapter: Adapter, message: Incoming) -> list[Incoming]:
        """Return a thread's first post and its latest ones, if the bot is new to it.

        In a thread that it knows, a bare mention still needs the message before it.
        """
        is_mid_thread = message.addressed and message.sent and message.audience and not message.opens
        if not (is_mid_thread and isinstance(adapter, CanReadHistory)):
            return []
        is_known = await self._database.read(transcript.latest, message.conversation, 1)
        if is_known and (message.text or message.attachments or message.replies_to):
            return []
        try:
            async with asyncio.timeout(THREAD_SECONDS):
                thread = await adapter.thread_of(message)
        except Exception as error:
            log.warning("Cannot read what came before in %s: %s", message.place, describe(error))
            return []
        before = [line for line in thread if (line.text or line.attachments) and (line.sent or 0) < (message.sent or 0)]
        if is_known:
            return before[-1:]
        return before[:1] + before[1:][-EARLIER_LINES:]

    async def _read_files(
        self, profile: Profile, adapter: Adapter, message: Incoming, earlier: Sequence[Incoming]
    ) -> tuple[list[Incoming], list[AttachedFile], list[Image]]:
        """Read the message's files, and then those of the earlier lines, the latest first.

        The text of an earlier line's file is added to that line, so that it stays with its author.
        """
        wanted = Wanted(bool(profile.agents), profile.sees_images, profile.settings.limits, profile.services.mask)
        all_attachments = [each for line in [message, *reversed(earlier)] for each in line.attachments]
        read = await self._reader.read(adapter, all_attachments, wanted)
        files = read.files[: len(message.attachments)]
        rest = read.files[len(files) :]
        lines: list[Incoming] = []
        for line in reversed(earlier):
            own, rest = rest[: len(line.attachments)], rest[len(line.attachments) :]
            is_own = line.user.id == message.user.id
            files += [file if is_own else _unnamed(file) for file in own if "text" not in file]
            lines.insert(0, line.model_copy(update={"text": attachments.with_files(line.text, own)}))
        return lines, files, read.images


def _needs_triage(profile: Profile, message: Incoming) -> bool:
    """Whether anything depends on it: a hand-over, whether the bot speaks at all, or whether a question is a gap."""
    settings = profile.settings
    if settings.staff.channel or settings.for_place(message.place).answer == "questions":
        return True
    return profile.services.index is not None and len(message.text) <= LONGEST_CHATTER


async def _is_documented(profile: Profile, message: Incoming) -> bool:
    """Whether a document or a saved answer is about a new post in a channel where the bot takes questions unasked.

    Most problems are told in words that no pattern knows, and with no question mark.
    """
    takes_questions = profile.settings.for_place(message.place).answer == "questions"
    if not (takes_questions and message.opens and message.text) or message.addressed:
        return False
    try:
        return not (await profile.services.search(message.text, place=message.place)).declined
    except ServiceError:  # the turn then meets the same outage, and leaves the message to staff
        return True


def _unnamed(file: AttachedFile) -> AttachedFile:
    """Keep only the suffix of another person's file name, because the asker's run is not erased with that person."""
    return {**file, "name": f"…{PurePosixPath(file['name']).suffix}"}


def _is_to_add(connection: Connection, message: Incoming, line: Incoming, is_replied_to: bool, is_quoted: bool) -> bool:
    """Whether an earlier message is to be added to the history.

    One that has had a turn is there already, or has been erased. It is added again only if the customer points at it
    from another conversation.
    """
    if is_left_out(connection, line):
        return False
    if transcript.has_copy(connection, message.conversation, line.id):
        return is_quoted
    event = inbox.find(connection, line.id)
    if event is None or inbox.UNADDRESSED in event.body:
        return True
    return is_replied_to and "ignored" not in event.body and (is_quoted or event.lane != message.conversation)


def is_left_out(connection: Connection, line: Incoming) -> bool:
    """Whether the author of an earlier message is blocked, or has been forgotten since writing it."""
    return is_erased(connection, line) or flags.is_blocked(connection, line.user.id)


def is_erased(connection: Connection, message: Incoming, clock_offset: float = 0) -> bool:
    """Whether a message that comes late was written before its author was forgotten."""
    erased = tombstones.time_of(connection, "person", message.user.id)
    return erased is not None and message.sent is not None and message.sent - clock_offset < erased
