"""Reads plain text, in which nothing is markup."""

import re

from .. import markup
from ..document import Document, Part, Reading
from .markdown import published_front_matter

_RULE = re.compile(r"^[ \t]*+([-=_*~#])\1{2,}+[ \t]*+$", re.MULTILINE)
_DEEP_INDENT = re.compile(r"^(?: {4}| {0,3}\t)[ \t]*+", re.MULTILINE)  # Markdown would make code of it


def read(data: bytes, reading: Reading) -> Document:
    metadata, text = published_front_matter(reading.text(data), reading)
    return Document([Part(as_markdown(text))], metadata.title, metadata.link)


def as_markdown(text: str) -> str:
    """Return Markdown that shows this text. A line that is only a rule becomes a break between paragraphs."""
    return markup.escaped(_DEEP_INDENT.sub("   ", _RULE.sub("", text.replace("\u00a0", " "))))
