"""Reads a YAML file into plain values, and remembers the line of each."""

import logging
import os
import re
from collections.abc import Generator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, cast

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from ..environment import fill_variables, load_dotenv
from ..errors import ConfigError
from ..platforms import Platform, register
from ..schema.fields import as_list
from ..schema.graph import Config
from ..schema.rag import DocumentSet
from ..schema.validation import Keys, S, validated
from ..textfiles import MEGABYTE, UnreadableFile, read_text
from .references import REFERENCE, resolve, use_folder

SIZE_VARIABLE = "SAYSO_CONFIG_BYTES"  # a file cannot set the limit on its own size
_ONLY_A_COMMENT = re.compile(r"(?::|^\s*-)\s+#[^\s#]")
_HASH_FIX = "Name a channel by its id, such as slack:C0123ABC, and put other text that holds a # in quotes."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ConfigLocation:
    """A value's position in a YAML file. `location / "key"` goes one level down.

    `file` is None for settings that come from Python code.
    """

    file: Path | None
    lines: dict[Keys, int]
    keys: Keys = ()

    def __truediv__(self, key: str | int) -> "ConfigLocation":
        return ConfigLocation(self.file, self.lines, (*self.keys, key))

    def __str__(self) -> str:
        return self.locate(())

    def locate(self, below: Keys) -> str:
        """Return `FILE:LINE` for the keys below this location, or for their nearest parent that has a line.

        The result is empty if there is no file.
        """
        keys = self.keys + below
        while keys and keys not in self.lines:
            keys = keys[:-1]
        return f"{self.file}:{self.lines.get(keys, 1)}" if self.file else ""

    @property
    def folder(self) -> Path:
        return self.file.parent if self.file else Path()

    @contextmanager
    def locate_errors(self) -> Generator[None]:
        """Add this location to any ConfigError from the block that has none."""
        try:
            yield
        except ConfigError as error:
            raise ConfigError(error.problem, error.where or str(self)) from None


def load_config(file: Path) -> tuple[Config, ConfigLocation]:
    """Load and validate a bot's config, with the `.env` beside it. Relative paths start from the file's folder."""
    if not file.exists():
        raise ConfigError("there is no such file. Name one with -c, or make one with `sayso init DIR`.", str(file))
    load_dotenv(file.parent / ".env")
    data, location = _read_yaml(file)
    _register_platforms(data, location)
    config = validated(Config, data, location.locate)
    folder = file.absolute().parent
    documents: list[DocumentSet] = []
    for each in config.rag.documents:
        if each.scheme:
            documents.append(each)
        else:
            path = folder / Path(each.location).expanduser()
            documents.append(each.model_copy(update={"location": str(path)}))
    paths = {
        "data_dir": folder / config.data_dir.expanduser(),
        "rag": config.rag.model_copy(update={"documents": documents}),
    }
    return config.model_copy(update=paths), location


def _register_platforms(data: Any, location: ConfigLocation) -> None:
    """Register what `platforms` names. This comes first, because the other keys may use those platforms' ids."""
    named: Any = cast(dict[str, Any], data).get("platforms") if isinstance(data, dict) else None
    for index, reference in enumerate(as_list(named or [])):
        with (location / "platforms" / index).locate_errors():
            if not REFERENCE.fullmatch(str(reference)):
                raise ConfigError(f'"{reference}" does not name a Platform. Write it as module::name.')
            use_folder(location.folder.absolute())
            platform = resolve(str(reference))
            if not isinstance(platform, Platform):
                raise ConfigError(f"{reference} is not a Platform. Name one that was made with Platform(…).")
            register(platform)


def load_yaml(file: Path, schema: type[S]) -> tuple[S, ConfigLocation]:
    """Load a YAML file, and validate it as `schema`."""
    data, location = _read_yaml(file)
    return validated(schema, data, location.locate), location


def _read_yaml(file: Path) -> tuple[Any, ConfigLocation]:
    """Read the file as plain values, with its variables filled in."""
    given_limit = os.environ.get(SIZE_VARIABLE, "")
    limit = int(given_limit) if given_limit.isdecimal() else MEGABYTE
    location = ConfigLocation(file, {})
    try:
        text = read_text(file, limit, SIZE_VARIABLE)
        parsed = cast(Any, YAML()).load(text)
        if parsed is None:
            parsed = {}
        data = _Flattener(limit, text).plain(parsed, location)
    except UnreadableFile as error:
        raise ConfigError(f"this file {error}", str(file)) from None
    except (YAMLError, ValueError) as error:
        raise _syntax_error(error, file) from None
    except RecursionError:
        raise ConfigError("this file is nested too deeply, or an alias holds itself.", str(file)) from None
    return data, location


def _syntax_error(error: Exception, file: Path) -> ConfigError:
    if not isinstance(error, MarkedYAMLError):
        return ConfigError(f"this is not valid YAML: {str(error).splitlines()[0]}.", str(file))
    marked = cast(Any, error)
    where = f"{file}:{(marked.problem_mark or marked.context_mark).line + 1}"
    if isinstance(error, DuplicateKeyError):
        return ConfigError("this key is given twice. Remove one.", where)
    return ConfigError(
        f"this is not valid YAML ({marked.problem}). Use plain spaces, close brackets and quotes, and put "
        'text that holds ": ", "{" or "#" in quotes. An unquoted # starts a comment, so name a channel by its id.',
        where,
    )


class _Flattener:
    """Expands aliases and variables within a budget, so that a small file cannot fill the memory."""

    def __init__(self, limit: int, text: str) -> None:
        self._lines = text.split("\n")
        self._limit = limit
        self._size = 0

    def plain(self, value: Any, location: ConfigLocation) -> Any:
        """Convert a parsed YAML value to plain Python values, and record the line of each in `location`."""
        self._size += 4 + (len(value) if isinstance(value, str) else 0)
        if self._size > self._limit:
            raise ConfigError(
                f"with its aliases expanded this file is over the limit of {self._limit:,} bytes. "
                f"Use fewer aliases, or raise {SIZE_VARIABLE}.",
                str(location.file),
            )
        if isinstance(value, dict):
            return {str(key): self._child(value, key, location / str(key)) for key in cast(Any, value)}
        if isinstance(value, list):
            return [self._child(value, index, location / index) for index in range(len(cast(Any, value)))]
        if isinstance(value, str):
            return fill_variables(str(value), str(location))
        return value.isoformat() if isinstance(value, date) else value

    def _child(self, parent: Any, key: Any, location: ConfigLocation) -> Any:
        with suppress(KeyError, TypeError, AttributeError):  # a key merged in with `<<` has no line here
            location.lines[location.keys] = parent.lc.data[key][0] + 1
        number = location.lines.get(location.keys)
        if number:
            line = "".join(self._lines[number - 1 : number])
            self._check_comment(parent[key], line, location)
        return self.plain(parent[key], location)

    def _check_comment(self, value: Any, line: str, location: ConfigLocation) -> None:
        """Catch a `#` that was not meant to start a comment.

        YAML reads `channel: #support` as a key with no value, and ends `Ask in #billing` before the channel.
        """
        name = ".".join(map(str, location.keys))
        if value is None and _ONLY_A_COMMENT.search(line):
            raise ConfigError(f"{name} has no value, because YAML reads # as a comment. {_HASH_FIX}", str(location))
        if isinstance(value, str) and " " in value and line.partition(f"{value} #")[2][:1].isalnum():
            log.warning("%s: %s ends at its #, which YAML reads as a comment. Put the text in quotes.", location, name)
