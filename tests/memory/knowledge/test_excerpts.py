"""Which passages are returned, and with how much of the text around them."""

import math

from sayso.memory.knowledge.passages import Passage
from sayso.memory.knowledge.search.corpus import Corpus
from sayso.memory.knowledge.search.excerpts import SHORTEST_PIECE, WIDE, best_hits
from sayso.memory.knowledge.search.ranking import SAME_DOCUMENT

LONG = " ".join(f"word{number}" for number in range(200))


def passage(key, text=None, heading="Help", page=None):
    """The key's first letter is its document."""
    return Passage(key, key[0], heading, text or key, page)


def hits(passages, scores, count=1, size=1000):
    """`size` is how wide the first hits may become."""
    return best_hits(Corpus(passages), scores, count, math.ceil(size / WIDE))


def test_a_hit_quotes_its_passage_and_holds_its_neighbours():
    (hit,) = hits([passage("a1"), passage("a2"), passage("a3")], {"a2": 0.5})
    assert (hit.source, hit.quote, hit.text, hit.score) == ("a", "a2", "a1\n\na2\n\na3", 0.5)


def test_with_room_for_one_neighbour_the_better_is_taken():
    passages = [passage("a1"), passage("a2"), passage("a3")]
    assert hits(passages, {"a2": 1, "a1": 0.2, "a3": 0.1}, size=6)[0].text == "a1\n\na2"
    assert hits(passages, {"a2": 1, "a1": 0.1, "a3": 0.2}, size=6)[0].text == "a2\n\na3"


def test_a_hit_stays_within_its_document_and_its_page():
    (hit,) = hits([passage("a1", page=1), passage("b1", page=1), passage("b2", page=2)], {"b1": 1})
    assert (hit.text, hit.page) == ("b1", 1)


def test_no_passage_is_in_two_hits():
    found = hits([passage("a1"), passage("a2"), passage("b1")], {"a1": 1, "a2": 0.9, "b1": 0.1}, count=3)
    assert [hit.text for hit in found] == ["a1\n\na2", "b1"]


def test_a_second_passage_of_one_document_gives_way_to_another_document():
    found = hits([passage("a1"), passage("a2"), passage("b1")], {"a1": 1, "a2": 1, "b1": 0.99}, count=3, size=2)
    assert [(hit.quote, hit.score) for hit in found] == [("a1", 1), ("b1", 0.99), ("a2", SAME_DOCUMENT)]


def test_text_from_another_section_keeps_its_heading():
    passages = [
        passage(key, heading=f"Plans > {name}") for key, name in [("a1", "Free"), ("a2", "Pro"), ("a3", "Team")]
    ]
    (hit,) = hits(passages, {"a2": 1})
    assert hit.text == "a1\n\n## Pro\na2\n\n## Team\na3"
    assert (hit.first_heading, hit.heading) == ("Plans > Free", "Plans > Pro")


def test_of_a_long_neighbour_after_it_the_start_is_taken():
    (hit,) = hits([passage("a1"), passage("a2", LONG)], {"a1": 1}, size=300)
    assert hit.text.startswith("a1\n\nword0 word1 ")
    assert len(hit.text) <= 300


def test_of_a_long_neighbour_before_it_the_end_is_taken():
    (hit,) = hits([passage("a1", LONG), passage("a2")], {"a2": 1}, size=300)
    assert hit.text.startswith("…word")
    assert hit.text.endswith("word199\n\na2")
    assert len(hit.text) <= 300


def test_a_piece_too_short_to_say_anything_is_left_out():
    assert hits([passage("a1"), passage("a2", LONG)], {"a1": 1}, size=SHORTEST_PIECE)[0].text == "a1"


def test_a_quote_has_whole_sentences_where_lines_are_wrapped_by_hand():
    texts = ["Keep the box.\n- Sale items may be\nreturned within 14", "days. Others have 30 days, unless they are"]
    texts += ["food, or\nopened. Ask us.", "the end"]
    passages = [passage(f"a{at}", text) for at, text in enumerate(texts)]
    assert [hits(passages, {key: 1})[0].quote for key in ("a1", "a3")] == [
        "- Sale items may be\nreturned within 14 days. Others have 30 days, unless they are food, or\nopened.",
        "the end",
    ]
