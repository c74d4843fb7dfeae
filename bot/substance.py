"""Tells the message in which a customer says what they need from greetings, remarks and bare requests for a person."""

from ..agents import intents, triage

MOST_WORDS_OF_A_REMARK = 6
MOST_WORDS_OF_A_REQUEST = 12  # a longer request for a person also says what about

_NO_QUESTIONS = ("department", "upset", "not_solved", "status", "yes", "no", *intents.SMALLTALK)


def has_substance(text: str) -> bool:
    intent = intents.Intents().by_words(text).intent
    if intent == "person" or triage.asks_for_a_person(text):
        return len(text.split()) > MOST_WORDS_OF_A_REQUEST or " about " in text or triage.fits("problem", text)
    return intent not in _NO_QUESTIONS


def stands_alone(text: str) -> bool:
    """Whether a message says what is needed, unlike "order 1001" or "still not what I asked"."""
    is_a_report = triage.fits("problem", text) or len(text.split()) > MOST_WORDS_OF_A_REMARK
    return is_a_report or intents.is_question(text)
