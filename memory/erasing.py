"""Erases a person, what is old, or one deleted message. Every table that can hold someone's words is named here."""

from collections import Counter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, Text, cast, delete, select, update

from .statements import rows_with
from .tables import (
    admissions,
    approvals,
    askers,
    asks,
    audit,
    cached_answers,
    checkpoints,
    handovers,
    inbox,
    logins,
    memories,
    messages,
    outbox,
    resets,
    runs,
    summaries,
    usage,
)

NOBODY = {"id": "forgotten"}


class Erasure:
    """Counts what it removes, for the receipt."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.counts = Counter[str]()

    def _delete(self, what: str, table: Table, condition: ColumnElement[bool]) -> None:
        self.counts[what] += self._connection.execute(delete(table).where(condition)).rowcount

    def _blank(self, what: str, table: Table, condition: ColumnElement[bool], **values: Any) -> None:
        self.counts[what] += self._connection.execute(update(table).where(condition).values(values)).rowcount

    def of_person(self, user_id: str) -> Counter[str]:
        self._runs(runs.c.user_id == user_id)
        self._messages(messages.c.user_id == user_id)
        self._queues(inbox.c.user_id == user_id, outbox.c.user_id == user_id)
        for table in (askers, resets, admissions, handovers, logins):
            self._delete("other records", table, table.c.user_id == user_id)
        self._audit((audit.c.asker_id == user_id) | (audit.c.person_id == user_id))
        self._blank("", audit, audit.c.asker_id == user_id, asker_id="")
        self._blank("", audit, audit.c.person_id == user_id, person_id="", person_name="")
        self._as_approver(user_id)
        return self._counted()

    def before(self, moment: float) -> Counter[str]:
        self._runs(runs.c.created < moment)
        self._messages(messages.c.created < moment)
        self._queues(
            (inbox.c.created < moment) & inbox.c.user_id.is_not(None),
            (outbox.c.created < moment) & (outbox.c.status != "pending"),
        )
        self._delete("other records", handovers, (handovers.c.created < moment) & ~handovers.c.is_open)
        self._delete("other records", askers, askers.c.last_seen < moment)
        self._delete("other records", admissions, admissions.c.created < moment)
        is_old = (audit.c.time < moment) & (audit.c.asker_id != "")
        self._audit(is_old)
        self._blank("", audit, is_old, asker_id="", person_id="", person_name="")
        return self._counted()

    def of_message(self, platform_id: str) -> None:
        """With its turn, whose answer may repeat it. A run that has not finished keeps its state."""
        turns = [row.body.get("joined", row.id) for row in rows_with(self._connection, inbox, key=platform_id)]
        self._runs(runs.c.turn.in_(turns) & (runs.c.status == "done") & runs.c.id.not_in(select(approvals.c.run_id)))
        self._messages(messages.c.turn.in_(turns))
        self._messages((messages.c.turn == 0) & (messages.c.external_id == platform_id))
        self._blank("", inbox, (inbox.c.key == platform_id) & (inbox.c.kind == "message"), status="done", body={})

    def _counted(self) -> Counter[str]:
        return Counter({what: count for what, count in self.counts.items() if what and count})

    def _runs(self, condition: ColumnElement[bool]) -> None:
        theirs = select(runs.c.id).where(condition)
        in_their_conversations = (inbox.c.kind == "resume") & inbox.c.lane.in_(
            select(runs.c.conversation).where(condition)
        )
        waiting = select(inbox.c.id, inbox.c.body).where(in_their_conversations, inbox.c.status != "done")
        for row in self._connection.execute(waiting).all():
            if self._connection.scalar(theirs.where(runs.c.id == row.body["run"])):
                self._blank("", inbox, inbox.c.id == row.id, status="done", body={})
        self._blank(
            "",
            inbox,
            in_their_conversations & (inbox.c.status == "done"),
            lane="",
        )
        self._delete("saved steps", checkpoints, checkpoints.c.run_id.in_(theirs))
        self._delete("cached answers", cached_answers, cached_answers.c.run_id.in_(theirs))
        self._delete("requests", approvals, approvals.c.run_id.in_(theirs))
        self._delete("requests", asks, asks.c.run_id.in_(theirs))
        self._blank("", usage, usage.c.run_id.in_(theirs), run_id="")
        self._delete("runs", runs, condition)

    def _messages(self, condition: ColumnElement[bool]) -> None:
        self._delete(
            "summaries", summaries, summaries.c.conversation.in_(select(messages.c.conversation).where(condition))
        )
        self._delete("recall vectors", memories, memories.c.message_id.in_(select(messages.c.id).where(condition)))
        self._delete("messages", messages, condition)

    def _queues(self, received: ColumnElement[bool], sent: ColumnElement[bool]) -> None:
        """An event's bare id stays, so that catching up does not bring its message back."""
        self._blank("received events", inbox, received, status="done", body={}, user_id=None, lane="")
        edits = select(outbox.c.target).filter_by(status="pending", kind="edit")
        to_be_edited = self._connection.scalars(edits.where(~sent | outbox.c.user_id.is_(None))).all()
        self._blank("", outbox, sent & outbox.c.key.in_(to_be_edited), body={"text": ""}, user_id=None, status="sent")
        self._delete("sent messages", outbox, sent & outbox.c.key.not_in(to_be_edited))

    def _audit(self, condition: ColumnElement[bool]) -> None:
        self._blank("audit rows blanked", audit, condition, detail="")
        for row in self._connection.execute(select(audit.c.id, audit.c.arguments).where(condition)).all():
            amounts = {name: value if isinstance(value, int | float) else "" for name, value in row.arguments.items()}
            self._connection.execute(update(audit).filter_by(id=row.id).values(arguments=amounts))

    def _as_approver(self, user_id: str) -> None:
        """Other people's requests, and their cards, name whoever pressed or wrote a note."""
        label = f"({user_id})"
        for row in self._connection.execute(
            select(approvals).where(_names(approvals.c.review, user_id) | _names(approvals.c.decided_by, user_id))
        ).all():
            votes = [vote for vote in row.review.get("votes", []) if vote["id"] != user_id]
            review = row.review | {
                "votes": votes,
                "notes": [note for note in row.review.get("notes", []) if label not in note],
            }
            by = NOBODY if row.decided_by and row.decided_by["id"] == user_id else row.decided_by
            self._blank("other records", approvals, approvals.c.id == row.id, review=review, decided_by=by)
        for row in self._connection.execute(select(handovers).where(_names(handovers.c.body, user_id))).all():
            if (row.body.get("owner") or NOBODY)["id"] == user_id:
                self._blank("other records", handovers, handovers.c.id == row.id, body=row.body | {"owner": None})
        self._blank("", audit, audit.c.detail.contains(label, autoescape=True), detail="")
        named = (outbox.c.status != "pending") & cast(outbox.c.body, Text).contains(label, autoescape=True)
        self._delete("sent messages", outbox, named & (outbox.c.kind != "post"))


def _names(column: Any, user_id: str) -> ColumnElement[bool]:
    return cast(column, Text).contains(user_id, autoescape=True)
