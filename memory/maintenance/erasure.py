"""Erases a person, what is old, or one deleted message.

Runs are erased in two steps. `mark_…` says which are to go, and `erase_marked_runs` erases all but those that the
caller keeps because they are not settled.
`tests/memory/maintenance/test_erasure_decisions.py` lists each column's treatment.
"""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, Text, cast, delete, false, select, update

from ..amounts import amounts_in
from ..checkpoints import DRAFT
from ..database import locks, tables
from ..database.prepared import rows_with
from ..database.tables import (
    answers,
    approvals,
    askers,
    asks,
    audit,
    cached_answers,
    checkpoints,
    facts,
    handovers,
    inbox,
    logins,
    memories,
    messages,
    outbox,
    proposals,
    removed_answers,
    resets,
    runs,
    sessions,
    summaries,
    usage,
)
from ..history import block_store, word_index
from ..messages import Outgoing
from ..queues import outbox as outbox_queue
from ..records import report_facts, saved_answers
from ..records.handovers import QUOTING_FIELDS

ERASED_PERSON = {"id": "an erased person"}
ERASED_CARD = Outgoing(text="This was erased, with the data of the person concerned.", verbatim=True)

_NOTHING = Outgoing(text="")
_AT_A_TIME = 5000  # values in one statement

Ids = Select[Any]


