import asyncio
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.bot import Bot
from sayso.bot.testing import Chat
from sayso.memory.knowledge.embedder import LocalEmbedder
from sayso.memory.knowledge.ingest.chunking import chunk_document, cut_at_boundaries
from sayso.memory.knowledge.ingest.pipeline import Ingest


class CountingEmbedder(LocalEmbedder):
    def __init__(self):
        super().__init__()
        self.texts = []

    async def embed(self, texts):
        self.texts += texts
        return await super().embed(texts)


@pytest.fixture
async def index(tmp_path, help_folder, url):
    bot = Bot(documents=help_folder, data_dir=tmp_path / "data", database=url, embedder=CountingEmbedder())
    async with Chat(bot):
        yield bot.runtime.profile.services.index


async def ingest(index):
    index._embedder.texts.clear()
    return await index.ingest(lambda done, total: None)


def test_passages_follow_the_headings_and_not_a_hash_in_code():
    text = "Intro\n\n## Linux\n\n```\n# comment\n```\n\n### Debian\napt\n\nMac\n---\nbrew"
    title, chunks = chunk_document(text, "Setup", "file name", 1000)
    assert title == "Setup"
    assert [(chunk.heading, chunk.text) for chunk in chunks] == [
        ("Setup", "Intro"),
        ("Setup > Linux", "```\n# comment\n```"),
        ("Setup > Linux > Debian", "apt"),
        ("Setup > Mac", "brew"),
    ]


