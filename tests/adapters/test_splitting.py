import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sayso.adapters.discord import rendering
from sayso.adapters.splitting import cut, length, split_markdown
from sayso.memory import Outgoing

words = st.text("abc😀é", min_size=1, max_size=150)
lines = st.lists(words, min_size=1, max_size=6).map(" ".join)
code = st.tuples(st.sampled_from(["```", "````", "~~~"]), st.lists(lines, min_size=1, max_size=12)).map(
    lambda fence_and_lines: "{0}sql\n{1}\n{0}".format(fence_and_lines[0], "\n".join(fence_and_lines[1]))
)
documents = st.lists(lines | code | lines.map("## {}".format), min_size=1, max_size=8).map("\n\n".join)


def letters(text, in_code):
    tokens = MarkdownIt().parse(text)
    return re.sub(r"\s", "", "".join(t.content for t in tokens if t.type == ("fence" if in_code else "inline")))


@given(documents, st.integers(100, 600))
def test_parts_fit_are_balanced_and_lose_nothing(text, limit):
    parts = split_markdown(text, limit)
    assert all(0 < length(part) <= limit for part in parts)
    assert all(len(re.findall(r"^(```|~~~)", part, re.MULTILINE)) % 2 == 0 for part in parts)
    for in_code in (True, False):
        assert "".join(letters(part, in_code) for part in parts) == letters(text, in_code)


@given(st.text("`~\n\r #|->a😀", max_size=600), st.integers(150, 300))
def test_any_text_at_all_fits(text, limit):
    parts = split_markdown(text, limit)
    assert all(length(part) <= limit for part in parts)
    assert sum(part.count("😀") for part in parts) >= text.count("😀")


@given(st.text("ab \n😀", max_size=400), st.integers(2, 50))
def test_cut_pieces_join_to_the_text(text, limit):
    pieces = cut(text, limit)
    assert "".join(pieces) == text and all(length(piece) <= limit for piece in pieces)


@given(documents, st.booleans(), st.lists(words, max_size=5), st.just("") | lines)
def test_a_discord_message_fits_with_its_footer(text, verbatim, sources, status):
    cited = [{"source": source, "heading": source} for source in sources]
    message = Outgoing(text=text * 3, verbatim=verbatim, sources=cited, status=status)
    assert all(length(rendering.content(part)) <= 2000 for part in rendering.split(message))


def test_a_code_block_that_fits_one_part_is_not_cut():
    block = "```\n" + "line\n" * 15 + "```"
    assert split_markdown("a" * 60 + "\n\n" + block, 100) == ["a" * 60, block]
