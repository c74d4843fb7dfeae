"""Reads the files of questions and messages that commands take: JSON Lines, a JSON array, or CSV."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import BaseModel, ConfigDict

from ...config.errors import ConfigError, describe
from ...config.schema.validation import S, validated
from ...config.spreadsheets import csv_rows, heading_words
from ...config.textfiles import MEGABYTE, UnreadableFile, read_text
from ...memory.messages import Message, Text

LARGEST_FILE = 500 * MEGABYTE

_OTHER_HEADINGS = {"questions": "question", "query": "question", "source": "gold", "sources": "gold"}

Records = list[tuple[str, Any]]
"""Each record, after the words that say where it stands in its file."""


class EarlierMessage(BaseModel):
    """A message that came before a search question. The roles `agent` and `assistant` mean the same."""

    role: Literal["user", "agent", "assistant"]
    text: str


class SearchQuestion(BaseModel):
    """A record of the file for `sayso search --batch`."""

    id: Any = None
    question: str
    history: list[EarlierMessage] | None = None

    @property
    def messages(self) -> list[Message]:
        return [
            Message(role="user" if said.role == "user" else "assistant", text=said.text) for said in self.history or []
        ]


class RecallQuestion(BaseModel):
    """A record of the file for `sayso history search`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Any = None
    user: str
    question: str


class ImportedMessage(BaseModel):
    """A record of the file for `sayso history import`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Text
    user: Text
    conversation: Text
    author: Text = ""
    text: Text
    time: str
    channel: str = ""
    session: dict[str, Any] | None = None
    topic: str | None = None
    """`session` and `topic` are set in the lines of an export that hold a session or a fact. They are not imported."""


def read_records(file: Path, schema: type[S]) -> list[S]:
    """Parse each record of a file as `schema`. The whole file is checked before any of it is used."""
    return read_mixed_records(file, lambda _: schema)


def read_mixed_records(file: Path, schema_of: Callable[[dict[str, Any]], type[S]]) -> list[S]:
    """Parse each record of a file as the schema that `schema_of` picks for it."""
    try:
        text = read_text(file, LARGEST_FILE, None)
        start = text.lstrip()[:1]
        if start == "[":
            records = _in_array(text)
        elif start in ("{", "") or file.suffix.lower() not in (".csv", ".tsv", ".txt"):
            records = _in_lines(text)
        else:
            records = _in_table(text, schema_of({}))
    except UnreadableFile as error:
        raise ConfigError(f"this file {error}", str(file)) from None
    rows: list[S] = []
    for place, data in records:
        where = f"{file}{place}"
        if not isinstance(data, dict):
            raise ConfigError('expected one JSON object on each line, or an array of them, like {"id": 1, …}.', where)
        rows.append(validated(schema_of(cast(dict[str, Any], data)), data, lambda _, where=where: where))
    return rows


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _in_lines(text: str) -> Records:
    return [(f":{number}", _decoded(line)) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def _in_array(text: str) -> Records:
    try:
        return [(f", item {number}", item) for number, item in enumerate(json.loads(text), 1)]
    except (ValueError, RecursionError) as error:
        raise UnreadableFile(f"is not a JSON array ({describe(error)}). Correct it.") from None


def _in_table(text: str, schema: type[BaseModel]) -> Records:
    """The headings are the keys. `gold` may list several sources, and `history` is JSON."""
    required = [name for name, field in schema.model_fields.items() if field.is_required()]

    def keys_of(row: list[str]) -> list[str]:
        return [_OTHER_HEADINGS.get(name, name) for name in map(heading_words, row)]

    def has_header(rows: list[list[str]]) -> bool:
        return any(set(required) <= set(keys_of(row)) for row in rows)

    rows = csv_rows(text, has_header)
    if rows is None:
        raise UnreadableFile(f"is not JSON, and has no row of headings with {' and '.join(required)}. Add one.")
    header = next(at for at, row in enumerate(rows) if has_header([row]))
    keys = keys_of(rows[header])
    records: Records = []
    for number, row in enumerate(rows[header + 1 :], header + 2):
        cells = [cell.strip() for cell in row] + [""] * len(keys)
        if any(cells) and row != rows[header]:
            record: dict[str, Any] = {key: cell for key, cell in zip(keys, cells, strict=False) if cell}
            if "gold" in keys:
                gold = record.get("gold", "")
                record["gold"] = (
                    _decoded(gold) if gold.startswith("[") else re.findall(r"[^\s;|,](?:[^;|,\n]*[^\s;|,])?", gold)
                )
            if "history" in record:
                record["history"] = (
                    earlier if isinstance(earlier := _decoded(record["history"]), list) else record["history"]
                )
            records.append((f", row {number}", record))
    return records
