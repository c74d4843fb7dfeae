"""Reads a table that has an article, or a question and its answer, in each row."""

import html
import re
from dataclasses import dataclass, replace

from .....config.spreadsheets import ROWS_ABOVE_HEADER, csv_rows, heading_words
from .....config.textfiles import UnreadableFile
from .. import markup
from ..document import Document, Part, Reading
from .html import fragment_to_markdown
from .markdown import converted

# Each column goes by the first of its patterns that a heading fits.
_ANY = r"(?:(?:customer|article|faq|page|post|public) )?(?:{})(?: (?:text|html|body|en|de|fr|es))?"
_TITLE = (
    "questions?|q|faq|query|fragen?|preguntas?|perguntas?|domand[ae]|vra(?:ag|gen)|pytani[ea]|frågor|fråga|spørsmål"
    "|spørgsmål|soru(?:lar)?|вопросы?|питання|質問(?:内容)?|ご質問|问题|問題|질문|سؤال|السؤال",
    "titles?|subject|headline|heading|titel|betreff|titre|sujet|t[ií]tulo|titolo|asunto|tytuł|заголовок|название"
    "|タイトル|件名|标题|標題|제목|العنوان",
    "topic|issue|problem|symptom|term|thema|тема",
)
_BODY = (
    "answers?|a|response|reply|antwort(?:en)?|r[ée]ponses?|respuestas?|respostas?|rispost[ae]|antwoord(?:en)?"
    "|odpowied(?:ź|zi)|svar|cevap(?:lar)?|ответы?|відповідь|回答(?:内容)?|答え|答案|解答|답변|جواب|الجواب|الإجابة",
    "body|contents?|text|article|html|solution|resolution|inhalt|lösung|contenu|texte|corps|contenido|conteúdo|texto"
    "|contenuto|testo|inhoud|tekst|treść|текст|содержание|本文|内容|正文|內容|내용|본문|المحتوى",
    "description|definition|details|beschreibung|descripción|описание|説明",
)
_LINK = ("(?:html |public |source |web )?(?:url|link)|permalink|lien|enlace|ссылка|リンク|链接",)
_FIGURES = "price|cost|fee|amount|quantity|preis|prix|precio"
_STATE = re.compile(
    r"(?:publish(?:ing)? |article )?(?:status|state)|visibility|audience|statut|estado|статус|ステータス|状态"
)
_IS_OUT = re.compile(r"(?:is )?(?:draft|internal|private|hidden|archived)(?: only)?|entwurf|intern|user segment.*")
_PUBLISHED = re.compile(
    r"|publish(?:ed)?|public|live|active|visible|approved|done|final|ok|ready|current"
    r"|all(?: users)?|everyone|customers?"
)
_OF_CUSTOMERS = re.compile(r"requester.*|ticket(?: id| number)?|customer (?:name|email|id)|assignee")
_IS_IN = re.compile(r"(?:is )?(?:published|public|active|visible|live)")
_NOT_PUBLISHED = re.compile(
    r".*\b(?:draft|internal|private|hidden|archived|unpublished|not published|inactive|deleted|trash|review|pending"
    r"|agents?|staff|future|scheduled|outdated|obsolete|expired|deprecated|logged|signed|members?|restricted"
    r"|entwurf|intern|brouillon|borrador|черновик)\b.*|下書き|非公開|草稿"
)
_ALWAYS_QUALIFIES = ("product", "plan", "model", "country", "region", "platform", "tier", "edition", "produkt", "land")
_QUALIFIER = re.compile("|".join([*_ALWAYS_QUALIFIES, "category|section|topic|version|device|brand|language|locale"]))
_ADDRESS = re.compile(r"^https?://\S+$|(?<=\()https?://\S+(?=\)$)")  # in a sheet, a cell's link follows its text
_HTML = re.compile(r"(?i)</(?:p|div|span|a|b|i|strong|em|li|h\d|td|sup)>|<br\s*/?>|<p>")


@dataclass(frozen=True)
class _Columns:
    title: int
    body: int
    link: int | None = None
    headings: tuple[str, ...] = ()
    qualifier: int | None = None
    """The column that tells apart the rows with the same question, such as the product."""


def read(data: bytes, reading: Reading) -> Document:
    rows = csv_rows(reading.text(data), lambda first: _header(first) is not None)
    if rows is None:
        raise UnreadableFile('has no row of headings such as "question" and "answer", or "title" and "body". Add one.')
    return Document(in_rows(rows, reading) or [])


