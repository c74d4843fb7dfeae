"""Values as one line of text."""

import pytest

from sayso.bot import formatting


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\nb\tc", r"a\nb\tc"),
        ("\x1b[2J", r"\u001b[2J"),
        ("pay\u202e05", r"pay\u202e05"),
        ("a\u200bb\u2028c", r"a\u200bb\u2028c"),
        ("\ud83d", r"\ud83d"),
        ("é 返金 😀\n", r"é 返金 😀\n"),
    ],
)
def test_only_what_breaks_hides_or_reorders_text_is_escaped(text, shown):
    assert formatting.visible(text) == shown


@pytest.mark.parametrize(("value", "shown"), [(5, "5"), ("5", '"5"'), (None, "null"), (["é\u202e"], r'["é\u202e"]')])
def test_a_value_is_shown_with_its_kind(value, shown):
    assert formatting.as_shown(value) == shown


@pytest.mark.parametrize(("text", "shown"), [("abc", "abc"), ("abcd", "abc…"), ("ab\ncd", r"ab\n…")])
def test_text_is_cut_past_the_limit_and_never_within_an_escape(text, shown):
    assert formatting.shortened(text, 3) == shown


def test_a_time_is_shown_in_utc_to_the_minute():
    assert formatting.clock(86400 + 13 * 3600 + 5 * 60 + 59) == "1970-01-02 13:05 UTC"


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [(0, "0 ms"), (1.5, "1500 ms"), (2, "2 s"), (119, "119 s"), (120, "2 min"), (86400, "24 h"), (2 * 86400, "2 d")],
)
def test_a_duration_takes_the_largest_unit_of_which_it_has_two(seconds, shown):
    assert formatting.duration(seconds) == shown
