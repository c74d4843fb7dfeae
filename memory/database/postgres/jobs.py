"""Procrastinate's jobs, inside sayso's own transactions. A job says that a conversation has turns waiting."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from procrastinate import SyncPsycopgConnector
from procrastinate.connector import BaseConnector
from procrastinate.jobs import Job
from procrastinate.manager import JobManager
from sqlalchemy import Connection

from ....config.errors import SaysoError
from ..prepared import driver_of

TASK = "turns"
STALLED_SECONDS = 5  # with no heartbeat, after which a worker's jobs go to others

_manager = JobManager(SyncPsycopgConnector())  # never opened: it is lent a connection each time


_AS_FETCHED = "procrastinate_jobs WHERE id = %s AND attempts = %s AND status = 'doing'"


class _Lent(BaseConnector):
    """Lets Procrastinate's manager use one of sayso's connections, for the calls that take none as an argument."""

    def __init__(self, driver: Any) -> None:
        self._driver = driver

    def get_sync_connector(self) -> BaseConnector:
        return self

    def execute_query(self, query: str, **arguments: Any) -> None:
        self._driver.execute(query, arguments)

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        self.execute_query(query, **arguments)


class JobLost(SaysoError):
    """Raised by the fencing check, when a worker writes after its job has been given to another."""

    def __init__(self) -> None:
        super().__init__("another worker has taken this turn over.")


def defer(connection: Connection, lanes: Sequence[tuple[str, str]]) -> None:
    """Add a job for each pair of a queue and a conversation. The conversation is the job's lock."""
    jobs = [Job(queue=queue, lock=lane, queueing_lock=None, task_name=TASK) for queue, lane in lanes]
    if jobs:
        _manager.batch_defer_jobs(jobs, connection=driver_of(connection))


def require_held(connection: Connection, job: Job) -> None:
    """Make this write raise JobLost unless the job is still in the attempt that was fetched. This is the fencing check.

    It stays true to the commit, because the write holds the conversation's lock, which a retry needs.
    """

    def check(rows: Sequence[object]) -> None:
        if not rows:
            raise JobLost

    driver_of(connection).batch.add(f"SELECT 1 FROM {_AS_FETCHED}", [job.id, job.attempts], check)


def finish(connection: Connection, job: Job) -> None:
    """Delete a job that is done, unless another worker has taken it over. Procrastinate's own call cannot tell that."""
    driver_of(connection).batch.add(f"DELETE FROM {_AS_FETCHED}", [job.id, job.attempts])


def retry(connection: Connection, job: Job, at: datetime | None = None) -> bool:
    """Put a job back in its queue. Returns False if it has been finished or put back since it was fetched."""
    driver = driver_of(connection)
    if not (job.id and driver.execute(f"SELECT 1 FROM {_AS_FETCHED} FOR UPDATE", [job.id, job.attempts]).fetchone()):
        return False
    JobManager(_Lent(driver)).retry_job_by_id(job.id, at or datetime.fromtimestamp(0, UTC))
    return True


def beat(driver: Any, worker_id: int) -> None:
    """Record that a worker is alive. It blocks, and is for a thread that has no event loop."""
    asyncio.run(JobManager(_Lent(driver)).update_heartbeat(worker_id))


def share_of(connection: Connection, worker_id: int | None) -> tuple[int, int]:
    """Return this worker's position among the live ones, from 0, and how many there are."""
    ids = _live_workers(connection)
    return (ids.index(worker_id), len(ids)) if worker_id in ids else (0, 1)


def count_workers(connection: Connection) -> int:
    return len(_live_workers(connection))


def _live_workers(connection: Connection) -> list[int]:
    """Return the ids of the workers that have a recent heartbeat, in order."""
    query = "SELECT id FROM procrastinate_workers WHERE last_heartbeat > now() - make_interval(secs => %s) ORDER BY id"
    return [worker_id for (worker_id,) in driver_of(connection).execute(query, [STALLED_SECONDS])]
