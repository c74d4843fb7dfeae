"""Shows the bot's messages in a terminal."""

import re
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from typing import IO

from ..memory.messages import ButtonPress, Incoming, Outgoing
from .adapter import CanShowWorking
from .local import LocalAdapter
from .splitting import footer

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Remove the control characters with which text could take over the screen."""
    return _CONTROL.sub("", text)


def button_command(label: str) -> str:
    """What to type to press a button: `Not helpful` becomes `/not-helpful`."""
    return "/" + "-".join(label.lower().split())


class Terminal(LocalAdapter, CanShowWorking):
    """A local adapter that prints the bot's messages, as Markdown if the output is a terminal."""

    def __init__(self, output: IO[str] | None = None) -> None:
        from rich.console import Console

        self.console = Console(file=output, highlight=False, markup=False, emoji=False)
        if not self.console.is_terminal:
            self.console.soft_wrap = True

    def show(self, place: str, message: Outgoing, key: str) -> None:
        from rich.markdown import Markdown
        from rich.panel import Panel
        from rich.text import Text

        text = printable(message.text)
        if not self.console.is_terminal:
            self.console.print(text)
        elif message.verbatim:
            self.console.print(Panel(Text(text), expand=False, border_style="yellow"))
        else:
            self.console.print(Markdown(text, hyperlinks=False))
        self.note(footer(message, 1000))
        for _, url in message.links:
            self.note(url)
        if message.buttons:
            labels = "  ".join(f"[{button.label}]" for button in message.buttons)
            commands = " or ".join(button_command(button.label) for button in message.buttons)
            self.console.print(printable(f"{labels}  type {commands}"), style="bold cyan")
        self.console.print()

    def show_edit(self, place: str, message_id: str, message: Outgoing) -> None:
        if message.buttons:  # a card that still waits, whose arguments may have changed
            self.show(place, message, message_id)
        else:
            self.note(message.status)

    def show_privately(self, press: ButtonPress, text: str) -> None:
        self.note(f"Only {press.user.name} sees this: {text}")

    def note(self, text: str) -> None:
        """Print a dim line that is not a message, such as a footer or a hint. Empty text prints nothing."""
        if text:
            self.console.print(printable(text), style="dim")

    @asynccontextmanager
    async def working(self, message: Incoming) -> AsyncGenerator[None]:
        if not self.console.is_terminal:
            yield
            return
        with self.console.status("working"):
            yield
