"""What the tests of formats and sources share."""

from contextlib import asynccontextmanager

from sayso.bot import Bot
from sayso.memory.database import Database
from sayso.memory.knowledge import passages
from sayso.memory.knowledge.ingest.chunking import chunks_of
from sayso.memory.knowledge.ingest.document import Reading
from sayso.memory.knowledge.ingest.formats import parse
from sayso.memory.knowledge.ingest.pipeline import Ingest


def read(suffix, data, address="", limit=10**7):
    return parse(suffix, data if isinstance(data, bytes) else data.encode(), Reading(limit, address))


def chunks(document, size=1000):
    return chunks_of(document, "", size)[1]


def by_heading(suffix, data):
    return [(chunk.heading, chunk.text) for chunk in chunks(read(suffix, data))]


def text_of(suffix, data):
    return "\n\n".join(text for _, text in by_heading(suffix, data))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


class Library:
    """An index with no vectors. After `ingest`, `passages` is all that it holds."""

    def __init__(self, settings, database):
        self._settings, self._database = settings, database

    async def ingest(self):
        self.report = await Ingest(self._database, "none", self._settings, lambda *_: None, {}).run(False)
        held = await self._database.read(passages.by_collection, "none")
        self.passages = [passage for own in held.values() for passage in own]
        self.texts = sorted(passage.text for passage in self.passages)
        return self.report


@asynccontextmanager
async def library(tmp_path, documents, **more):
    settings = Bot(documents=documents, data_dir=tmp_path / "data", **more).settings
    async with Database.of(settings) as database:
        opened = Library(settings, database)
        await opened.ingest()
        yield opened
