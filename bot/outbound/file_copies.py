"""Copies a customer's file to staff, who may have no other way to open it."""

import asyncio
from collections.abc import Mapping

from ...adapters.adapter import Adapter, CanFetchFiles, CanUpload, Poster, TryLater, Undeliverable
from ...adapters.downloads import too_large
from ...config.errors import describe
from ...config.schema.settings import Settings
from ...config.textfiles import UnreadableFile
from ...memory.attachments import plain_name
from ...memory.masking import masked
from ...memory.messages import Attachment, Outgoing
from ...memory.queues.outbox import OutboxEntry

TRIES = 3  # the thread's later messages wait behind it
SECONDS = 60


async def send(
    poster: Poster, sources: Mapping[str, Adapter], settings: Settings, entry: OutboxEntry, attempt: int
) -> str:
    """Post the entry's file, or if that cannot be done, a line that says why. Returns the id of the post."""
    attachment = Attachment.model_validate(entry.target["attachment"])
    name = plain_name(attachment.name)
    source = sources.get(entry.target["platform"])
    try:
        if not (isinstance(source, CanFetchFiles) and isinstance(poster, CanUpload)):
            raise Undeliverable("The platform cannot pass files on.")
        if attachment.size > settings.limits.attachment_bytes:
            raise too_large(settings.limits.attachment_bytes)
        async with asyncio.timeout(SECONDS):
            data = await source.fetch(attachment, settings.limits.attachment_bytes)
            data = await asyncio.to_thread(_without_secrets, data, settings)
            return await poster.upload(entry.lane, name, data, f"{entry.key}-f")
    except Exception as error:
        is_final = isinstance(error, Undeliverable | UnreadableFile) or attempt >= TRIES
        if isinstance(error, TryLater) or not is_final:
            raise
        why = f"It {error}" if isinstance(error, UnreadableFile) else describe(error)
        text = f"The file {name} could not be copied here. {why}\nOpen the conversation, or ask for it another way."
        return await poster.post(entry.lane, Outgoing(text=text, verbatim=True), f"{entry.key}-0")


def _without_secrets(data: bytes, settings: Settings) -> bytes:
    """Mask the secrets in a text file, and leave its other bytes as they are. Any other file cannot be masked."""
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    if encoding == "utf-8" and (b"\0" in data or data.startswith(b"%PDF")):
        return data
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    return masked(data.decode(encoding, errors), settings.memory.mask).encode(encoding, errors)
