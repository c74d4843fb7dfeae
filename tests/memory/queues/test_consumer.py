"""A queue is worked off in order within each lane, with the lanes side by side."""

import asyncio
from collections import defaultdict

import pytest

from sayso.memory.database import StorageError
from sayso.memory.queues import lanes, outbox
from sayso.memory.queues.consumer import QueueConsumer
from tests.fakes.server import until
from tests.memory.queues.rows import QUEUE, add, finish

LIMIT = 2


class Work:
    """A row waits for its event in `held`, and raises what `errors` has for it."""

    def __init__(self, database):
        self.database = database
        self.held, self.errors = {}, defaultdict(list)
        self.calls, self.done = [], []

    @property
    def begun(self):
        return [name for name, _ in self.calls]

    def hold(self, *names):
        self.held |= {name: asyncio.Event() for name in names}

    async def __call__(self, row, may_have_begun):
        self.calls.append((row.key, may_have_begun))
        if row.key in self.held:
            await self.held[row.key].wait()
        if self.errors[row.key]:
            raise self.errors[row.key].pop()
        await finish(self.database, row.id)
        self.done.append(row.key)


@pytest.fixture
def work(database):
    return Work(database)


@pytest.fixture
async def consumer(database, work, monkeypatch):
    monkeypatch.setattr("sayso.memory.queues.consumer.RETRY_SECONDS", 0.01)
    consumer = QueueConsumer(database, QUEUE, outbox.heads, work, LIMIT)
    consumer.start()
    yield consumer
    await consumer.stop(0)


async def test_a_lane_is_worked_off_in_order(database, consumer, work):
    await add(database, "a1", "a2", "a3")
    await consumer.drained()
    assert work.begun == ["a1", "a2", "a3"]


async def test_a_slow_row_holds_up_its_own_lane_and_no_other(database, consumer, work):
    work.hold("a1")
    await add(database, "a1", "a2", "b1", "b2")
    await consumer.drained("local:b")
    assert work.begun == ["a1", "b1", "b2"]


async def test_no_more_lanes_than_the_limit_are_worked_on(database, consumer, work):
    work.hold("a1", "b1", "c1", "d1")
    await add(database, "a1", "b1", "c1", "d1")
    await until(lambda: work.begun)
    assert work.begun == ["a1", "b1"]
    work.held["b1"].set()
    await until(lambda: "c1" in work.begun)
    assert work.begun == ["a1", "b1", "c1"]


@pytest.mark.parametrize(("error", "may_have_begun"), [(ValueError("odd"), True), (StorageError("full"), False)])
async def test_a_failed_row_is_tried_again_before_the_next(database, consumer, work, error, may_have_begun):
    work.errors["a1"].append(error)
    await add(database, "a1", "a2")
    await consumer.drained()
    assert work.calls == [("a1", False), ("a1", may_have_begun), ("a2", False)]


async def test_what_headed_a_lane_at_the_start_may_have_been_begun(database, work):
    await add(database, "a1", "a2")
    consumer = QueueConsumer(database, QUEUE, outbox.heads, work, LIMIT)
    await consumer.mark_interrupted()
    consumer.start()
    await consumer.drained()
    await consumer.stop(0)
    assert work.calls == [("a1", True), ("a2", False)]


async def test_waiting_for_one_row_does_not_wait_for_later_ones(database, consumer, work):
    work.hold("a3")
    ids = await add(database, "a1", "a2", "a3")
    await consumer.wait_until_done("local:a", ids["a2"])
    assert work.done == ["a1", "a2"]


async def test_a_stop_with_grace_finishes_what_runs_and_starts_nothing(database, consumer, work):
    work.hold("a1")
    await add(database, "a1", "a2")
    await until(lambda: work.begun)
    asyncio.get_running_loop().call_later(0.05, work.held["a1"].set)
    await consumer.stop(60)
    assert work.begun == work.done == ["a1"]


async def test_a_stop_without_grace_leaves_the_row_for_the_next_start(database, consumer, work):
    work.hold("a1")
    ids = await add(database, "a1")
    await until(lambda: work.begun)
    await consumer.stop(0)
    assert await database.read(lanes.head_ids, QUEUE) == {ids["a1"]}
