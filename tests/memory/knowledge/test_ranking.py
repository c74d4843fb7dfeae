"""The arithmetic of ranking."""

import pytest

from sayso.memory.knowledge.search import ranking

SOURCES = {"a1": "a", "a2": "a", "a3": "a", "b1": "b"}


def test_equal_scores_are_ordered_by_key():
    assert ranking.best_first({"c": 1, "b": 2, "a": 1}) == ["b", "a", "c"]


def test_a_full_list_is_scaled_from_its_last_entry():
    assert ranking.scaled({"a": 6, "b": 4, "c": 2}, candidates=3) == {"a": 1, "b": 0.5, "c": 0}


def test_a_short_list_is_scaled_from_zero():
    assert ranking.scaled({"a": 8, "b": 2, "c": -1}, candidates=4) == {"a": 1, "b": 0.25, "c": 0}


def test_scores_that_are_all_equal_are_all_best():
    assert ranking.scaled({"a": 3, "b": 3}, candidates=2) == {"a": 1, "b": 1}


def test_nothing_found_is_nothing_ranked():
    assert ranking.scaled({}, candidates=5) == {}
    assert ranking.of_documents({}, {}) == {}


def test_a_blend_is_a_weighted_mean_in_which_absence_counts_as_zero():
    assert ranking.blended((3, {"a": 1, "b": 1}), (1, {"a": 1, "c": 1})) == {"a": 1, "b": 0.75, "c": 0.25}


def test_each_further_passage_adds_less_to_its_document():
    further = ranking.FURTHER_PASSAGE
    documents = ranking.of_documents({"a3": 0.25, "a1": 1, "a2": 0.5, "b1": 1}, SOURCES)
    assert documents == pytest.approx({"a": 1, "b": 1 / (1 + 0.5**3 * further + 0.25**3 * further**2)})


def test_many_weak_passages_do_not_outrank_one_strong_one():
    passages = {f"a{number}": 0.3 for number in range(50)} | {"b": 1}
    assert ranking.best_first(ranking.of_documents(passages, {key: key[0] for key in passages})) == ["b", "a"]


def test_scores_of_zero_are_not_divided_by():
    assert ranking.of_documents({"a1": 0}, SOURCES) == {"a": 0}
    assert ranking.of_results({"a": 1}, {"a1": 0}, SOURCES) == {"a1": 0.5}


@pytest.mark.parametrize(
    ("lead", "weight"),
    [
        (0, ranking.FOLLOW_UP_WEIGHT),
        (ranking.NEW_TOPIC_LEAD / 2, ranking.FOLLOW_UP_WEIGHT / 2),
        (1, ranking.NEW_TOPIC_WEIGHT),
    ],
)
def test_history_counts_less_the_better_a_message_matches_elsewhere(lead, weight):
    assert ranking.weight_of_history(lead) == pytest.approx(weight)


def test_the_document_decides_most_and_the_passage_within_it():
    results = ranking.of_results({"a": 1, "b": 0.5}, {"a1": 0.2, "a2": 0.1, "b1": 0.9}, SOURCES)
    assert results == pytest.approx({"a1": 1, "a2": 0.75, "b1": 0.5})
