"""Writes a Notion page's properties and blocks as Markdown."""

import textwrap
from typing import Any

from .. import markup
from ..document import Document, Part, Reading
from ..formats import completed
from ..formats.numbering import numeral
from ..markup import Cell

NOT_OPENED = ("child_page", "child_database", "template", "meeting_notes", "transcription", "unsupported")
"""Blocks whose children are pages of their own, or are not shown."""

_SILENT = ("child_page", "child_database", "template", "divider", "breadcrumb", "table_of_contents", "link_to_page")
_GROUPS = ("column_list", "column", "synced_block")
_LIST_STYLES = {"letters": "lowerLetter", "roman": "lowerRoman"}

Object = dict[str, Any]


def read(page: Object, blocks: list[Object], reading: Reading) -> Document:
    """Call it through a ParserProcess."""
    text = "\n\n".join([*_properties(page), _blocks(blocks, reading)])
    return completed(Document([Part(text)], title_of(page)), reading)


def title_of(page: Object) -> str:
    titles = [value["title"] for value in page["properties"].values() if value["type"] == "title"]
    return "".join(piece["plain_text"] for title in titles for piece in title)


def _properties(page: Object) -> list[str]:
    """Return what a row of a database says in its columns, as an FAQ's answer often stands there."""
    lines: list[str] = []
    for name, given in page["properties"].items():
        value = given[given["type"]]
        text = ""
        if given["type"] == "rich_text":
            text = _rich(value)
        elif given["type"] in ("number", "url", "email", "phone_number") and value is not None:
            text = markup.escaped(str(value))
        elif given["type"] in ("select", "multi_select") and value:
            text = ", ".join(choice["name"] for choice in (value if given["type"] == "multi_select" else [value]))
        if text:
            lines.append(f"{markup.escaped(name)}: {text}")
    return lines


def _rich(pieces: list[Object]) -> str:
    texts: list[str] = []
    for piece in pieces:
        words = piece["plain_text"].strip()
        style = piece.get("annotations", {})
        written = f"`{words}`" if style.get("code") else markup.escaped(words)
        written = markup.link(f"~~{written}~~" if style.get("strikethrough") else written, piece.get("href") or "")
        texts.append(piece["plain_text"].replace(words, written, 1) if words else piece["plain_text"])
    return "".join(texts)


def _blocks(blocks: list[Object], reading: Reading) -> str:
    written: list[str] = []
    number = 0
    style = "decimal"
    for block in blocks:
        content = block[block["type"]]
        if block["type"] != "numbered_list_item":
            number = 0
            written.append(_block(block, reading))
            continue
        style = _LIST_STYLES.get(content.get("list_format"), style if number else "decimal")
        number = content.get("list_start_index") or number + 1
        written.append(_item(f"{numeral(number, style)}. ", block, reading))
    return "\n\n".join(text.strip("\n") for text in written if text)


def _item(marker: str, block: Object, reading: Reading) -> str:
    inside = textwrap.indent(_blocks(block.get("children", []), reading), " " * min(len(marker), 3))
    return f"{marker}{_rich(block[block['type']]['rich_text'])}\n{inside}".rstrip()


def _block(block: Object, reading: Reading) -> str:
    kind = block["type"]
    content = block[kind]
    children: list[Object] = block.get("children", [])
    text = _rich(content.get("rich_text", []))
    anchor = block["id"].replace("-", "")
    if kind in ("bulleted_list_item", "to_do"):
        return _item({True: "- ☑ ", False: "- ☐ ", None: "- "}[content.get("checked")], block, reading)
    if kind == "table":
        rows = [[Cell(_rich(cell)) for cell in row["table_row"]["cells"]] for row in children]
        is_sideways = content["has_row_header"] and not content["has_column_header"]
        return markup.table(rows, 0 if is_sideways else 1)
    if kind == "code":
        return markup.code_block("".join(piece["plain_text"] for piece in content["rich_text"]))
    if kind == "tab":  # each tab is a paragraph with its label, and holds the tab's blocks
        tabs = [(_rich(tab[tab["type"]].get("rich_text", [])), tab.get("children", [])) for tab in children]
        return "".join(markup.labelled(label, _blocks(inside, reading)) for label, inside in tabs)
    inside = _blocks(children, reading)
    if kind == "toggle" or content.get("is_toggleable"):
        return markup.section(text, inside, anchor) if inside else text
    if kind.startswith("heading_"):
        return markup.heading(int(kind[-1]) + 1, text, anchor)
    if "caption" in content or "url" in content:
        caption = _rich(content.get("caption", []))
        return markup.link(caption or content.get("url", ""), content.get("url", ""))
    if kind == "equation":
        return f"`{content['expression']}`"
    is_missing_its_original = kind == "synced_block" and content["synced_from"] and "children" not in block
    if is_missing_its_original or not ("rich_text" in content or kind in (*_SILENT, *_GROUPS)):
        reading.note(f"has a block of the kind {kind} that cannot be read, or is not for every reader.")
    return "" if kind in _SILENT else "\n\n".join(filter(None, [text, inside]))
