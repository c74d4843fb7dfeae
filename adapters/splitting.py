"""Cuts long text into messages without breaking its code blocks."""

import re
from collections.abc import Callable, Iterator

from markdown_it import MarkdownIt

from ..memory.messages import Outgoing

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_FENCE = re.compile(r"`{3,}|~{3,}")
LONGEST_REOPENER = 60  # a longer first line of a code block is not repeated whole


def length(text: str) -> int:
    """The text's length in UTF-16 units, which is the strictest way in which a platform may count."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def cut(text: str, limit: int) -> list[str]:
    """Cut text into pieces of at most `limit`, at a line break or a space if possible. No character is lost."""
    pieces: list[str] = []
    start = 0
    while start < len(text):
        piece = text[start : start + limit]
        while (excess := length(piece) - limit) > 0:
            piece = piece[: -max(1, excess // 2)]
        if start + len(piece) < len(text):
            end = piece.rfind("\n") + 1 or piece.rfind(" ", len(piece) // 2) + 1
            piece = piece[:end] or piece
        pieces.append(piece)
        start += len(piece)
    return pieces


def split_markdown(text: str, limit: int, most_blocks: int | None = None) -> list[str]:
    """Cut Markdown into parts of at most `limit`, each with at most `most_blocks` of Slack's blocks.

    A code block that is cut is closed, and opened again in the next part.
    """
    parts: list[str] = []
    blocks = 0
    for piece, weight in _pieces(text, limit):
        has_room_for_blocks = not most_blocks or blocks + weight <= most_blocks
        if parts and length(parts[-1] + piece) <= limit and has_room_for_blocks:
            parts[-1] += piece
            blocks += weight
        else:
            parts.append(piece)
            blocks = weight
    return [part.strip("\n") for part in parts if part.strip()]


def _pieces(text: str, limit: int) -> Iterator[tuple[str, int]]:
    """Yield stretches of text that each fit a part, with the number of blocks that Slack may make of each."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = [f"{line}\n" for line in text.split("\n")]
    next_line = 0
    for token in _PARSER.parse(text):
        if token.map and token.map[0] >= next_line and token.type in ("fence", "heading_open", "hr", "table_open"):
            first, end = token.map
            yield from ((piece, 0) for piece in _prose("".join(lines[next_line:first]), limit))
            block = lines[first:end]
            pieces = _code(block, limit) if token.type == "fence" else cut("".join(block), limit)
            yield from ((piece, 2) for piece in pieces)
            next_line = end
    yield from ((piece, 0) for piece in _prose("".join(lines[next_line:]), limit))


def _prose(text: str, limit: int) -> list[str]:
    """Cut ordinary text into paragraphs, and cut those that are too long."""
    return [piece for paragraph in re.split(r"(?<=\n\n)", text) for piece in cut(paragraph, limit)]


def _code(lines: list[str], limit: int) -> list[str]:
    """Cut the lines of a fenced code block into pieces that are each a complete code block, if the fence allows."""
    opening, *body = lines
    fence = _FENCE.search(opening)
    assert fence is not None
    indent = re.sub(r"[^>\s]", " ", opening[: fence.start()])
    closing = f"{indent}{fence[0]}\n"
    if body and re.fullmatch(rf"[>\s]*{fence[0]}{fence[0][0]}*\s*", body[-1]):
        body.pop()
    whole = "".join([opening, *body, closing])
    if length(whole) <= limit:
        return [whole]
    if length(closing) > LONGEST_REOPENER:
        return cut(whole, limit)
    if length(opening) > LONGEST_REOPENER:
        opening, body = closing, [opening[fence.end() :], *body]
    reopening = indent + opening[fence.start() :]
    pieces = cut("".join(body), limit - length(opening + closing) - 1)
    blocks: list[str] = []
    for piece in pieces:
        first_line = reopening if blocks else opening
        blocks.append(first_line + piece.removesuffix("\n") + "\n" + closing)
    return blocks


def parts_of(message: Outgoing, split: Callable[[str], list[str]]) -> list[Outgoing]:
    """Cut a message into parts, using `split` on its text. The last part has the sources, status and buttons.

    If there are several parts, the message's recap is added at the end.
    """
    texts = split(message.text) or ["…"]
    if len(texts) > 1 and message.recap:
        texts += split(message.recap)
    *leading, last = texts
    return [
        *(Outgoing(text=text, verbatim=message.verbatim) for text in leading),
        message.model_copy(update={"text": last}),
    ]


def split_message(message: Outgoing, limit: int) -> list[Outgoing]:
    """The message as parts whose texts have at most `limit` characters, for a platform that shows Markdown."""
    if message.verbatim:
        return parts_of(message, lambda text: cut(text, limit))
    return parts_of(message, lambda text: split_markdown(text, limit))


def footer(message: Outgoing, limit: int) -> str:
    """The message's footer, shortened to a platform's limit."""
    return shortened_to(message.footer(), limit)


def shortened_to(text: str, limit: int) -> str:
    """Return a text that fits a platform's limit, with an ellipsis if it had to be cut."""
    return text if length(text) <= limit else cut(text, limit - 1)[0] + "…"
