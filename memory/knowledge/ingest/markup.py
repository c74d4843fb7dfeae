"""Writes the Markdown that every format is read into.

It has four marks of its own, for what Markdown cannot say. They are Unicode noncharacters, and no passage keeps them.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote

SECTION = "\ufdd0"  # starts the line with a section's title. Unlike a heading's section, it has an end.
LABEL = "\ufdd1"  # starts the line with the label of a tab or a box
END = "\ufdd2"  # the line that ends either
ANCHOR = "\ufdd3"  # follows a title, before its id in the published page
RESERVED = re.compile("[\ufdd0-\ufdef]")

_RAISED = str.maketrans("0123456789+-−()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_WINGDINGS = str.maketrans("üûþý\uf0fc\uf0fb\uf0fe\uf0fd", "✓✗☑☒✓✗☑☒")
_BLOCK_SYNTAX = re.compile(r"^( *+)(#{1,6}(?= |$)|>|~~~|[-=](?=[-=]*+ *+$)|\[(?=[^\]\n]{1,99}\]:))", re.MULTILINE)
_INLINE_SYNTAX = re.compile(r"\\(?=[!-/:-@\[-`{-~])|`|\*(?=\S)|(?<=\S)\*|(?<![^\W_])_|_(?![^\W_])|~(?=~)|\](?=\()")
_ADDRESS = re.compile(r"(https?://\S+)")
_ICONS = {
    "✓": {"check", "checkmark", "tick", "done", "yes"},
    "✗": {"close", "times", "xmark", "cross", "x", "cancel", "ban", "no"},
    "–": {"minus", "dash"},
}


def one_line(text: str) -> str:
    return " ".join(text.split())


def escaped(text: str) -> str:
    """Return plain text as Markdown that shows the same. Addresses are left as they are, so that they still work."""
    pieces = _ADDRESS.split(text)
    pieces[::2] = [_INLINE_SYNTAX.sub(r"\\\g<0>", piece) for piece in pieces[::2]]
    return _BLOCK_SYNTAX.sub(r"\1\\\2", "".join(pieces))


def flattened(text: str) -> str:
    """Return Markdown on one line, as a table's cell or a title needs it."""
    return one_line(re.sub(rf"{ANCHOR}\S*|[{SECTION}{LABEL}{END}]", "", text))


def heading(level: int, title: str, anchor: str = "") -> str:
    title = flattened(title)
    return f"\n\n{'#' * min(level, 6)} {_with_anchor(title, anchor)}\n\n" if title else ""


def section(title: str, body: str, anchor: str = "") -> str:
    """Return a part that is cited by its own title, such as a question that unfolds."""
    return _scope(SECTION, title, body, anchor)


def labelled(label: str, body: str) -> str:
    """Return a part that stays in the text around it, such as a tab. Each passage of it repeats the label."""
    return _scope(LABEL, label, body, "")


def _scope(mark: str, title: str, body: str, anchor: str) -> str:
    title = flattened(title)
    body = body.lstrip("\n").rstrip()
    if not title:
        return f"\n\n{body}\n\n"
    return f"\n\n{mark}{_with_anchor(title, anchor)}\n\n{body}\n\n{END}\n\n"


def _with_anchor(title: str, anchor: str) -> str:
    return f"{title}{ANCHOR}{quote(anchor)}" if anchor else title


def link(text: str, address: str) -> str:
    """Return a link, or only its text if the address would lead nowhere from a chat."""
    if address.startswith("tel:") and not re.search(r"\d{3}", text):
        return f"{text} ({unquote(address.removeprefix('tel:'))})"
    if not (text.strip() and re.match(r"https?://|mailto:", address)):
        return text
    address = quote(address, safe=":/?#=&%@+,;~!$*'")
    return address if text == address else f"[{text}]({address})"


