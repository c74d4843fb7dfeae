"""Lists the documents in the configured folders."""

import asyncio
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from ....config.errors import ConfigError, SaysoError
from ....config.schema.rag import DocumentSet
from ....config.textfiles import UnreadableFile, read_bytes
from .parser_process import ParserProcess
from .parsers import Document, parse, require_known
from .source import DocumentRef, DocumentSource


class FolderSource(DocumentSource):
    """The files in a local folder and its subfolders."""

    is_watched = True

    def check(self) -> None:
        if not Path(self.entry.location).is_dir():
            raise ConfigError(f"rag.documents: {self.entry.location} is not a folder. Create it, or correct the path.")

    async def documents(self, parser: ParserProcess) -> list[DocumentRef]:
        return await asyncio.to_thread(self._list, parser)

    def fingerprint(self) -> object:
        with suppress(SaysoError):
            return [(path, _stamp(path)) for path in self._files()]
        return None

    def _list(self, parser: ParserProcess) -> list[DocumentRef]:
        for other in self._all_folders():
            if other.channels and other != self.entry and not Path(other.location).is_dir():
                raise SaysoError(
                    f"it is not read while {other.location} is missing, as those internal pages may be in it"
                )
        found: list[DocumentRef] = []
        for path in self._files():
            name = os.fsencode(path.relative_to(self.entry.location).as_posix()).decode(errors="replace")
            read = partial(_read, path, self.settings.limits.document_bytes, parser)
            found.append(DocumentRef(name, _stamp(path), read))
        return found

    def _all_folders(self) -> list[DocumentSet]:
        return [entry for entry in self.settings.rag.documents if not entry.scheme]

    def _files(self) -> list[Path]:
        """The folder's files, without hidden ones and without those of other entries.

        A subfolder that is an entry of its own belongs only to that entry, so internal pages may lie inside the
        public ones. A symbolic link into such a folder is left out too.
        """
        folder = Path(self.entry.location)
        claimed = [Path(entry.location).resolve() for entry in self._all_folders()]
        internal = {Path(entry.location).resolve() for entry in self._all_folders() if entry.channels}
        internal.discard(folder.resolve())
        files: list[Path] = []
        for parent, subfolders, names in os.walk(folder, onerror=_refuse):
            visible = [name for name in subfolders if not name.startswith((".", "__MACOSX"))]
            subfolders[:] = sorted(name for name in visible if Path(parent, name).resolve() not in claimed)
            for path in sorted(Path(parent, name) for name in names if not name.startswith((".", "~$"))):
                if not path.is_symlink() or internal.isdisjoint(path.resolve().parents):
                    files.append(path)
        return files


def _refuse(error: OSError) -> None:
    raise SaysoError(f"cannot list {error.filename} ({error.strerror})")


def _stamp(path: Path) -> str:
    """Return a value that changes when the file does, or an empty string if the file cannot be examined."""
    with suppress(OSError):
        stat = path.stat()
        return f"{stat.st_mtime_ns}:{stat.st_ctime_ns}:{stat.st_size}"
    return ""


async def _read(path: Path, limit: int, parser: ParserProcess) -> Document:
    require_known(path.suffix)
    if path.exists() and not path.is_file():  # reading a pipe would never end
        raise UnreadableFile("is not an ordinary file.")
    data = await asyncio.to_thread(read_bytes, path, limit, "limits.document_bytes")
    return await parser.run(len(data), parse, path.suffix, data, limit)
