"""`ctx.knowledge`: searches the documents and the saved answers. Each search is a saved step."""

from collections.abc import Coroutine, Sequence
from dataclasses import asdict
from typing import Any

from ..memory import checkpoints
from ..memory.messages import Message
from .flow.context import Context
from .flow.errors import FlowError
from .flow.hooks import around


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

    def search(self, text: str, top_k: int | None = None) -> Coroutine[Any, Any, list[dict[str, Any]]]:
        """Return the best passages, each with `text`, `source`, `heading` and `score`."""

        async def hits() -> list[dict[str, Any]]:
            return (await self._search_with_hooks(text, top_k, ()))["hits"]

        return self._ctx.remember(checkpoints.LOOKUP, hits)

    def relevant(self, question: str, history: Sequence[Message]) -> Coroutine[Any, Any, list[dict[str, Any]]]:
        """Return the passages that an agent may answer from, or none if no passage is close enough."""

        async def hits() -> list[dict[str, Any]]:
            found = await self._search_with_hooks(question, None, history)
            return [] if found["declined"] else found["hits"]

        return self._ctx.remember(checkpoints.LOOKUP, hits)

    async def _search_with_hooks(self, text: str, top_k: int | None, history: Sequence[Message]) -> dict[str, Any]:
        if not (self.is_available or self.has_only_saved_answers):
            raise FlowError("it searches documents, and has none. Set rag.documents, and not uses_rag: false.")

        async def search(_: Context) -> dict[str, Any]:
            run = self._ctx.run
            found = await run.services.search(text, top_k, history, run.conversation.place)
            return asdict(found)

        return await around(self._ctx, "retrieval", f"{self._ctx.path}/retrieval", search, query=text)
