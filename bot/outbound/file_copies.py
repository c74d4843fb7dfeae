"""Copies a customer's file to staff, who may have no other way to open it."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing

from ...adapters.adapter import Adapter, CanFetchFiles, CanUpload, Poster, TryLater, Undeliverable
from ...adapters.downloads import too_large
from ...config.errors import describe
from ...config.schema.settings import Settings
from ...config.textfiles import UnreadableFile
from ...memory.attachments import plain_name
from ...memory.knowledge.ingest.parser_process import ParserProcess
from ...memory.messages import Attachment, Outgoing
from ...memory.queues.outbox import OutboxEntry

TRIES = 3  # the thread's later messages wait behind it
SECONDS = 60
AT_ONCE = 2  # each is held in memory, and may take a process


class FileCopier:
    """Posts files with `poster`. `sources` are the adapters from which they can be fetched, by platform."""

    def __init__(self, poster: Poster, sources: Mapping[str, Adapter]) -> None:
        self._poster = poster
        self._sources = sources
        self._copying = asyncio.Semaphore(AT_ONCE)

    async def send(self, settings: Settings, entry: OutboxEntry, attempt: int) -> str:
        """Post the entry's file, or if that cannot be done, a line that says why. Returns the id of the post."""
        attachment = Attachment.model_validate(entry.target["attachment"])
        try:
            async with self._copying, asyncio.timeout(SECONDS):
                return await self._copy(settings, entry, attachment)
        except Exception as error:
            is_final = isinstance(error, Undeliverable | UnreadableFile) or attempt >= TRIES
            if isinstance(error, TryLater) or not is_final:
                raise
            why = f"It {error}" if isinstance(error, UnreadableFile) else describe(error)
        text = f"The file {plain_name(attachment.name)} could not be copied here. {why}\n"
        text += "Open the conversation, or ask for it another way."
        return await self._poster.post(entry.lane, Outgoing(text=text, verbatim=True), f"{entry.key}-0")

    async def _copy(self, settings: Settings, entry: OutboxEntry, attachment: Attachment) -> str:
        from ...memory.knowledge.ingest import attached

        limits = settings.limits
        source = self._sources.get(entry.target["platform"])
        if not (isinstance(source, CanFetchFiles) and isinstance(self._poster, CanUpload)):
            raise Undeliverable("The platform cannot pass files on.")
        if attachment.size > limits.attachment_bytes:
            raise too_large(limits.attachment_bytes)
        data = await source.fetch(attachment, limits.attachment_bytes)
        if attached.is_plain_text(data):  # masking a long log takes seconds, and a thread would hold up the others
            async with aclosing(ParserProcess(limits.document_seconds, limits.document_memory_bytes)) as process:
                data = await process.run(len(data), attached.masked_copy, data, list(settings.memory.mask))
        return await self._poster.upload(entry.lane, plain_name(attachment.name), data, f"{entry.key}-f")
