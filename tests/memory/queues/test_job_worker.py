"""The worker that takes jobs from PostgreSQL."""

import asyncio

from procrastinate.manager import JobManager

from sayso.memory.database import Database
from sayso.memory.database.postgres import jobs
from sayso.memory.queues.job_worker import run_jobs


async def test_a_worker_that_is_stopped_while_it_registers_does_not_count_as_running(postgres, tmp_path, monkeypatch):
    register = JobManager.register_worker
    registered = asyncio.Event()
    answer_arrives = asyncio.Event()

    async def register_with_a_late_answer(manager):
        worker_id = await register(manager)
        registered.set()
        await answer_arrives.wait()
        return worker_id

    monkeypatch.setattr(JobManager, "register_worker", register_with_a_late_answer)
    async with Database(tmp_path, url=await postgres.database()) as database:
        worker = asyncio.create_task(run_jobs(database, ["turns"], None, 1, 0, lambda _: None))
        await registered.wait()
        assert await database.read(jobs.count_workers) == 1
        worker.cancel()
        answer_arrives.set()
        await asyncio.wait([worker])
        assert worker.cancelled()
        assert await database.read(jobs.count_workers) == 0
