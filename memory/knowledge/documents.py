"""Finds and reads the documents in the configured folders."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...config.errors import ConfigError
from ...config.textfiles import UnreadableFile, read_text

SUFFIXES = (".md", ".markdown", ".txt")


@dataclass(frozen=True)
class File:
    """`source` is the name that citations use: the path under the documents folder."""

    source: str
    path: Path


def require_folders(folders: Sequence[Path]) -> None:
    for folder in folders:
        if not folder.is_dir():
            raise ConfigError(f"rag.documents: {folder} is not a folder. Create it, or correct the path.")


def list_files(folders: Sequence[Path]) -> list[File]:
    """Raises if a folder cannot be listed, because its documents would otherwise look removed."""
    require_folders(folders)
    files: dict[str, File] = {}
    for folder in folders:
        for parent, subfolders, names in os.walk(folder, onerror=_refuse):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            for path in sorted(Path(parent, name) for name in names if not name.startswith((".", "~$"))):
                source = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
                while source in files:
                    source = f"{folder.name}/{source}"
                files[source] = File(source, path)
    return list(files.values())


def _refuse(error: OSError) -> None:
    raise ConfigError(f"rag.documents: cannot list {error.filename} ({error.strerror}). Check its permissions.")


def read(file: File, limit: int) -> str:
    if file.path.suffix.lower() not in SUFFIXES:
        raise UnreadableFile(f"is not a kind that sayso reads. Save it as one of {', '.join(SUFFIXES)}.")
    text = read_text(file.path, limit, "limits.document_bytes")
    if not text.strip():
        raise UnreadableFile("is empty.")
    return text


def fingerprint(folders: Sequence[Path]) -> list[tuple[str, int, int]]:
    """Changes when any file does, and is cheap enough to poll."""
    stats = [(file.source, file.path.stat()) for file in list_files(folders) if file.path.exists()]
    return [(source, stat.st_mtime_ns, stat.st_size) for source, stat in stats]
