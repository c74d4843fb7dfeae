"""Answers that staff have saved."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import ColumnElement, Connection, Table, delete, insert, select, update

from ..database import key_values, locks
from ..database.tables import answers, removed_answers
from ..messages import new_id
from . import tombstones
from .usage import DAY

KEPT_DAYS = 30  # for which a removed or changed answer can be brought back

_ACCOUNT = "account "  # a person's scope is their id, which never starts so


@dataclass(frozen=True)
class SavedAnswer:
    """A question with the answer that staff have saved for it. `saved` is the time of its last change.

    `scope` is the only account or person that may get it, and None if everyone may.
    """

    id: int
    question: str
    answer: str
    saved: float
    scope: str | None = None

    @property
    def readers(self) -> str:
        """Who may get it, in words."""
        return describe_scope(self.scope)

    @property
    def content(self) -> tuple[str, str, str | None]:
        return self.question, self.answer, self.scope

    @property
    def source(self) -> str:
        return f"saved answer {self.id}"


@dataclass(frozen=True)
class RemovedAnswer:
    """What the saved answer `number` said, before it was changed or removed."""

    id: str
    number: int
    question: str
    answer: str
    scope: str | None
    removed: float


def account_scope(name: str) -> str:
    return f"{_ACCOUNT}{name}"


def is_for_one_person(table: Table) -> ColumnElement[bool]:
    return ~table.c.scope.startswith(_ACCOUNT)


def describe_scope(scope: str | None) -> str:
    if scope is None:
        return "everyone"
    if scope.startswith(_ACCOUNT):
        return f"only {scope.removeprefix(_ACCOUNT)}"
    return f"only {scope}, in private"


def everything(connection: Connection) -> list[SavedAnswer]:
    return [SavedAnswer(*row) for row in connection.execute(select(answers).order_by(answers.c.id))]


def find(connection: Connection, number: int) -> SavedAnswer | None:
    row = connection.execute(select(answers).filter_by(id=number)).first()
    return SavedAnswer(*row) if row else None


def to_same_question(connection: Connection, question: str, scope: str | None) -> SavedAnswer | None:
    """Return the answer to this question for these readers, whatever its case, its spaces and its last mark."""

    def plain(text: str) -> str:
        return " ".join(text.casefold().split()).rstrip("?.!？。 ")

    alike = (one for one in everything(connection) if one.scope == scope and plain(one.question) == plain(question))
    return next(alike, None)


def _kept_since() -> float:
    return time.time() - KEPT_DAYS * DAY


def removed(connection: Connection, **columns: object) -> list[RemovedAnswer]:
    """Return the texts that can be brought back, the latest first. `columns` narrows them down."""
    query = select(removed_answers).filter_by(**columns).where(removed_answers.c.removed > _kept_since())
    return [RemovedAnswer(*row) for row in connection.execute(query.order_by(removed_answers.c.removed.desc()))]


def drop_removed(connection: Connection, removed_id: str = "") -> None:
    """Delete the text that has been brought back, and those that are too old for that."""
    is_done = (removed_answers.c.id == removed_id) | (removed_answers.c.removed <= _kept_since())
    connection.execute(delete(removed_answers).where(is_done))


def save(connection: Connection, question: str, answer: str, scope: str | None = None) -> int:
    """Save an answer, and return its number.

    A question that is saved again for the same scope keeps its number, and gets the new answer.
    """
    locks.require(connection, locks.EVERYTHING)
    question = " ".join(question.split())
    number = connection.scalar(select(answers.c.id).filter_by(question=question, scope=scope))
    if number:
        edit(connection, number, question, answer)
        return number
    row = {"question": question, "answer": answer, "saved": time.time(), "scope": scope}
    return connection.execute(insert(answers).returning(answers.c.id), row).scalar_one()


def put(connection: Connection, saved: SavedAnswer) -> None:
    """Save an answer under the number that it once had."""
    locks.require(connection, locks.EVERYTHING)
    connection.execute(insert(answers), asdict(saved))


def edit(connection: Connection, number: int, question: str | None, answer: str) -> bool:
    """Change an answer, and its question if one is given. Returns False if there is no such answer."""
    _note_withdrawn(connection, number)
    changes = {"answer": answer, "saved": time.time()}
    if question:
        changes["question"] = question
    return bool(connection.execute(update(answers).filter_by(id=number).values(changes)).rowcount)


def remove(connection: Connection, number: int) -> bool:
    """Delete an answer. Returns False if there is no such answer."""
    _note_withdrawn(connection, number)
    return bool(connection.execute(delete(answers).filter_by(id=number)).rowcount)


def _note_withdrawn(connection: Connection, number: int) -> None:
    """Keep an answer's present text for staff, and leave a tombstone, so that a restore gives it to no customer."""
    locks.require(connection, locks.EVERYTHING)
    for row in connection.execute(select(answers).filter_by(id=number)).all():
        kept = RemovedAnswer(new_id(), number, row.question, row.answer, row.scope, time.time())
        connection.execute(insert(removed_answers), asdict(kept))
        tombstones.add(connection, "answer", SavedAnswer(*row).content)
        key_values.put(connection, key_values.TO_FINISH, time.time())


def bring_up_to_date(connection: Connection, newer: Sequence[SavedAnswer]) -> None:
    """In a restored backup, delete the answers that have been withdrawn since, and add the `newer` ones."""
    for saved in everything(connection):
        if (tombstones.time_of(connection, "answer", saved.content) or 0) > saved.saved:
            connection.execute(delete(answers).filter_by(id=saved.id))
    for saved in newer:
        if find(connection, saved.id) is None:
            put(connection, saved)
        else:
            save(connection, saved.question, saved.answer, saved.scope)
