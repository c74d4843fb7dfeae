"""Lists the documents in the configured folders."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ....config.errors import ConfigError, SaysoError
from ....config.schema.rag import DocumentSet
from ....config.textfiles import UnreadableFile, read_bytes
from .parser_process import ParserProcess
from .parsers import Document, DocumentRef, parse, require_known


def require_folders(sets: Sequence[DocumentSet]) -> None:
    for each in sets:
        if not each.is_site and not Path(each.location).is_dir():
            raise ConfigError(f"rag.documents: {each.location} is not a folder. Create it, or correct the path.")


def _files(folder: Path, sets: Sequence[DocumentSet]) -> list[Path]:
    """A folder that is a set of its own belongs only to that, so internal pages may lie inside the public ones."""

    def refuse(error: OSError) -> None:
        raise SaysoError(f"cannot list {error.filename} ({error.strerror})")

    claimed = [Path(each.location).resolve() for each in sets if not each.is_site]
    own, files = folder.resolve(), list[Path]()
    limited = [path for each, path in zip((e for e in sets if not e.is_site), claimed, strict=True) if each.channels]
    for parent, subfolders, names in os.walk(folder, onerror=refuse):
        subfolders[:] = sorted(
            n for n in subfolders if not n.startswith((".", "__MACOSX")) and Path(parent, n).resolve() not in claimed
        )
        for path in sorted(Path(parent, name) for name in names if not name.startswith((".", "~$"))):
            leads_into_limited = path.is_symlink() and any(o != own and o in path.resolve().parents for o in limited)
            files += [] if leads_into_limited else [path]
    return files


def list_folder(
    folder: DocumentSet, sets: Sequence[DocumentSet], limit: int, parser: ParserProcess
) -> list[DocumentRef]:
    """Raises if it cannot be listed, because its documents would otherwise look removed."""
    root = Path(folder.location)
    for other in sets:
        if other.channels and other != folder and not other.is_site and not Path(other.location).is_dir():
            raise SaysoError(f"it is not read while {other.location} is missing, as those internal pages may be in it")
    return [
        DocumentRef(
            os.fsencode(path.relative_to(root).as_posix()).decode(errors="replace"),
            _stamp(path),
            partial(_read, path, limit, parser),
        )
        for path in _files(root, sets)
    ]


def _stamp(path: Path) -> str:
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


def fingerprint(sets: Sequence[DocumentSet]) -> list[object]:
    """Changes when any file does, and is cheap enough to poll."""
    stamps: list[object] = []
    for each in sets:
        with suppress(SaysoError):
            stamps += [] if each.is_site else [(path, _stamp(path)) for path in _files(Path(each.location), sets)]
    return stamps
