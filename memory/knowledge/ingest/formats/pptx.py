"""Reads a PowerPoint file as its audience sees it, slide by slide."""

import io
import re
from collections.abc import Iterator
from typing import Any, cast

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER

from .. import markup
from ..document import Document, Part, Reading
from ..markup import Cell
from .numbering import numeral

_FURNITURE = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.DATE)
_NUMBER_STYLES = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}
_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


def read(data: bytes, reading: Reading) -> Document:
    reading.archive(data).close()
    parts: list[Part] = []
    left_out: dict[str, list[str]] = {}
    deck = cast(Any, pptx.Presentation(io.BytesIO(data)))
    for number, slide in enumerate(deck.slides, 1):
        is_hidden = slide.element.get("show") in ("0", "false")
        text = "" if is_hidden else _slide(slide, deck, reading)
        notes = slide.has_notes_slide and slide.notes_slide.notes_text_frame
        if notes and notes.text.strip():
            left_out.setdefault("has speaker's notes on slide {}, which were left out.", []).append(str(number))
        if text.strip():
            parts.append(Part(text, number))
        else:
            why = "hides slide {}, which was left out." if is_hidden else "has no text on slide {}."
            left_out.setdefault(why, []).append(str(number))
    for note, numbers in left_out.items():
        reading.note(note.format(", ".join(numbers)))
    return Document(parts)


def _slide(slide: Any, deck: Any, reading: Reading) -> str:
    title = slide.shapes.title
    heading = "" if title is None else markup.heading(2, _text(title.text_frame))
    others = [shape for shape in slide.shapes if title is None or shape.shape_id != title.shape_id]
    shown = [shape for shape in others if _is_on_the_slide(shape, deck)]
    if len(shown) < len(others):
        reading.note("has shapes beside a slide, which were left out.")
    return "\n\n".join([heading, *_shapes(shown, reading)])


def _is_on_the_slide(shape: Any, deck: Any) -> bool:
    if None in (shape.left, shape.top, deck.slide_width):
        return True
    return -shape.width <= shape.left < deck.slide_width and -shape.height <= shape.top < deck.slide_height


def _shapes(shapes: list[Any], reading: Reading) -> Iterator[str]:
    for shape in _in_reading_order(shapes):
        properties = shape.element.xpath("*/p:cNvPr")[0]
        is_furniture = shape.is_placeholder and shape.placeholder_format.type in _FURNITURE
        if is_furniture or properties.get("hidden") in ("1", "true"):
            continue
        if hasattr(shape, "shapes"):
            yield from _shapes(list(shape.shapes), reading)
        elif shape.has_text_frame:
            yield _text(shape.text_frame)
        elif getattr(shape, "has_table", False):
            yield markup.table([list(_cells(row)) for row in shape.table.rows])
        else:
            if shape.element.tag.endswith("graphicFrame"):
                reading.note("has a chart or a diagram, whose text was left out.")
            yield markup.escaped(markup.picture(properties.get("descr", "")))


def _in_reading_order(shapes: list[Any]) -> list[Any]:
    """Order shapes from the top down, and keep those together that stand in one column, as a title and its text do."""
    columns: list[list[Any]] = []
    for shape in sorted(shapes, key=lambda each: (each.top or 0, each.left or 0)):
        own = next((column for column in columns[-6:] if _is_under(shape, column[-1])), None)
        if own is None:
            columns.append([shape])
        else:
            own.append(shape)
    is_side_by_side = len(columns) > 1 and all(_is_under(column[-1], column[0]) for column in columns)
    is_rows = is_side_by_side and len(columns) == 2 and len(columns[0]) == len(columns[1]) > 2
    if is_rows:  # names on the left, and their values on the right
        return [shape for row in zip(*columns, strict=True) for shape in row]
    return [shape for column in columns for shape in column]


def _is_under(shape: Any, other: Any) -> bool:
    slack = (other.width or 0) / 5
    return abs((shape.left or 0) - (other.left or 0)) <= slack and abs((shape.width or 0) - (other.width or 0)) <= slack


def _cells(row: Any) -> Iterator[Cell]:
    for cell in row.cells:
        if not cell.is_spanned:
            yield Cell(_text(cell.text_frame), cell.span_height, cell.span_width)


def _text(frame: Any) -> str:
    lines: list[str] = []
    counts: dict[int, int] = {}
    for paragraph in frame._element.findall(f"{_DRAWING}p"):
        text = "".join(map(_run, paragraph)).strip()
        settings = paragraph.find(f"{_DRAWING}pPr")
        level = 0 if settings is None else int(settings.get("lvl", 0))
        numbered = paragraph.find(f"{_DRAWING}pPr/{_DRAWING}buAutoNum")
        if not text:
            continue
        counts = {at: count for at, count in counts.items() if at < level + (numbered is not None)}
        if numbered is not None:
            counts[level] = counts.get(level, int(numbered.get("startAt", 1)) - 1) + 1
            text = f"{numeral(counts[level], _NUMBER_STYLES.get(numbered.get('type', '')[:7], 'decimal'))}. {text}"
        lines.append(f"- {text}" if level and numbered is None else text)
    return "\n".join(lines)


def _run(run: Any) -> str:
    if run.tag == f"{_DRAWING}br":
        return "\n"
    text = markup.escaped(run.findtext(f"{_DRAWING}t") or "")
    style = run.find(f"{_DRAWING}rPr")
    settings: Any = {} if style is None else style.attrib
    if re.match(r"[1-9]", settings.get("baseline", "")):
        return markup.superscript(text)
    is_struck = settings.get("strike", "noStrike") != "noStrike" and text.strip()
    return text.replace(text.strip(), f"~~{text.strip()}~~") if is_struck else text
