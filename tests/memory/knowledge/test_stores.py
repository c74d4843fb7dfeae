"""One contract for every vector store: Chroma for real, embedded and as a server; the others on fakes."""

import gc

import chromadb
import pytest

from sayso.bot import Bot
from sayso.bot.testing import Chat
from sayso.config import ConfigError
from sayso.memory.knowledge.embedder import LocalEmbedder
from sayso.memory.knowledge.stores import pinecone
from sayso.memory.messages import new_id
from tests.chatting import offer_of
from tests.fakes.stores import FakePinecone, FakeWeaviate

# Chroma's HTTP client leaves its sockets to the garbage collector, even when it is closed.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


@pytest.fixture(autouse=True)
def collect_sockets():
    yield
    gc.collect()


class ChromaServer:
    def __init__(self, url):
        self.url, self.name = url, f"mine-{new_id()}"
        self.client = chromadb.HttpClient(url, settings=chromadb.Settings(anonymized_telemetry=False))
        self.mine = self.client.create_collection(self.name, embedding_function=None)

    def settings(self, foreign=False):
        return {"url": self.url} | ({"index_name": self.name} if foreign else {})

    def put_own(self, id, vector, fields):
        self.mine.add([id], [vector], [fields])

    def own_ids(self):
        return set(self.mine.get()["ids"])


@pytest.fixture(params=["chroma server", "pinecone", "weaviate"])
async def remote(request):
    if request.param == "chroma server":
        server = ChromaServer(request.getfixturevalue("chroma_url"))
        yield server
        server.client.close()
        del server.client, server.mine
    else:
        async with {"pinecone": FakePinecone, "weaviate": FakeWeaviate}[request.param]() as fake:
            yield fake


async def ask(folder, question, **rag):
    async with Chat(bot := Bot(rag=rag, data_dir=folder)) as chat:
        (reply,) = await chat.send(question, conversation=new_id())
        assert (await bot.health()).failures == []
        index = bot.runtime.profile.services.index
        return reply, await index._store.keys() if "documents" in rag else None


async def follows_the_documents(folder, help_folder, model_server, store):
    rag = {"documents": help_folder, "vector_store": store, "retrieval_strategy": "semantic"}
    reply, keys = await ask(folder, "Can I send an item back?", **rag | {"min_similarity": 0.3})
    assert (reply.sources, len(keys)) == (["returns.md", "password-reset.txt"], 5)

    (help_folder / "returns.md").unlink()
    _, fewer = await ask(folder, "hello", **rag)
    assert fewer < keys
    assert len(fewer) == 4

    rag |= {"embedding_model": "openai", "embedding_base_url": model_server.url, "embedding_api_key": model_server.key}
    for dimension in (64, 128):
        reply, rebuilt = await ask(folder, "reset forgot password", **rag, embedding_dimension=dimension)
        assert reply.sources == ["password-reset.txt"]
        assert len(rebuilt) == 4
        assert rebuilt.isdisjoint(fewer)
        fewer = rebuilt


async def test_embedded_chroma_follows_the_documents_and_the_embedder(tmp_path, help_folder, model_server):
    await follows_the_documents(tmp_path, help_folder, model_server, {})


async def test_a_remote_store_does_too_and_touches_nobody_elses_vectors(remote, tmp_path, help_folder, model_server):
    remote.put_own("theirs", [1.0] * 384, {"text": "theirs"})
    other = {"documents": help_folder / "billing", "vector_store": remote.settings()}
    _, others_keys = await ask(tmp_path / "other", "hello", **other)
    await follows_the_documents(tmp_path, help_folder, model_server, remote.settings())
    assert remote.own_ids() == {"theirs"}
    async with Chat(bot := Bot(rag=other | {"enabled": True}, data_dir=tmp_path / "other")):
        assert await bot.runtime.profile.services.index._store.keys() == others_keys


async def test_the_users_own_index_is_searched_as_it_is(remote, tmp_path):
    texts = {"a": "Parcels to Canada take two weeks.", "b": "We accept Visa."}
    for (id, text), vector in zip(texts.items(), await LocalEmbedder().embed(list(texts.values())), strict=True):
        remote.put_own(id, (vector * 3).tolist(), {"body": text, "page": f"https://example.com/{id}"})
    store = remote.settings(foreign=True) | {"text_field": "body", "source_field": "page"}
    reply, _ = await ask(tmp_path, "How long do parcels to Canada take?", vector_store=store)
    assert (reply.text, reply.sources) == (offer_of(texts["a"]), ["https://example.com/a"])
    assert (await ask(tmp_path, "Who is the pope?", vector_store=store))[0].sources == []
    assert remote.own_ids() == {"a", "b"}


async def test_pinecone_is_found_by_its_index_name(tmp_path, help_folder, monkeypatch):
    async with FakePinecone() as fake:
        monkeypatch.setattr(pinecone, "CONTROL_PLANE", fake.url)
        _, keys = await ask(tmp_path, "hello", documents=help_folder, vector_store=fake.settings() | {"url": None})
    assert len(keys) == 5


async def test_keywords_answer_while_the_store_is_down(tmp_path, help_folder):
    async with FakeWeaviate() as fake:
        fake.is_down = True
        async with Chat(
            bot := Bot(rag={"documents": help_folder, "vector_store": fake.settings()}, data_dir=tmp_path)
        ) as chat:
            assert (await chat.send("Can I return an item?"))[0].sources == ["returns.md"]
            assert (await chat.send("Who won the football match?"))[0].sources == []
            assert "Weaviate answered 503" in (await bot.health()).failures[0]
            fake.is_down = False
            assert (await bot.health()).is_healthy


@pytest.mark.parametrize(
    ("rag", "problem"),
    [
        ({"embedding_dimension": 1536}, "the local model has 384"),
        ({"embedding_model": "text-embedding-3-small"}, "write it as provider:model"),
        ({"vector_store": {"type": "weaviate", "url": "http://127.0.0.1:1"}}, "give index_name"),
        ({"vector_store": {"api_key": "key"}}, "no use for this key"),
        ({"vector_store": {"type": "pinecone", "index_name": "x"}}, "PINECONE_API_KEY"),
    ],
)
def test_a_wrong_store_is_refused_at_load(rag, problem):
    with pytest.raises(ConfigError, match=problem):
        Bot(rag=rag).check()
