import pytest

from sayso.agents import intents


@pytest.mark.parametrize(
    ("text", "wants"),
    [
        ("This is useless. Can I speak to a real person?", True),
        ("human please", True),
        ("Is there a real person I can chat with?", True),
        ("I'd like to talk to someone about my bill", True),
        ("Hi team", False),
        ("Support, how do I reset my password?", False),
        ("I don't want to talk to a person", False),
        ("How do I speak to someone at the bank?", False),
    ],
)
def test_asking_for_a_person_in_plain_words(text, wants):
    assert intents.asks_for_person(text) is wants
