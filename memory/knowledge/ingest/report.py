"""What an ingest did, and what it left out or doubts."""

from collections.abc import Iterable
from dataclasses import dataclass, field

MOST_ALIKE = 20  # documents that each get a line for the same remark. More share one line.
NAMED = 5


@dataclass
class Report:
    """What an ingest did with each document, by its source. Each remark is written to follow "it"."""

    added: list[str] = field(default_factory=list[str])
    changed: list[str] = field(default_factory=list[str])
    removed: list[str] = field(default_factory=list[str])
    unchanged: list[str] = field(default_factory=list[str])
    skipped: dict[str, str] = field(default_factory=dict[str, str])
    notes: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    """What was left out of a document that is indexed, or is doubtful in it."""
    problems: list[str] = field(default_factory=list[str])
    """What could not be reached. What was indexed of it before is kept."""

    @property
    def warnings(self) -> list[str]:
        notes = ((source, note) for source, own in self.notes.items() for note in own)
        return [*remarks("Skipped ", self.skipped.items()), *remarks("Check ", notes)]

    @property
    def lines(self) -> list[str]:
        return [*self.warnings, f"Documents: {self.counts}."]

    @property
    def counts(self) -> str:
        names = ("added", "changed", "removed", "unchanged", "skipped")
        return ", ".join(f"{len(getattr(self, name))} {name}" for name in names)


def remarks(start: str, by_source: Iterable[tuple[str, str]]) -> list[str]:
    """Return a line for each remark on a document. A remark on many, such as a site's pictures, gets one line."""
    alike: dict[str, list[str]] = {}
    for source, remark in by_source:
        alike.setdefault(remark, []).append(source)
    lines: list[str] = []
    for remark, sources in alike.items():
        if len(sources) > MOST_ALIKE:
            lines.append(f"{start}{', '.join(sources[:NAMED])} and {len(sources) - NAMED:,} more: each {remark}")
        else:
            lines += [f"{start}{source}: it {remark}" for source in sources]
    return lines
