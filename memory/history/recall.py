"""Searches what a person said earlier. Nothing is kept in memory between searches."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...config.addresses import channel_of
from ..database import Database
from ..http import ServiceError
from ..knowledge.embedder import Embedder
from . import block_store, long_term
from .block_store import Block, Past, Unindexed
from .lines import HistoryLine
from .long_term import Share

if TYPE_CHECKING:
    from .ranking import Ranking

EMBEDDING_GROUP = 16
LOOK_BACK_SECONDS = 60  # longer than a transaction lasts
STORED_AT_A_TIME = 50  # blocks, so that other writes get their turn


@dataclass(frozen=True)
class Search:
    """What is looked for among a person's messages. With no `question`, the newest come first.

    `audience` is where the results will be shown, and None for a direct message. `place` is where it was asked.
    """

    user_id: str
    question: str
    count: int
    audience: str | None = None
    place: str = ""
    leaving_out: Collection[int] = ()
    """The turns that the window already shows."""
    since: float = -math.inf
    until: float = math.inf
    only_related: bool = False
    """Leaves out what neither shares a keyword with the question nor is close to it in meaning."""


@dataclass(frozen=True)
class Recalled:
    """A message that recall has found."""

    said: HistoryLine
    score: float


def _with_author(line: HistoryLine) -> str:
    return f"{line.author}: {line.text}" if line.author else line.text


class Recall:
    """Searches a person's older messages, and embeds new ones.

    `with_own_documents` are the channels that have documents of their own. The bot's answers there may quote those
    documents, so they are recalled only in the same channel.
    """

    def __init__(self, database: Database, embedder: Embedder, with_own_documents: Collection[str] = ()) -> None:
        self._with_own_documents = with_own_documents
        self._database = database
        self._embedder = embedder
        self._share = Share()
        self._embedded_through = 0
        self._passed = deque([(time.monotonic(), 0)] * 2)
        """Where the search for new messages has stood, and when."""

    def embed_only(self, share: Share) -> None:
        """Leave all but this share of the messages to other processes."""
        if share != self._share:
            self._share = share
            self._embedded_through = 0

    def _look_back(self) -> None:
        """Now and then, go back to an earlier id. On PostgreSQL, a message may commit after one with a higher id."""
        if self._database.url and time.monotonic() - self._passed[-1][0] >= LOOK_BACK_SECONDS:
            self._passed.append((time.monotonic(), self._embedded_through))
            self._embedded_through = min(self._embedded_through, self._passed.popleft()[1])

    async def embed_new(self) -> int:
        """Embed some messages that have no vector yet, and return how many. Until then, only keywords find them."""
        name = self._embedder.name
        self._look_back()
        while True:
            share, after = self._share, self._embedded_through
            new, through = await self._database.read(long_term.unembedded, name, after, EMBEDDING_GROUP, share)
            if new:
                vectors = await self._embedder.embed([_with_author(said) for said in new])
                by_id = {line.id: vector.tobytes() for line, vector in zip(new, vectors, strict=True)}
                await self._database.locking().write(long_term.put_vectors, name, by_id)
            if share == self._share:
                self._embedded_through = through
            if new or through == after:
                return len(new)

    async def index(self, user_id: str) -> None:
        """Bring a person's index up to date, which their next search would otherwise do."""
        await self._blocks(user_id, await self._past(user_id))

    async def search(self, search: Search) -> list[Recalled]:
        """Return the person's messages that best match, the best first."""
        past = await self._past(search.user_id)
        in_hand = {line.id: (line, vector) for gap in past.gaps for line, vector in gap.lines}
        if not past.blocks and all(line.turn in search.leaving_out for line, _ in in_hand.values()):
            return []
        blocks = await self._blocks(search.user_id, past)
        ranking = await asyncio.to_thread(_ranking, blocks, past.reset_at, search)
        if ranking is None:
            return []
        cosines = await self._cosines(ranking, search.question, in_hand)
        best = await asyncio.to_thread(self._best, ranking, cosines, search)
        lines = {message_id: line for message_id, (line, _) in in_hand.items()}
        if best.keys() - lines.keys():
            lines = {line.id: line for line in await self._database.read(long_term.lines_among, list(best))}
        return [Recalled(lines[message_id], score) for message_id, score in best.items() if message_id in lines]

    @property
    def _made_with(self) -> str:
        from .blocks import FORMAT

        return f"{FORMAT} {self._embedder.name}"

    async def _past(self, user_id: str) -> Past:
        return await self._database.read(block_store.past_of, user_id, self._embedder.name, self._made_with)

    async def _blocks(self, user_id: str, past: Past) -> list[Block]:
        """Return blocks for all of a person's past. Those that had to be made are stored, if they are complete."""
        from . import blocks

        parts = [part for gap in past.gaps for part in blocks.split(gap)]
        made = await asyncio.to_thread(lambda: [blocks.packed(part) for part, _ in parts])
        complete: list[tuple[Unindexed, Block]] = [
            (part, block) for (part, is_complete), block in zip(parts, made, strict=True) if is_complete
        ]
        for start in range(0, len(complete), STORED_AT_A_TIME):
            group = complete[start : start + STORED_AT_A_TIME]
            await self._database.locking(user_id).write(
                block_store.store, user_id, self._embedder.name, self._made_with, group
            )
        return past.blocks + made

    async def _cosines(
        self, ranking: "Ranking", question: str, in_hand: dict[int, tuple[HistoryLine, bytes | None]]
    ) -> dict[int, float]:
        """Return how close in meaning the likeliest messages are to the question, by id."""
        import numpy as np

        if question and ranking.lines["has_vector"].any():
            with suppress(ServiceError):  # keywords still answer
                asked = await self._embedder.embed_question(question)
                ids = ranking.nearest_by_signs(asked.tobytes())
                vectors = {message_id: vector for message_id, (_, vector) in in_hand.items() if vector}
                if set(ids) - vectors.keys():
                    vectors = await self._database.read(long_term.vectors_among, self._embedder.name, ids)
                ids = [message_id for message_id in ids if message_id in vectors]
                rows = np.frombuffer(b"".join(map(vectors.__getitem__, ids)), np.float32).reshape(-1, len(asked))
                return dict(zip(ids, (rows * asked).sum(axis=1).tolist(), strict=True))
        return {}

    def _best(self, ranking: "Ranking", cosines: dict[int, float], search: Search) -> dict[int, float]:
        """Return the scores of the best messages that may be shown, by id, the best first."""
        import numpy as np

        from .blocks import place_hash

        lines = ranking.lines
        scores, is_related = ranking.scores(cosines)
        elsewhere = np.array(list(map(place_hash, {*self._with_own_documents} - {channel_of(search.place)})), "u8")
        is_hidden = lines["is_ours"] & np.isin(lines["channel"], elsewhere)
        is_hidden |= np.isin(lines["turn"], list(search.leaving_out))
        if not search.question:
            scores = lines["created"]
        elif search.only_related:
            is_hidden |= ~is_related
        shown = np.flatnonzero(~is_hidden)
        if len(shown) > search.count:
            shown = shown[scores[shown] >= np.partition(scores[shown], -search.count)[-search.count]]
        best = shown[np.lexsort([-lines["created"][shown], -scores[shown]])][: search.count]
        return dict(zip(lines["id"][best].tolist(), scores[best].astype(float).round(4).tolist(), strict=True))


def _ranking(blocks: list[Block], reset_at: int, search: Search) -> "Ranking | None":
    """Prepare to rank the messages that may be recalled to the audience. None if there are none."""
    from .blocks import Arrays, place_hash
    from .ranking import Ranking

    arrays = Arrays.of(blocks)
    lines = arrays.lines
    searched = (lines["id"] > reset_at) & (lines["created"] >= search.since) & (lines["created"] < search.until)
    if search.audience:
        searched &= lines["audience"] == place_hash(search.audience)
    return Ranking(arrays, searched, search.question) if searched.any() else None
