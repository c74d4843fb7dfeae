"""Implements the `middleware` section of the config as hooks, and the limit on model turns."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

from ...agents import Answer, Context
from ...agents.flow.hooks import Hooks
from ...agents.flow.run import Run
from ...config.errors import LimitExceeded
from ...config.wording import filled
from ...memory.database import Database
from ...memory.records import usage


class TooFast(LimitExceeded):
    """A person is over a rate limit. The message is for the customer."""


async def admit(database: Database, limit_name: str, per_minute: int, run: Run) -> None:
    """Count a run towards its asker's rate limit, and raise TooFast if they are over it.

    A run that a decision resumes is never held back, or an approved refund could fail.
    """
    if run.conversation.is_resumed:
        return
    is_admitted = await database.locking(run.user.id).write(usage.admit, limit_name, run.user.id, run.id, per_minute)
    if not is_admitted:
        raise TooFast(filled(run.wording.too_fast, limit=per_minute))


def rate_limiting(database: Database, per_minute: int) -> Hooks:
    """A turn hook that limits how many messages a person may send in a minute."""

    async def limit(ctx: Context, call_next: Any) -> Any:
        await admit(database, "messages", per_minute, ctx.run)
        return await call_next()

    return {"turn": (limit,)}


def cache(database: Database, seconds: float) -> Hooks:
    """A model hook that reuses the answer to the same request by the same person.

    Tool calls are not cached, and neither are answers about images.
    """

    async def cached(ctx: Context, call_next: Any) -> Answer:
        if any(message.images for message in ctx.request.messages):
            return await call_next()
        messages = [(m.role, m.text, m.call and (m.call.name, m.call.arguments)) for m in ctx.request.messages]
        key_parts = [ctx.user.id, ctx.model_name, messages, [asdict(tool) for tool in ctx.request.tools]]
        key = hashlib.sha256(json.dumps(key_parts).encode()).hexdigest()
        text = await database.read(usage.cached_answer, key, ctx.run.id)
        if text is not None:
            return Answer(text, model="cache")
        answer: Answer = await call_next()
        if not answer.tool_calls:
            await database.locking().write(usage.cache_answer, key, ctx.user.id, ctx.run.id, answer.text, seconds)
        return answer

    return {"model": (cached,)}
