"""Cuts a document into passages along its headings."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

LONGEST_HEADING = 1000  # it is stored and embedded again with each passage under it

_PARSER = MarkdownIt("commonmark").disable("inline")
_BOUNDARIES = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？]", r"\s")]


@dataclass(frozen=True)
class Chunk:
    """A piece of a document. `heading` is the path of headings from the title down, as in `Returns > Damaged items`."""

    heading: str
    text: str


def chunk_document(text: str, title: str, fallback_title: str, size: int) -> tuple[str, list[Chunk]]:
    """Cut Markdown into chunks of at most `size` characters. Returns the document's title and the chunks."""
    lines = text.split("\n")
    tokens = _PARSER.parse(text)
    headings: list[tuple[int, int, int, str]] = []  # its first line, the line after it, its level and its name
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            level = int(token.tag[1])
            name = " ".join(tokens[index + 1].content.split())
            headings.append((token.map[0], token.map[1], level, name))
    title = title or next((name for _, _, level, name in headings if level == 1), "") or fallback_title

    chunks: list[Chunk] = []
    trail: dict[int, str] = {}
    start = 0
    for first, after, level, name in [*headings, (len(lines), len(lines), 1, "")]:
        heading = " > ".join(part[:LONGEST_HEADING] for part in dict.fromkeys([title, *trail.values()]) if part)
        section = "\n".join(lines[start:first])
        chunks += [Chunk(heading, piece) for piece in cut_at_boundaries(section, size)]
        trail = {depth: above for depth, above in trail.items() if depth < level} | {level: name}
        start = after
    if not chunks:  # the document has nothing but headings
        chunks = [Chunk(title[:LONGEST_HEADING], piece) for piece in cut_at_boundaries(text, size)]
    return title, chunks


def cut_at_boundaries(text: str, size: int) -> list[str]:
    """Cut text into pieces of at most `size` characters. Each ends at the strongest boundary in its second half."""
    pieces: list[str] = []
    start = 0
    text = text.strip()
    while start < len(text):
        end = start + size
        if end < len(text):
            for boundary in _BOUNDARIES:
                ends = [match.end() for match in boundary.finditer(text, start + size // 2, end)]
                if ends:
                    end = ends[-1]
                    break
        pieces.append(text[start:end].strip())
        start = end
    return [piece for piece in pieces if piece]
