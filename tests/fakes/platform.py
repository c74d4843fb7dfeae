"""A platform's record of a message, in the same shape for each fake."""

from dataclasses import dataclass, field

from sayso.bot import testing


@dataclass
class Post(testing.Post):
    """The contract suite's Post, with its earlier versions and the platform's own form of it."""

    edits: int = 0
    file: tuple | None = None
    """The name and the bytes of an upload."""
    versions: list = field(default_factory=list)
    raw: dict = field(default_factory=dict)
