"""Opens an export of old chats, which is a zip file, a folder or one JSON file. Each platform reads its own format."""

import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from ..config.errors import ConfigError, describe
from ..config.textfiles import MEGABYTE, UnreadableFile, decode_text, read_bytes
from ..memory.messages import Incoming

LARGEST_FILE = 500 * MEGABYTE
START = 20_000  # bytes, which show a file's format

NOT_BY_A_PERSON = "from bots, or notices"


@dataclass
class Exported:
    """The messages that people wrote, and how many others were left out, by reason.

    `unplaced` counts those whose channel the export does not name. They are treated as direct messages.
    """

    messages: list[Incoming] = field(default_factory=list[Incoming])
    left_out: Counter[str] = field(default_factory=Counter[str])
    unplaced: int = 0

    def add(self, message: Incoming | None) -> bool:
        """Add a message, or count it as left out. Returns whether it was added."""
        if message and message.text:
            self.messages.append(message)
            return True
        self.left_out["with no text" if message else NOT_BY_A_PERSON] += 1
        return False


@dataclass(frozen=True)
class Export:
    """The JSON files of an export. `chosen` are those to import, and `readers` also has the lists beside them."""

    chosen: list[PurePosixPath]
    readers: Mapping[PurePosixPath, Callable[[], bytes]]

    def start_of(self, file: PurePosixPath) -> str:
        """Return the first characters of a file, as far as they are ASCII, whatever its encoding."""
        with self.reading(file):
            return self.readers[file]()[:START].replace(b"\0", b"").decode("ascii", "ignore")

    def load(self, file: PurePosixPath) -> Any:
        with self.reading(file):
            return json.loads(decode_text(self.readers[file]()))

    @contextmanager
    def reading(self, file: PurePosixPath, item: int | None = None) -> Generator[None]:
        """Turn what goes wrong with a file, or with one of its messages, into an error that names it."""
        where = f"{file}, message {item}" if item else str(file)
        try:
            yield
        except UnreadableFile as error:
            raise ConfigError(f"this file {error}", where) from None
        except (json.JSONDecodeError, RecursionError, zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise ConfigError(f"this file is cut off or damaged ({describe(error)}). Export it again.", where) from None
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            what = f"has no {error}" if isinstance(error, KeyError) else "is not as the export wrote it"
            raise ConfigError(f"this {what}. Export it again.", where) from None


@contextmanager
def opened(path: Path) -> Generator[Export]:
    if path.is_file() and (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)):
        with _zip_file(path) as archive:
            members = {PurePosixPath(path, each.filename.replace("\\", "/")): each for each in archive.infolist()}
            readers = {name: partial(_unzipped, archive, each) for name, each in members.items() if _is_json(name)}
            yield Export(sorted(readers), readers)
        return
    path = path.absolute()
    chosen = sorted(filter(_is_json, filter(Path.is_file, path.rglob("*")))) if path.is_dir() else [path]
    # A channel's folder, or one of its days, may be named inside a whole export.
    beside = [file for folder in path.parents[:2] for file in folder.glob("*s.json")]
    files = {PurePosixPath(file): partial(read_bytes, file, LARGEST_FILE, None) for file in [*chosen, *beside]}
    yield Export([PurePosixPath(file) for file in chosen], files)


def _is_json(file: Path | PurePosixPath) -> bool:
    return file.suffix.lower() == ".json" and not file.name.startswith("._")  # macOS adds such a twin for each file


def _zip_file(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")  # Slack does not mark its names as UTF-8
    except (zipfile.BadZipFile, UnicodeDecodeError, OSError) as error:
        fix = "Download it again, or unpack it and name the folder."
        raise ConfigError(f"this zip file does not open ({describe(error)}). {fix}", str(path)) from None


def _unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > LARGEST_FILE:
        raise UnreadableFile(f"is over the limit of {LARGEST_FILE:,} bytes. Export a shorter period.")
    try:
        return archive.read(member)
    except RuntimeError as error:  # it has a password, or a compression that Python lacks
        raise UnreadableFile(f"cannot be unpacked ({describe(error)}). Unpack it, and name the folder.") from None
