"""Reads a PDF's text and its filled form fields, page by page."""

import io
import logging
import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Any

from pypdf import PageObject, PdfReader

from .....config.textfiles import UnreadableFile
from .. import markup
from ..document import Document, Part, Reading
from .pdf_ink import Ink
from .text import as_markdown

FEWEST_REPEATS = 3  # pages that must share a line at their edge, for it to be a header or a footer

_BROKEN_WORD = re.compile(r"(?<![\w-])([^\W\d_]++)-[ ]*+\n[ ]*+([^\W\d_]++)")
_KEEPS_ITS_HYPHEN = {"non", "self", "well", "third", "e", "x", "t", "anti", "half", "cross"}
_PAGE_NUMBER = re.compile(r"(?i)(?:\bpage )?\b\d+ ?(?:/|of) ?\d+$|\bpage \d+|^\W*\d+\W*$")
_HIDDEN, _NOT_ON_SCREEN = 2, 32  # an annotation's flags

logging.getLogger("pypdf").setLevel(logging.ERROR)  # it warns of every flaw that it recovers from


@dataclass
class _Line:
    """`y` and `size` are those of its latest text that is not raised."""

    text: str = ""
    x: float = 0
    y: float = 0
    size: float = 0


def read(data: bytes, reading: Reading) -> Document:
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise UnreadableFile("is locked with a password. Save a copy without one.")
    pages = [_lines_of(page, reading) for page in reader.pages]
    empty = [str(number) for number, lines in enumerate(pages, 1) if not lines]
    if len(empty) == len(pages):
        raise UnreadableFile("has no text, as a scan has none. Run it through OCR.")
    if empty:
        reading.note(f"has no text on page {', '.join(empty)}. If that is a scan, run it through OCR.")
    texts = _unbroken(["\n".join(lines) for lines in _without_running_lines(pages)])
    parts: list[Part] = []
    for number, text in enumerate(texts, 1):
        if len(re.findall("[\ufffd\x00-\x08\x0e-\x1f\ue000-\uefff]", text)) > len(text) / 5:
            reading.note(f"has a font on page {number} whose letters cannot be told. Run it through OCR.")
            continue
        link = reading.address and f"{reading.address}#page={number}"
        parts.append(Part(as_markdown(re.sub("[\x00-\x08\x0e-\x1f]", "", text)), number, link))
    return Document(parts, _title(reader, texts[0]))


def _title(reader: PdfReader, first_page: str) -> str:
    """Return the title in the file's properties if the first page shows it. Most others are like "Document1"."""
    title = markup.one_line(str((reader.metadata and reader.metadata.title) or ""))
    return title if title.casefold() in markup.one_line(first_page).casefold() else ""


def _lines_of(page: PageObject, reading: Reading) -> list[str]:
    lines = [_Line()]

    def add(text: str, matrix: Any, text_matrix: Any, _font: Any, font_size: float) -> None:
        x = text_matrix[4] * matrix[0] + text_matrix[5] * matrix[2] + matrix[4]
        y = text_matrix[4] * matrix[1] + text_matrix[5] * matrix[3] + matrix[5]
        size = abs(font_size) * math.hypot(*text_matrix[2:4]) * math.hypot(*matrix[2:4])
        for at, piece in enumerate(text.split("\n")):
            if at:
                lines.append(_Line())
            _extend(lines[-1], piece, x, y, size)

    ink = Ink()
    page.extract_text(visitor_text=add, visitor_operand_before=ink.follow)
    if ink.has_hidden_text:
        reading.note("has white text on a white page, which was left out.")
    shown = [line for line in lines if line.text.strip()]
    for label, value, box in _filled_fields(page):
        _place_field(shown, label, value, box)
    return [_plain(line.text) for line in shown]


def _extend(line: _Line, text: str, x: float, y: float, size: float) -> None:
    is_raised = size < 0.9 * line.size and 0.15 * line.size < y - line.y < line.size
    if is_raised or not text.strip():
        line.text += markup.superscript(text) if len(text) < 10 else text
        return
    is_after_a_mark = line.text.strip().isdigit() and line.size < 0.9 * size and 0.15 * size < line.y - y < size
    if is_after_a_mark:
        line.text = markup.superscript(line.text)
    line.x = line.x if line.text else x
    line.text += text
    line.y = y
    line.size = size


