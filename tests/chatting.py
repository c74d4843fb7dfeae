"""What the tests of a running bot share: a bot that pays, and ways to look at what it said and stored."""

from dataclasses import replace

from sayso.agents import Flow, tool
from sayso.bot.admin import backup
from sayso.config.wording import Wording
from sayso.memory.records import audit
from tests.postgres import query

WORDING = Wording()
MARKER = "quokkaberry"
SMALL_ONES_PASS = {"rules": [{"when": "0 < amount < 5", "quorum": 0}]}


def texts(replies):
    return [reply.text for reply in replies]


def cards(chat):
    return [message for message in chat.messages if message.text.startswith("Approval needed")]


def refunds(pay, **options):
    """`AMOUNT [REASON]` calls a gated tool, which calls `pay`."""

    @tool(approval=True, **options)
    async def refund(amount: float, reason: str = "") -> None:
        if (paying := pay(amount)) is not None:
            await paying

    return calling(refund)


def calling(refund):
    async def handle(state):
        amount, _, reason = state["input"].partition(" ")
        await refund(amount, **{"reason": reason} if reason else {})
        state["response"] = f"Paid {amount}."

    return Flow.of(handle, tools=[refund])


def change_settings(bot, **changes):
    """Swap a running bot's profile, as a reload does."""
    bot.runtime.resources.use(replace(bot.profile, settings=bot.settings.model_copy(update=changes)))


async def audit_rows(bot):
    return await bot.runtime.database.read(audit.page, 0, 1000)


async def back_up(bot, name="copy"):
    await backup.back_up(bot.settings, bot.settings.data_dir.parent / name)


async def restore(bot, name="copy"):
    return await backup.restore(bot.settings, bot.settings.data_dir.parent / name)


def files_holding(folder, word=MARKER):
    found = []
    for file in folder.rglob("*"):
        try:
            found += [file.name] if word.encode() in file.read_bytes() else []
        except (IsADirectoryError, FileNotFoundError):  # a running bot replaces some files
            continue
    return found


def tables_holding(url, word=MARKER):
    tables = query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    tables.append(("pg_stats WHERE schemaname = 'public'",))
    return [name for (name,) in tables if word in str(query(url, f"SELECT * FROM {name}"))]


def holding(stage, word=MARKER):
    """The files of SQLite, or the tables of PostgreSQL, in which the word is."""
    return (tables_holding(stage.url, word) if stage.url else []) + files_holding(stage.folder / "data", word)
