"""The subcommands of `/sayso`: who may use each, and how it is described."""

from typing import Literal, NamedTuple

Role = Literal["anyone", "staff", "admins"]


class Command(NamedTuple):
    role: Role
    usage: str
    description: str


COMMANDS = {
    "help": Command("anyone", "", "What this bot can do"),
    "memory": Command("anyone", "", "See what the bot keeps about you"),
    "reset": Command("anyone", "", "Have the bot start afresh with you"),
    "forget": Command("anyone", "me | USER", "Erase yourself, or as an admin anyone"),
    "pending": Command("staff", "", "The approvals and hand-overs that are open, oldest first"),
    "why": Command("staff", "LINK", "How a message was answered, or why it was not"),
    "retract": Command("staff", "LINK", "Withdraw a wrong answer"),
    "gaps": Command("staff", "", "What customers asked and got no good answer to"),
    "stats": Command("staff", "[DAYS]", "Counts for the last 7 days, or another number"),
    "answers": Command("staff", "[add QUESTION | ANSWER] [edit N [QUESTION |] ANSWER] [remove N]", "The saved answers"),
    "health": Command("admins", "", "Check the connections, queues, database, disk, model and index"),
    "runs": Command("admins", "[retry RUN] [cancel RUN]", "The runs that are at work, wait or have failed"),
    "notice": Command("admins", "[DURATION] TEXT | off", "Tell customers of an outage, for 4 hours unless you say"),
    "pause": Command("admins", "[CHANNEL]", "Stop answering and acting, and send customers to staff"),
    "resume": Command("admins", "[CHANNEL]", "End a pause"),
    "block": Command("admins", "[USER]", "Ignore a person, or list those who are blocked"),
    "unblock": Command("admins", "USER", "Answer a person again"),
    "reindex": Command("admins", "", "Read the documents and sites again"),
    "console": Command("admins", "", "A link that logs you in to the web console"),
    "reload": Command("admins", "", "Read config.yaml and .env again"),
}
