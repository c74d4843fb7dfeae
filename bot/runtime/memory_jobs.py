"""Background work on long-term memory: embeddings for recall, running summaries, and the index of words."""

import asyncio
import logging
import time
from contextlib import suppress

from sqlalchemy import Connection

from ...agents.models.model import Model, ModelRequest
from ...config.errors import describe
from ...config.schema.settings import Settings
from ...memory.database import Database, StorageError
from ...memory.history import long_term, word_index
from ...memory.history.recall import Recall
from ...memory.messages import Message
from ...memory.records import usage
from ..observability import token_budget
from ..profile import CurrentProfile

PAUSE_SECONDS = 2
RETRY_SECONDS = 60
EMBEDDING_SECONDS = 1
MEASURED_SECONDS = 0.1
BUSY_SHARE = 0.5  # of one core
LONGEST_PUT_OFF_SECONDS = 20
FEWEST_TURNS = 4  # so that a summary costs one call in several turns
MOST_TURNS = 30
LONGEST_SUMMARY = 2000
SUMMARISE = (
    "Bring the summary of this support conversation up to date with the new messages, in 150 words at most. Keep "
    "names, numbers, what was asked, what was done and what is open. Reply with only the summary."
)

log = logging.getLogger(__name__)


class MemoryJobs:
    """Computes summaries and embeddings in the background, so that no customer waits for them."""

    def __init__(self, database: Database, recall: Recall, current_profile: CurrentProfile) -> None:
        self._database = database
        self._recall = recall
        self._current_profile = current_profile
        self._active: set[str] = set()
        self._embedded_at = time.monotonic()

    def note_turn(self, conversation: str) -> None:
        """Note that a turn has left a conversation's window, so that its summary is updated if that is due."""
        if self._current_profile().summariser:
            self._active.add(conversation)

    async def run(self, embeds: bool = True) -> None:
        """Run until cancelled. Each process summarises the turns that it ran. It `embeds` only when it is idle."""
        while True:
            await asyncio.sleep(PAUSE_SECONDS)
            profile = self._current_profile()
            try:
                while profile.summariser and self._active:
                    await self._summarise(profile.settings, profile.summariser, self._active.pop())
                if embeds and profile.uses_recall:
                    await self._embed_while_idle()
            except Exception as error:
                log.warning("Long-term memory was not updated: %s", describe(error))
                await asyncio.sleep(RETRY_SECONDS)

    async def index_words(self) -> None:
        """Keep the console's search up to date, until cancelled. It takes at most half of the writer's time."""
        while True:
            await asyncio.sleep(PAUSE_SECONDS)
            with suppress(StorageError):
                while await self._database.read(word_index.has_unindexed):
                    began = time.monotonic()
                    await self._database.locking("words").write(word_index.add_newest)
                    await asyncio.sleep(time.monotonic() - began)

    async def _embed_while_idle(self) -> None:
        """Embed new messages a second at a time, until none is left or turns need the processor.

        A process that is always busy still embeds now and then.
        """
        while await _is_idle() or time.monotonic() - self._embedded_at > LONGEST_PUT_OFF_SECONDS:
            self._embedded_at = time.monotonic()
            while time.monotonic() - self._embedded_at < EMBEDDING_SECONDS:
                if not await self._recall.embed_new():
                    return

    async def _summarise(self, settings: Settings, model: Model, conversation: str) -> None:
        """Add the turns that have left the window to the conversation's summary, if there are enough of them."""
        new_lines = await self._database.read(long_term.unsummarised, conversation, settings.memory.window, MOST_TURNS)
        if len({line.turn for line in new_lines}) < FEWEST_TURNS or await token_budget.is_spent(
            self._database, settings
        ):
            return
        old_summary = await self._database.read(long_term.summary, conversation)
        new_text = "\n".join(f"{line.author or line.role}: {line.text}" for line in new_lines)
        material = Message(role="user", text=f"Summary so far: {old_summary or 'none'}\n\nNew messages:\n{new_text}")
        answer = await model.watched_request(ModelRequest([Message(role="system", text=SUMMARISE), material]))

        def store(connection: Connection) -> None:
            long_term.put_summary(connection, conversation, old_summary, new_lines, answer.text[:LONGEST_SUMMARY])
            tokens = (answer.input_tokens, answer.output_tokens)
            usage.record_tokens(connection, new_lines[-1].turn, "", answer.model, tokens)

        await self._database.locking(conversation).write(store)
        self._active.add(conversation)


async def _is_idle() -> bool:
    """Watch this process for a moment, and return whether it has left the processor mostly free."""
    began, used = time.monotonic(), time.process_time()
    await asyncio.sleep(MEASURED_SECONDS)
    return time.process_time() - used < BUSY_SHARE * (time.monotonic() - began)
