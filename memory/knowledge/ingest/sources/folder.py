"""Lists the documents in a folder."""

import asyncio
import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from .....config.errors import ConfigError, SaysoError
from .....config.schema.rag import DocumentSet
from .....config.textfiles import UnreadableFile, read_bytes
from ...passages import digest
from ..document import Document
from ..formats import parse, require_known
from ..parser_process import ParserProcess
from ..static_sites.projects import project_of
from ..static_sites.site import StaticSite, glance_at, stamp_of
from .base import EXCLUDED, DocumentRef, DocumentSource, withheld

_NEVER_DOCUMENTS = ("__MACOSX", "node_modules", "__pycache__", "Thumbs.db", "desktop.ini", "_category_")


class FolderSource(DocumentSource):
    """The files in a local folder and its subfolders."""

    is_watched = True
    keys = ("base_url", "generator")

    @property
    def folder(self) -> Path:
        return Path(os.path.abspath(self.entry.location))

    @property
    def top(self) -> Path | None:
        """The folder outside which nothing may be read, if there is one."""
        return None

    def check(self) -> None:
        if not self.folder.is_dir():
            raise ConfigError(f"rag.documents: {self.entry.location} is not a folder. Create it, or correct the path.")

    async def documents(self, parser: ParserProcess) -> list[DocumentRef]:
        for other in self._all_folders():
            if other.channels and other != self.entry and not Path(other.location).is_dir():
                raise SaysoError(
                    f"it is not read while {other.location} is missing, as those internal pages may be in it"
                )
        return await self._refs(parser)

    def fingerprint(self) -> object:
        with suppress(SaysoError):
            return self._survey()[1]
        return None

    async def _refs(self, parser: ParserProcess) -> list[DocumentRef]:
        site, files = await asyncio.to_thread(self._survey)
        found: list[DocumentRef] = []
        for path, name, stamp, why_not in files:
            read = partial(self._read, path, site, parser)
            found.append(withheld(name, why_not) if why_not else DocumentRef(name, stamp, read))
        return found

    def _survey(self) -> tuple[StaticSite, list[tuple[Path, str, str, str]]]:
        """Return the site, and each file with its name, its stamp and, if it is left out, the reason."""
        files = self._files()
        base_url = f"{self.entry.base_url.rstrip('/')}/" if self.entry.base_url else ""
        project = project_of(self.folder, list(files), self.entry.generator, base_url, self.top)
        site = replace(project.site, closed=tuple(sorted(self._closed_folders())))
        unpublished = project.unpublished()
        # A page's links depend on the addresses that other pages set for themselves.
        addresses = [
            (name, own) for path, name in files.items() if base_url and (own := glance_at(path).address_settings)
        ]
        shared = digest(site, addresses)
        found: list[tuple[Path, str, str, str]] = []
        for path, name in files.items():
            if path in project.configs:
                continue
            own = stamp_of(path)
            stamp = own and " ".join([own, shared, *map(stamp_of, site.partials_of(path))])
            why_not = EXCLUDED if self.excludes(name) else unpublished(path)
            found.append((path, name, stamp, why_not))
        return site, found

    def _all_folders(self) -> list[DocumentSet]:
        return [entry for entry in self.settings.rag.documents if not entry.scheme]

    def _closed_folders(self) -> set[Path]:
        """Return the other folders that are limited to channels."""
        own = self.folder.resolve()
        limited = [entry for entry in self._all_folders() if entry.channels]
        return {Path(entry.location).resolve() for entry in limited} - {own, *own.parents}

    def _files(self) -> dict[Path, str]:
        """The folder's files with their names, without hidden ones and without those of other entries.

        A subfolder that is an entry of its own belongs only to that entry, so internal pages may lie inside the
        public ones. A symbolic link into such a folder is left out too.
        """
        claimed = [Path(entry.location).resolve() for entry in self._all_folders()]
        closed = self._closed_folders()
        files: dict[Path, str] = {}
        for parent, subfolders, names in os.walk(self.folder, onerror=_refuse):
            visible = filter(_may_be_a_document, subfolders)
            subfolders[:] = sorted(name for name in visible if Path(parent, name).resolve() not in claimed)
            for path in sorted(Path(parent, name) for name in filter(_may_be_a_document, names)):
                if not path.is_symlink() or self._may_follow(Path(os.path.realpath(path)), closed):
                    files[path] = os.fsencode(path.relative_to(self.folder).as_posix()).decode(errors="replace")
        return files

    def _may_follow(self, target: Path, closed: set[Path]) -> bool:
        return closed.isdisjoint(target.parents) and (self.top is None or self.top.resolve() in target.parents)

    async def _read(self, path: Path, site: StaticSite, parser: ParserProcess) -> Document:
        require_known(path.suffix)
        if path.exists() and not path.is_file():  # reading a pipe would never end
            raise UnreadableFile("is not an ordinary file.")
        reading = self.reading(site.address_of(path), path=path, site=site)
        data = await asyncio.to_thread(read_bytes, path, reading.limit, "limits.document_bytes")
        return await parser.run(len(data), parse, path.suffix, data, reading)


def _may_be_a_document(name: str) -> bool:
    return not name.startswith((".", "~$", *_NEVER_DOCUMENTS))


def _refuse(error: OSError) -> None:
    raise SaysoError(f"cannot list {error.filename} ({error.strerror})")
