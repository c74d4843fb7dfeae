"""Tells whether a message that mentions another person is meant for them."""

import re

MOST_WORDS_BEFORE = 1  # as in "hey @ben"

_OF_A_THIRD_PERSON = re.compile(
    r"['’]s\b| (?:told|tells|said|says|mentioned|suggested|sent|gave|asked|has|had|and I)\b"
)
_BEFORE_A_LAST_NAME_CALLED = re.compile(r"(?:[,.!?:]|\bcc|\bfyi)\s*\Z|\b(?:can|could|would) you\b", re.IGNORECASE)


def speaks_to(text: str, mention: str) -> bool:
    """Whether the text opens or closes by calling on someone, whose mention the regular expression `mention` matches.

    "@ben can you look?" and "any idea, @ben?" speak to Ben. "@ben told me" and "can I send it to @ben?" speak of him.
    """
    pieces = re.split(mention, text)
    if len(pieces) == 1:
        return False
    if len(pieces[0].split()) <= MOST_WORDS_BEFORE:
        return not _OF_A_THIRD_PERSON.match(pieces[1])
    before = next(piece for piece in reversed(pieces[:-1]) if piece.strip())
    is_last = not re.search(r"\w", pieces[-1])
    return (
        is_last and bool(_BEFORE_A_LAST_NAME_CALLED.search(before)) and not re.search(r"\b(?:to|for|with) \Z", before)
    )
