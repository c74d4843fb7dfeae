import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.bot import Bot
from sayso.bot.testing import Chat
from sayso.config import ConfigError
from sayso.memory.knowledge.chunks import chunk_document, cut
from sayso.memory.knowledge.embedder import LocalEmbedder


class CountingEmbedder(LocalEmbedder):
    def __init__(self):
        super().__init__()
        self.texts = []

    async def embed(self, texts):
        self.texts += texts
        return await super().embed(texts)


@pytest.fixture
async def index(tmp_path, help_folder):
    bot = Bot(documents=help_folder, data_dir=tmp_path / "data", embedder=CountingEmbedder())
    async with Chat(bot):
        yield bot.runtime.services.index


async def ingest(index):
    index._embedder.texts.clear()
    return await index.ingest(lambda done, total: None)


def test_passages_follow_the_headings_and_not_a_hash_in_code():
    text = "---\ntitle: 'Setup'\n---\nIntro\n\n## Linux\n\n```\n# comment\n```\n\n### Debian\napt\n\nMac\n---\nbrew"
    title, chunks = chunk_document(text, "file name", 1000)
    assert title == "Setup"
    assert [(chunk.heading, chunk.text) for chunk in chunks] == [
        ("Setup", "Intro"),
        ("Setup > Linux", "```\n# comment\n```"),
        ("Setup > Linux > Debian", "apt"),
        ("Setup > Mac", "brew"),
    ]


@given(st.text("ab. \n", max_size=600), st.integers(5, 100))
def test_cutting_loses_no_text(text, size):
    pieces = cut(text, size)
    assert all(0 < len(piece) <= size for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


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
    assert "25 USD" in found and "20 USD" not in found and "30 days" not in found
    assert len(await index._store.keys()) == 4


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_file_saved_on_windows_is_the_same_document(index, help_folder, encoding):
    file = help_folder / "returns.md"
    file.write_text(file.read_text(), encoding=encoding, newline="\r\n")
    assert "returns.md" in (await ingest(index)).unchanged


async def test_each_skipped_file_is_named_with_the_reason(index, help_folder):
    for name, data in {"logo.png": b"\x89PNG", "empty.md": b"\n", "old.txt": b"ok\ncaf\xe9", ".DS_Store": b"x"}.items():
        (help_folder / name).write_bytes(data)
    skipped = (await ingest(index)).skipped
    assert sorted(skipped) == ["empty.md", "logo.png", "old.txt"]
    assert skipped["old.txt"] == "is not UTF-8 text (see line 2). Save it as UTF-8."


async def test_a_missing_or_empty_folder_never_empties_the_index(index, help_folder):
    shutil.rmtree(help_folder)
    for problem in ("is not a folder", "holds no files"):
        with pytest.raises(ConfigError, match=problem):
            await ingest(index)
        help_folder.mkdir(exist_ok=True)
    assert (await index.search("Can I return an item?")).hits[0].source == "returns.md"


@pytest.mark.parametrize("question", ['return" AND (NEAR item* -', "", "???", "return " * 5000])
async def test_a_question_is_never_query_syntax(index, question):
    assert len((await index.search(question, 3)).hits) == 3


@pytest.mark.parametrize("damage", ["deleted", "overwritten"])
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
