"""Reads all the text of a Slack message: what was typed, and also its tables and the messages that it forwards."""

import re
from typing import Any, cast

from ...memory.messages import Attachment

Json = dict[str, Any]

_MARKUP = re.compile(r"<((?:[@#!]|[a-z][a-z0-9+.-]*:)[^<>|]+)(?:\|([^<>]*))?>")


def as_typed(text: str) -> str:
    """Undo Slack's markup for mentions and links, and its escapes, to get the text as the person typed it."""

    def unwrap(match: re.Match[str]) -> str:
        target, label = match.groups()
        if target[0] in "@#!":
            prefix = "#" if target[0] == "#" else "@"
            name = label or target[1:]
            return prefix + name.lstrip("@")
        if not label:
            return target
        return label if target.endswith(label) else f"{label} ({target})"

    return _MARKUP.sub(unwrap, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def command_as_typed(text: str) -> str:
    """Undo the markup in a command. A mention that is its whole argument stays, because that has the id."""
    return text if re.fullmatch(r"\s*\w+\s+<[@#][^<>]+>\s*", text) else as_typed(text)


def beyond_text(event: Json) -> list[str]:
    """Return what a message says that is not in its `text`. A link's preview is left out, since nobody wrote it."""
    is_from_an_app = bool(event.get("bot_id"))  # an app's `text` is only a summary of its blocks
    parts = _blocks(event.get("blocks"), only_tables=not is_from_an_app)
    for attachment in _objects(event.get("attachments")):
        if _is_forward(attachment):
            parts.append(_forwarded(attachment))
        else:
            if is_from_an_app:
                fields = [f"{each.get('title')}: {each.get('value')}" for each in _objects(attachment.get("fields"))]
                parts += map(as_typed, [attachment.get(key) or "" for key in ("pretext", "title", "text")] + fields)
            parts += _blocks(attachment.get("blocks"), only_tables=not is_from_an_app)
    return [part for part in parts if part.strip()]


def files_of(event: Json) -> tuple[Attachment, ...]:
    """Return a message's files, with those of the messages that it forwards."""
    forwards = filter(_is_forward, _objects(event.get("attachments")))
    return tuple(attachment_from(file) for each in [event, *forwards] for file in _objects(each.get("files")))


def attachment_from(file: Json) -> Attachment:
    return Attachment(
        name=file.get("name") or file.get("title") or "attachment",
        media_type=file.get("mimetype") or "",
        size=file.get("size") or 0,
        url=file.get("url_private_download") or file.get("url_private") or "",
        id=file.get("id") or "",
    )


def _objects(given: Any) -> list[Json]:
    items = cast(list[Any], given) if isinstance(given, list) else []
    return [item for item in items if isinstance(item, dict)]


def _is_forward(attachment: Json) -> bool:
    return bool(attachment.get("is_share") or attachment.get("is_msg_unfurl"))


def _forwarded(attachment: Json) -> str:
    text = as_typed(attachment.get("text") or "")
    lines = [text]
    for original in _objects(attachment.get("message_blocks")):
        lines += _blocks(original.get("message", {}).get("blocks"), only_tables=bool(text))
    return "\n".join(f"> {line}" for line in "\n".join(lines).strip().splitlines())


def _blocks(blocks: Any, only_tables: bool) -> list[str]:
    parts: list[str] = []
    for block in _objects(blocks):
        if block.get("type") == "table":
            rows: list[list[Json | None]] = block.get("rows") or []
            cells = [[" ".join(_text_of(cell or {}).split()) for cell in row] for row in rows]
            parts.append("\n".join(f"| {' | '.join(row)} |" for row in cells))
        elif not only_tables and block.get("type") != "actions":
            parts.append(_text_of(block))
    return parts


def _text_of(element: Json) -> str:
    """Return the text of a block or of one of its elements."""
    own = element.get("text") or element.get("url") or element.get("value")
    inner = [_text_of(each) for each in _objects([own]) + _objects(element.get("elements") or element.get("fields"))]
    if inner:
        return ("" if element.get("type") == "rich_text_section" else "\n").join(inner)
    text = "" if own is None else str(own)
    return as_typed(text) if element.get("type") == "mrkdwn" else text
