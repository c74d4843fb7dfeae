"""The base errors. Their messages name the cause and the fix, and are shown without a traceback."""

import difflib
from collections.abc import Iterable

from .secrets import redact
from .unicode import well_formed


class SaysoError(Exception):
    """A failure that the operator can act on."""


class ConfigError(SaysoError):
    """The bot is set up wrongly. `where` is a file and line, when one is known."""

    def __init__(self, problem: str, where: str = "") -> None:
        super().__init__(f"{where}: {problem}" if where else problem)
        self.problem = problem
        self.where = where


class LimitExceeded(SaysoError):
    """Input is past a stated limit. Customers may be shown the message."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that points from a wrong name to the right one."""
    names = sorted(known)
    close = difflib.get_close_matches(word, names, n=1, cutoff=0.7)
    if close:
        return f'Did you mean "{close[0]}"?'
    return f"Use one of: {', '.join(names)}." if names else "There are none."


def describe(error: BaseException) -> str:
    """An error as staff may read it: no traceback and no secret."""
    text = str(error) if isinstance(error, SaysoError) else f"{type(error).__name__}: {error}".removesuffix(": ")
    return well_formed(redact(text))
