"""Plain text, tables of articles, reStructuredText and OpenAPI."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sayso.agents.grounding import figures
from sayso.config.textfiles import UnreadableFile
from sayso.memory.knowledge.terms import terms
from tests.memory.knowledge.ingest.reading import by_heading, chunks, read, text_of

RST = """\
:orphan:

Returns
=======

.. Staff only: 90 days.

.. _limit:

Time limit
----------

See :ref:`the form <form>` and `fees <https://example.com/f>`_.

.. versionadded:: 2.0
   Gift cards.

.. todo:: Ask about 90 days.

.. code-block:: sh
   :linenos:

   ship --back *

.. include:: /etc/passwd
"""
API = """\
openapi: 3.0.0
info: {title: Shop, version: "1"}
paths:
  /orders:
    post:
      summary: Place an order
      parameters: [{name: land, in: query, required: true, schema: {type: string, enum: ["no", "se"]}}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
      responses: {"409": {description: Sold out}}
    delete: {summary: Wipe all orders, x-internal: true}
components:
  schemas:
    Order:
      properties: {note: {type: string, description: For the courier}, parent: {$ref: "#/components/schemas/Order"}}
"""


def test_plain_text_has_no_headings_and_no_comments():
    text = "Q: Wrapping?\nA: 3 USD.\n----------\nQ: Norway?\nA: Yes <!-- mostly -->\n=====\n"
    assert by_heading(".txt", text) == [("", "Q: Wrapping?\nA: 3 USD.\n\nQ: Norway?\nA: Yes <!-- mostly -->")]


@given(st.lists(st.sampled_from([*"a2 #*_`[]()>\\!|", "~~", "\na"]), max_size=20).map("".join))
def test_plain_text_is_shown_as_it_was_written(middle):
    text = f"{middle.lstrip('* ')}z"
    blocks = MarkdownIt("commonmark").enable("strikethrough").parse(text_of(".txt", text))
    shown = "".join(piece.content for block in blocks for piece in block.children or [])
    assert "".join(shown.split()) == "".join(text.split()) or text[0] == "2"  # a numbered list shows its own number


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Как вернуть товар? В течение тридцати дней.", "cp1251"),
        ("退货说明：请在收货后三十天内联系我们。", "gb18030"),
        ("返品は到着から三十日以内にご連絡ください。", "cp932"),
        ("Mañana enviamos su pedido a España. ¡Gracias, señora!", "cp1252"),
        ("Delivery to the islands costs 5 € more, and it’s slower.", "cp1252"),
    ],
)
def test_an_older_encoding_is_read_and_reported(text, encoding):
    document = read(".txt", text.encode(encoding))
    assert chunks(document)[0].text == text
    assert "not UTF-8" in document.notes[0]


def test_a_raised_figure_is_no_part_of_the_price_in_a_search_or_a_check():
    assert "49" in terms("It costs $49¹")
    assert "491" not in figures.prepared("It costs $49¹")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_as_spreadsheets_save_it(encoding, separator):
    rows = ["Our FAQ", "Id|Question|Answer", '1|Is the café open?|"Yes, daily;\r\nfrom 9"', "||", ""]
    data = "\r\n".join(rows).replace("|", separator).encode(encoding)
    assert by_heading(".csv", data) == [("Is the café open?", "Yes, daily;\nfrom 9")]


@pytest.mark.parametrize("headings", ["Title,Body\n", "Fragen,Antworten\n", "質問,回答\n", "Kysymys,Vastaus\n", ""])
def test_articles_under_other_headings(headings):
    assert by_heading(".csv", f"{headings}Open?,Yes.\nCash?,No.") == [("Open?", "Yes."), ("Cash?", "No.")]


def test_an_article_is_cited_by_its_url_and_a_draft_is_left_out():
    table = (
        'title,body,html_url,draft\nNorway,"<p>In&nbsp;<a href=/post>eight</a> days</p>",https://example.com/a,FALSE\n'
    )
    (chunk,) = chunks(read(".csv", table + "Mars,Soon,,TRUE"))
    assert (chunk.text, chunk.link) == ("In [eight](https://example.com/post) days", "https://example.com/a")


def test_the_same_question_is_told_apart_by_its_product_and_a_restricted_row_is_left_out():
    table = "Plan,Question,Answer,user_segment_id\nBasic,Phone?,No,\nPro,Phone?,Yes,\nPro,Margin?,40%,7"
    assert by_heading(".csv", table) == [("Basic: Phone?", "No"), ("Pro: Phone?", "Yes")]


def test_restructured_text_with_sphinxs_markup():
    document = read(".rst", RST, "https://example.com/returns.html")
    (chunk,) = chunks(document)
    assert (chunk.heading, chunk.link) == ("Returns > Time limit", "https://example.com/returns.html#time-limit")
    assert chunk.text.split("\n\n") == [
        "See the form and [fees](https://example.com/f).",
        "**New in 2.0**",
        "Gift cards.",
        "```\nship --back *\n```",
    ]
    assert len(document.notes) == 2


@pytest.mark.parametrize(("suffix", "text"), [(".yaml", API), (".json", json.dumps(yaml.safe_load(API)))])
def test_an_api_has_a_section_for_each_public_operation(suffix, text):
    ((heading, text),) = by_heading(suffix, text)
    assert heading == "Shop > Place an order (POST /orders)"
    assert "- `land` (query, string, required, one of no, se)" in text
    assert "- `note` (string): For the courier" in text
    assert text.endswith("**Response 409**\n\nSold out")


@pytest.mark.parametrize(
    ("suffix", "data", "cause"),
    [
        (".csv", "name,email\nAna,ana@example.com", "no row of headings"),
        (".csv", "Name,Email,Subject,Body\nAna,ana@example.com,Late,I live at 1 High St", "customers' tickets"),
        (".csv", "question,answer\nWhen?,Now, or later", "more cells on line 2"),
        (".yaml", "password: hunter2", "not an OpenAPI"),
        (".txt", bytes(range(256)), "not text"),
    ],
)
def test_what_cannot_be_read_says_why(suffix, data, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(suffix, data)
