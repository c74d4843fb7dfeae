"""Reads CSV as spreadsheets save it: with any separator, and perhaps a title above the headings."""

import csv
import io
import re
import sys
from collections.abc import Callable, Iterator
from itertools import islice

from .textfiles import UnreadableFile

ROWS_ABOVE_HEADER = 20


def heading_words(cell: str) -> str:
    """Return a column's heading in one spelling, so that `Article_Title *` is `article title`."""
    return " ".join(re.findall(r"[^\W_]+", cell.casefold()))


def csv_rows(text: str, is_right: Callable[[list[list[str]]], bool]) -> list[list[str]] | None:
    """Return the rows of the text, read with the separator for which its first rows are right, or None if none is.

    Raises UnreadableFile for a row with more cells than the first rows' headings, since its text would be cut short.
    """
    csv.field_size_limit(sys.maxsize >> 32)
    for separator in ",;\t|":
        first = list(islice(_reader(text, separator), ROWS_ABOVE_HEADER))
        if is_right(first):
            header = next(at for at in range(len(first)) if is_right(first[: at + 1]))
            return list(_checked(text, separator, header, len(first[header])))
    return None


def _reader(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _checked(text: str, separator: str, header: int, width: int) -> Iterator[list[str]]:
    line = 1
    for number, row in enumerate(_reader(text, separator)):
        if number > header and any(cell.strip() for cell in row[width:]):
            raise UnreadableFile(
                f"has more cells on line {line} than headings. Put text that holds the separator in quotes."
            )
        line += 1 + sum(cell.count("\n") for cell in row)
        yield row
