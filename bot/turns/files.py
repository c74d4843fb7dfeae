"""Fetches the files that came with a message, and reads their text or prepares their images."""

import asyncio
import logging
import re
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ...adapters.adapter import Adapter, CanFetchFiles
from ...adapters.downloads import too_large
from ...config.errors import describe
from ...config.schema.settings import Limits
from ...config.textfiles import UnreadableFile
from ...memory.attachments import plain_name
from ...memory.checkpoints import AttachedFile
from ...memory.knowledge.ingest.parser_process import ParserProcess
from ...memory.masking import masked
from ...memory.messages import Attachment, Image

SECONDS = 30  # for all of a message's files
AT_ONCE = 2  # messages whose files are parsed, since each takes a process

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")

log = logging.getLogger(__name__)


@dataclass
class Files:
    """What was read of some attachments, in their order, and the images among them."""

    files: list[AttachedFile] = field(default_factory=list[AttachedFile])
    images: list[Image] = field(default_factory=list[Image])


@dataclass(frozen=True)
class Wanted:
    """What the bot can make use of, and within which limits. `mask` has the operator's patterns for secrets."""

    text: bool
    images: bool
    limits: Limits
    mask: Sequence[re.Pattern[str]]


class FileReader:
    """Reads attachments. One that cannot be read is named, with the reason."""

    def __init__(self) -> None:
        self._parsing = asyncio.Semaphore(AT_ONCE)

    async def read(self, adapter: Adapter, attachments: Sequence[Attachment], wanted: Wanted) -> Files:
        found = Files()
        limits = wanted.limits
        deadline = asyncio.get_running_loop().time() + SECONDS
        for number, attachment in enumerate(attachments):
            name = plain_name(masked(attachment.name, wanted.mask))
            try:
                if number >= limits.attachments:
                    raise UnreadableFile(f"is past the limit of {limits.attachments} files (limits.attachments).")
                async with asyncio.timeout_at(deadline):
                    content = await self._content(adapter, attachment, wanted)
            except TimeoutError:
                found.files.append({"name": name, "problem": f"took over {SECONDS} s to read."})
            except Exception as error:
                log.info("An attached file was not read: it %s", describe(error))
                found.files.append({"name": name, "problem": describe(error)})
            else:
                if isinstance(content, Image):
                    found.images.append(content)
                    found.files.append({"name": name, "is_image": True})
                else:
                    found.files.append({"name": name, "text": content})
        return found

    async def _content(self, adapter: Adapter, attachment: Attachment, wanted: Wanted) -> str | Image:
        from ...memory.knowledge.ingest import attached

        limits = wanted.limits
        suffix = PurePosixPath(attachment.name).suffix.lower()
        is_image = attachment.media_type.startswith("image/") or suffix in _IMAGE_SUFFIXES
        if not isinstance(adapter, CanFetchFiles):
            raise UnreadableFile("cannot be fetched from this platform.")
        if is_image and not wanted.images:
            raise UnreadableFile("is an image, and the bot has no model that sees images.")
        if not wanted.text:
            raise UnreadableFile("is of no use to a flow that has no agent.")
        if attachment.media_type.startswith(("audio/", "video/")):
            raise UnreadableFile("is a recording.")
        if attachment.size > limits.attachment_bytes:
            raise too_large(limits.attachment_bytes)
        data = await adapter.fetch(attachment, limits.attachment_bytes)
        parser = ParserProcess(limits.document_seconds, limits.document_memory_bytes)
        async with self._parsing, aclosing(parser):
            if is_image:
                return await parser.run(len(data), attached.image_of, data)
            arguments = (suffix, data, limits.document_bytes, limits.attachment_characters, list(wanted.mask))
            return await parser.run(len(data), attached.text_of, *arguments)
