"""Reads Slack's workspace export: lists of people and channels, and a folder for each channel, with a file a day."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import Any

from ...memory.messages import Incoming
from ..exports import Export, Exported
from . import events

Json = dict[str, Any]

_PEOPLE = ("users.json", "org_users.json")
_CHANNELS = ("channels.json", "groups.json", "mpims.json", "dms.json")
_UNKNOWN = "DUNKNOWN"  # in the shape of a direct message's channel, so that it is treated as one


def is_own(export: Export, file: PurePosixPath) -> bool:
    """Whether a file holds a day of a Slack channel."""
    is_named_for_a_day = bool(re.match(r"\d{4}-\d\d-\d\d", file.stem))
    if is_named_for_a_day and len(export.chosen) > 1:
        return True
    start = export.start_of(file)
    is_list_of_messages = start.lstrip().startswith("[") and (is_named_for_a_day or '"ts"' in start)
    return is_list_of_messages and '"conversation"' not in start and file.name not in (*_PEOPLE, *_CHANNELS)


def read(export: Export, days: Collection[PurePosixPath], into: Exported) -> None:
    names: dict[str, str] = {}
    channels: dict[PurePosixPath, str] = {}
    for file, entry in _entries(export, _PEOPLE):
        with export.reading(file):
            names[entry["id"]] = _name(entry.get("profile") or {}) or _name(entry)
    for file, entry in _entries(export, _CHANNELS):
        with export.reading(file):
            channels[_folder(file.parent / (entry.get("name") or entry["id"]))] = entry["id"]
            names[entry["id"]] = entry.get("name") or ""
    for file in days:
        channel = channels.get(_folder(file.parent), _UNKNOWN)
        with export.reading(file):
            for number, event in enumerate(export.load(file), 1):
                with export.reading(file, number):
                    is_added = into.add(_message(event, channel, names))
                into.unplaced += is_added and channel == _UNKNOWN


def id_without_channel(message: Incoming) -> str:
    """Return the id that a message gets from a file whose channel is not known. Empty if it is not from Slack."""
    return f"slack:{_UNKNOWN}:{message.id.rpartition(':')[2]}" if message.id.startswith("slack:") else ""


def _folder(path: PurePosixPath) -> PurePosixPath:
    """Return a folder's path in one Unicode form, since macOS changes that of a name with an accent."""
    return PurePosixPath(unicodedata.normalize("NFC", str(path)))


def _entries(export: Export, lists: Collection[str]) -> Iterator[tuple[PurePosixPath, Json]]:
    for file in export.readers:
        if file.name in lists:
            with export.reading(file):
                entries: list[Json] = list(export.load(file))
            yield from ((file, entry) for entry in entries)


def _name(profile: Json) -> str:
    return profile.get("display_name") or profile.get("real_name") or profile.get("name") or ""


def _message(event: Json, channel: str, names: dict[str, str]) -> Incoming | None:
    def labelled(mention: re.Match[str]) -> str:
        name = re.sub("[<>|]", "", names.get(mention[2], ""))
        return f"<{mention[1]}{mention[2]}|{name}>" if name else mention[0]

    text = re.sub(r"<([@#])(\w+)\|?>", labelled, event.get("text") or "")
    message = events.message_from({"type": "message"} | event | {"channel": channel, "text": text}, bot_user="")
    if message is None or event.get("subtype") == "message_changed":  # an export has the new text in its place too
        return None
    name = names.get(event["user"]) or _name(event.get("user_profile") or {})
    return message.model_copy(update={"user": message.user.model_copy(update={"name": name})})
