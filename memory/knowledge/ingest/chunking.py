"""Cuts a document into passages along its headings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import urldefrag

from .document import Document, Part
from .markup import RESERVED
from .outline import Span, outline_of
from .static_sites.anchors import Anchors

LONGEST_HEADING = 1000  # it is stored and embedded again with each passage under it
LONGEST_ROW = 3  # times the size of a passage. A table's row up to this long is not cut.

_BOUNDARIES = [re.compile(pattern) for pattern in (r"(?<!\*\*)\n\s*\n", r"\n", r"[.!?]\s|[。！？]", r"\s")]


@dataclass(frozen=True)
class Chunk:
    """A piece of a document. `heading` is the path of headings from the title down, as in `Returns > Damaged items`."""

    heading: str
    text: str
    page: int | None = None
    link: str = ""


def chunks_of(document: Document, fallback_title: str, size: int) -> tuple[str, list[Chunk]]:
    """Return a document's title, and its pieces of about `size` characters. Call it through a ParserProcess."""
    anchors = Anchors(document.generator)
    outlines = [outline_of(part.text, anchors) for part in document.parts]
    title = document.title or outlines[0].title or fallback_title
    chunks: list[Chunk] = []
    for part, outline in zip(document.parts, outlines, strict=True):
        for section in outline.sections:
            heading = " > ".join(name[:LONGEST_HEADING] for name in dict.fromkeys([title, *section.titles]) if name)
            link = _link(document, part, section.anchor)
            pieces = cut_at_boundaries(section.text, size, section.spans)
            chunks += [Chunk(heading, RESERVED.sub("", piece), part.page, link) for piece in pieces]
    with_content = [chunk for chunk in chunks if chunk.text != f"# {title}" and chunk.text != f"## {title}"]
    return title, with_content or chunks


def _link(document: Document, part: Part, anchor: str) -> str:
    if part.link or not (anchor and document.link):
        return part.link or document.link
    return f"{urldefrag(document.link).url}#{anchor}"


def cut_at_boundaries(text: str, size: int, spans: Sequence[Span] = ()) -> list[str]:
    """Cut text into pieces of at most `size` characters. Each ends at the strongest boundary in its second half.

    A piece that starts inside a table or a tab repeats its header or label. A wide table can make it longer.
    """
    return [piece for piece in _pieces(text, size, spans) if piece]


def first_piece(text: str, size: int) -> str:
    """Return the first of the pieces that `cut_at_boundaries` gives, without cutting the rest."""
    return next(_pieces(text, size, ()))


def _pieces(text: str, size: int, spans: Sequence[Span]) -> Iterator[str]:
    start = len(text) - len(text.lstrip())
    length = len(text.rstrip())
    upcoming = list(reversed(spans))
    begun: list[Span] = []
    while start < length:
        while upcoming and upcoming[-1].start < start + size:
            begun.append(upcoming.pop())
        begun = [span for span in begun if span.end > start]
        lead = "".join(span.lead for span in begun if span.start + span.is_table <= start)[: LONGEST_ROW * size]
        room = max(size - len(lead), size // 2)
        end = length if start + room >= length else _end_of_piece(text, start, room)
        for table in begun:
            if table.is_table and table.start < end < table.end - 1:
                end = _end_of_row(text, start, end, table, LONGEST_ROW * size)
        piece = text[start:end].strip()
        yield piece and lead + piece
        start = end
        while start < length and text[start].isspace():
            start += 1


def _end_of_piece(text: str, start: int, room: int) -> int:
    for boundary in _BOUNDARIES:
        ends = [match.end() for match in boundary.finditer(text, start + room // 2, start + room)]
        if ends:
            return ends[-1]
    return start + room


def _end_of_row(text: str, start: int, end: int, table: Span, longest: int) -> int:
    """Move a cut inside a table so that it parts no row, and does not leave the header without a row."""
    first_row = text.find("\n", text.find("\n", table.start) + 1) + 1
    earlier = text.rfind("\n", start, end) + 1
    if earlier > max(start, first_row):
        return earlier
    if text[start : table.start].strip():
        return table.start
    later = text.find("\n", max(end, first_row), start + longest) + 1
    return later or (len(text) if len(text) <= start + longest else end)
