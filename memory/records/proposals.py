"""Answers that are proposed to staff, from resolved hand-overs and solved threads. No customer gets one."""

import time
from dataclasses import asdict, dataclass, field

from sqlalchemy import Connection, delete, func, insert, select, true, update

from ..database import locks
from ..database.tables import proposals

_CLOSED = {"is_open": False, "question": "", "answer": "", "scope": ""}


@dataclass(frozen=True)
class Proposal:
    """A question with the answer that settled it.

    `scope` is the account or the person that may get it, unless it is for everyone. `is_impersonal` is true if it comes
    from an open channel, and seems to hold no personal details. `made_from` has the ids of its authors and messages.
    """

    conversation: str
    link: str
    question: str
    answer: str
    scope: str
    is_impersonal: bool
    made_from: list[str]
    id: int = 0
    is_open: bool = True
    created: float = field(default_factory=time.time)


def add(connection: Connection, proposal: Proposal) -> int | None:
    """Store a proposal, and return its number. Returns None if the same messages have been proposed before."""
    locks.require(connection, proposal.conversation)
    same = select(proposals.c.made_from).filter_by(conversation=proposal.conversation)
    if proposal.made_from in connection.scalars(same).all():
        return None
    row = {name: value for name, value in asdict(proposal).items() if name != "id"}
    return connection.execute(insert(proposals).returning(proposals.c.id), row).scalar_one()


def find(connection: Connection, number: int) -> Proposal | None:
    """Return a proposal that is still open."""
    row = connection.execute(select(proposals).filter_by(id=number, is_open=True)).mappings().first()
    return Proposal(**row) if row else None


def newest(connection: Connection, before: int, count: int) -> list[Proposal]:
    """Return the open proposals whose numbers are below `before`, newest first."""
    query = select(proposals).filter_by(is_open=True).where(proposals.c.id < before).order_by(proposals.c.id.desc())
    return [Proposal(**row) for row in connection.execute(query.limit(count)).mappings()]


def count_open(connection: Connection) -> int:
    return connection.scalar(select(func.count()).where(proposals.c.is_open == true())) or 0


def close(connection: Connection, number: int) -> None:
    """Blank a proposal. Its row stays, so that it is not made again."""
    connection.execute(update(proposals).filter_by(id=number).values(_CLOSED))


def dismiss(connection: Connection, number: int) -> None:
    """Close a proposal, and keep its text, so that it can be opened again."""
    connection.execute(update(proposals).filter_by(id=number).values(is_open=False))


_IS_DISMISSED = ~proposals.c.is_open & (proposals.c.question != "")


def dismissed(connection: Connection, skip: int, count: int) -> list[Proposal]:
    query = select(proposals).where(_IS_DISMISSED).order_by(proposals.c.id.desc()).offset(skip).limit(count)
    return [Proposal(**row) for row in connection.execute(query).mappings()]


def reopen(connection: Connection, number: int) -> bool:
    """Open a dismissed proposal again. Returns False if there is none of that number."""
    return bool(
        connection.execute(update(proposals).filter_by(id=number).where(_IS_DISMISSED).values(is_open=True)).rowcount
    )


def withdraw(connection: Connection, conversation: str) -> None:
    """Delete a conversation's open proposals."""
    connection.execute(delete(proposals).filter_by(conversation=conversation, is_open=True))


def closed(connection: Connection) -> set[tuple[int, float]]:
    """Return the number and the creation time of each proposal that staff have decided."""
    query = select(proposals.c.id, proposals.c.created).filter_by(is_open=False)
    return {(number, created) for number, created in connection.execute(query)}


def close_in_copy(connection: Connection, decided: set[tuple[int, float]]) -> None:
    """Close in a backup's copy what `closed` returned. The time tells apart proposals that had the same number."""
    still_open = connection.execute(select(proposals.c.id, proposals.c.created).filter_by(is_open=True)).all()
    for number, created in still_open:
        if (number, created) in decided:
            close(connection, number)


def made_from(connection: Connection) -> set[str]:
    """Return the ids of the people and the messages that any proposal was made from."""
    return {id for ids in connection.scalars(select(proposals.c.made_from)) for id in ids}