@given(st.text("ab. \n", max_size=600), st.integers(5, 100))
def test_cutting_loses_no_text(text, size):
    pieces = cut_at_boundaries(text, size)
    assert all(0 < len(piece) <= size for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


@pytest.mark.usefixtures("hashing_embedder")
async def test_only_what_changed_is_embedded_and_old_text_is_gone(index, help_folder):
    plans = help_folder / "billing" / "plans.md"
    plans.write_text(plans.read_text().replace("20 USD", "25 USD"))
    (help_folder / "returns.md").unlink()
    report = await ingest(index)
    assert (report.changed, report.removed, report.unchanged) == (
        ["billing/plans.md"],
        ["returns.md"],
        ["password-reset.txt"],
    )
    assert index._embedder.texts == ["Plans > Pro plan\nThe Pro plan costs 25 USD a month."]
    found = str(await index.search("Pro plan 20 USD, return within 30 days", 50))
    assert "25 USD" in found
    assert "20 USD" not in found
    assert "30 days" not in found
    assert len(await index._store.keys()) == 4


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.usefixtures("hashing_embedder")
async def test_a_file_saved_on_windows_is_the_same_document(index, help_folder, encoding):
    file = help_folder / "returns.md"
    file.write_text(file.read_text(), encoding=encoding, newline="\r\n")
    assert "returns.md" in (await ingest(index)).unchanged


@pytest.mark.usefixtures("hashing_embedder")
@pytest.mark.parser_process
async def test_each_skipped_file_is_named_with_the_reason(index, help_folder):
    for name, data in {
        "logo.png": b"\x89PNG",
        "empty.md": b"\n",
        "old.pdf": b"%PDF-1.4 cut",
        ".DS_Store": b"x",
    }.items():
        (help_folder / name).write_bytes(data)
    skipped = (await ingest(index)).skipped
    assert sorted(skipped) == ["empty.md", "logo.png", "old.pdf"]
    assert skipped["old.pdf"].startswith("cannot be read as .pdf")
    assert skipped["empty.md"] == "is empty."


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_missing_or_empty_folder_never_empties_the_index(index, help_folder):
    shutil.rmtree(help_folder)
    for problem in ("cannot list", "holds no documents"):
        assert problem in (await ingest(index)).problems[0]
        help_folder.mkdir(exist_ok=True)
    assert (await index.search("Can I return an item?")).hits[0].source == "returns.md"


@pytest.mark.parametrize("question", ['return" AND (NEAR item* -', "", "???", "return " * 5000])
@pytest.mark.usefixtures("hashing_embedder")
async def test_a_question_is_never_query_syntax(index, question):
    assert len((await index.search(question, 3)).hits) == 3


@pytest.mark.parametrize("damage", ["deleted", "overwritten"])
@pytest.mark.usefixtures("hashing_embedder")
async def test_chroma_is_rebuilt_from_sql_without_embedding(tmp_path, help_folder, damage):
    async with Chat(Bot(documents=help_folder, data_dir=tmp_path)):
        pass
    if damage == "deleted":
        shutil.rmtree(tmp_path / "chroma")
    else:
        (tmp_path / "chroma" / "chroma.sqlite3").write_bytes(b"garbage" * 1000)
    embedder = CountingEmbedder()
    async with Chat(Bot(documents=help_folder, data_dir=tmp_path, embedder=embedder)) as chat:
        assert (await chat.send("Can I return an item?"))[0].sources == ["returns.md"]
    assert embedder.texts == ["Can I return an item?"]


@pytest.mark.parametrize("strategy", ["hybrid", "keyword"])
async def test_a_code_finds_its_own_page_among_lookalikes(tmp_path, help_folder, strategy):
    for code in range(4010, 4020):
        (help_folder / f"{code}.md").write_text(
            f"# Payment errors\n\nERR-{code} means that check {code - 4000} failed."
        )
    rag = {"documents": help_folder, "retrieval_strategy": strategy}
    async with Chat(Bot(rag=rag, data_dir=tmp_path / "data")) as chat:
        for number, question in enumerate(["I get ERR-4012", "what is err4012?", "ERR_4012"]):
            assert (await chat.send(question, conversation=str(number)))[0].sources == ["4012.md"]
        assert (await chat.send("Who won the cup in 1966?", conversation="other"))[0].sources == []


async def test_a_follow_up_a_change_of_topic_and_thanks(tmp_path, help_folder):
    async with Chat(Bot(documents=help_folder, data_dir=tmp_path / "data")) as chat:
        texts = ["Hello!", "Pro plan price?", "and yearly?", "How do I reset my password?", "Thanks a lot"]
        hello, _, yearly, password, thanks = [(await chat.send(text))[0] for text in texts]
    assert "200 USD" in yearly.text
    assert password.sources == ["password-reset.txt"]
    assert hello.sources == thanks.sources == []
    assert "cover" not in hello.text + thanks.text


async def test_a_limited_set_answers_only_in_its_channel(harness, help_folder):
    (internal := help_folder / "internal").mkdir()
    (internal / "margins.md").write_text("# Discounts\n\nStaff may give a discount of up to 40 percent.")
    documents = [help_folder, {"path": internal, "channels": [harness.platform.staff_channel]}]
    chat = await harness.start(None, documents=documents)
    question = "How much discount may staff give?"
    places = [await chat.direct("ana", question), await chat.mention("ana", question)]
    for place in places:
        assert "40 percent" not in (await harness.replies(place))[0].text
    in_staff = await chat.mention("lead", question, chat.staff_channel.partition(":")[2])
    assert "40 percent" in (await harness.replies(in_staff))[0].text


async def test_a_renamed_internal_folder_does_not_become_public(tmp_path, help_folder):
    (internal := help_folder / "internal").mkdir()
    (internal / "codes.md").write_text("The staff discount code is STAFF-9001.")
    bot = Bot(documents=[help_folder, {"path": internal, "channels": ["local:staff"]}], data_dir=tmp_path / "data")
    async with Chat(bot) as chat:
        internal.rename(help_folder / "private")
        assert (await bot.runtime.profile.services.index.ingest(lambda done, total: None)).problems
        assert "STAFF-9001" not in (await chat.send("What is the staff discount code?"))[0].text


async def test_keywords_answer_while_the_store_has_lost_its_passages(index):
    await index._store.remove(await index._store.keys())
    found = await index.search("How much does the team plan cost yearly, roughly?")
    assert not found.declined
    assert "900 USD" in found.hits[0].text
    assert await index.check() == "5 passages"


@pytest.mark.usefixtures("hashing_embedder")
async def test_what_another_process_has_indexed_is_found_while_the_bot_itself_is_indexing(
    open_chat, help_folder, monkeypatch
):
    async with open_chat(None, documents=help_folder) as chat:
        runtime, is_held, may_go_on = chat.bot.runtime, asyncio.Event(), asyncio.Event()
        (help_folder / "gifts.md").write_text("# Gift wrapping\n\nGift wrapping costs 3 USD.")
        vectors_of = Ingest._vectors

        async def hold_the_first(ingest, parts):
            if not is_held.is_set():
                is_held.set()
                await may_go_on.wait()
            return await vectors_of(ingest, parts)

        monkeypatch.setattr(Ingest, "_vectors", hold_the_first)
        own = asyncio.create_task(runtime.documents.ingest(lambda *_: None))
        await is_held.wait()
        await Ingest(runtime.database, LocalEmbedder(), chat.bot.settings, lambda *_: None, {}).run(False)
        (reply,) = await chat.send("How much is gift wrapping?")
        may_go_on.set()
        await own
    assert reply.sources[:1] == ["gifts.md"]
