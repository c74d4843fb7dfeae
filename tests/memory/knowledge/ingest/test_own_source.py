"""A source of documents that is added as docs/architecture.md says."""

import pytest

from sayso.bot import Bot
from sayso.bot.testing import Chat
from sayso.config import ConfigError
from sayso.memory.knowledge.ingest.document import Document, Part
from sayso.memory.knowledge.ingest.sources import SOURCES
from sayso.memory.knowledge.ingest.sources.base import DocumentRef, DocumentSource

pytestmark = pytest.mark.usefixtures("hashing_embedder")

QUESTION = "Can I return an item?"


class Wiki:
    def __init__(self):
        self.pages = {"returns": "You can return an item within 30 days.", "shipping": "Shipping takes a week."}
        self.reads = []

    def ref(self, name):
        async def read():
            self.reads.append(name)
            return Document([Part(self.pages[name])])

        return DocumentRef(f"wiki/{name}", stamp=self.pages[name], read=read)


@pytest.fixture
def wiki(monkeypatch):
    wiki = Wiki()

    class WikiSource(DocumentSource):
        async def documents(self, parser):
            return [wiki.ref(name) for name in wiki.pages]

    monkeypatch.setitem(SOURCES, "wiki", WikiSource)
    return wiki


@pytest.fixture
async def chat(wiki, tmp_path):
    async with Chat(Bot(documents="wiki://help", data_dir=tmp_path, admins="local:user")) as chat:
        yield chat


async def test_an_answer_cites_the_new_source(chat):
    (reply,) = await chat.send(QUESTION)
    assert "within 30 days" in reply.text
    assert list(reply.sources) == ["wiki/returns"]


async def test_only_a_document_with_a_new_stamp_is_read_again(chat, wiki):
    wiki.reads.clear()
    wiki.pages["returns"] = "You can return an item within 60 days."
    await chat.command("reindex")
    assert wiki.reads == ["returns"]
    assert "within 60 days" in (await chat.send(QUESTION))[0].text


async def test_a_document_that_is_no_longer_listed_is_not_quoted(chat, wiki):
    del wiki.pages["returns"]
    await chat.command("reindex")
    assert "30 days" not in (await chat.send(QUESTION))[0].text


async def test_an_unknown_kind_of_address_is_refused_with_the_known_ones(tmp_path):
    with pytest.raises(ConfigError, match=r"cannot read wiki://\. Give a folder, or one of: http://, https://"):
        async with Chat(Bot(documents="wiki://help", data_dir=tmp_path)):
            pass
