"""Reads the JSON Lines files that commands take."""

import json
import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import BaseModel, ConfigDict, field_validator

from ...config.errors import ConfigError
from ...config.schema.validation import S, validated
from ...config.textfiles import MEGABYTE, UnreadableFile, read_text
from ...memory.messages import Message, Text

LARGEST_FILE = 500 * MEGABYTE


class EarlierMessage(BaseModel):
    """A message that came before a search question. The roles `agent` and `assistant` mean the same."""

    role: Literal["user", "agent", "assistant"]
    text: str


class SearchQuestion(BaseModel):
    """A line of the file for `sayso search --batch`."""

    id: Any = None
    question: str
    history: list[EarlierMessage] | None = None

    @property
    def messages(self) -> list[Message]:
        return [
            Message(role="user" if said.role == "user" else "assistant", text=said.text) for said in self.history or []
        ]


class RecallQuestion(BaseModel):
    """A line of the file for `sayso history search`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Any = None
    user: str
    question: str


class ImportedMessage(BaseModel):
    """A line of the file for `sayso history import`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Text
    user: Text
    conversation: Text
    author: Text = ""
    text: Text
    time: datetime

    @field_validator("time", mode="before")
    @classmethod
    def _compact_date(cls, given: Any) -> Any:
        """Read a value such as 20250304 as a date. pydantic would read it as seconds since 1970."""
        if re.fullmatch(r"\d{8}", str(given)):
            return datetime.fromisoformat(str(given))
        return given


def read_lines(file: Path, schema: type[S]) -> list[S]:
    """Parse each line of a JSON Lines file as `schema`. The whole file is checked before any of it is used."""
    return read_mixed_lines(file, lambda _: schema)


def read_mixed_lines(file: Path, schema_of: Callable[[dict[str, Any]], type[S]]) -> list[S]:
    """Parse each line of a JSON Lines file as the schema that `schema_of` picks for it."""
    try:
        text = read_text(file, LARGEST_FILE, None)
    except UnreadableFile as error:
        raise ConfigError(f"this file {error}", str(file)) from None
    rows: list[S] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        where = f"{file}:{number}"
        try:
            data = json.loads(line)
        except (ValueError, RecursionError):
            data = None
        if not isinstance(data, dict):
            raise ConfigError('expected one JSON object on each line, like {"id": 1, …}.', where)
        rows.append(validated(schema_of(cast(dict[str, Any], data)), data, lambda _, where=where: where))
    return rows
