"""The bot: joins adapters, memory and one node."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bot import Bot

__all__ = ["Bot"]


def __getattr__(name: str) -> Any:
    # On first use, so that `sayso --help` loads no engine and no database.
    if name != "Bot":
        raise AttributeError(name)
    from .bot import Bot

    return Bot
