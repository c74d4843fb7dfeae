"""Reads questions and answers from a table, as spreadsheets save one."""

import csv
import io
import re
import sys

from ...config.textfiles import UnreadableFile

_QUESTION = re.compile(r"(customer )?(questions?|q|faq|frage|pregunta|query)( text)?")
_ANSWER = re.compile(r"(answers?|a|response|reply|solution|antwort|réponse|respuesta)( text)?")
_ROWS_ABOVE_HEADER = 20


def answers_in(text: str) -> list[tuple[str, str]]:
    """The header tells the separator, and may stand under a title."""
    csv.field_size_limit(sys.maxsize >> 32)
    for separator in ",;\t|":
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        for _, header in zip(range(_ROWS_ABOVE_HEADER), rows, strict=False):
            names = [" ".join(re.findall(r"[^\W_]+", name.casefold())) for name in header]
            columns = [[at for at, name in enumerate(names) if kind.fullmatch(name)] for kind in (_QUESTION, _ANSWER)]
            if all(columns):
                pairs = [
                    _pair(row, header, columns[0][0], columns[1][0], rows.line_num) for row in rows if row != header
                ]
                return [(" ".join(question.split()), answer.strip()) for question, answer in pairs if answer.strip()]
    raise UnreadableFile('has no row of headings with "question" and "answer". Add one.')


def _pair(row: list[str], header: list[str], question: int, answer: int, line: int) -> tuple[str, str]:
    if any(cell.strip() for cell in row[len(header) :]):
        raise UnreadableFile(
            f"has more cells on line {line} than headings. Put text that holds the separator in quotes."
        )
    cells = row + [""] * len(header)
    return cells[question], cells[answer]
