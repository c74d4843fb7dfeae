"""Answers that staff have saved."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from ..database import key_values, locks
from ..database.tables import answers
from . import tombstones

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


def account_scope(name: str) -> str:
    return f"{_ACCOUNT}{name}"


def is_for_one_person() -> ColumnElement[bool]:
    return ~answers.c.scope.startswith(_ACCOUNT)


def describe_scope(scope: str | None) -> str:
    if scope is None:
        return "everyone"
    if scope.startswith(_ACCOUNT):
        return f"only {scope.removeprefix(_ACCOUNT)}"
    return f"only {scope}, in private"


def everything(connection: Connection) -> list[SavedAnswer]:
    return [SavedAnswer(*row) for row in connection.execute(select(answers).order_by(answers.c.id))]


def saved_at(connection: Connection, number: int) -> float | None:
    """Return when this answer was last saved, or None if there is no such answer."""
    return connection.scalar(select(answers.c.saved).filter_by(id=number))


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
    """Leave a tombstone for an answer's present text, so that a restore does not give it to customers again."""
    locks.require(connection, locks.EVERYTHING)
    for row in connection.execute(select(answers).filter_by(id=number)).all():
        tombstones.add(connection, "answer", SavedAnswer(*row).content)
        key_values.put(connection, key_values.TO_FINISH, time.time())


def bring_up_to_date(connection: Connection, newer: Sequence[SavedAnswer]) -> None:
    """In a restored backup, delete the answers that have been withdrawn since, and add the `newer` ones."""
    for saved in everything(connection):
        if (tombstones.time_of(connection, "answer", saved.content) or 0) > saved.saved:
            connection.execute(delete(answers).filter_by(id=saved.id))
    for saved in newer:
        if saved_at(connection, saved.id) is None:
            connection.execute(insert(answers), asdict(saved))
        else:
            save(connection, saved.question, saved.answer, saved.scope)