def _plain(text: str) -> str:
    without_ligatures = re.sub("[\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return markup.RESERVED.sub("", without_ligatures).rstrip()


def _filled_fields(page: PageObject) -> list[tuple[str, str, list[float]]]:
    """Return the name, the value and the box of each field that shows a value."""
    found: list[tuple[str, str, list[float]]] = []
    annotations: Any = page.annotations or []
    for widget in (annotation.get_object() for annotation in annotations):
        if not widget or widget.get("/Subtype") != "/Widget" or widget.get("/F", 0) & (_HIDDEN | _NOT_ON_SCREEN):
            continue
        value = _value_of(widget)
        label = widget.get_inherited("/TU", "") or widget.get_inherited("/T", "")
        if value.strip():
            found.append((str(label), markup.one_line(value), [float(edge) for edge in widget["/Rect"]]))
    return found


def _value_of(widget: Any) -> str:
    kind = widget.get_inherited("/FT", "")
    flags = int(widget.get_inherited("/Ff", 0))
    value = widget.get_inherited("/V", "")
    if kind == "/Btn":
        is_push_button = flags & 0x10000
        return "" if is_push_button else "☐" if widget.get("/AS", value or "/Off") == "/Off" else "☑"
    is_password = kind == "/Tx" and flags & 0x2000
    if is_password or kind not in ("/Tx", "/Ch"):
        return ""
    options: list[Any] = [option.get_object() for option in widget.get_inherited("/Opt", [])]
    shown = {str(option[0]): str(option[1]) for option in options if not isinstance(option, str)}
    values: Any = [value] if isinstance(value, str) else value
    return ", ".join(shown.get(str(each), str(each)) for each in values if isinstance(each, str))


def _place_field(lines: list[_Line], label: str, value: str, box: list[float]) -> None:
    """Add a field's value to the line beside it. If there is none, it gets a line of its own, with its name."""
    bottom, top = sorted(box[1::2])
    beside = [line for line in lines if bottom - 2 <= line.y <= top]
    is_only_one = len(beside) == 1 and beside[0].size and len(re.findall(r":|_{3,}(?=\s*\w)", beside[0].text)) <= 1
    if is_only_one and not (value in "☐☑" and min(box[::2]) > beside[0].x and ":" not in beside[0].text):
        line = beside[0]
        line.text = f"{value} {line.text}" if min(box[::2]) < line.x else f"{line.text.rstrip('_. ')} {value}"
        line.size = 0  # a second field on this line is named
        return
    above = [at for at, line in enumerate(lines) if line.y >= bottom - 2]
    nearest = min(above, key=lambda at: (lines[at].y, -at), default=-1)
    lines.insert(nearest + 1, _Line(f"{label}: {value}", y=bottom - 2))


def _without_running_lines(pages: list[list[str]]) -> list[list[str]]:
    """Remove page numbers, and the headers and footers that most pages share. Each of those stays on its first page."""

    def edges(lines: list[str]) -> dict[int, str]:
        return {at: _PAGE_NUMBER.sub("", lines[at]).strip() for at in (0, len(lines) - 1) if len(lines) > 2}

    counts = Counter(text for lines in pages for text in set(edges(lines).values()))
    running = {text for text, count in counts.items() if count >= max(FEWEST_REPEATS, 0.8 * len(pages))}
    seen = {""}
    cleaned: list[list[str]] = []
    for lines in pages:
        repeated = {at for at, text in edges(lines).items() if text in running and text in seen}
        seen.update(edges(lines).values())
        cleaned.append([line for at, line in enumerate(lines) if at not in repeated])
    return cleaned


def _unbroken(texts: list[str]) -> list[str]:
    """Join the words that a hyphen parts at the end of a line. The hyphen stays if the file spells the word so."""
    compounds = {word.lower() for text in texts for word in re.findall(r"(?<!\w)\w++-\w++", text)}

    def joined(found: re.Match[str]) -> str:
        first, second = found.groups()
        with_hyphen = f"{first}-{second}"
        if second in ("and", "or", "und", "oder"):
            return f"{first}- {second}"
        is_compound = with_hyphen.lower() in compounds or first.lower() in _KEEPS_ITS_HYPHEN or not second.islower()
        is_in_an_address = found.string[found.start() - 1 : found.start()] in ("/", ".", "@")
        return with_hyphen if is_compound or is_in_an_address or first.isupper() else first + second

    return [_BROKEN_WORD.sub(joined, re.sub("\u00ad[ ]*\n?", "", text)) for text in texts]
