"""The bot: joins adapters, memory and one node. A message goes inbound → turns → outbound.

Each entry imports only those below it. docs/architecture.md has the whole path.

cli/            the `sayso` command
testing/        the testing kit, and the contract suite for adapters
bot.py          Bot, the class that users build
keywords.py     the keywords of Bot, as a type
runtime/        starts, reloads and stops a bot or a worker
console/        the web pages
local/          talks to a running bot from inside its process
inbound/        platform event → inbox row; routes button presses and commands
outside/        what an application asks for: `bot.send`, `bot.start` and the HTTP API
admin/          what staff and operators do, from the chat, a shell or the console
reports/        the weekly report, and the gaps
turns/          inbox row → run of the flow → saved steps and replies
observability/  logs, metrics, traces and health
profile.py      the frozen settings, flow and policies that a turn reads
approvals/      what pauses a run for a person: approvals, questions and drafts
outbound/       reply → outbox row → platform
handovers/      passes a conversation to staff
episodes.py     sums up a person's earlier conversations
alerts.py       tells staff that something has gone wrong
webhooks.py     tells the operator's other systems of hand-overs, approvals and gaps
actions.py      what a run has really done, for telling its customer
substance.py    finds the message that says what a customer needs
formatting.py   values as one-line text
retrying.py     retries a call to a platform
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bot import Bot

__all__ = ["Bot"]


def __getattr__(name: str) -> Any:
    # Bot is imported on first use, so that `sayso --help` loads no engine and no database.
    if name != "Bot":
        raise AttributeError(name)
    from .bot import Bot

    return Bot
