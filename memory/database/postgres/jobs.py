"""Procrastinate's jobs, inside sayso's own transactions. A job says that a conversation has turns waiting."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from procrastinate import SyncPsycopgConnector
from procrastinate.jobs import Job
from procrastinate.manager import JobManager
from procrastinate.sql import queries
from sqlalchemy import Connection

from ....config.errors import SaysoError
from ..prepared import driver_of

TASK = "turns"
STALLED_SECONDS = 5  # with no heartbeat, after which a worker's jobs go to others

_manager = JobManager(SyncPsycopgConnector())  # never opened: it is lent a connection each time


class JobLost(SaysoError):
    """Raised by the fencing check, when a worker writes after its job has been given to another."""

    def __init__(self) -> None:
        super().__init__("another worker has taken this turn over.")


def defer(connection: Connection, lanes: Sequence[tuple[str, str]]) -> None:
    """Add a job for each pair of a queue and a conversation. The conversation is the job's lock."""
    jobs = [Job(queue=queue, lock=lane, queueing_lock=None, task_name=TASK) for queue, lane in lanes]
    if jobs:
        _manager.batch_defer_jobs(jobs, connection=driver_of(connection))


def is_unchanged(connection: Connection, job: Job) -> bool:
    """Whether the job is still running in the attempt that was fetched.

    Within a write the answer stays true, because jobs are retried only in writes, and those run one at a time.
    """
    query = "SELECT 1 FROM procrastinate_jobs WHERE id = %s AND attempts = %s AND status = 'doing'"
    return driver_of(connection).execute(query, [job.id, job.attempts]).fetchone() is not None


def require_held(connection: Connection, job: Job) -> None:
    """Raise JobLost unless this worker still holds the job. This is the fencing check."""
    if not is_unchanged(connection, job):
        raise JobLost


def finish(connection: Connection, job: Job) -> None:
    """Delete a job that is done, unless another worker has taken it over."""
    if is_unchanged(connection, job):
        arguments = {"job_id": job.id, "status": "succeeded", "delete_job": True}
        driver_of(connection).execute(queries["finish_job"], arguments)


def retry(connection: Connection, job: Job, at: datetime | None = None) -> bool:
    """Put a job back in its queue. Returns False if it has been finished or put back since it was fetched."""
    if not is_unchanged(connection, job):
        return False
    arguments: dict[str, Any] = dict.fromkeys(["new_priority", "new_queue_name", "new_lock"])
    arguments |= {"job_id": job.id, "retry_at": at}
    driver_of(connection).execute(queries["retry_job"], arguments)
    return True


def count_workers(connection: Connection) -> int:
    """Count the workers that have a recent heartbeat."""
    query = "SELECT count(*) FROM procrastinate_workers WHERE last_heartbeat > now() - make_interval(secs => %s)"
    return driver_of(connection).execute(query, [STALLED_SECONDS]).fetchone()[0]
