"""One contract for every vector store: Chroma for real, embedded and as a server; the others on fakes."""

import gc
from contextlib import asynccontextmanager

import chromadb
import numpy as np
import pytest

from sayso.bot import Bot
from sayso.bot.testing import Chat
from sayso.config import ConfigError
from sayso.config.schema.rag import VectorStoreSettings
from sayso.memory.http import ServiceError
from sayso.memory.knowledge.embedder import LocalEmbedder
from sayso.memory.knowledge.stores import make_store, pinecone, weaviate_grpc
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


@asynccontextmanager
async def weaviate(rest_refusal=None):
    """A fake whose gRPC port counts as the usual one."""
    async with FakeWeaviate(rest_refusal) as fake:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(weaviate_grpc, "USUAL_PORT", fake.grpc_port)
            yield fake


@asynccontextmanager
async def store_of(settings):
    store = make_store(VectorStoreSettings(**settings), None, "owner", "embedder")
    try:
        yield store
    finally:
        await store.close()


@pytest.fixture(params=["chroma server", "pinecone", "weaviate", "older weaviate"])
async def remote(request):
    if request.param == "chroma server":
        server = ChromaServer(request.getfixturevalue("chroma_url"))
        yield server
        server.client.close()
        del server.client, server.mine
    else:
        fakes = {"pinecone": FakePinecone, "weaviate": weaviate, "older weaviate": lambda: weaviate(404)}
        async with fakes[request.param]() as fake:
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
    assert (reply.sources, len(keys)) == (["returns.md"], 5)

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


EAST = np.array([1, 0], np.float32)


async def test_a_pinecone_index_that_has_no_host_yet_is_looked_up_again(monkeypatch):
    async with FakePinecone() as fake, store_of(fake.settings() | {"url": None}) as store:
        monkeypatch.setattr(pinecone, "CONTROL_PLANE", fake.url)
        fake.is_ready = False
        with pytest.raises(ServiceError, match="index help has no host yet"):
            await store.keys()
        fake.is_ready = True
        assert await store.nearest(EAST, 1) == {}


async def test_pinecones_default_namespace_is_searched_if_none_is_named():
    async with FakePinecone() as fake, store_of(fake.settings()) as store:
        fake.spaces["__default__"]["a"] = ([1, 0], {"text": "A"})
        assert [record.fields for record in await store.records(EAST, 1)] == [{"text": "A"}]


@pytest.mark.parametrize(
    ("rest_refusal", "searches"),
    [(None, ["rest", "rest"]), (404, ["rest", "grpc", "grpc"]), (422, ["rest", "grpc", "grpc"])],
)
async def test_weaviate_is_searched_over_grpc_only_if_it_lacks_the_rest_search(rest_refusal, searches):
    same, near, far = ("0" * 31 + digit for digit in "123")
    async with weaviate(rest_refusal) as fake, store_of(fake.settings()) as store:
        await store.keys()
        await store.add({same: EAST, near: np.array([0.8, 0.6]), far: np.array([0, 1])})
        assert await store.nearest(EAST, 2) == pytest.approx({same: 1, near: 0.8})
        assert await store.nearest(EAST, 1) == pytest.approx({same: 1})
        assert fake.searches == searches


async def test_a_closed_grpc_port_is_named_and_an_upgrade_is_noticed():
    async with weaviate(404) as fake, store_of(fake.settings(foreign=True)) as store:
        fake.put_own("a", [1, 0], {"text": "A"})
        await store.records(EAST, 1)
        await fake.grpc.stop(None)
        with pytest.raises(ServiceError, match=rf"127.0.0.1:{fake.grpc_port} failed.*set rag.vector_store.grpc_url"):
            await store.records(EAST, 1)
        fake.rest_refusal = None
        assert [record.id for record in await store.records(EAST, 1)] == ["a"]


async def test_grpc_url_is_used_at_once_and_its_errors_show_no_key():
    async with weaviate() as usual, FakeWeaviate() as other:
        settings = usual.settings() | {"grpc_url": f"http://127.0.0.1:{other.grpc_port}", "api_key": "a-wrong-key"}
        async with store_of(settings) as store:
            with pytest.raises(ServiceError, match=r"UNAUTHENTICATED: invalid token Bearer \[secret\]"):
                await store.nearest(EAST, 1)
        assert (usual.calls, usual.searches, other.searches) == ([], [], ["grpc"])


async def test_an_https_grpc_url_never_sends_the_key_in_the_clear():
    async with weaviate() as fake:
        async with store_of(fake.settings() | {"grpc_url": f"https://127.0.0.1:{fake.grpc_port}"}) as store:
            with pytest.raises(ServiceError, match="UNAVAILABLE"):
                await store.nearest(EAST, 1)
        assert fake.searches == []


async def test_a_missing_weaviate_collection_is_named_even_with_no_grpc_port():
    async with weaviate() as fake, store_of(fake.settings(foreign=True)) as store:
        await fake.grpc.stop(None)
        with pytest.raises(ServiceError, match="could not find collection Mine"):
            await store.records(EAST, 1)


async def test_weaviates_records_may_have_one_named_vector_and_may_just_have_been_deleted():
    async with weaviate() as fake, store_of(fake.settings(foreign=True)) as store:
        fake.put_own("gone", [1, 0], {"text": "Gone"})
        fake.put_own("a", [3, 4], {"text": "A"})
        fake.just_deleted = {"gone"}
        fake.vector_names = ["default"]
        assert [(record.id, record.vector) for record in await store.records(EAST, 2)] == [("a", [3, 4])]
        fake.vector_names = ["title", "body"]
        with pytest.raises(ServiceError, match="has 2 vectors"):
            await store.records(EAST, 2)


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("http://localhost:8080", "http://localhost:50051"),
        ("http://[::1]:8080/v1", "http://[::1]:50051"),
        ("https://me:password@vectors.example.com/", "https://vectors.example.com:50051"),
        ("https://abc.c0.europe-west3.gcp.weaviate.cloud", "https://grpc-abc.c0.europe-west3.gcp.weaviate.cloud:443"),
        ("https://abc.weaviate.network", "https://abc.grpc.weaviate.network:443"),
    ],
)
def test_weaviates_grpc_address_follows_from_its_url(url, address):
    assert weaviate_grpc.usual_address(url) == address


async def test_keywords_answer_while_the_store_is_down(tmp_path, help_folder):
    async with weaviate() as fake:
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
        ({"vector_store": {"type": "weaviate", "url": "http://a", "grpc_url": "http://a/v1"}}, "a host and a port"),
        ({"vector_store": {"url": "http://a", "grpc_url": "http://a"}}, "no use for this key"),
        ({"vector_store": {"api_key": "key"}}, "no use for this key"),
        ({"vector_store": {"type": "pinecone", "index_name": "x"}}, "PINECONE_API_KEY"),
    ],
)
def test_a_wrong_store_is_refused_at_load(rag, problem):
    with pytest.raises(ConfigError, match=problem):
        Bot(rag=rag).check()
