from hypothesis import given
from hypothesis import strategies as st

from sayso.memory.knowledge.ingest.chunking import cut_at_boundaries
from tests.memory.knowledge.ingest.reading import by_heading, chunks, read

HEADER = "| Feature | Basic | Pro |\n|---|---|---|"


def test_passages_follow_the_headings_and_not_a_hash_in_code():
    text = "# Setup\nIntro\n\n## Linux\n\n```\n# comment\n```\n\n### Debian\napt\n\nMac\n---\nbrew"
    assert by_heading(".md", text) == [
        ("Setup", "Intro"),
        ("Setup > Linux", "```\n# comment\n```"),
        ("Setup > Linux > Debian", "apt"),
        ("Setup > Mac", "brew"),
    ]


def test_a_heading_with_nothing_under_it_is_not_lost():
    text = "# Post\n\nTwo days.\n\n## Free over $50\n\n## Abroad\n\nA week."
    assert by_heading(".md", text) == [("Post", "Two days.\n\n## Free over $50"), ("Post > Abroad", "A week.")]


@given(st.text("ab. \n*", max_size=600), st.integers(5, 100))
def test_cutting_loses_no_text(text, size):
    pieces = cut_at_boundaries(text, size)
    assert all(0 < len(piece) <= size for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


@given(st.lists(st.integers(1, 60), min_size=1, max_size=30), st.integers(0, 60), st.integers(100, 400))
def test_each_row_is_whole_and_under_its_header(lengths, words, size):
    rows = [f"| row{at}{' xy' * length} | No | Yes |" for at, length in enumerate(lengths)]
    text = "\n".join(["word " * words, "", HEADER, *rows, "", "The end."])
    pieces = [chunk.text for chunk in chunks(read(".md", text), size)]
    for row in rows:
        (piece,) = [piece for piece in pieces if row in piece]
        assert piece.count(HEADER) == 1
        assert piece.index(HEADER) < piece.index(row)
    assert all("row" in piece for piece in pieces if "Feature" in piece)


def test_a_piece_of_a_tab_or_of_a_group_of_rows_says_which_it_is():
    rows = "".join(f"<tr><td>Land {at}<td>9<td>3" for at in range(40))
    table = f"<table><tr><th>Land<th>Fee<th>Days<tr><td colspan=3>Europe{rows}</table>"
    page = f"<b role=tab>Express</b><div role=tabpanel>{table}</div><p>{'Ask us. ' * 40}</p>"
    pieces = [chunk.text for chunk in chunks(read(".html", page), 300)]
    lead = "**Express**\n\n| Land | Fee | Days |\n| --- | --- | --- |\n| Europe | | |\n| Land "
    assert all(piece.startswith(lead) == ("Land" in piece) for piece in pieces)
    assert pieces[-1].startswith("Ask us.")


def test_a_heading_inside_a_tab_is_under_the_tab():
    text = '# App\n\n=== "Mac"\n\n    ## Remove\n\n    Bin it.\n\n=== "PC"\n\n    ## Remove\n\n    Run it.\n\nDone.'
    found = by_heading(".md", text)
    assert found == [("App > Mac > Remove", "Bin it."), ("App > PC > Remove", "Run it."), ("App", "Done.")]
