"""Tells a question from a greeting or a thank-you, with no model."""

import re

from . import wording

_GREETING = re.compile(r"(hi|hello|hey|hiya|howdy|good (morning|afternoon|evening))( (there|all|team|bot))?|")
_THANKS = re.compile(
    r"((ok|okay|great|perfect|cool|got it|no) )*(many )?(thanks?|thank you|thx|cheers)"
    r"( (so much|very much|a lot|again|for (the|your) help|that helps|that helped|bye))*"
)
_QUESTION = re.compile(r"\?|^\W*(what|who|when|where|why|how|which|can|could|do|does|is|are|tell me)\b", re.IGNORECASE)

_STATUS = re.compile(r"\b(any (news|updates?|progress)|status|still waiting|approved|decided)\b", re.IGNORECASE)


def reply_to(text: str) -> str | None:
    words = " ".join(re.findall(r"\w+", text.lower()))
    if _GREETING.fullmatch(words):
        return wording.GREETING
    return wording.THANKS if _THANKS.fullmatch(words) else None


def asks_for_status(text: str) -> bool:
    return bool(_STATUS.search(text))


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(text))
