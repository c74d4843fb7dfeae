"""After a restore, whatever was unfinished in the backup may have been decided and carried out since."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from ...agents.flow import once
from ...memory import checkpoints
from ...memory.queues import outbox
from ...memory.records import approvals, audit, runs
from ...memory.records.approvals import ApprovalRecord, Review
from ...memory.records.runs import StoredRun
from ..formatting import as_shown, clock
from . import cards, draft_mode, requests


def put_in_doubt(connection: Connection, run: StoredRun, newer: Sequence[ApprovalRecord]) -> int:
    """No action of the run starts until a person has looked into it. Returns how many requests get a new card.

    `newer` are requests as the replaced data has them.
    """
    findings = (checkpoints.LOOKED_INTO.suffix, checkpoints.RULED_OUT.suffix)
    outdated = [step.key for step in runs.saved_steps(connection, run.id) if step.key.endswith(findings)]
    runs.append(connection, run.id, [checkpoints.RESTORED.at(), *map(checkpoints.void, outdated)])
    waiting = [
        a for a in approvals.of_run(connection, run.id) if a.status == "pending" and not draft_mode.is_draft(a.step)
    ]
    for old in waiting:
        requests.close(connection, old, "restored", None)
        doubt = {"unknown": once.RESTORE_REASON}
        edited = old.review.edited and old.review.edited.model_copy(update=doubt)
        since = [one for one in newer if one.run_id == run.id and _asked_at(one) == _asked_at(old)]
        is_done = old.review.is_known_done or any(one.carried_out or one.review.is_known_done for one in since)
        notes = dict.fromkeys([*old.review.notes, *_what_is_known(since, old)])
        review = Review(edited=edited, notes=tuple(notes), is_known_done=is_done)
        new = approvals.create(
            connection, run, old.step, old.original.model_copy(update=doubt), review, old.place, None
        )
        audit.record(connection, new, "outcome unknown", None, once.RESTORE_REASON)
        outbox.post(connection, new.place, cards.card(new), run.owner, None, new.id)
    return len(waiting)


def _asked_at(approval: ApprovalRecord) -> str:
    """The same for a request and for the cards about its unknown outcome."""
    return approval.request.step or approval.step


def _what_is_known(since: Sequence[ApprovalRecord], old: ApprovalRecord) -> Iterator[str]:
    for one in since:
        if one.status not in ("pending", "restored") and one.created >= old.created:
            is_edited = one.request.arguments != old.request.arguments
            edit = f", as {as_shown(one.request.arguments)}" if is_edited else ""
            yield f"Since the backup: {cards.outcome(one)}{edit}."
        if one.carried_out:
            yield f"It was carried out on {clock(one.carried_out)}."
