"""The peer in the retrieval benchmark: the Chroma set-up of the usual tutorial."""

import chromadb
import numpy as np

from sayso.memory.knowledge.embedder import LocalEmbedder


async def tutorial(articles, cache):
    """Chunks of 1,000 characters with 200 of overlap, the last message alone, and a cosine of 0.5 to decline.

    Returns a search, which gives the sources and texts of the best chunks, and whether it declines.
    """
    embedder = LocalEmbedder()
    files = sorted(file for file in articles.rglob("*") if file.is_file())
    texts = {str(file.relative_to(articles)): file.read_text() for file in files}
    chunks = [(name, text[at : at + 1000]) for name, text in texts.items() for at in range(0, len(text), 800)]
    if not cache.exists():
        np.save(cache, await embedder.embed([text for _, text in chunks]))
    client = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
    collection = client.create_collection(f"tutorial-{cache.parent.name}", configuration={"hnsw": {"space": "cosine"}})
    ids, sources = list(map(str, range(len(chunks)))), [{"source": name} for name, _ in chunks]
    collection.add(ids, np.load(cache), sources, [text for _, text in chunks])

    async def search(question, count=5):
        found = collection.query(await embedder.embed([question["question"]]), n_results=count)
        sources = [about["source"] for about in found["metadatas"][0]]
        return sources, found["documents"][0], found["distances"][0][0] > 0.5

    return search
