"""A platform's record of a message, in the same shape for each fake."""

from dataclasses import dataclass, field


@dataclass
class Post:
    """`text` is all that a reader sees. `buttons` maps labels to ids. `place` is the fake's own handle."""

    id: str
    place: object
    author: str
    text: str = ""
    buttons: dict = field(default_factory=dict)
    pings: bool = False
    edits: int = 0
    versions: list = field(default_factory=list)
    raw: dict = field(default_factory=dict)
