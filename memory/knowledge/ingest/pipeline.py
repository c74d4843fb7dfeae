"""Brings the passages in SQL up to date with the documents. Their vectors are made afterwards."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from urllib.parse import unquote

from ....config.errors import SaysoError, describe
from ....config.schema.settings import Settings
from ....config.textfiles import OverBudget, UnreadableFile
from ....config.unicode import well_formed
from ...database import Database
from ...http import ServiceError
from ...records import document_sets
from .. import passages
from ..passages import Passage, StoredDocument
from .chunking import chunks_of
from .document import Document, Withheld
from .parser_process import ParserProcess
from .recutting import carry_retractions
from .report import Report, remarks
from .sources import sources_of
from .sources.base import DocumentRef, DocumentSource

READERS_VERSION = 2  # raise it when a format's reader or the cutting changes, so that all is read again
AT_A_TIME = 4
IN_ONE_COMMIT = 50

Progress = Callable[[int, int], None]
_Read = tuple[StoredDocument, list[Passage] | None]
"""A document as it is to be stored, with its passages if they have changed."""


@dataclass(eq=False)
class _Set:
    """One entry of `rag.documents` during an ingest. `shape` covers the settings that its passages depend on."""

    origin: DocumentSource
    shape: str
    known: dict[str, StoredDocument]
    listed: dict[str, DocumentRef] = field(default_factory=dict[str, DocumentRef])
    skipped: dict[str, UnreadableFile] = field(default_factory=dict[str, UnreadableFile])
    failed: dict[str, str] = field(default_factory=dict[str, str])
    problem: str = ""
    notice: tuple[str, ...] = ()
    """The passages of its notice of maintenance, if it shows one."""


class Ingest:
    """One pass over all sources. Documents are committed in small groups, so an interruption loses little.

    The caller keeps `over_budget` between passes. It says why each document that took too much time or memory was
    skipped, by its source and stamp.
    """

    def __init__(
        self,
        database: Database,
        embedder_name: str,
        settings: Settings,
        progress: Progress,
        over_budget: dict[tuple[str, str], str],
    ) -> None:
        self._parser = ParserProcess(settings.limits.document_seconds, settings.limits.document_memory_bytes)
        self._over_budget = over_budget
        self._database = database
        self._embedder_name = embedder_name
        self._settings = settings
        self._progress = progress
        self._report = Report()
        self._kept: set[str] = set()
        self._turns = asyncio.Semaphore(AT_A_TIME)
        self._done = self._total = 0
        self.changes = 0
        """How many writes of documents it has begun. Each raises the index's version by one."""

    async def run(self, only_watched: bool) -> Report:
        """Index new and changed documents, and remove those that are gone.

        With `only_watched`, sources such as sites are not read, and keep what was indexed of them.
        """
        self._known = await self._database.read(passages.stored_documents)
        sets = [self._set_for(origin) for origin in sources_of(self._settings)]
        read = [each for each in sets if each.origin.is_watched or not only_watched]
        self._kept = {source for each in sets if each not in read for source in each.known}
        async with aclosing(self._parser), AsyncExitStack() as stack:
            taken = set(self._kept)
            for each in read:
                stack.push_async_callback(each.origin.aclose)
                await self._list(each, taken)
            self._total = sum(len(each.listed) for each in read)
            for each in read:
                await self._index_all(each)
        await self._remove_the_rest()
        await self._record(read, [each.origin.entry.label for each in sets])
        self._progress(self._total, self._total)
        return self._report

    def _set_for(self, origin: DocumentSource) -> _Set:
        name = origin.entry.name
        shape = passages.digest(name, self._settings.rag.chunk_size, self._embedder_name, READERS_VERSION)
        known = {source: stored for source, stored in self._known.items() if stored.collection == name}
        origin.memos = {source: each.memo if each.memo.get("shape") == shape else {} for source, each in known.items()}
        return _Set(origin, shape, known)

    async def _list(self, each: _Set, taken: set[str]) -> None:
        """List a set's documents, each under a name that no other has. A set that fails or is empty keeps its index."""
        try:
            found = await each.origin.documents(self._parser)
            if not found:
                raise SaysoError("it holds no documents")
        except (SaysoError, LookupError, TypeError, AttributeError) as error:
            each.problem = _in_words(error)
            self._kept |= each.known.keys()
            taken |= each.known.keys()
            return
        for item in found:
            source = item.source
            while source in taken:
                source = f"{PurePosixPath(each.origin.entry.location).name}/{source}"
            taken.add(source)
            each.listed[source] = item

    async def _index_all(self, each: _Set) -> None:
        unread: list[str] = []
        for source, item in each.listed.items():
            stored = each.known.get(source)
            if stored and item.stamp and stored.stamp == passages.digest(item.stamp, each.shape):
                self._note(stored, self._report.unchanged)
                self._done += 1
            else:
                unread.append(source)
        for start in range(0, len(unread), IN_ONE_COMMIT):
            async with asyncio.TaskGroup() as group:
                tasks = [
                    group.create_task(self._read_or_skip(each, one)) for one in unread[start : start + IN_ONE_COMMIT]
                ]
            read = [result for task in tasks if (result := task.result())]
            await self._store(each, await self._without_maintenance_pages(each, read))
        is_out_of_order = not each.origin.is_watched and each.listed and each.skipped.keys() == each.listed.keys()
        if is_out_of_order and not any(isinstance(why, Withheld) for why in each.skipped.values()):
            each.problem = "none of its pages can be read"
            self._kept |= each.known.keys()

    async def _without_maintenance_pages(self, each: _Set, read: list[_Read]) -> list[_Read]:
        """Leave out the pages that show a notice of maintenance: one text, into which most pages have changed."""
        if not each.origin.has_maintenance_pages:
            return read
        texts = {stored.source: tuple(part.text for part in parts) for stored, parts in read if parts}
        changed = {source: text for source, text in texts.items() if source in each.known}
        if len(set(changed.values())) == 1 and 2 * len(changed) > min(len(each.known), IN_ONE_COMMIT):
            before = await self._database.read(passages.texts_of, changed)
            if len({text for _, text in before}) * len(changed) > len(before):  # or they were copies all along
                each.notice = next(iter(changed.values()))
        notices = [source for source, text in texts.items() if text == each.notice]
        each.failed |= dict.fromkeys(notices, "now shows the same text as other pages, as during maintenance")
        self._kept.update(notices)
        return [one for one in read if one[0].source not in notices]

    async def _read_or_skip(self, each: _Set, source: str) -> _Read | None:
        item = each.listed[source]
        try:
            if (source, item.stamp) in self._over_budget:
                raise OverBudget(self._over_budget[source, item.stamp])
            async with self._turns:
                return await self._read(each, source, item)
        except UnreadableFile as error:
            each.skipped[source] = error
            if isinstance(error, OverBudget) and item.stamp:
                self._over_budget[source, item.stamp] = str(error)
        except (SaysoError, LookupError, TypeError, AttributeError) as error:
            each.failed[source] = _in_words(error).removeprefix("it ")
            self._kept.add(source)
        finally:
            self._done += 1
        return None

    async def _read(self, each: _Set, source: str, item: DocumentRef) -> _Read:
        document = await item.read()
        known = each.known.get(source)
        stamp = item.stamp and passages.digest(item.stamp, each.shape)
        if document is None:
            if known is None:
                raise ServiceError("was not sent by its server.")
            return replace(known, stamp=stamp), None
        stamp = "" if document.is_volatile else stamp
        memo = document.memo | {"shape": each.shape}
        digest = passages.digest(document, each.shape)
        if known and known.digest == digest:
            return replace(known, stamp=stamp, memo=memo), None
        self._progress(self._done, self._total)
        title, parts = await self._passages_of(source, document)
        notes = [_storable(note) for note in document.notes]
        name = each.origin.entry.name
        return StoredDocument(source, name, title, document.link, stamp, digest, time.time(), notes, memo), parts

    async def _passages_of(self, source: str, document: Document) -> tuple[str, list[Passage]]:
        name = PurePosixPath(unquote(source) if "://" in source else source).stem.replace("-", " ").replace("_", " ")
        size = sum(len(part.text) for part in document.parts)
        title, chunks = await self._parser.run(size, chunks_of, document, name, self._settings.rag.chunk_size)
        parts: dict[str, Passage] = {}
        for chunk in chunks:
            heading, text = _storable(chunk.heading), _storable(chunk.text)
            key = passages.digest(source, heading, text, self._embedder_name)
            parts.setdefault(key, Passage(key, source, heading, text, chunk.page, chunk.link))
        return _storable(title), list(parts.values())

    async def _store(self, each: _Set, read: list[_Read]) -> None:
        report = self._report
        changed = [(stored, parts) for stored, parts in read if parts is not None]
        restamped = [stored for stored, parts in read if parts is None and stored != each.known[stored.source]]
        has_this_shape = each.origin.memos.get
        recut = [part for stored, parts in changed if not has_this_shape(stored.source) for part in parts]
        if recut and self._known:
            await self._database.write(carry_retractions, recut)
        if changed:
            self.changes += 1
            await self._database.write(passages.replace_documents, changed, self._embedder_name)
        if restamped:
            await self._database.write(passages.restamp, restamped)
        for stored, parts in read:
            is_new = stored.source not in self._known
            self._note(stored, report.unchanged if parts is None else report.added if is_new else report.changed)

    def _note(self, stored: StoredDocument, outcome: list[str]) -> None:
        outcome.append(stored.source)
        self._kept.add(stored.source)
        if stored.notes:
            self._report.notes[stored.source] = stored.notes

    async def _remove_the_rest(self) -> None:
        removed = self._report.removed = sorted(self._known.keys() - self._kept)
        for start in range(0, len(removed), IN_ONE_COMMIT):
            self.changes += 1
            await self._database.write(passages.remove_documents, removed[start : start + IN_ONE_COMMIT])

    async def _record(self, read: list[_Set], all_locations: list[str]) -> None:
        """Add what each set has skipped or failed at to the report, and store it for the console."""
        kept = "What was indexed of it is kept."
        states: list[document_sets.Sync] = []
        for each in read:
            location = each.origin.entry.label
            problems = [f"{line}. {kept}" for line in remarks("", each.failed.items())]
            if each.problem:
                problems.append(f"{location}: {each.problem}. {kept}")
            skipped = {source: _storable(str(each.skipped[source])) for source in each.listed if source in each.skipped}
            self._report.problems += problems
            self._report.skipped |= skipped
            states.append(document_sets.Sync(location, time.time(), problems, skipped))
        await self._database.write(document_sets.record, states, all_locations)


def _in_words(error: Exception) -> str:
    problem = describe(error).rstrip(".")
    if not isinstance(error, SaysoError):  # the answer of a service lacks a field
        return f"it gave an answer that cannot be used ({problem})"
    return f"it {problem}" if isinstance(error, ServiceError | UnreadableFile) else problem


def _storable(text: str) -> str:
    return well_formed(text).replace("\0", "")
