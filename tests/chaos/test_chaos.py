from tests.chaos.run import Size, run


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
