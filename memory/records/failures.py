"""Recent failures of what the bot depends on, as health reports them. They are rows, so any process can read them."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, delete, select

from ..database.prepared import put_row
from ..database.tables import failures

RECENT_SECONDS = 600  # with no success since, after which a failure is no longer reported


@dataclass(frozen=True)
class ServiceOutcome:
    """How one call to a service ended. `problem` is None for a success.

    `is_outage` is true if any other request would probably have failed too.
    """

    problem: str | None
    is_outage: bool
    created: float


class ServiceOutcomes:
    """The latest outcome for each subject, such as a model or a channel, until it is taken to be stored."""

    def __init__(self) -> None:
        self._latest: dict[str, ServiceOutcome] = {}

    def succeeded(self, subject: str) -> None:
        self._latest[subject] = ServiceOutcome(None, False, time.time())

    def failed(self, subject: str, problem: str, is_outage: bool = False) -> None:
        """Note a failure. `problem` must not hold what a customer wrote, since erasure does not cover it."""
        self._latest[subject] = ServiceOutcome(problem, is_outage, time.time())

    def take(self) -> dict[str, ServiceOutcome]:
        """Return the outcomes by subject, and forget them."""
        latest = self._latest
        self._latest = {}
        return latest


Key = tuple[str, str]
"""A part of the bot, as health names it, and the subject."""


def recent(connection: Connection) -> dict[Key, ServiceOutcome]:
    """Return the failures of the last RECENT_SECONDS, oldest first."""
    query = select(failures).where(failures.c.created > time.time() - RECENT_SECONDS).order_by(failures.c.created)
    return {
        (row.part, row.subject): ServiceOutcome(row.problem, row.is_outage, row.created)
        for row in connection.execute(query)
    }


def store(connection: Connection, outcomes: dict[Key, ServiceOutcome]) -> None:
    """Store the failures, and delete those that are old or that a success has followed."""
    connection.execute(delete(failures).where(failures.c.created <= time.time() - RECENT_SECONDS))
    for (part, subject), outcome in outcomes.items():
        if outcome.problem:
            put_row(connection, failures, {"part": part, "subject": subject} | vars(outcome))
        else:
            earlier = delete(failures).where(failures.c.created <= outcome.created)
            connection.execute(earlier.filter_by(part=part, subject=subject))
