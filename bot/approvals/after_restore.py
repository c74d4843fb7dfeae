"""Has staff check the requests that were waiting in a restored backup.

Any of them may have been decided and carried out since the backup was made.
"""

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


def mark_outcome_unknown(connection: Connection, run: StoredRun, newer: Sequence[ApprovalRecord]) -> int:
    """Replace the run's waiting requests by ones with an unknown outcome, and return how many get a new card.

    No action of the run starts until a person has looked into it. `newer` holds the requests as they are in the data
    that the restore replaces.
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
        since = [one for one in newer if one.run_id == run.id and _original_step(one) == _original_step(old)]
        is_done = old.review.is_known_done or any(one.carried_out or one.review.is_known_done for one in since)
        notes = dict.fromkeys([*old.review.notes, *_notes_since_backup(since, old)])
        kept = old.review.model_dump(include={"account", "webhooks"})
        review = Review(edited=edited, notes=tuple(notes), is_known_done=is_done, **kept)
        request = old.original.model_copy(update=doubt)
        new = approvals.create(connection, run, old.step, request, review, old.place, None)
        audit.record(connection, new, "outcome unknown", None, once.RESTORE_REASON)
        outbox.post(connection, new.place, cards.card(new), run.owner, None, new.id)
    return len(waiting)


def _original_step(approval: ApprovalRecord) -> str:
    """Return the step at which the run asked. It is the same for a request and for those about its unknown outcome."""
    return approval.request.step or approval.step


def _notes_since_backup(since: Sequence[ApprovalRecord], old: ApprovalRecord) -> Iterator[str]:
    """Yield notes for the new card about what has happened to the request since the backup."""
    for one in since:
        if one.status not in ("pending", "restored") and one.created >= old.created:
            is_edited = one.request.arguments != old.request.arguments
            edit = f", as {as_shown(one.request.arguments)}" if is_edited else ""
            yield f"Since the backup: {cards.outcome(one)}{edit}."
        if one.carried_out:
            yield f"It was carried out on {clock(one.carried_out)}."
