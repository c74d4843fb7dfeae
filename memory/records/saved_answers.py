"""Answers that staff have saved."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select, update

from ..database.tables import answers


@dataclass(frozen=True)
class SavedAnswer:
    id: int
    question: str
    answer: str
    saved: float

    @property
    def source(self) -> str:
        return f"saved answer {self.id}"


def everything(connection: Connection) -> list[SavedAnswer]:
    return [SavedAnswer(*row) for row in connection.execute(select(answers).order_by(answers.c.id))]


def saved_at(connection: Connection, number: int) -> float | None:
    return connection.scalar(select(answers.c.saved).filter_by(id=number))


def save(connection: Connection, question: str, answer: str) -> int:
    """A question that is saved again keeps its number, and gets the new answer."""
    question = " ".join(question.split())
    number = connection.scalar(select(answers.c.id).filter_by(question=question))
    if number:
        edit(connection, number, question, answer)
        return number
    row = {"question": question, "answer": answer, "saved": time.time()}
    return connection.execute(insert(answers).returning(answers.c.id), row).scalar_one()


def edit(connection: Connection, number: int, question: str | None, answer: str) -> bool:
    changes = {"answer": answer, "saved": time.time()} | ({"question": question} if question else {})
    return bool(connection.execute(update(answers).filter_by(id=number).values(changes)).rowcount)


def remove(connection: Connection, number: int) -> bool:
    return bool(connection.execute(delete(answers).filter_by(id=number)).rowcount)