def code_block(code: str, language: str = "") -> str:
    longest = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, longest + 1)
    code = code.strip("\n")
    return f"\n\n{fence}{language}\n{code}\n{fence}\n\n"


def superscript(text: str) -> str:
    """Write raised text so that it cannot be read as part of the number before it: `$49¹`, and never `$491`."""
    mark = text.strip().removeprefix("[").removesuffix("]")
    if re.fullmatch(r"[\d+\-−(), ]+", mark):
        return text.replace(text.strip(), mark.translate(_RAISED))
    if mark[:1].isalnum() and mark.lower() not in ("st", "nd", "rd", "th", "er", "e", "o"):
        return f"^{text.lstrip()}"
    return text


def subscript(text: str) -> str:
    return text.translate(_LOWERED) if text.strip().isdigit() else text


def icon(names: Iterable[str]) -> str:
    """Return the sign for an icon that means yes or no, from names such as `fa-check`. Any other icon has none."""
    words = {word for name in names for word in re.split(r"[-_\s]+", name.lower())}
    return next((sign for sign, meanings in _ICONS.items() if words & meanings), "")


def in_font(text: str, font: str) -> str:
    """Return text as a font shows it. Wingdings has ticks and crosses in the places of letters."""
    return text.translate(_WINGDINGS) if "wingdings" in font.lower() else text


def picture(description: str) -> str:
    """Return what stands for a picture: its description, unless that is only a file's name."""
    is_a_file = re.search(r"(?i)\.(png|jpe?g|gif|svg|webp|bmp)$|^(image|img|picture|screen ?shot)[\W\d]*$", description)
    return "" if is_a_file else one_line(description)


@dataclass(frozen=True)
class Cell:
    """A cell of a table, which may be merged over several rows and columns."""

    text: str
    rows: int = 1
    columns: int = 1


def table(rows: Sequence[Sequence[Cell]], header_rows: int | None = None) -> str:
    """Write a table in which a merged cell's text stands in each row and column that it covers.

    Several header rows become one. By default the header is the first row, with those that it is merged into.
    """
    grid = _grid(rows)
    width = max(map(len, grid), default=0)
    titles: list[str] = []
    while len(titles) < len(grid) - 1 and _is_one_cell(grid[len(titles)], width):
        titles.append(grid[len(titles)][0].text)
    grid = grid[len(titles) :]
    if not any(cell.text.strip() for row in grid for cell in row):
        return "".join(f"\n\n{title}\n\n" for title in titles)
    if header_rows is None or 0 < header_rows <= len(titles):
        has_groups = any(cell.columns > 1 for cell in grid[0])
        header_rows = max((cell.rows for cell in grid[0]), default=1) if has_groups else 1
    elif header_rows:
        header_rows -= len(titles)
    texts = [_texts(row, width) for row in grid]
    header = [" / ".join(dict.fromkeys(row[at] for row in texts[:header_rows] if row[at])) for at in range(width)]
    body = [row for row in texts[header_rows:] if any(row)]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * width, *body])
    return "\n\n".join(["", *titles, lines, ""])


def _grid(rows: Sequence[Sequence[Cell]]) -> list[list[Cell]]:
    """Place each cell in all the positions that it covers."""
    placed: list[dict[int, Cell]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in placed[number]:
                column += 1
            for covered in placed[number : number + cell.rows]:
                covered.update(dict.fromkeys(range(column, column + cell.columns), cell))
            column += cell.columns
    return [[row.get(at, Cell("")) for at in range(max(row) + 1)] for row in placed if row]


def _is_one_cell(row: list[Cell], width: int) -> bool:
    return row[0].columns >= width > 1


def _texts(row: list[Cell], width: int) -> list[str]:
    if _is_one_cell(row, width):  # it names the group of rows under it
        row = row[:1]
    texts = [re.sub(r"(?<!\\)\|", r"\\|", flattened(cell.text)) for cell in row]
    return texts + [""] * (width - len(texts))
