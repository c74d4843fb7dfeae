"""How attached files are written out, for the history and for a model."""

import re
from collections.abc import Sequence

from .checkpoints import AttachedFile

LONGEST_NAME = 80

_UNREAD = "[Attached, and could not be read:"


def plain_name(name: str) -> str:
    """Return a file's name with nothing in it that could act as markup."""
    return re.sub(r"[^\w .()+-]", "_", name)[:LONGEST_NAME].strip() or "attachment"


def labels(files: Sequence[AttachedFile]) -> str:
    """Return what stands for the text of a message that has only files."""
    return " ".join(f"[Attached: {file['name']}]" for file in files)


def with_files(text: str, files: Sequence[AttachedFile]) -> str:
    """Return a message's text, followed by each file's name and what could be read of it."""
    parts = [text]
    for file in files:
        if "text" in file:
            longest_fence = max(map(len, re.findall("`+", file["text"])), default=0)
            fence = "`" * max(3, longest_fence + 1)
            parts.append(f"{labels([file])}\n{fence}\n{file['text']}\n{fence}")
        elif file.get("is_image"):
            parts.append(f"[Attached image: {file['name']}]")
        else:
            parts.append(f"{_UNREAD} {file['name']}]")
    return "\n\n".join(filter(None, parts))


def for_staff(text: str) -> str:
    """Return a line of the history for staff, who get each file whether or not the bot could read it."""
    return text.replace(_UNREAD, "[Attached:")
