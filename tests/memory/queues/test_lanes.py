"""Which rows of a queue are next."""

from sayso.memory.queues import lanes, outbox
from tests.memory.queues.rows import QUEUE, add, finish


async def heads(database, busy=(), limit=10):
    return [row.key for row in await database.read(lanes.heads, QUEUE, busy, limit)]


async def test_each_lane_offers_its_oldest_row_and_the_oldest_comes_first(database):
    await add(database, "b1", "a1", "b2", "c1", "a2")
    assert await heads(database) == ["b1", "a1", "c1"]


async def test_a_finished_row_makes_way_for_the_next(database):
    ids = await add(database, "a1", "b1", "a2")
    await finish(database, ids["a1"])
    assert await heads(database) == ["b1", "a2"]


async def test_a_busy_lane_is_passed_over_and_takes_no_place_in_the_limit(database):
    await add(database, "a1", "b1", "c1", "d1")
    assert await heads(database, busy={"local:a"}, limit=2) == ["b1", "c1"]
    assert await heads(database, busy={"local:d"}, limit=2) == ["a1", "b1"]


async def test_another_platforms_rows_are_in_another_queue(database):
    await add(database, "a1", platform="slack")
    assert await heads(database) == []
    assert await database.read(lanes.oldest_pending, QUEUE) is None


async def test_the_oldest_row_is_found_for_the_queue_or_for_one_lane(database):
    ids = await add(database, "a1", "b1", "b2")
    assert (await database.read(lanes.oldest_pending, QUEUE))[0] == ids["a1"]
    assert (await database.read(lanes.oldest_pending, QUEUE, "local:b"))[0] == ids["b1"]


async def test_only_a_lanes_first_row_may_have_been_begun(database):
    ids = await add(database, "a1", "a2", "b1")
    assert await database.read(lanes.head_ids, QUEUE) == {ids["a1"], ids["b1"]}


async def test_after_a_restore_any_row_may_have_been_begun(database):
    ids = await add(database, "a1", "a2")
    await database.write(outbox.flag_pending_as_restored)
    assert await database.read(lanes.head_ids, QUEUE) == set(ids.values())
