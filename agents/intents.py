"""Recognises greetings, thanks, questions and requests for a person, by patterns and with no model."""

import re

_GREETING = re.compile(r"(hi|hello|hey|hiya|howdy|good (morning|afternoon|evening))( (there|all|team|bot))?|")
_THANKS = re.compile(
    r"((ok|okay|great|perfect|cool|got it|no) )*(many )?(thanks?|thank you|thx|cheers)"
    r"( (so much|very much|a lot|again|for (the|your) help|that helps|that helped|bye))*"
)
_QUESTION = re.compile(r"\?|^\W*(what|who|when|where|why|how|which|can|could|do|does|is|are|tell me)\b", re.IGNORECASE)

_STATUS = re.compile(r"\b(any (news|updates?|progress)|status|still waiting|approved|decided)\b", re.IGNORECASE)
_PERSON = (
    r"(a |an |some |the |your )?(real |live |actual )?"
    r"(person|human( being)?|agent|some(one|body)|representative"
    r"|staff|support|team|operator|manager|customer (service|support))"
)
_WANTS_PERSON = re.compile(
    r"((hi|hello|hey|no|yes|ok|okay|please|just|then) )*"
    r"((can|could|may) (i|you) |i (really |just )?(want|need|would like|d like|wanna) (to )?|let me )?(please |just )*"
    rf"((talk|speak|chat) (to|with) |(connect|transfer|put|pass|get|give) me (through )?(to |with )?)?{_PERSON}"
    r"( (please|now|instead|about .*))*"
    rf"|(is there|do you have) {_PERSON}( (i can|to) (talk|speak|chat) (to|with))?"
    r"|(yes )?(please )?(pass (it|this) on|escalate( it| this)?)( please)?"
)
_DEPARTMENT = re.compile(
    r"(a |an |the )?(staff|support|team|manager|agent|operator|customer (service|support))( please)?"
)
_AGREES = re.compile(r"(yes|yeah|yep|sure|please)( (please|do|thanks|thank you))*")


def _words(text: str) -> str:
    """Return the text's words in lower case, without punctuation."""
    return " ".join(re.findall(r"\w+", text.lower()))


def asks_for_person(text: str, label: str = "") -> bool:
    """Whether the message asks to talk to a person, or is just `label`, the text of the button for that.

    A whole sentence must match, so that "how do I speak to someone at the bank?" stays a question.
    """
    sentences = [_words(sentence[:200]) for sentence in re.split(r"[.!?,\n]", text)[-20:]]
    # "Agent" alone asks for a person. "Hi team" before a question does not.
    possible_requests = [
        words for words in sentences if len(words.split()) > 2 or (words == _words(text) and not is_smalltalk(text))
    ]
    return any(map(_WANTS_PERSON.fullmatch, possible_requests)) or bool(label and _words(label) == _words(text))


def could_name_a_department(text: str) -> bool:
    """Whether it is only a word such as "Support", which asks for a person unless it answers a question."""
    return bool(_DEPARTMENT.fullmatch(_words(text)))


def agrees(text: str) -> bool:
    """Whether the message is only a yes, such as "sure" or "yes please"."""
    return bool(_AGREES.fullmatch(_words(text)))


def is_greeting(text: str) -> bool:
    """Whether the message is only a greeting, or has no words at all."""
    return bool(_GREETING.fullmatch(_words(text)))


def is_smalltalk(text: str) -> bool:
    """Whether the message is only a greeting or a thank-you."""
    return is_greeting(text) or bool(_THANKS.fullmatch(_words(text)))


def asks_for_status(text: str) -> bool:
    """Whether the message asks how a request is going, as "any news?" does."""
    return bool(_STATUS.search(text))


def is_question(text: str) -> bool:
    """Whether the message has a question mark, or starts as a question does."""
    return bool(_QUESTION.search(text))
