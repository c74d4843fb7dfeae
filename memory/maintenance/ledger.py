"""The ledger of what must outlive a restore: erasures, blocks, retractions and rate limits.

All but the rate limits are also kept in a file, in case the database is lost.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, Table, select, union

from ...config.errors import SaysoError
from ..database import tables
from ..database.prepared import has_row, put_row
from ..records import flags, proposals, runs, saved_answers, tombstones

FILE = "erasures.json"


class Ledger(BaseModel):
    """The erasures, blocks, retractions and rate limits of a database.

    `keys` are the keys of the tombstones' hashes. `kept` are the runs that are to be erased, and are not yet settled.
    """

    keys: list[str] = []
    tombstones: list[tuple[str, str, float]] = []
    blocks: list[str] = []
    retractions: dict[str, str] = {}
    admissions: list[tuple[str, str, str, float]] = []
    kept: list[str] = []


def _rows(connection: Connection, table: Table) -> list[Any]:
    return [tuple(row) for row in connection.execute(select(table))]


def read(connection: Connection, with_rate_limits: bool = True) -> Ledger:
    """Read the ledger from the database."""
    return Ledger(
        keys=tombstones.keys(connection),
        tombstones=_rows(connection, tables.tombstones),
        blocks=list(flags.of_kind(connection, "block")),
        retractions=flags.of_kind(connection, "retraction"),
        admissions=_rows(connection, tables.admissions) if with_rate_limits else [],
        kept=runs.marked(connection),
    )


def save(data_dir: Path, ledger: Ledger) -> None:
    """Write the ledger's file atomically, so that a crash leaves either the old one or the new one."""
    with tempfile.NamedTemporaryFile("w", dir=data_dir, prefix=f".{FILE}", delete=False) as file:
        file.write(json.dumps(ledger.model_dump(exclude={"admissions"})))
        file.flush()
        os.fsync(file.fileno())
    os.replace(file.name, data_dir / FILE)


def is_saved(data_dir: Path, ledger: Ledger) -> bool:
    """Whether the ledger's file says the same as this ledger. A damaged file does not."""

    def contents(one: Ledger) -> tuple[object, ...]:
        return set(one.tombstones), set(one.blocks), one.retractions, set(one.kept)

    try:
        return contents(load(data_dir)) == contents(ledger)
    except SaysoError:
        return False


def load(data_dir: Path) -> Ledger:
    """Read the ledger's file, or return an empty ledger if there is none. Raises if the file is damaged."""
    file = data_dir / FILE
    try:
        if file.exists():
            return Ledger.model_validate_json(file.read_bytes())
        return Ledger()
    except ValidationError:
        raise SaysoError(
            f"{file} is damaged, so erased people would come back. Delete it to restore all the same, and forget "
            "them again. Nothing was changed."
        ) from None


class Comparison:
    """Compares a ledger with another copy of the data, to find the erasures that the copy has missed."""

    def __init__(self, connection: Connection, ledger: Ledger) -> None:
        self._connection = connection
        self._ledger = ledger
        had = {(kind, key): created for kind, key, created in _rows(connection, tables.tombstones)}
        self._all = {(kind, key): created for kind, key, created in ledger.tombstones}
        self._missed = {name: created for name, created in self._all.items() if created > had.get(name, 0)}

    def people(self) -> Iterator[str]:
        """Everyone in the copy who has been erased at some time."""
        if any(kind == "person" for kind, _ in self._all):
            yield from (user_id for user_id in everyone(self._connection) if self._has(self._all, "person", user_id))

    def has_missed(self, kind: tombstones.Kind, user_id: str) -> bool:
        """Whether the ledger has a tombstone of this kind for the person, which the copy lacks or has only older."""
        return self._has(self._missed, kind, user_id)

    def missed_messages(self) -> list[str]:
        """Return the ids of the deleted messages whose erasure the copy has missed."""
        return [key for kind, key in self._missed if kind == "message"]

    def _has(self, known: dict[tuple[str, str], float], kind: str, user_id: str) -> bool:
        return any((kind, key) in known for key in tombstones.hashes(self._ledger.keys, user_id))

    def merge(self) -> None:
        """Add the ledger's tombstones, blocks, retractions and rate limits to the copy."""
        connection = self._connection
        for user_id in flags.of_kind(connection, "block"):
            if self.has_missed("unblocked", user_id):
                flags.turn_off(connection, "block", user_id)
        for user_id in self._ledger.blocks:
            flags.turn_on(connection, "block", user_id)
        for run_id, passages in self._ledger.retractions.items():
            flags.turn_on(connection, "retraction", run_id, passages)
        for key in self._ledger.keys:
            if not has_row(connection, tables.hash_keys, key=key):
                connection.execute(tables.hash_keys.insert().values(key=key))
        for (kind, key), created in self._missed.items():
            put_row(connection, tables.tombstones, {"kind": kind, "key": key, "created": created})
        for row in self._ledger.admissions:
            put_row(connection, tables.admissions, dict(zip(tables.admissions.c.keys(), row, strict=True)))


def everyone(connection: Connection) -> list[str]:
    """The id of each person of whom something is stored."""
    owned = (tables.inbox, tables.messages, tables.runs, tables.outbox, tables.handovers, tables.logins, tables.resets)
    owned += (tables.facts,)
    columns = [*(table.c.user_id for table in owned), tables.audit.c.person_id, tables.audit.c.asker_id]
    with_scopes = (tables.answers, tables.removed_answers)
    scopes = [select(table.c.scope).where(saved_answers.is_for_one_person(table)) for table in with_scopes]
    found = {*connection.scalars(union(*map(select, columns), *scopes)), *proposals.made_from(connection)}
    return [user_id for user_id in found if user_id]
