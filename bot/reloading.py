"""`/sayso reload`: what a running bot can take from its config file."""

from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from ..config.errors import SaysoError, describe
from ..config.schema import Settings

if TYPE_CHECKING:
    from .bot import Bot

MARK = "reloaded"  # when it last changes, workers reload too
LIVE = ("description", "llm", "admins", "staff", "channels", "access", "draft", "gather", "wording", "approvals")
_PYTHON_STAYS = "Python files are read only at a restart."


async def reload(bot: "Bot", stack: AsyncExitStack, needs_documents: bool = True) -> str:
    """The old models stay open on `stack`, for the turns that are using them."""
    if bot.read_again is None:
        raise SaysoError("This bot was built in Python, and has no config file to read.")
    try:
        fresh = bot.read_again()
        fresh.check(needs_documents)
        for model in fresh.models:
            await stack.enter_async_context(model.in_use())
        old, new = bot.settings, fresh.settings
        changed = [key for key in Settings.model_fields if getattr(old, key) != getattr(new, key)]
        stale = [key for key in changed if key not in LIVE] + ["staff.webhook"] * (
            old.staff.webhook != new.staff.webhook
        )
        bot.adopt(fresh, LIVE)
    except SaysoError as error:
        problem = f"Nothing was changed, and the old config keeps running. {describe(error)}"
        raise SaysoError(f"{problem}\n{_PYTHON_STAYS}") from None
    lines = [
        f"Reloaded: {', '.join(['the agent or graph', 'tools', 'hooks', *(key for key in changed if key in LIVE)])}."
    ]
    lines += [f"Changed, and in need of a restart: {', '.join(stale)}."] if stale else []
    return "\n".join([*lines, _PYTHON_STAYS])
