"""A bot with workers: across conversations, far from its database, and behind a pooler."""

import asyncio

import pytest

from sayso.agents import Agent
from sayso.memory.history.recall import Recall
from tests.chatting import SMALL_ONES_PASS, echoing_model, refunds, texts
from tests.fakes.server import until
from tests.nodes import echo
from tests.postgres import NO_PGBOUNCER, PGBOUNCER, pooled, query
from tests.process import sayso
from tests.relay import relayed

needs_pgbouncer = pytest.mark.skipif(not PGBOUNCER, reason=NO_PGBOUNCER)


@pytest.fixture
async def address(postgres):
    return await postgres.database()


async def ask_in_threads(harness, chat, messages):
    places = await asyncio.gather(*(chat.mention("ana", text) for text in messages))
    for place in places:
        await harness.replies(place)
    await harness.drained()


async def test_equal_requests_from_many_threads_at_once_get_one_card(open_harness, address):
    async with open_harness("slack", address) as harness:
        chat = await harness.start(refunds(print))
        await ask_in_threads(harness, chat, ["20"] * 12)
        assert len([post for post in chat.posts if "Approve" in post.buttons]) == 1


async def test_a_rule_approves_no_more_than_its_limit_from_many_threads_at_once(open_harness, address):
    paid = []
    async with open_harness("slack", address) as harness:
        chat = await harness.start(refunds(paid.append), SMALL_ONES_PASS, limits={"rule_approvals_per_day": 3})
        await ask_in_threads(harness, chat, [f"1.{number}" for number in range(9)])
        assert len(paid) == 3


async def test_hand_overs_from_many_threads_at_once_keep_to_their_limit(open_harness, address):
    async with open_harness("slack", address) as harness:
        chat = await harness.start(echo, limits={"open_handovers": 2})
        await ask_in_threads(harness, chat, ["I want to talk to a human"] * 8)
        assert query(address, "SELECT count(*) FROM handovers") == [(2,)]


async def test_workers_embed_for_recall_and_the_bot_does_not(open_harness, address, hashing_embedder, monkeypatch):
    embedding, embed_new = set(), Recall.embed_new
    monkeypatch.setattr(Recall, "embed_new", lambda recall: embedding.add(recall) or embed_new(recall))
    monkeypatch.setattr("sayso.bot.runtime.memory_jobs.PAUSE_SECONDS", 0.05)
    monkeypatch.setattr("sayso.bot.runtime.memory_jobs.LONGEST_PUT_OFF_SECONDS", 0)
    async with open_harness("slack", address) as harness:
        chat = await harness.start(Agent(echoing_model()))
        await harness.replies(await chat.direct("ana", "Where is my kettle?"))
        await until(lambda: query(address, "SELECT count(*) FROM memories") == [(2,)])
        assert harness.runtime.resources.recall not in embedding


async def test_a_turn_makes_few_round_trips(open_harness, postgres, address):
    async with relayed(postgres, address, 0) as (url, round_trips), open_harness("slack", url) as harness:
        chat = await harness.start(echo)
        trips = []
        for number in range(9):  # the least is taken, since polling adds to some
            before = await round_trips()
            await harness.replies(await chat.direct(f"person{number}", "hello"))
            trips.append(await round_trips() - before)
    assert 10 < min(trips) < 36


@needs_pgbouncer
@pytest.mark.parametrize("settings", [{}, {"server_round_robin": 1, "min_pool_size": 3}, {"pool_mode": "statement"}])
async def test_a_pooler_that_shares_sessions_is_refused_at_the_start(tmp_path, postgres, address, settings):
    (tmp_path / "config.yaml").write_text("name: x\ndatabase: ${DATABASE_URL}\n")
    async with pooled(postgres, address, **{"pool_mode": "transaction"} | settings) as url:
        refused = await sayso(tmp_path, "pause", DATABASE_URL=url)
    assert refused.status == 2
    assert "pool_mode = session" in refused.err
    assert query(address, "SELECT * FROM switches") == []


@needs_pgbouncer
async def test_a_pooler_in_session_mode_works(open_harness, postgres, address):
    paid = []
    async with (
        pooled(postgres, address, pool_mode="session", default_pool_size=40) as url,
        open_harness("slack", url) as harness,
    ):
        chat = await harness.start(refunds(paid.append))
        for count in range(1, 5):
            place = await chat.direct(f"person{count}", str(count))
            await chat.press("lead", await harness.card(), "Approve")
            await until(lambda: f"Paid {count}." in texts(chat.said(place)))  # noqa: B023
            await harness.drained()
    assert paid == [1, 2, 3, 4]