class Erasure:
    """Erases rows through one connection, and counts what it removes.

    `changed_approvals` and `changed_handovers` collect the ids of the cards that must be written again without it.
    """

    def __init__(self, connection: Connection) -> None:
        locks.require(connection, locks.EVERYTHING)
        self._connection = connection
        self._counts = Counter[str]()
        self.changed_approvals: set[str] = set()
        self.changed_handovers: set[str] = set()

    @property
    def counts(self) -> Counter[str]:
        """How many rows were erased, by a label for people to read. Changes with an empty label are left out."""
        return Counter({what: count for what, count in self._counts.items() if what and count})

    @property
    def has_changed(self) -> bool:
        return any(self._counts.values())

    def mark_runs_of(self, user_id: str) -> None:
        self._blank("", runs, runs.c.user_id == user_id, to_erase="person")

    def mark_runs_before(self, moment: float) -> None:
        may_be_marked = runs.c.to_erase.is_(None) | (runs.c.to_erase == "message")
        self._blank("", runs, (runs.c.created < moment) & may_be_marked, to_erase="age")

    def erase_person(self, user_id: str, kept: Collection[str], customer_commands: Collection[str]) -> None:
        """Erase all of a person but their runs, and what the runs in `kept` still need.

        Their commands in the audit record stay as staff work, except those in `customer_commands`.
        """
        self._messages(messages.c.user_id == user_id)
        self._blank("", inbox, (inbox.c.user_id == user_id) & _is_unfinished_resume(), user_id=None)
        self._events(inbox.c.user_id == user_id)
        self._outbox_rows((outbox.c.user_id == user_id) & _is_outside_runs(kept), from_platform=True)
        # The answer to a late press may name them: "Withdrawn by Ana (slack:U1)." or "Withdrawn by slack:U1."
        names_them = _holds(outbox.c.body, f"({user_id})") | _holds(outbox.c.body, f" {user_id}.")
        self._delete("sent messages", outbox, (outbox.c.kind == "private") & names_them)
        self._saved_answers(lambda table: table.c.scope == user_id)
        self._proposals_from(user_id)
        self._delete("session values", sessions, sessions.c.user_id == user_id)
        self._delete("facts", facts, facts.c.user_id == user_id)
        report_facts.keep_handovers(self._connection, handovers.c.user_id == user_id)
        for table in (askers, resets, handovers, logins):
            self._delete("other records", table, table.c.user_id == user_id)
        self._drop_earlier_requests(approvals.c.run_id.in_(kept) & (approvals.c.asker_id == user_id))
        is_staff_work = (audit.c.event == "command") & (audit.c.person_id == user_id)
        is_staff_work &= audit.c.action.not_in(customer_commands)
        self._audit((audit.c.asker_id == user_id) & ~is_staff_work & audit.c.approval_id.not_in(_approvals_of(kept)))
        is_refused = audit.c.event.in_(["refused press", "refused command"]) & (audit.c.person_id == user_id)
        self._blank("", audit, is_refused & (audit.c.asker_id != user_id), person_id="", person_name="")

    def erase_staff_work(self, user_id: str) -> None:
        """Erase a person's staff work: their decisions on others' requests, commands, and messages to customers."""
        label = f"({user_id})"
        written = messages.c.author_id == user_id
        self._outbox_of_turns(select(messages.c.turn).where(written))
        self._messages(written)
        self._proposals_from(user_id)
        own_commands = (audit.c.asker_id == user_id) & (audit.c.person_id == user_id) & (audit.c.approval_id == "")
        self._audit(own_commands)
        self._blank("", audit, audit.c.detail.contains(label, autoescape=True), detail="")
        self._blank(
            "audit rows blanked", audit, audit.c.person_id == user_id, person_id="", person_name=ERASED_PERSON["id"]
        )
        self._as_approver(user_id, label)
        for row in self._rows(handovers, _holds(handovers.c.body, user_id)):
            body = _without_member(row.body, user_id)
            if body != row.body:
                self._blank("other records", handovers, handovers.c.id == row.id, body=body)
                self.changed_handovers.add(row.id)
        counted = tables.report_facts
        self._blank("other records", counted, _holds(counted.c.member, f'"{user_id}"'), member=ERASED_PERSON)
        names_them = _holds(outbox.c.body, label) | _holds(outbox.c.body, f'"{user_id}"')
        is_for_them = outbox.c.lane.endswith(f" for {user_id}", autoescape=True)
        self._outbox_rows(outbox.c.kind.in_(["alert", "private"]) & (names_them | is_for_them), from_platform=True)

    def erase_before(self, moment: float, kept: Collection[str]) -> None:
        """Erase all that is older than `moment`.

        Runs stay, as do what the runs in `kept` still need, and what has yet to be answered.
        """
        self._messages(messages.c.created < moment)
        is_finished = inbox.c.status.not_in(["pending", "held"])
        self._events((inbox.c.created < moment) & inbox.c.user_id.is_not(None) & is_finished)
        is_over = (handovers.c.created < moment) & ~handovers.c.is_open
        report_facts.keep_handovers(self._connection, is_over)
        self._delete("other records", handovers, is_over)
        is_old = (outbox.c.created < moment) & (outbox.c.status != "pending") & _is_outside_runs(kept)
        self._outbox_rows(is_old & outbox.c.key.not_in(select(handovers.c.id)), from_platform=False)
        self._saved_answers(lambda table: saved_answers.is_for_one_person(table) & (_written(table) < moment))
        self._delete("proposed answers", proposals, proposals.c.created < moment)
        self._delete("session values", sessions, sessions.c.written < moment)
        self._delete("facts", facts, facts.c.written < moment)
        self._delete("other records", askers, askers.c.last_seen < moment)
        self._delete("other records", logins, logins.c.expires < moment)
        is_old = (audit.c.time < moment) & audit.c.approval_id.not_in(_approvals_of(kept))
        self._audit(is_old & (audit.c.asker_id != ""))
        self._blank("", audit, is_old & (audit.c.person_id != ""), person_id="", person_name="")

    def erase_message(self, platform_id: str) -> bool:
        """Erase a deleted message with its turn, whose answer may repeat it. Returns False if it was never stored."""
        events = rows_with(self._connection, inbox, key=platform_id)
        copies = rows_with(self._connection, messages, external_id=platform_id)
        for event in events:
            turn = event.body.get("joined", event.id)
            in_turn = (messages.c.conversation == event.lane) & (messages.c.turn == turn)
            self._mark_for_message((runs.c.turn == turn) | runs.c.id.in_(select(messages.c.run_id).where(in_turn)))
            self._outbox_of_turns([turn])
            self._messages(in_turn)
            if event.kind != "resume" and event.status != "done":
                self._blank("", inbox, inbox.c.id == event.id, status="done", body={})
        if copies:
            self._messages(messages.c.external_id == platform_id)
        was_proposed = self._proposals_from(platform_id)
        return bool(events or copies or was_proposed)

    def erase_audit_of(self, approval_ids: Collection[str]) -> None:
        """Blank the personal data in these requests' audit rows."""
        self._audit(audit.c.approval_id.in_(approval_ids))

    def erase_outbox_of(self, run_id: str) -> None:
        """Erase a run's outbox entries, and take what staff were shown out of the chat."""
        self._outbox_rows(outbox.c.run_id == run_id, from_platform=True)

    def erase_history_of(self, run_ids: Ids | list[str]) -> None:
        """Erase the messages that these runs have added to the history, and their facts and session values."""
        self._delete("facts", facts, facts.c.run_id.in_(run_ids))
        self._delete("session values", sessions, sessions.c.run_id.in_(run_ids))
        conversations = select(runs.c.conversation).where(runs.c.id.in_(run_ids))
        self._messages(messages.c.conversation.in_(conversations) & messages.c.run_id.in_(run_ids))

    def erase_marked_runs(self, kept: Collection[str]) -> None:
        """Erase the runs that are marked for erasure, with all that belongs to them, except those in `kept`."""

        def marked(*reasons: str) -> Ids:
            return select(runs.c.id).where(runs.c.to_erase.in_(reasons), runs.c.id.not_in(kept)).correlate(None)

        all_marked = marked("person", "age", "message")
        if self._connection.scalar(all_marked.limit(1)) is None:
            return
        self.erase_history_of(all_marked)
        self._finish_resumes(all_marked)
        self._delete("saved steps", checkpoints, checkpoints.c.run_id.in_(all_marked))
        self._delete("cached answers", cached_answers, cached_answers.c.run_id.in_(all_marked))
        self._delete("requests", asks, asks.c.run_id.in_(all_marked))
        self._strip_runs_with_requests(marked("message"))
        requests = select(approvals.c.id).where(approvals.c.run_id.in_(all_marked))
        self._audit(audit.c.approval_id.in_(requests))
        self._outbox_rows(outbox.c.run_id.in_(marked("person", "message")), from_platform=True)
        self._outbox_rows(outbox.c.run_id.in_(marked("age")), from_platform=False)
        self._delete("requests", approvals, approvals.c.run_id.in_(all_marked))
        self._blank("", usage, usage.c.run_id.in_(all_marked), run_id="")
        report_facts.keep_runs(self._connection, runs.c.id.in_(all_marked))
        self._delete("runs", runs, runs.c.id.in_(all_marked))

    def _strip_runs_with_requests(self, run_ids: Ids) -> None:
        """Erase only the text of those runs that have made a request.

        Deleting a message does not delete a request that it led to, or its card.
        """
        requests = select(approvals.c.id).where(
            approvals.c.run_id.in_(run_ids), ~approvals.c.step.endswith(DRAFT.suffix)
        )
        with_requests = self._connection.scalars(select(approvals.c.run_id).where(approvals.c.id.in_(requests))).all()
        if with_requests:
            cards = self._connection.scalars(requests).all()
            is_card = outbox.c.key.in_(cards) | outbox.c.target.in_(cards)
            self._outbox_rows(outbox.c.run_id.in_(with_requests) & ~is_card.is_(True), from_platform=False)
            self._delete("", approvals, approvals.c.run_id.in_(with_requests) & approvals.c.id.not_in(cards))
            stripped: dict[str, Any] = {"state": {}, "error": None, "status": "done", "is_gap": None, "to_erase": None}
            stripped["wake_at"] = None
            self._blank("runs", runs, runs.c.id.in_(with_requests), **stripped)

    def _rows(self, table: Table, condition: ColumnElement[bool]) -> list[Any]:
        return list(self._connection.execute(select(table).where(condition)))

    def _delete(self, what: str, table: Table, condition: ColumnElement[bool]) -> None:
        self._counts[what] += self._connection.execute(delete(table).where(condition)).rowcount

    def _blank(self, what: str, table: Table, condition: ColumnElement[bool], **values: Any) -> None:
        self._counts[what] += self._connection.execute(update(table).where(condition).values(values)).rowcount

    def _mark_for_message(self, condition: ColumnElement[bool]) -> None:
        self._blank("", runs, condition & runs.c.to_erase.is_(None), to_erase="message")

    def _finish_resumes(self, run_ids: Ids) -> None:
        their_conversations = select(runs.c.conversation).where(runs.c.id.in_(run_ids))
        is_there = (inbox.c.kind == "resume") & inbox.c.lane.in_(their_conversations)
        for row in self._rows(inbox, is_there & (inbox.c.status != "done")):
            if self._connection.scalar(run_ids.where(runs.c.id == row.body["run"])):
                self._blank("", inbox, inbox.c.id == row.id, status="done", body={})
        self._blank("", inbox, is_there & (inbox.c.status == "done") & inbox.c.user_id.is_(None), lane="")

    def _messages(self, condition: ColumnElement[bool]) -> None:
        """Erase these messages and everything that was made from them, whoever it belongs to."""
        ids = select(messages.c.id).where(condition)
        conversations = select(messages.c.conversation).where(condition)
        self._mark_for_message(runs.c.quoted_message.in_(ids))
        for row in self._rows(handovers, handovers.c.conversation.in_(conversations)):
            gone = {None, *self._connection.scalars(ids.where(messages.c.conversation == row.conversation))}
            quotes: dict[str, list[Any]] = {name: row.body[name] for name in QUOTING_FIELDS if name in row.body}
            left: dict[str, list[Any]] = {}
            for name, own in quotes.items():
                left[name] = [quote for quote in own if quote.get("message_id") not in gone]
            if left != quotes:
                self._blank("", handovers, handovers.c.id == row.id, body=row.body | left)
                self.changed_handovers.add(row.id)
        self._delete("proposed answers", proposals, proposals.c.conversation.in_(conversations))
        self._delete("summaries", summaries, summaries.c.conversation.in_(conversations))
        self._delete("facts", facts, facts.c.message_id.in_(ids))
        block_store.drop_covering(self._connection, condition)
        word_index.drop(self._connection, ids)
        self._delete("recall vectors", memories, memories.c.message_id.in_(ids))
        self._delete("messages", messages, condition)

    def _proposals_from(self, person_or_message: str) -> bool:
        """Erase the proposed answers that were made from this. Returns whether there was one."""
        before = self._counts["proposed answers"]
        self._delete("proposed answers", proposals, _holds(proposals.c.made_from, f'"{person_or_message}"'))
        return self._counts["proposed answers"] > before

    def _saved_answers(self, condition_on: Callable[[Table], ColumnElement[bool]]) -> None:
        """Erase these saved answers and removed ones, and their text in the audit record."""
        saved = select(answers.c.id).where(condition_on(answers))
        removed = select(removed_answers.c.number).where(condition_on(removed_answers))
        for number in self._connection.scalars(saved.union(removed)).all():
            # The command that accepts a proposal in other words does not name the answer that it makes.
            may_hold_it = audit.c.detail.like(f"edit%{number}%") | audit.c.detail.like("accept%|%")
            self._blank("", audit, audit.c.action.endswith(" answers") & may_hold_it, detail="")
        self._delete("", removed_answers, condition_on(removed_answers) | removed_answers.c.number.in_(saved))
        self._delete("saved answers", answers, condition_on(answers))

    def _events(self, condition: ColumnElement[bool]) -> None:
        """Blank these events. Each one's key stays, so that backfill does not bring its message back."""
        self._blank("received events", inbox, condition, status="done", body={}, user_id=None, lane="")

    def _outbox_of_turns(self, turns: Ids | list[int]) -> None:
        """Erase these turns' outbox entries that belong to no run, such as a message that was forwarded to staff.

        Cards are left, because they are erased with their request or hand-over.
        """
        is_card = outbox.c.key.in_(select(handovers.c.id)) | outbox.c.key.in_(select(approvals.c.id))
        self._outbox_rows(outbox.c.turn.in_(turns) & outbox.c.run_id.is_(None) & ~is_card, from_platform=True)

    def _outbox_rows(self, condition: ColumnElement[bool], from_platform: bool) -> None:
        """Erase these outbox entries.

        With `from_platform`, what staff were shown is taken out of the chat too: a card's text, or a whole alert.
        """
        is_anonymous_edit = (outbox.c.kind == "edit") & outbox.c.user_id.is_(None) & outbox.c.run_id.is_(None)
        edits = select(outbox.c.target).where(is_anonymous_edit, outbox.c.status == "pending")
        to_be_edited = set(self._connection.scalars(edits))
        needs_edit = (condition & outbox_queue.is_for_staff()) if from_platform else false()
        for row in self._rows(outbox, needs_edit):
            if row.key not in to_be_edited:
                replacement = ERASED_CARD if row.kind == "post" else _NOTHING
                outbox_queue.edit(self._connection, row.lane, row.key, replacement, outbox_queue.NOBODY)
                to_be_edited.add(row.key)
        # An edit needs the ids that the platform gave the post. So the post's row stays, with nothing else in it.
        emptied: dict[str, Any] = {"body": _NOTHING.stored(), "user_id": None, "run_id": None, "turn": None}
        emptied["target"] = None
        keys = list(to_be_edited)
        for start in range(0, len(keys), _AT_A_TIME):
            is_needed = condition & outbox.c.key.in_(keys[start : start + _AT_A_TIME])
            self._blank("", outbox, is_needed & (outbox.c.status == "failed"), status="sent", problem=None)
            self._blank("sent messages", outbox, is_needed, **emptied)
        is_emptied = cast(outbox.c.body, Text) == '{"text":""}'
        is_needed_later = (is_emptied & outbox.c.user_id.is_(None)) if to_be_edited else false()
        self._delete("sent messages", outbox, condition & ~is_needed_later)

    def _audit(self, condition: ColumnElement[bool]) -> None:
        """Blank the personal data in these audit rows. Times, actions and amounts stay, and so do other deciders."""
        for row in self._rows(audit, condition):
            amounts = dict.fromkeys(row.arguments, "") | amounts_in(row.arguments)
            person = {"person_id": "", "person_name": ""} if row.person_id == row.asker_id else {}
            what = "audit rows blanked" if row.approval_id else ""
            self._blank(what, audit, audit.c.id == row.id, arguments=amounts, detail="", asker_id="", **person)

    def _drop_earlier_requests(self, condition: ColumnElement[bool]) -> None:
        """Remove the list of the asker's earlier requests from these cards."""
        for row in self._rows(approvals, condition):
            if row.review.get("recent"):
                self._blank("", approvals, approvals.c.id == row.id, review=row.review | {"recent": []})
                self.changed_approvals.add(row.id)

    def _as_approver(self, user_id: str, label: str) -> None:
        """Erase a person from the requests that they have voted on, decided or added notes to.

        A vote on a request that still waits is withdrawn. One that has counted stays, without the person.
        """
        for row in self._rows(approvals, _holds(approvals.c.review, user_id) | _holds(approvals.c.decided_by, user_id)):
            votes: list[Any] = row.review.get("votes", [])
            if row.status == "pending":
                votes = [vote for vote in votes if vote["id"] != user_id]
            review = row.review | {
                "votes": [ERASED_PERSON if vote["id"] == user_id else vote for vote in votes],
                "notes": [note for note in row.review.get("notes", []) if label not in note],
            }
            is_decider = row.decided_by and row.decided_by["id"] == user_id
            by = ERASED_PERSON if is_decider else row.decided_by
            self._blank("other records", approvals, approvals.c.id == row.id, review=review, decided_by=by)
            self.changed_approvals.add(row.id)


