import pytest

from tests.chaos.plan import Size
from tests.chaos.run import FORGOTTEN, run
from tests.postgres import MISSING, PROGRAMS, Postgres


@pytest.mark.timeout(240)
@pytest.mark.long
async def test_a_short_chaos_run_loses_and_repeats_nothing(tmp_path):
    count, injected = await run(
        tmp_path, Size(messages=160, conversations=12, approvals=20, kills=4), seed=1, patience=60
    )
    assert not any(count.values()), count
    assert injected["kill -9"] == 4
    assert injected["lost"]
    assert injected["payments"]
    assert all(injected[kind] for kind in Size.disturbances)


@pytest.mark.long
async def test_the_count_fails_when_a_safeguard_is_switched_off(tmp_path):
    size = Size(messages=40, conversations=8, approvals=0, kills=0, fault_rate=0.4, faults=("lost",), disturbances=())
    count, _ = await run(tmp_path, size, seed=1, without="reconciling", patience=60)
    assert count["answered twice"] > 0


@pytest.mark.long
async def test_the_count_sees_a_payment_that_is_denied(tmp_path):
    size = Size(messages=6, conversations=4, approvals=2, kills=0, fault_rate=0, disturbances=(), decisions=("fail",))
    count, _ = await run(tmp_path, size, seed=1, without="accounting", patience=3)
    assert count["told something false about a payment"] > 0


@pytest.mark.long
async def test_the_count_sees_what_is_left_of_a_forgotten_person(tmp_path):
    size = Size(messages=8, conversations=4, approvals=0, kills=0, fault_rate=0, disturbances=("backup", "forget"))
    count, _ = await run(tmp_path, size, seed=1, without="erasing-copies", patience=0)
    assert count[FORGOTTEN] > 0


@pytest.mark.timeout(240)
@pytest.mark.long
async def test_the_same_with_failovers_killed_and_frozen_workers_and_a_crash_of_postgresql(tmp_path):
    if not PROGRAMS:
        pytest.skip(MISSING)
    with Postgres(is_durable=False) as postgres:
        size = Size(messages=120, conversations=12, approvals=12, kills=2)
        count, injected = await run(tmp_path, size, seed=1, patience=60, postgres=postgres)
    assert not any(count.values()), count
    assert all(
        injected[what] for what in ("worker killed", "worker frozen", "PostgreSQL crashed", "payments", "failover")
    )
