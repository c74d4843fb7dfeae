"""Questions that a run has put to its asker."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Select, bindparam, insert, select, update

from ...config.addresses import platform_of
from .. import checkpoints
from ..database import locks
from ..database.prepared import Prepared, Row
from ..database.tables import asks, runs
from ..messages import ToolCall, Value, new_id
from ..queues import inbox
from .runs import StoredRun, append

_SHOWN = ("open", "confirming")


class Question(Value):
    """A question that a run asks.

    `about` is a hash of the state, to recognise the same question for the same reason.
    A confirmation has the `action` and `arguments` of a tool call, and its text is a template for those. `call` is the
    model's call, if a model made it.
    """

    text: str
    about: str = ""
    choices: tuple[str, ...] = ()
    timeout: float
    action: str = ""
    arguments: dict[str, Any] = {}
    call: ToolCall | None = None


@dataclass(frozen=True)
class StoredAsk:
    """A stored question. A conversation has one `open` at a time, and the others are `queued` behind it.

    A confirmation is `confirming`. It is shown at once, beside any others, because only a button answers it.
    """

    id: str
    run_id: str
    step: str
    conversation: str
    asker_id: str
    question: Question
    status: Literal["queued", "open", "confirming", "closed"]
    expires: float | None

    def is_open_at(self, moment: float) -> bool:
        return self.status in _SHOWN and self.expires is not None and moment < self.expires


def add(connection: Connection, run: StoredRun, step: str, question: Question) -> str:
    """Store a question as `queued`, or a confirmation as `confirming`, and return its id."""
    locks.require(connection, run.conversation)
    owner = {"run_id": run.id, "step": step, "conversation": run.conversation, "asker_id": run.user.id}
    content: dict[str, Any] = {
        "id": new_id(),
        "question": question.stored(),
        "status": "queued",
        "created": time.time(),
    }
    if question.action:
        content |= {"status": "confirming", "expires": time.time() + question.timeout}
    connection.execute(insert(asks), owner | content | {"platform": platform_of(run.conversation)})
    return content["id"]


def _ask(row: Row) -> StoredAsk:
    return StoredAsk(
        id=row.id,
        run_id=row.run_id,
        step=row.step,
        conversation=row.conversation,
        asker_id=row.asker_id,
        question=Question.model_validate(row.question),
        status=row.status,
        expires=row.expires,
    )


def _query(*conditions: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    return select(asks).where(*conditions).order_by(asks.c.created)


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[StoredAsk]:
    return [_ask(row) for row in connection.execute(_query(*conditions))]


_UNANSWERED = Prepared(_query(asks.c.conversation == bindparam("conversation"), asks.c.status != "closed"))


def find(connection: Connection, ask_id: str) -> StoredAsk | None:
    return next(iter(_where(connection, asks.c.id == ask_id)), None)


def _not_closed(connection: Connection, conversation: str) -> list[StoredAsk]:
    return [_ask(row) for row in _UNANSWERED(connection, {"conversation": conversation})]


def unanswered(connection: Connection, conversation: str) -> list[StoredAsk]:
    """Return a conversation's open and queued questions, oldest first, which puts the open one at the front."""
    return [ask for ask in _not_closed(connection, conversation) if ask.status != "confirming"]


def confirming(connection: Connection, conversation: str) -> list[StoredAsk]:
    """Return a conversation's open confirmations."""
    return [ask for ask in _not_closed(connection, conversation) if ask.status == "confirming"]


def unanswered_of(connection: Connection, run: StoredRun) -> list[StoredAsk]:
    """Return all that a run still waits for from its asker, with its confirmations."""
    return [ask for ask in _not_closed(connection, run.conversation) if ask.run_id == run.id]


def overdue(connection: Connection, platforms: Collection[str]) -> list[StoredAsk]:
    """Return the open questions and confirmations on these platforms that have expired."""
    return _where(connection, asks.c.status.in_(_SHOWN), asks.c.expires <= time.time(), asks.c.platform.in_(platforms))


def held_up(connection: Connection) -> list[tuple[str, int]]:
    """The conversation of each queued question, with the turn in which its run began."""
    query = (
        select(asks.c.conversation, runs.c.turn).join(runs, runs.c.id == asks.c.run_id).where(asks.c.status == "queued")
    )
    return [(row.conversation, row.turn) for row in connection.execute(query)]


def mark_open(connection: Connection, ask: StoredAsk) -> None:
    """Make a question the open one, and start its timeout."""
    locks.require(connection, ask.conversation)
    expires = time.time() + ask.question.timeout
    connection.execute(update(asks).filter_by(id=ask.id).values(status="open", expires=expires))


def close(connection: Connection, ask_id: str) -> None:
    connection.execute(update(asks).filter_by(id=ask_id).values(status="closed"))


def drop(connection: Connection, ask: StoredAsk) -> None:
    """Close a question that no longer applies. Its run goes on as after a timeout, without telling the customer."""
    locks.require(connection, ask.conversation)
    close(connection, ask.id)
    append(connection, ask.run_id, [checkpoints.DECISION.at(ask.step, {"action": "dropped"})])
    inbox.add_resume(connection, ask.conversation, ask.run_id)


def drop_free_text_questions_of(connection: Connection, user_id: str) -> None:
    """Drop the questions that would take a person's next message as their answer, in any conversation."""
    for conversation in connection.scalars(
        select(asks.c.conversation).filter_by(status="open", asker_id=user_id)
    ).all():
        drop_free_text_question(connection, conversation)


def drop_free_text_question(connection: Connection, conversation: str) -> None:
    """Drop the open question if it has no choices, so that any text would answer it.

    Once staff and the customer have talked, the customer's next message is no answer to the bot's question.
    """
    for ask in unanswered(connection, conversation):
        if ask.status == "open" and not ask.question.choices:
            drop(connection, ask)
