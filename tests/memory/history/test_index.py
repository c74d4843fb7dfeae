import random

import pytest
from sqlalchemy import func, select

from sayso.memory.database import Database, tables
from sayso.memory.history import block_store, blocks, imports, long_term
from sayso.memory.history.dates import named_dates
from sayso.memory.history.imports import ImportedLine
from sayso.memory.history.recall import Recall, Search
from sayso.memory.knowledge.embedder import LocalEmbedder
from sayso.memory.maintenance.erasure import Erasure

pytestmark = pytest.mark.usefixtures("hashing_embedder")

ANA = "local:ana"


@pytest.fixture
async def database(tmp_path, url):
    async with Database(tmp_path, url) as database:
        yield database


async def add(database, texts, start=0, user=ANA):
    lines = [
        ImportedLine(f"m{at}", user, f"c{at // 10}", None, "user", "Ana", text, 1e9 + at)
        for at, text in enumerate(texts, start)
    ]
    await database.write(imports.add, lines)


def chatter(count, seed=1):
    words, rng = [f"word{number}" for number in range(300)], random.Random(seed)
    return [" ".join(rng.sample(words, 8)) for _ in range(count)]


async def found(recall, question, **options):
    return [hit.said.text for hit in await recall.search(Search(ANA, question, 5, only_related=True, **options))]


def block_count(connection):
    return connection.scalar(select(func.count()).select_from(tables.recall_blocks))


async def test_a_search_tokenises_only_what_is_new_and_finds_the_same(database, monkeypatch):
    recall = Recall(database, LocalEmbedder())
    await add(database, ["my kettle is blue", *chatter(400)])
    await add(database, ["my kettle is green"], user="local:ben")
    while await recall.embed_new():
        pass
    first = await found(recall, "kettle word7")
    tokenised = []
    monkeypatch.setattr(blocks, "all_terms", lambda text, own=blocks.all_terms: tokenised.append(text) or own(text))
    assert await found(Recall(database, LocalEmbedder()), "kettle word7") == first
    assert first[0] == "my kettle is blue"
    assert len(tokenised) < blocks.FULL_LINES


async def test_the_index_follows_new_vectors_an_erasure_and_a_reset(database):
    recall = Recall(database, LocalEmbedder())
    await add(database, [*chatter(50), "my kettle is blue", *chatter(50)])
    assert await found(recall, "kettle") == ["my kettle is blue"]
    while await recall.embed_new():
        pass
    assert (await found(recall, "kettle"))[0] == "my kettle is blue"
    await database.write(lambda connection: Erasure(connection).erase_message("m50"))
    assert "my kettle is blue" not in await found(recall, "kettle")
    assert await found(recall, "word7")
    await database.write(long_term.reset, ANA)
    await add(database, ["word7 at last"], 500)
    assert await found(recall, "word7") == ["word7 at last"]
    await database.write(lambda connection: Erasure(connection).erase_person(ANA, [], []))
    assert await database.read(block_count) == 0


async def test_a_block_is_not_stored_if_a_message_was_erased_while_it_was_made(database):
    await add(database, chatter(40))
    past = await database.read(block_store.past_of, ANA, "any", "any")
    part, _ = next(blocks.split(past.gaps[0]))
    await database.write(lambda connection: Erasure(connection).erase_message("m3"))
    await database.write(block_store.store, ANA, "any", "any", [(part, blocks.packed(part))])
    assert await database.read(block_count) == 0


async def test_a_search_covers_a_bounded_number_of_the_newest_messages(database, monkeypatch):
    monkeypatch.setattr(block_store, "MOST_MESSAGES", 100)
    recall = Recall(database, LocalEmbedder())
    await add(database, ["my kettle is blue", *chatter(300), "my kettle is red"])
    for _ in range(2):
        assert await found(recall, "kettle") == ["my kettle is red"]


def test_the_size_of_a_line_is_the_one_that_the_store_counts_with():
    assert blocks.LINE.itemsize == block_store.BYTES_OF_A_LINE


@pytest.mark.parametrize(
    ("question", "dates"),
    [
        ("what did I order in May?", [(0, 5, 0)]),
        ("may I see my order?", []),
        ("on 4th of March, 2025", [(2025, 3, 4)]),
        ("March 4 or 2025-03-05", [(0, 3, 4), (2025, 3, 5)]),
        ("order 2023 came in 2024", [(2024, 0, 0)]),
    ],
)
def test_dates_are_found_in_a_question(question, dates):
    assert named_dates(question) == dates
