"""`ctx.knowledge`: searches the documents and the saved answers. Each search is a saved step."""

from collections.abc import Coroutine, Sequence
from itertools import accumulate
from typing import Any

from ..memory import checkpoints
from ..memory.messages import Message
from .flow.context import Context
from .flow.errors import FlowError
from .flow.hooks import around

FEWEST_PASSAGES = 10
MOST_PASSAGES = 25
SAME_TOPIC = 0.7  # a page with this share of the best score may still be what a message is about

Hits = list[dict[str, Any]]


class Knowledge:
    """Searches on behalf of one node, inside the `retrieval` hooks."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    @property
    def is_available(self) -> bool:
        """Whether the bot has documents, and this node may search them."""
        return self._ctx.run.services.index is not None and self._ctx.scope.uses_rag is not False

    @property
    def has_only_saved_answers(self) -> bool:
        """Whether this node may search, and the bot has saved answers but no documents."""
        services = self._ctx.run.services
        return services.index is None and services.saved_answers is not None and self._ctx.scope.uses_rag is not False

    @property
    def languages(self) -> Sequence[str]:
        """The languages that the documents are in, as far as they are known."""
        index = self._ctx.run.services.index
        return index.languages if index else ()

    def search(self, text: str, top_k: int | None = None) -> Coroutine[Any, Any, Hits]:
        """Return the best passages, each with `text`, `source`, `heading` and `score`."""

        async def hits() -> Hits:
            return (await self._search_with_hooks(text, top_k, (), is_for_model=False))["hits"]

        return self._ctx.remember(checkpoints.LOOKUP, hits)

    def for_answer(self, question: str, history: Sequence[Message], is_for_model: bool) -> Coroutine[Any, Any, Hits]:
        """Return the passages that an agent answers from. If the question is off topic, each is marked `is_distant`."""
        rag = self._ctx.run.services.rag

        async def hits() -> Hits:
            most = max(rag.top_k, MOST_PASSAGES)
            found = await self._search_with_hooks(question, most, history, is_for_model)
            if not is_for_model and _repeats_last_reply(found["hits"], history):
                # That reply's words pulled the search back to it, and the customer has just read it.
                alone = await self._search_with_hooks(question, most, (), is_for_model)
                found = alone if _is_another_topic(alone, found["hits"][0]["source"]) else found
            fewest = max(rag.top_k, FEWEST_PASSAGES)
            return _marked(found)[: _count_within(found["hits"], fewest, rag.prompt_characters if is_for_model else 0)]

        return self._ctx.remember(checkpoints.LOOKUP, hits)

    def further(self, query: str) -> Coroutine[Any, Any, Hits]:
        """Return the passages for a search that an agent's model has asked for."""

        async def hits() -> Hits:
            return _marked(await self._search_with_hooks(query, None, (), is_for_model=True))

        return self._ctx.remember(checkpoints.LOOKUP, hits)

    async def _search_with_hooks(
        self, text: str, top_k: int | None, history: Sequence[Message], is_for_model: bool
    ) -> dict[str, Any]:
        if not (self.is_available or self.has_only_saved_answers):
            raise FlowError("it searches documents, and has none. Set rag.documents, and not uses_rag: false.")

        async def search(_: Context) -> dict[str, Any]:
            run = self._ctx.run
            here = run.conversation
            found = await run.services.search(text, top_k, history, here.place, is_for_model, here.scopes)
            return {"hits": [dict(vars(hit)) for hit in found.hits], "declined": found.declined}

        return await around(self._ctx, "retrieval", f"{self._ctx.path}/retrieval", search, query=text)


def _repeats_last_reply(hits: Hits, history: Sequence[Message]) -> bool:
    replies = [message.text for message in history if message.role == "assistant"]
    return bool(hits and replies) and (hits[0].get("quote") or hits[0]["text"]) in replies[-1]


def _is_another_topic(found: dict[str, Any], page: str) -> bool:
    if found["declined"] or not found["hits"]:
        return False
    needed = SAME_TOPIC * found["hits"][0]["score"]
    return not any(hit["source"] == page and hit["score"] >= needed for hit in found["hits"])


def _marked(found: dict[str, Any]) -> Hits:
    if found["declined"]:
        return [hit | {"is_distant": True} for hit in found["hits"]]
    return found["hits"]


def _count_within(hits: Hits, fewest: int, characters: int) -> int:
    """Return how many of the hits fit in so many characters with their headings, and at least `fewest`."""
    sizes = accumulate(len(hit["text"]) + len(hit["heading"]) for hit in hits)
    return max(fewest, sum(size <= characters for size in sizes))
