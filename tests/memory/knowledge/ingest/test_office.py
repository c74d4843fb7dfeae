"""Word, PowerPoint, Excel and PDF files."""

from datetime import datetime

import openpyxl
import pptx
import pytest

from sayso.config.textfiles import UnreadableFile
from sayso.memory.knowledge.ingest.formats.number_formats import shown
from tests.memory.knowledge.ingest.files import docx, heading, item, paragraph, pdf, run, saved
from tests.memory.knowledge.ingest.reading import by_heading, chunks, read, text_of

NUMBERING = """
    <w:abstractNum w:abstractNumId="0">
      <w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>
      <w:lvl w:ilvl="1"><w:start w:val="1"/><w:numFmt w:val="lowerRoman"/><w:lvlText w:val="%1(%2)"/></w:lvl>
    </w:abstractNum>
    <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
    <w:num w:numId="2"><w:abstractNumId w:val="0"/>
      <w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>"""


def test_word_counts_on_across_paragraphs_and_starts_again_where_it_is_told():
    steps = [item("Print"), paragraph("See the email"), item("Pack"), item("Tape", depth=1), item("Pad", depth=1)]
    text = text_of(".docx", docx(*steps, item("Post"), item("Wait", 2), numbering=NUMBERING))
    assert text.split("\n\n") == [
        "1. Print",
        "See the email",
        "2. Pack",
        "2(i) Tape",
        "2(ii) Pad",
        "3. Post",
        "1. Wait",
    ]


def test_a_style_can_make_a_numbered_heading():
    style = '<w:style w:type="paragraph" w:styleId="Clause"><w:name w:val="Clause"/><w:pPr><w:outlineLvl w:val="1"/>'
    style += '<w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
    blocks = [heading("Terms"), paragraph("Refunds", '<w:pStyle w:val="Clause"/>'), paragraph("30 days.")]
    assert by_heading(".docx", docx(*blocks, numbering=NUMBERING, styles=style)) == [("Terms > 1. Refunds", "30 days.")]


def test_word_gives_what_it_shows():
    content = run("$49") + run("1", '<w:vertAlign w:val="superscript"/>') + run(" or less", "<w:vanish/>")
    content += f"<w:del>{run(' was 59')}</w:del><w:fldSimple>{run(' today')}</w:fldSimple>"
    document = read(".docx", docx(paragraph(content)))
    assert (chunks(document)[0].text, document.notes) == ("$49¹ today", ("has hidden text, which was left out.",))


def test_cells_that_are_merged_in_word_stay_under_their_headings():
    def row(*cells):
        return "<w:tr>" + "".join(f"<w:tc><w:tcPr>{how}</w:tcPr>{paragraph(t)}</w:tc>" for t, how in cells) + "</w:tr>"

    rows = row(("Region", ""), ("Fee", "")) + row(("Europe", '<w:vMerge w:val="restart"/>'), ("9", ""))
    rows += row(("", "<w:vMerge/>"), ("14", ""))
    text = text_of(".docx", docx(f"<w:tbl>{rows}</w:tbl>"))
    assert text == "| Region | Fee |\n| --- | --- |\n| Europe | 9 |\n| Europe | 14 |"


def test_slides_are_read_as_an_audience_sees_them():
    deck = pptx.Presentation()
    slides = [deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(3)]
    for slide, title in zip(slides, ["Old plans", "Plans", "Fees"], strict=True):
        slide.shapes.title.text = title
    slides[0].element.set("show", "0")
    slides[1].notes_slide.notes_text_frame.text = "Offer 40% if they push."
    for text, left, top in [("Free", 0, 100), ("Pro", 500, 100), ("$0", 0, 200), ("$20", 500, 200)]:
        slides[1].shapes.add_textbox(left, top, 400, 90).text = text
    table = slides[2].shapes.add_table(3, 2, 0, 0, 900, 900).table
    table.cell(1, 0).merge(table.cell(2, 0))
    for place, text in {(0, 0): "Region", (0, 1): "Fee", (1, 0): "Europe", (1, 1): "9", (2, 1): "14"}.items():
        table.cell(*place).text = text
    document = read(".pptx", saved(deck.save))
    plans, fees = chunks(document)
    assert (plans.heading, plans.page, plans.text.split()) == ("Plans", 2, ["Free", "$0", "Pro", "$20"])
    assert fees.text.endswith("| Europe | 9 |\n| Europe | 14 |")
    assert document.notes == (
        "hides slide 1, which was left out.",
        "has speaker's notes on slide 2, which were left out.",
    )


