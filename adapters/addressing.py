"""Tells whether a message that mentions another person is meant for them."""

import re

MOST_WORDS_BEFORE = 1  # as in "hey @ben"


def speaks_to(text: str, mention: str) -> bool:
    """Whether the text opens or closes with a mention, which the regular expression `mention` matches.

    "@ben can you look?" and "any idea, @ben?" speak to Ben. "My colleague @ben has it too" speaks of him.
    """
    pieces = re.split(mention, text)
    if len(pieces) == 1:
        return False
    return len(pieces[0].split()) <= MOST_WORDS_BEFORE or not re.search(r"\w", pieces[-1])
