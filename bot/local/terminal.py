"""The terminal's side of a conversation: reads lines, and turns them into messages and presses."""

import sys

from ...adapters.local import local_user
from ...adapters.terminal import Terminal, button_command, printable
from ...agents.flow import threads
from ...memory.messages import Button, ButtonId, Form
from ...memory.queues.outbox import OutboxEntry
from ..turns import feedback
from .session import LocalSession

HELP = "/approve and the like press a button · /as NAME plays someone else · /sayso health · /quit"


class TerminalChat:
    """An interactive chat with the bot. Until `/as` is used, the person at the keyboard also plays the approvers."""

    def __init__(
        self, terminal: Terminal, session: LocalSession, user: str = "you", conversation: str = "terminal"
    ) -> None:
        self._terminal = terminal
        self._session = session
        self._user = local_user(user)
        self._conversation = conversation
        self._plays_approver = True

    async def talk(self) -> None:
        """Read and handle lines until the input ends. A piped line is read only when the one before it is answered."""
        greeting = filter(None, [self._session.profile.settings.description, HELP])
        self._terminal.note("\n".join(greeting) + "\n")
        for entry, is_shown in await self._session.posts_with_buttons():
            if is_shown and ButtonId.parse(entry.message.buttons[0].id).choice not in feedback.CHOICES:
                self._terminal.show(entry.lane, entry.message, entry.key)
        await self._session.settle()
        while (line := await threads.call(self._read, f"{self._user.name}> ")) not in (None, "/quit", "/exit"):
            await self.enter(line)

    async def _fill_in(self, form: Form) -> dict[str, str]:
        self._terminal.note("An empty line leaves a field as it is.")
        values: dict[str, str] = {}
        for field in form.fields:
            self._terminal.note(field.hint)
            label = f"{field.label} ({' or '.join(field.choices)})" if field.choices else field.label
            prompt = printable(f"{label} [{' '.join(field.value.split())}]: ")
            typed = await threads.call(self._read, prompt)
            values[field.name] = typed or field.value
        return values

    def _read(self, prompt: str) -> str | None:
        """Read one line from standard input, blocking. Returns None at the end of the input."""
        if sys.stdin.isatty():
            print(prompt, end="", flush=True)
        # Unbuffered, because Python cannot exit while a thread waits inside a buffered reader.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stream:
            data = stream.readline()
        line = data.decode("utf-8-sig", errors="replace").strip()
        if line and not sys.stdin.isatty():
            self._terminal.note(prompt + line)
        return line if data else None

    async def enter(self, line: str) -> None:
        """Handle one typed line, which is a command, the name of a button, or a message."""
        word, _, rest = line.partition(" ")
        if word == "/as" and rest.strip():
            self._user = local_user(rest.strip())
            self._plays_approver = False
            return
        if word == "/sayso":
            answer = await self._session.command(self._user, rest)
            self._terminal.note(answer + "\n")
            return
        found = await self._button(line)
        if found:
            await self._press(*found)
        elif word.startswith("/"):
            self._terminal.note(HELP if word == "/help" else f"There is no such button or command.\n{HELP}")
        elif line:
            await self._session.send(line, self._user, self._conversation)

    async def _press(self, entry: OutboxEntry, button: Button) -> None:
        presser = self._user
        if self._plays_approver:
            presser = await self._session.stand_in(entry, self._user)
        form = await self._session.form_for(entry, button, presser)
        values = await self._fill_in(form) if form else None
        await self._session.press(entry, button, presser, values)

    async def _button(self, line: str) -> tuple[OutboxEntry, Button] | None:
        """The button that a line names, and its post. The slash may be left out for a button that is still shown."""
        typed = button_command(line.removeprefix("/"))
        for entry, is_shown in await self._session.posts_with_buttons():
            for button in entry.message.buttons:
                if button_command(button.label) == typed and (is_shown or line.startswith("/")):
                    return await self._session.find_button(button.label)
        return None