def test_a_workbook_is_read_as_it_is_shown():
    book = openpyxl.Workbook()
    rates = book.active
    rates.title = "Rates"
    for row in [
        ["Our rates"],
        [],
        ["Region", "Land", "Cost", "Tax"],
        ["Europe", "France", 1, 0.2],
        [None, "Norway", 2, 0.25],
    ]:
        rates.append(row)
    rates.merge_cells("A4:A5")
    rates.column_dimensions["C"].hidden = True
    rates["D4"].number_format = rates["D5"].number_format = "0%"
    rates["Z1000000"].number_format = "0"
    for row in [["Question", "Answer", "Note"], ["Open on Sunday?", "No.", "Unless the boss asks"]]:
        (book["FAQ"] if "FAQ" in book else book.create_sheet("FAQ")).append(row)
    book.create_sheet("Margins").append(["Margin", "40%"])
    book["Margins"].sheet_state = "hidden"
    document = read(".xlsx", saved(book.save))
    table, answer = chunks(document)
    assert table.text.startswith("Our rates")
    assert table.text.endswith(
        "| Region | Land | Tax |\n| --- | --- | --- |\n| Europe | France | 20% |\n| Europe | Norway | 25% |"
    )
    assert (answer.heading, answer.text) == ("Open on Sunday?", "No.")
    assert len(document.notes) == 3


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (9.9, "#,##0.00\\ [$€-407]", "9.90 €"),
        (-5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(5.00)"),
        (-5, "0;[Red]0", "-5"),
        (0.125, "0.0%", "12.5%"),
        (2.5, "0", "3"),
        (501, "00000", "00501"),
        (3, '0 "days"', "3 days"),
        (5550100, "000-0000", "555-0100"),
        (0.5, "# ?/?", "0.5"),
        (datetime(2026, 3, 4), "m/d/yy", "2026-03-04"),
    ],
)
def test_a_number_keeps_its_format(value, number_format, text):
    assert shown(value, number_format) == text


def test_a_pdf_is_text_with_its_words_whole_and_its_fields_in_place():
    lines = "Claims\nAsk for reim-\nbursement of non-\nrefundable fees.\n# of seats: 12\nWarranty:\nThanks"
    fields = [("period", "36 months", 600), ("Dealer", "Acme", 300)]
    document = read(
        ".pdf", pdf(lines, "", title="Microsoft Word - Document1", fields=fields), "https://example.com/a.pdf"
    )
    (chunk,) = chunks(document)
    assert chunk.text.split("\n") == [
        "Claims",
        "Ask for reimbursement of non-refundable fees.",
        "\\# of seats: 12",
        "Warranty: 36 months",
        "Thanks",
        "Dealer: Acme",
    ]
    assert (chunk.heading, chunk.link) == ("", "https://example.com/a.pdf#page=1")
    assert "no text on page 2" in document.notes[0]


def test_an_address_or_a_code_keeps_its_hyphen():
    assert (
        text_of(".pdf", pdf("See example.com/sign-\nup, and use SAVE-\nnow"))
        == "See example.com/sign-up, and use SAVE-now"
    )


def test_white_text_is_read_only_on_something_darker():
    drawn = b"(30 days) Tj T* 1 g (90 days) Tj T* ET 0 g 0 0 600 700 re f 1 g BT /F1 12 Tf 50 600 Td (Fees) Tj"
    assert text_of(".pdf", pdf(drawn)).split("\n") == ["30 days", "Fees"]


def test_a_raised_figure_in_a_pdf_stays_raised():
    drawn = b"($49) Tj /F1 8 Tf 20 5 Td (1) Tj /F1 12 Tf 4 -5 Td (.) Tj"
    assert text_of(".pdf", pdf(drawn)) == "$49¹."


def test_a_pdfs_running_header_is_read_once():
    pages = [f"Acme terms\nClause {letter}\nPage {at} of 3" for at, letter in enumerate("ABC", 1)]
    assert text_of(".pdf", pdf(*pages)).split() == ["Acme", "terms", "Clause", "A", "Clause", "B", "Clause", "C"]


@pytest.mark.parametrize(
    ("suffix", "data", "cause"),
    [
        (".pdf", pdf(""), "OCR"),
        (".docx", docx(paragraph("x" * 200_000)), "unpacks to over the limit"),
        (".docx", b"not a zip", "Save it again"),
        (".xlsx", b"\xd0\xcf\x11\xe0 locked", "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "file",
)
def test_what_cannot_be_read_says_why(suffix, data, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(suffix, data, limit=100_000)


@pytest.mark.parser_process
async def test_a_citation_has_the_page_or_the_heading(harness, help_folder):
    (help_folder / "manual.pdf").write_bytes(pdf("Welcome to the kettle.", "Descale the kettle with vinegar monthly."))
    (help_folder / "terms.docx").write_bytes(docx(heading("Warranty"), paragraph("The warranty lasts two years.")))
    chat = await harness.start(None, documents=help_folder)
    (descale,) = await harness.replies(await chat.direct("ana", "How do I descale the kettle?"))
    (warranty,) = await harness.replies(await chat.direct("ben", "How long is the warranty?"))
    assert "vinegar" in descale.text
    assert "manual.pdf" in descale.text
    assert "page 2" in descale.text
    assert "two years" in warranty.text
    assert "terms.docx" in warranty.text