def _without_member(handover: dict[str, Any], user_id: str) -> dict[str, Any]:
    """Return a stored hand-over without any trace of this member of staff."""
    body = dict(handover)
    for role in ("owner", "closed_by"):
        if body.get(role) and body[role]["id"] == user_id:
            body[role] = ERASED_PERSON
    if "mentioned" in body:
        body["mentioned"] = [one for one in body["mentioned"] if one != user_id]
    if "suggestions" in body:
        body["suggestions"] = [one for one in body["suggestions"] if one["member_id"] != user_id]
    return body


def _written(answer_table: Table) -> ColumnElement[float]:
    return answers.c.saved if answer_table is answers else removed_answers.c.removed


def _holds(column: Any, text: str) -> ColumnElement[bool]:
    return cast(column, Text).contains(text, autoescape=True)


def _is_unfinished_resume() -> ColumnElement[bool]:
    return (inbox.c.kind == "resume") & inbox.c.status.in_(["pending", "held"])


def _is_outside_runs(run_ids: Collection[str]) -> ColumnElement[bool]:
    return outbox.c.run_id.is_(None) | outbox.c.run_id.not_in(run_ids)


def _approvals_of(run_ids: Collection[str]) -> Ids:
    return select(approvals.c.id).where(approvals.c.run_id.in_(run_ids))
