"""Splits text into sentences."""

import re

_END = re.compile(r"[.!?][*_\"'”’)]*\s+|[。！？]|\n")


def sentences(text: str) -> list[str]:
    """Return the sentences and lines of a text, which joined give it back. The last is unfinished, and may be empty."""
    ends = [end.end() for end in _END.finditer(text)]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]