def in_rows(rows: list[list[str]], reading: Reading) -> list[Part] | None:
    """Return an article for each row, or None if these rows are some other table."""
    found = _header(rows)
    if not reading.is_internal and any(map(_is_about_customers, rows[:ROWS_ABOVE_HEADER])):
        reading.note("has a table that looks like customers' tickets or messages, which was left out.")
        return []
    if found is None:
        return None
    first, columns = found
    columns = replace(columns, qualifier=_qualifier(rows[first:], columns))
    used = (columns.title, columns.body, columns.link, columns.qualifier)
    others = [name for at, name in enumerate(columns.headings) if name and at not in used]
    if others:
        reading.note(f"has other columns, whose text was left out: {', '.join(others)[:200]}.")
    parts: list[Part] = []
    for row in rows[first:]:
        cells = [cell.strip() for cell in row] + [""] * len(columns.headings)
        if tuple(map(heading_words, row)) == columns.headings or not any(cells):
            continue
        if not (reading.is_internal or _is_published(cells, columns, reading)):
            reading.note("has rows that are marked as drafts or as internal, which were left out.")
        elif not cells[columns.body]:
            reading.note("has rows with no answer, which were left out.")
        else:
            parts.append(_article(cells, columns, reading))
    return parts


def _header(rows: list[list[str]]) -> tuple[int, _Columns] | None:
    """Return the number of the first article's row, and the columns."""
    for number, row in enumerate(rows[:ROWS_ABOVE_HEADER]):
        headings = tuple(map(heading_words, row))
        title, body, link = (_column(headings, patterns) for patterns in (_TITLE, _BODY, _LINK))
        is_a_list_of_things = _column(headings, _BODY[:2]) is None and _column(headings, (_FIGURES,)) is not None
        if title is not None and body is not None and not is_a_list_of_things:
            return number + 1, _Columns(title, body, link, headings)
    pairs = [row for row in rows[:ROWS_ABOVE_HEADER] if any(map(str.strip, row))]
    is_asked = [len(row) == 2 and row[0].strip().endswith(("?", "？", "؟")) for row in pairs]
    if any(is_asked) and all(is_asked[1:]):  # the headings are in another language, or there are none
        return rows.index(pairs[is_asked.index(True)]), _Columns(0, 1, headings=("", ""))
    return None


def _is_about_customers(row: list[str]) -> bool:
    """Whether these are the headings of tickets or of a contact form. With questions and answers, they are an FAQ's."""
    headings = tuple(map(heading_words, row))
    if None not in (_column(headings, _TITLE[:1]), _column(headings, _BODY[:1])):
        return False
    is_mail = {"email", "e mail", "email address"} & {*headings} and {"subject", "body", "message"} & {*headings}
    return bool(is_mail) or sum(bool(_OF_CUSTOMERS.fullmatch(name)) for name in headings) > (len(headings) < 3)


def _qualifier(rows: list[list[str]], columns: _Columns) -> int | None:
    whole = [row for row in rows if len(row) >= len(columns.headings) and row[columns.title].strip()]
    questions = {row[columns.title] for row in whole}
    for at, name in enumerate(columns.headings):
        if _QUALIFIER.fullmatch(name) and (name in _ALWAYS_QUALIFIES or len(questions) < len(whole)):
            return at
    return None


def _column(headings: tuple[str, ...], patterns: tuple[str, ...]) -> int | None:
    fitting = (at for words in patterns for at, name in enumerate(headings) if re.fullmatch(_ANY.format(words), name))
    return next(fitting, None)


def _is_published(cells: list[str], columns: _Columns, reading: Reading) -> bool:
    for name, cell in zip(columns.headings, map(str.casefold, cells), strict=False):
        is_no = cell in ("false", "no", "n", "0", "nein", "non", "falsch")
        if (_IS_OUT.fullmatch(name) and cell and not is_no) or (_IS_IN.fullmatch(name) and is_no):
            return False
        if _STATE.fullmatch(name) and _NOT_PUBLISHED.fullmatch(cell):
            return False
        if name.endswith(("status", "visibility")) and _STATE.fullmatch(name) and not _PUBLISHED.fullmatch(cell):
            reading.note(f'has rows whose {name} is "{cell[:30]}". If they are for customers, write "published".')
            return False
    return True


def _article(cells: list[str], columns: _Columns, reading: Reading) -> Part:
    address = _ADDRESS.search("" if columns.link is None else cells[columns.link])
    link = address[0] if address else ""
    own = Reading(reading.limit, link or reading.address, notes=reading.notes)
    body = cells[columns.body]
    text = fragment_to_markdown(body, own) if _HTML.search(body) else converted(body, own)
    title = cells[columns.title]
    if columns.qualifier is not None and cells[columns.qualifier]:
        title = f"{cells[columns.qualifier]}: {title}"
    title = fragment_to_markdown(title, own) if _HTML.search(title) else markup.escaped(html.unescape(title))
    return Part(markup.section(title, text), link=link)
