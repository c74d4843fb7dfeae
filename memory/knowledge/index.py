"""A bot's documents as one object: kept current, and searchable."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence

from ...config.errors import SaysoError, describe
from ...config.schema.settings import Settings
from ..database import Database
from ..http import ServiceError
from ..messages import Message
from . import passages
from .bm25 import KeywordIndex
from .embedder import Embedder
from .ingest.pipeline import Ingest, Progress
from .ingest.report import Report
from .ingest.sources import sources_of
from .passages import Passage
from .search.corpus import Corpus
from .search.hybrid import CANDIDATES, Searcher, SearchResult, VectorScores, terms_needed
from .stores import ArrayStore, VectorStore
from .terms import passage_terms

SYNC_GROUP = 500
EMBEDDING_GROUP = 16  # small, so that stopping and other searches wait under a second
SKIP_SECONDS = 30  # so that not every customer waits out a dead store's timeout

CorpusFor = Callable[[str, Sequence[Message]], Awaitable[Corpus]]
"""Returns the corpus, with the keyword scores that a question and its history need."""

log = logging.getLogger(__name__)


class Index:
    """Ingests a bot's documents, keeps the vector stores in step with SQL, and searches them.

    Only what everyone may see goes into `store`. A set that is limited to channels has a store of its own.
    """

    def __init__(
        self, database: Database, embedder: Embedder, store: VectorStore, settings: Settings, fills_store: bool = True
    ) -> None:
        self._fills_store = fills_store
        self._database = database
        self._embedder = embedder
        self._settings = settings
        self._store = store
        self._limited = {each.name: ArrayStore() for each in settings.rag.documents if each.channels}
        self._collections: dict[str, list[Passage]] = {}
        self._corpora: dict[tuple[str, ...], asyncio.Future[CorpusFor]] = {}
        self._loaded_version: float | None = None
        self._running: Ingest | None = None
        self._own_changes_loaded = 0
        self._synced_version: float | None = None
        self._skip_vectors_until = 0.0
        self._fingerprint: object = None
        self._over_budget: dict[tuple[str, str], str] = {}
        self._without_vectors: dict[str, str] = {}
        """The source of each passage whose vector has yet to be made, by its key."""
        self._waiting: set[str] = set()
        """The documents that have such a passage."""
        self._with_vectors: dict[str, str] = {}
        """For each set that has any vector, the key of a passage that has one."""
        self.languages: Sequence[str] = ()
        self._syncing = asyncio.Lock()
        self._ingesting = asyncio.Lock()
        self._embedding = asyncio.Lock()

    async def search(
        self, text: str, top_k: int | None = None, history: Sequence[Message] = (), place: str = ""
    ) -> SearchResult:
        """Search the documents that are visible in `place`. If the vector store or embedder is down, use keywords."""
        rag = self._settings.rag
        visible = self._visible_in(place)
        vector_scores = None
        if rag.retrieval_strategy != "keyword" and time.monotonic() >= self._skip_vectors_until:
            try:
                vector_scores = await self._vector_scores(text, visible)
            except ServiceError as error:
                log.warning("Searching by keywords alone: %s", describe(error))
                self._skip_vectors_until = time.monotonic() + SKIP_SECONDS
                self._synced_version = None
        if vector_scores is None:
            await self._load()
        corpus_for = await self._corpus(visible)
        corpus = await corpus_for(text, history)
        return await Searcher(corpus, rag, text, vector_scores).search(top_k or rag.top_k, history)

    def _visible_in(self, place: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.name for each in self._settings.rag.documents if each.is_visible_in(place)))

    async def _vector_scores(self, text: str, visible: tuple[str, ...]) -> VectorScores | None:
        """Return None while no passage has its vector."""
        if self._without_vectors and not self._with_vectors:
            await self._load()
            if not self._with_vectors:
                return None
        vector, _ = await asyncio.gather(self._embedder.embed_question(text), self.sync())
        nearest: dict[str, float] = {}
        limited_stores = [self._limited[name] for name in visible if name in self._limited]
        for store in [self._store, *limited_stores]:
            nearest |= await store.nearest(vector, CANDIDATES)
        if not nearest and any(name in self._with_vectors for name in visible):
            raise ServiceError("the vector store has lost its passages.")

        async def similarity_to(keys: list[str]) -> float:
            found = await self._database.read(passages.vectors_of, keys)
            return max((float(other @ vector) for other in found.values()), default=0)

        return VectorScores(nearest, similarity_to, self._embedder.understands, self._waiting)

    async def _corpus(self, visible: tuple[str, ...]) -> CorpusFor:
        if visible not in self._corpora:
            shown = [passage for name in visible for passage in self._collections.get(name, [])]
            self._corpora[visible] = asyncio.ensure_future(self._build_corpus(shown))
        try:
            return await asyncio.shield(self._corpora[visible])
        except Exception:
            self._corpora.pop(visible, None)  # so that the next search tries again
            raise

    async def _build_corpus(self, shown: list[Passage]) -> CorpusFor:
        corpus = await asyncio.to_thread(Corpus, shown)
        self.languages = sorted({*self.languages, *corpus.languages} - {""})
        if self._database.url is None:
            term_lists = (passage_terms(each.heading, each.text, corpus.language_of(each.key)) for each in shown)
            scored = corpus.scored_by(await asyncio.to_thread(KeywordIndex, term_lists))
            return lambda _question, _history: asyncio.sleep(0, scored)
        from . import postgres_fts

        await self._database.write(postgres_fts.update_terms)
        lengths = await self._database.read(postgres_fts.lengths, list(corpus.numbers))

        async def with_found_words(question: str, history: Sequence[Message]) -> Corpus:
            needed = terms_needed(question, history, corpus.languages)
            keywords = await self._database.read(postgres_fts.FoundWords, needed, corpus.numbers, lengths)
            return corpus.scored_by(keywords)

        return with_found_words

    async def _load(self) -> float:
        """Read the passages from SQL if they have changed, and return their version.

        This process's own changes are read only when its ingest has ended, or each search would index every passage
        anew. Those of another process, such as `sayso ingest`, are read at once.
        """
        version = await self._database.read(passages.version)
        own_changes = self._running.changes if self._running else 0
        if self._loaded_version and 0 <= version - self._loaded_version <= own_changes - self._own_changes_loaded:
            return self._loaded_version
        if version != self._loaded_version:
            collections = await self._database.read(passages.by_collection, self._embedder.name)
            missing = self._without_vectors = await self._database.read(passages.without_vectors, self._embedder.name)
            self._waiting = set(missing.values())
            self._with_vectors = {
                name: each.key for name, own in collections.items() for each in own if each.key not in missing
            }
            self._loaded_version = version
            self._own_changes_loaded = own_changes
            if collections != self._collections:
                self._collections = collections
                self._corpora = {}
                self.languages = ()
        return version

    async def ingest(self, progress: Progress, only_watched: bool = False) -> Report:
        """Bring the passages in SQL up to date, and make their vectors."""
        report = await self.read(progress, only_watched)
        await self.embed(progress)
        return report

    async def read(self, progress: Progress, only_watched: bool = False) -> Report:
        """Bring the passages in SQL up to date, so that keywords find them.

        With `only_watched`, read only watched sources, such as folders.
        """
        self._fingerprint = await asyncio.to_thread(self._fingerprints)
        try:
            async with self._ingesting:
                self._running = Ingest(self._database, self._embedder.name, self._settings, progress, self._over_budget)
                try:
                    return await self._running.run(only_watched)
                finally:
                    self._running = None
                    self._own_changes_loaded = 0
        except BaseException:
            self._fingerprint = None
            raise

    async def embed(self, progress: Progress) -> None:
        """Make the vectors that passages lack. Each group is stored at once, so an interruption loses little."""
        if self._settings.rag.retrieval_strategy == "keyword":
            return
        async with self._embedding:
            keys = list(await self._database.read(passages.without_vectors, self._embedder.name))
            for start in range(0, len(keys), EMBEDDING_GROUP):
                progress(start, len(keys))
                texts = await self._database.read(passages.texts_to_embed, keys[start : start + EMBEDDING_GROUP])
                vectors = await self._embedder.embed(list(texts.values()))
                await self._database.locking("vectors").write(
                    passages.add_vectors, dict(zip(texts, vectors, strict=True))
                )
            if keys or self._without_vectors:
                await self._database.write(passages.raise_version)
            progress(len(keys), len(keys))

    @property
    def lacks_vectors(self) -> bool:
        """Whether `embed` has work to do, as far as the last search or `warm_up` has seen."""
        return bool(self._without_vectors) and self._settings.rag.retrieval_strategy != "keyword"

    async def is_empty(self) -> bool:
        await self._load()
        return not any(each.name in self._collections for each in self._settings.rag.documents)

    async def is_stale(self) -> bool:
        """Whether a watched source has changed since the last ingest."""
        return await asyncio.to_thread(self._fingerprints) != self._fingerprint

    def _fingerprints(self) -> list[object]:
        return [source.fingerprint() for source in sources_of(self._settings) if source.is_watched]

    async def warm_up(self) -> None:
        """Fill the vector stores and build the public corpus, so that the first question need not wait for that."""
        await self.sync()
        await self._corpus(self._visible_in(""))

    async def sync(self) -> None:
        """Make the vector stores hold exactly the passages that SQL has."""
        async with self._syncing:
            version = await self._load()
            if version == self._synced_version:
                return
            for name, store in self._limited.items():
                await self._fill(store, [name])
            if self._fills_store:
                await self._fill(self._store, self._visible_in(""))
            self._synced_version = version
            self._skip_vectors_until = 0

    async def _fill(self, store: VectorStore, names: Sequence[str]) -> None:
        wanted = {passage.key for name in names for passage in self._collections.get(name, [])}
        wanted -= self._without_vectors.keys()
        present = await store.keys()
        for group in _groups(present - wanted):
            await store.remove(group)
        for group in _groups(wanted - present):
            found = await self._database.read(passages.vectors_of, group)
            if found:
                await store.add(found)

    async def check(self) -> str:
        """Query each set of documents, and describe the index. Raises if a set is empty or has lost its vectors."""
        await self.sync()
        by_entry = {entry: self._collections.get(entry.name, []) for entry in self._settings.rag.documents}
        empty = [entry.location for entry, indexed in by_entry.items() if not indexed]
        names = {entry.name for entry in by_entry}
        if empty:
            raise SaysoError(f"nothing is indexed from {empty[0]}. `sayso ingest` says why")
        for name, key in self._with_vectors.items():
            # A stored vector, so that the check costs nothing at an embedding provider.
            for vector in (await self._database.read(passages.vectors_of, [key])).values():
                if name in names and not await self._limited.get(name, self._store).nearest(vector, 1):
                    self._synced_version = None
                    raise SaysoError("the vector store has lost its passages, and is being filled again")
        count = f"{sum(map(len, by_entry.values())):,} passages"
        if self.lacks_vectors:
            return f"{count}, of which some are found by keywords until their vectors are made"
        return count


def _groups(keys: set[str]) -> list[list[str]]:
    ordered = sorted(keys)
    return [ordered[start : start + SYNC_GROUP] for start in range(0, len(ordered), SYNC_GROUP)]
