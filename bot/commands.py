"""`/sayso`."""

from collections.abc import Awaitable, Callable

from ..config.schema import Settings
from ..memory.messages import User
from .health import Health

HELP = """Mention me, or send me a direct message, and I'll answer.
/sayso help     this text
/sayso health   check the bot (admins)"""


async def answer(settings: Settings, user: User, text: str, health: Callable[[], Awaitable[Health]]) -> str:
    name = text.strip().lower()
    if name in ("", "help"):
        return "\n".join(filter(None, [settings.description, HELP]))
    if name != "health":
        return f"There is no such command.\n{HELP}"
    if not user.is_among(settings.admins):
        return f"Only admins can use this command. An operator can add {user.id} to admins in the config."
    return str(await health())
