import pytest

from tests.chaos.run import Size, run
from tests.postgres import MISSING, PROGRAMS, Postgres


async def test_a_short_chaos_run_loses_and_repeats_nothing(tmp_path):
    count, injected = await run(
        tmp_path, Size(messages=160, conversations=12, approvals=20, kills=4), seed=1, patience=60
    )
    assert not any(count.values()), count
    assert injected["kill -9"] == 4 and injected["lost"] and injected["payments"]


async def test_the_count_fails_when_a_safeguard_is_switched_off(tmp_path):
    size = Size(messages=40, conversations=8, approvals=0, kills=0, fault_rate=0.4, faults=("lost",))
    count, _ = await run(tmp_path, size, seed=1, without="reconciling", patience=60)
    assert count["answered twice"] > 0


async def test_the_same_with_workers_that_are_killed_and_frozen_and_a_crash_of_postgresql(tmp_path):
    if not PROGRAMS:
        pytest.skip(MISSING)
    with Postgres(is_durable=False) as postgres:
        size = Size(messages=120, conversations=12, approvals=12, kills=3)
        count, injected = await run(tmp_path, size, seed=1, patience=60, postgres=postgres)
    assert not any(count.values()), count
    assert all(injected[what] for what in ("worker killed", "worker frozen", "PostgreSQL crashed", "payments"))
