"""Reads an Excel file. Each visible sheet is a table of articles, or else its tables under the sheet's name."""

import io
import warnings
from itertools import groupby
from typing import Any, cast

import openpyxl
from openpyxl.cell.rich_text import CellRichText

from .. import markup
from ..document import Document, Part, Reading
from ..markup import Cell
from . import articles
from .number_formats import shown

Sheet = Any
Cells = dict[int, dict[int, Cell]]
"""By row and column. A merged cell stands only at its first position."""


def read(data: bytes, reading: Reading) -> Document:
    with reading.archive(data) as archive:
        sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/sheet"))
        if any(empty in xml for xml in sheets for empty in (b"</f><v></v>", b"</f><v/>", b"</f><v />", b"</f></c>")):
            reading.note("has formulas with no value. If it was made by a program, save it from a spreadsheet.")
    with warnings.catch_warnings(action="ignore"):  # of the features that it would not write back
        book = cast(Any, openpyxl.load_workbook(io.BytesIO(data), data_only=True, rich_text=True, keep_links=False))
    parts: list[Part] = []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            parts += _parts(sheet, reading)
        else:
            reading.note(f'hides the sheet "{sheet.title}", which was left out.')
    return Document(parts)


def _parts(sheet: Sheet, reading: Reading) -> list[Part]:
    cells = _visible_cells(sheet, reading)
    columns = sorted({column for row in cells.values() for column, cell in row.items() if cell.text})
    found = articles.in_rows(_texts(cells, columns), reading)
    if found is not None:
        return found
    numbers = sorted(
        number for number, row in cells.items() if any(cell.text or not cell.rows for cell in row.values())
    )
    blocks = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    text = "".join(_block([cells[number] for number in block]) for block in _rejoined(blocks, cells))
    return [Part(markup.heading(2, markup.escaped(sheet.title)) + text)] if text.strip() else []


def _visible_cells(sheet: Sheet, reading: Reading) -> Cells:
    """A position that a merged cell covers holds a Cell of no rows."""
    hidden_rows = {number for number, row in sheet.row_dimensions.items() if row.hidden}
    if sheet.auto_filter.filterColumn:  # a reader sees these rows by clearing the filter
        hidden_rows = set[int]()
    hidden = [column for column in sheet.column_dimensions.values() if column.hidden]
    hidden_columns = {number for column in hidden for number in range(column.min or 0, (column.max or 0) + 1)}
    cells: Cells = {}
    for (row, column), cell in sheet._cells.items():  # iter_rows would make every empty cell up to the last
        text = _text(cell)
        if row not in hidden_rows and column not in hidden_columns:
            cells.setdefault(row, {})[column] = Cell(text)
        elif text:
            reading.note(f'hides rows or columns in "{sheet.title}", which were left out.')
    for area in sheet.merged_cells.ranges:
        rows = [row for row in range(area.min_row, area.max_row + 1) if row not in hidden_rows]
        columns = [column for column in range(area.min_col, area.max_col + 1) if column not in hidden_columns]
        for row in rows if columns else ():
            cells.setdefault(row, {}).update(dict.fromkeys(columns, Cell("", rows=0)))
        if rows and columns:
            cells[rows[0]][columns[0]] = Cell(_text(sheet.cell(area.min_row, area.min_col)), len(rows), len(columns))
    return cells


def _text(cell: Any) -> str:
    if isinstance(cell.value, CellRichText):
        return "".join(map(_run, cast(list[Any], cell.value)))
    text = markup.in_font(shown(cell.value, cell.number_format), cell.font.name or "").strip().replace("_x000D_", "")
    address = cell.hyperlink and cell.hyperlink.target
    if text and address and address.startswith("http") and not text.startswith("http"):
        text = f"{text} ({address})"
    return f"{text} (struck out)" if text and cell.font.strike else text


def _run(run: Any) -> str:
    font = getattr(run, "font", None)
    if font and font.strike and str(run).strip():
        return f"{run} (struck out)"
    return markup.superscript(str(run)) if font and font.vertAlign == "superscript" else str(run)


def _texts(cells: Cells, columns: list[int]) -> list[list[str]]:
    """Return the rows, with the text of a cell that is merged downwards in each of its rows."""
    rows: list[list[str]] = []
    above = dict.fromkeys(columns, "")
    for number in sorted(cells):
        for column in columns:
            cell = cells[number].get(column, Cell(""))
            is_beside = cell.rows == 0 and cells[number].get(column - 1, Cell("")).columns > 1
            above[column] = "" if is_beside else cell.text if cell.rows else above[column]
        rows.append(list(above.values()))
    return rows


def _rejoined(blocks: list[list[int]], cells: Cells) -> list[list[int]]:
    """Join a run of rows to the table above it, unless it starts with a title or a header of its own."""
    joined: list[list[int]] = []
    for block in blocks:
        first = [cell.text for cell in cells[block[0]].values() if cell.text]
        has_numbers = any(text[:1].isdigit() or text[1:2].isdigit() for text in first[1:])
        is_like_the_rest = joined and len(joined[-1]) > 1 and has_numbers
        is_alone = (
            joined and len(block) == 1 < len(first) and sum(bool(c.text) for c in cells[joined[-1][-1]].values()) > 1
        )
        if is_like_the_rest or is_alone:
            joined[-1] += block
        else:
            joined.append(block)
    return joined


def _block(rows: list[dict[int, Cell]]) -> str:
    """Write rows as a table. Those above it that have one cell are its titles."""
    counts = [sum(bool(cell.text) for cell in row.values()) for row in rows]
    start = next((at for at, count in enumerate(counts) if count > 1), len(rows))
    titles = [markup.escaped(cell.text) for row in rows[:start] for cell in row.values() if cell.text]
    used = {column for row in rows[start:] for column, cell in row.items() if cell.text or not cell.rows}
    placed = [[row.get(column, Cell("")) for column in sorted(used)] for row in rows[start:]]
    table = [[Cell(markup.escaped(cell.text), cell.rows, cell.columns) for cell in row if cell.rows] for row in placed]
    return "".join(f"\n\n{title}" for title in titles) + markup.table(table)
