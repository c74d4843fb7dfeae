"""Follows an attempt at an action until its last thread or task has ended, and records a result that comes late."""

import contextvars
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager

from sqlalchemy import Connection

from ...adapters.background import Background
from ...agents.flow.in_flight import Attempt, LateResult
from ...config.schema.settings import Settings
from ...config.unicode import well_formed
from ...memory import checkpoints
from ...memory.database import Database
from ...memory.masking import masked_by_shape
from ...memory.records import approvals, audit, runs
from .. import alerts
from . import requests


class LateResults:
    """Waits for attempts that outlive their step, and tells staff how they ended.

    On PostgreSQL it also holds a lock for each attempt, by which other processes see that it may still be running.
    """

    def __init__(self, database: Database, current_settings: Callable[[], Settings]) -> None:
        self._database = database
        self._current_settings = current_settings
        self._background = Background()

    @asynccontextmanager
    async def following(self, attempt: Attempt) -> AsyncGenerator[None]:
        """Wrap an attempt. After the block, a background task waits for any work that the attempt has left running."""
        try:
            if self._database.url:
                from ...memory.database.postgres import attempt_locks

                await self._database.in_session(attempt_locks.hold, attempt.name)
            yield
        finally:
            # The task gets an empty context, because fencing refuses writes for a turn that this worker has lost.
            contextvars.Context().run(self._background.start, self._finish(attempt))

    async def _finish(self, attempt: Attempt) -> None:
        try:
            await attempt.wait_for_work()
            if attempt.late_result and not attempt.is_settled:
                await self._database.write_with_retry(self._record, attempt, attempt.late_result)
        finally:
            if not attempt.has_work:
                attempt.close()
        if self._database.url:
            from ...memory.database.postgres import attempt_locks

            await self._database.in_session(attempt_locks.release, attempt.name)

    async def stop(self) -> None:
        await self._background.stop()

    def _record(self, connection: Connection, attempt: Attempt, late: LateResult) -> None:
        """Save a late result, and add it to the attempt's pending card. Without such a card, alert staff."""
        run = runs.find(connection, id=attempt.run_id)
        steps = checkpoints.current_steps(runs.saved_steps(connection, attempt.run_id))
        begun = checkpoints.ATTEMPT.find(steps, attempt.key)
        if run is None or begun is None:
            return
        ended = checkpoints.ATTEMPT_END.find(steps, attempt.key) or {}
        if "result" in ended:
            return
        what = "The first attempt has ended after all" if late.is_done else "Work of the first attempt has now ended"
        note = well_formed(masked_by_shape(f"{what}, and {late.text}", self._current_settings().memory.mask))
        step = checkpoints.UNKNOWN_OUTCOME.key(attempt.key)
        runs.append(connection, run.id, [checkpoints.LATE_RESULT.at(step, {"note": note, "is_done": late.is_done})])
        card = next((a for a in reversed(approvals.of_run(connection, run.id)) if a.step == step), None)
        if card:
            audit.record(connection, card, "late result", None, note)
        if card and card.status == "pending":
            # The new revision voids any press that was made without knowing this result.
            changes = {"notes": (*card.review.notes, note), "votes": (), "revision": card.review.revision + 1}
            review = card.review.model_copy(update=changes | {"is_known_done": late.is_done})
            requests.show(connection, approvals.revise(connection, card.id, review, None))
        else:
            name = begun["name"]
            alerts.about_run(
                connection, self._current_settings(), run, f"Late result of {name}. {note}", is_urgent=True
            )
