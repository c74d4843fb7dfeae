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
    """Return a sentence that suggests the known name closest to a wrong one, or else lists the known names."""
    names = sorted(known)
    close = difflib.get_close_matches(word, names, n=1, cutoff=0.7)
    if close:
        return f'Did you mean "{close[0]}"?'
    return f"Use one of: {', '.join(names)}." if names else "There are none."


def describe(error: BaseException) -> str:
    """Describe an error as staff may read it, with no traceback and no secret."""
    if isinstance(error, SaysoError):  # its message is written for people, and needs no class name
        return well_formed(redact(str(error)))
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    return well_formed(redact(text))
