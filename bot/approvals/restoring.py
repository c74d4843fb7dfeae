"""After a restore, whatever was unfinished in the backup may have been decided and carried out since."""

from sqlalchemy import Connection

from ...agents.flow import once
from ...memory import approvals, audit, outbox, runs
from ...memory.approvals import Review
from ...memory.runs import Checkpoint, StoredRun
from ..desk import drafts
from . import cards, requests


def put_in_doubt(connection: Connection, run: StoredRun) -> int:
    """No action of the run starts until a person has looked into it. Returns how many requests get a new card."""
    checked = [
        s.key for s in runs.saved_steps(connection, run.id) if s.key.endswith((once.LOOKED_INTO, once.RULED_OUT))
    ]
    runs.append(connection, run.id, [Checkpoint(once.RESTORED, "restore"), *(Checkpoint(k, "void") for k in checked)])
    waiting = [a for a in approvals.of_run(connection, run.id) if a.status == "pending" and not drafts.is_draft(a.step)]
    for old in waiting:
        requests.close(connection, old, "restored", None)
        doubt = {"unknown": once.RESTORE_REASON}
        edited = old.review.edited and old.review.edited.model_copy(update=doubt)
        review = Review(edited=edited, notes=old.review.notes, is_known_done=old.review.is_known_done)
        new = approvals.create(
            connection, run, old.step, old.original.model_copy(update=doubt), review, old.place, None
        )
        audit.record(connection, new, "outcome unknown", None, once.RESTORE_REASON)
        outbox.post(connection, new.place, cards.card(new), run.owner, None, new.id)
    return len(waiting)
