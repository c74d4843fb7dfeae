import asyncio
import shutil

import pytest

from sayso.bot import Bot
from sayso.bot.admin import reindex
from sayso.bot.testing import Chat
from sayso.memory.http import ServiceError
from sayso.memory.knowledge.embedder import LocalEmbedder
from sayso.memory.knowledge.ingest.pipeline import Ingest
from tests.chatting import latest_run
from tests.fakes.server import until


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
        passages_of = Ingest._passages_of

        async def hold_the_first(ingest, *document):
            if not is_held.is_set():
                is_held.set()
                await may_go_on.wait()
            return await passages_of(ingest, *document)

        monkeypatch.setattr(Ingest, "_passages_of", hold_the_first)
        own = asyncio.create_task(runtime.documents.ingest(lambda *_: None))
        await is_held.wait()
        await Ingest(runtime.database, LocalEmbedder().name, chat.bot.settings, lambda *_: None, {}).run(False)
        (reply,) = await chat.send("How much is gift wrapping?")
        may_go_on.set()
        await own
    assert reply.sources[:1] == ["gifts.md"]


class HeldEmbedder(CountingEmbedder):
    """It makes no vector of a passage until it is told, or fails at that."""

    def __init__(self, fails):
        super().__init__()
        self.fails, self.may_go_on = fails, asyncio.Event()

    async def embed(self, texts):
        if any("\n" in text for text in texts) and self.fails and not self.may_go_on.is_set():
            raise ServiceError("down")
        if any("\n" in text for text in texts):
            await self.may_go_on.wait()
        return await super().embed(texts)


@pytest.mark.one_platform
@pytest.mark.parametrize("fails", [False, True], ids=["slow", "down"])
@pytest.mark.usefixtures("hashing_embedder")
async def test_keywords_answer_before_the_first_vector_is_made(harness, help_folder, monkeypatch, fails):
    monkeypatch.setattr(reindex, "PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(reindex, "WATCH_SECONDS", 0.05)
    chat = await harness.start(None, documents=help_folder, embedder=(embedder := HeldEmbedder(fails)))
    index = harness.runtime.documents
    (reply,) = await harness.replies(await chat.direct("ana", "Can I return an item?"))
    assert "30 days" in reply.text
    assert "found by keywords" in await index.check()
    embedder.may_go_on.set()

    async def has_all_vectors():
        return await index.check() == "5 passages"

    await until(has_all_vectors)
    assert len(await index._store.keys()) == 5


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_page_with_no_vector_yet_is_found_among_those_that_have_one(index, help_folder):
    (help_folder / "gifts.md").write_text("# Gift wrapping\n\nGift wrapping costs 3 USD.")
    await index.read(lambda *_: None)
    found = await index.search("What does gift wrapping cost?")
    assert (found.declined, found.hits[0].source) == (False, "gifts.md")


async def test_a_row_at_the_end_of_a_long_table_is_answered_with_its_header(tmp_path, help_folder):
    rows = "".join(f"| {kind} samples {at} | Yes | Yes |\n" for at in range(20) for kind in ("Tea", "Herb", "Cup"))
    table = f"# Plans\n\n| Feature | Basic | Pro |\n|---|---|---|\n{rows}| Telephone support | No | Yes |"
    (help_folder / "billing" / "plans.md").write_text(table)
    async with Chat(Bot(documents=help_folder, data_dir=tmp_path / "data")) as chat:
        (reply,) = await chat.send("Which plan has telephone support?")
    assert "| Feature | Basic | Pro |" in reply.text
    assert "| Telephone support | No | Yes |" in reply.text


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_retraction_holds_when_the_passage_is_cut_anew(open_chat, help_folder):
    (help_folder / "returns.md").write_text("# Returns\n\n" + "You can return an item within 30 days of delivery. " * 3)
    async with open_chat(None, documents=help_folder, admins="local:admin") as chat:
        await chat.send("Can I return an item?")
        assert "Retracted" in await chat.command(f"retract {await latest_run(chat)}", "admin")
    async with open_chat(None, rag={"documents": help_folder, "chunk_size": 100}, admins="local:admin") as chat:
        assert "30 days" not in (await chat.send("Can I return an item?", user="ben", conversation="b"))[0].text
