"""Reads the JSON of DiscordChatExporter, which has a file for each channel or thread."""

import re
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

from ...memory.messages import Incoming, User
from ..exports import Export, Exported

Json = dict[str, Any]

_WRITTEN_BY_A_PERSON = ("Default", "Reply", "0", "19")


def is_own(export: Export, file: PurePosixPath) -> bool:
    """Whether a file is DiscordChatExporter's. A tool that has saved it again may have moved its keys."""
    return bool(re.match(r'\s*\{\s*"(?:guild|channel|dateRange|messages)"\s*:\s*[{\[]', export.start_of(file)))


def read(export: Export, files: Collection[PurePosixPath], into: Exported) -> None:
    for file in files:
        with export.reading(file):
            whole = export.load(file)
            place, audience = _place_and_audience(whole)
            for number, message in enumerate(whole["messages"], 1):
                with export.reading(file, number):
                    into.add(_message(message, place, audience))


def _place_and_audience(whole: Json) -> tuple[str, str | None]:
    channel: Json = whole["channel"]
    kind = str(channel.get("type", ""))
    place = f"discord:{channel['id']}"
    if kind.startswith("Direct") or str(whole["guild"]["id"]) == "0":
        return place, None
    if not (kind.endswith("Thread") and channel.get("categoryId")):
        return place, place
    parent = f"discord:{channel['categoryId']}"  # a thread's category is its channel
    place = f"{parent}:{channel['id']}"
    return place, parent if kind in ("GuildPublicThread", "GuildNewsThread") else place


def _name(person: Json) -> str:
    return person.get("nickname") or person.get("name") or ""


def _message(message: Json, place: str, audience: str | None) -> Incoming | None:
    author: Json = message["author"]
    if author.get("isBot") or str(message.get("type", "Default")) not in _WRITTEN_BY_A_PERSON:
        return None
    # Mentions are still ids if the export was made with `--markdown false`.
    names = {str(person["id"]): _name(person) for person in message.get("mentions") or ()}
    text = re.sub(r"<@!?(\d+)>", lambda found: f"@{names.get(found[1], found[1])}", message.get("content") or "")
    forwarded: Json = message.get("forwardedMessage") or {}
    quoted = [f"> {line}" for line in (forwarded.get("content") or "").splitlines()]
    sent = datetime.fromisoformat(message["timestamp"])
    return Incoming(
        id=f"discord:{message['id']}",
        conversation=place,
        place=place,
        user=User(id=f"discord:{author['id']}", name=_name(author)),
        text="\n".join([text, *quoted]).strip(),
        audience=audience,
        sent=sent.replace(tzinfo=sent.tzinfo or UTC).timestamp(),
    )
