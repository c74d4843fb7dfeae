"""How the last reading of each entry of `rag.documents` went."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, delete, insert, select

from ..database.tables import document_sets


@dataclass(frozen=True)
class Sync:
    """One reading of a set. `skipped` gives the reason for each document that was left out."""

    location: str
    time: float
    problems: list[str]
    skipped: dict[str, str]


def record(connection: Connection, syncs: Sequence[Sync], configured: Collection[str]) -> None:
    """Store these readings, and forget the sets that are no longer configured."""
    latest = {sync.location: sync for sync in syncs}
    location = document_sets.c.location
    connection.execute(delete(document_sets).where(location.in_(latest) | location.not_in(configured)))
    for sync in latest.values():
        connection.execute(insert(document_sets), asdict(sync))


def latest(connection: Connection) -> list[Sync]:
    rows = connection.execute(select(document_sets).order_by(document_sets.c.location)).mappings()
    return [Sync(**row) for row in rows]
