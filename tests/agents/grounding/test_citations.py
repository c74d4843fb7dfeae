"""Citation marks, and the passages that an answer has used."""

import pytest

from sayso.agents.grounding.citations import take_citations, used_without_citing, without_html_breaks

RETURNS = {"source": "returns.md", "text": "Return unused items in their original packaging within 30 days."}
PLANS = {"source": "plans.md", "text": "The Pro plan costs 20 USD."}
PASSAGES = [RETURNS, PLANS]


@pytest.mark.parametrize(
    ("answer", "text", "cited"),
    [
        ("30 days [1].", "30 days.", [RETURNS]),
        ("20 USD [2]. Both [1, 2].", "20 USD. Both.", [PLANS, RETURNS]),
        ("Both [1][2].", "Both.", PASSAGES),
        ("Both [1-2], [9].", "Both.", PASSAGES),
        ("See [9].", "See.", []),
        ("30日です【1】。", "30日です。", [RETURNS]),
        ("30 days【1†returns 2】.", "30 days.", [RETURNS]),
        ("30 days[^1].\n\n[^1]: Returns, page 2", "30 days.", [RETURNS]),
        ("30 days [Source 1], 20 USD (source: 2).", "30 days, 20 USD.", PASSAGES),
        ("30 days.\n\nSources: [1], [2]", "30 days.", PASSAGES),
        ("Return it within 30 days[1].", "Return it within 30 days.", [RETURNS]),
        ("According to [1], it is 30 days.", "It is 30 days.", [RETURNS]),
        ("30 days [doc1], 20 USD [Quelle 2].", "30 days, 20 USD.", PASSAGES),
        ("20 USD [2](plans.md).", "20 USD.", [PLANS]),
        ("20 USD.\n\nSources:\n[2] plans.md, part 1", "20 USD.", [PLANS]),
        ("It is 30 days.[1]", "It is 30 days.", [RETURNS]),
    ],
)
def test_marks_of_every_style_are_taken_out_and_name_their_passages(answer, text, cited):
    assert take_citations(answer, PASSAGES) == (text, cited)


@pytest.mark.parametrize(
    "answer",
    [
        "`a[1]`",
        "```\na [1]\n```",
        "[1](/help)",
        "Read items[1] first.",
        "Then print items[1].",
        "Use row_ids[2].",
        "a[1].b",
        "x = [1, 2].",
        "foo()[1]",
    ],
)
def test_what_only_looks_like_a_mark_stays(answer):
    assert take_citations(answer, PASSAGES) == (answer, [])


def test_an_html_break_becomes_a_line_break_except_in_a_table_or_in_code():
    assert without_html_breaks("a<br>b\n| c<br/>d |\n`<br>`") == "a\nb\n| c d |\n`<br>`"


@pytest.mark.parametrize(
    ("answer", "used"),
    [
        ("It costs 20 USD.", [PLANS]),
        ("Please keep unused items in their original packaging.", [RETURNS]),
        ("Yes, you can return that.", []),
        ("Das weiß ich leider nicht.", []),
        ("I don't know what the Pro plan costs.", []),
        ("Which plan do you mean?", []),
    ],
)
def test_with_no_mark_a_passage_is_credited_only_for_what_the_answer_repeats(answer, used):
    assert used_without_citing(answer, PASSAGES, []) == used


def test_what_also_stands_elsewhere_shows_no_use_of_a_passage():
    assert used_without_citing("Your balance is 20 USD.", PASSAGES, ["balance: 20 USD"]) == []
