"""What the tests of a running bot share: a bot that pays, and ways to look at what it said and stored."""

from dataclasses import replace

from sayso.agents import Approval, Flow, ToolCall, tool
from sayso.bot.admin import backup
from sayso.bot.testing import ScriptedModel
from sayso.config.wording import Wording
from sayso.memory.records import audit, runs
from tests.fakes.server import until
from tests.postgres import query

WORDING = Wording()
MARKER = "quokkaberry"
SMALL_ONES_PASS = {"rules": [{"when": "0 < amount < 5", "quorum": 0}]}
NO_RECALL = {"recall": False}
NO_MEMORY = {"recall": False, "facts": False}
MEMORY_TOOLS = ["remember", "search_history"]
SUM = ToolCall(name="calculator", arguments={"expression": "1+1"})


def texts(replies):
    return [reply.text for reply in replies]


def sentences(replies):
    """The first line of each, without the one that names a request."""
    return [reply.text.partition("\n")[0] for reply in replies]


def offer_of(quotation, introduction=WORDING.closest):
    """The reply in which a bot with no model offers a passage."""
    return f"{introduction}\n\n{quotation}\n\n{WORDING.offer_person}"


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


async def latest_run(chat):
    return (await chat.bot.runtime.database.read(runs.newest, 1, True))[0].id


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


def holding(harness, word=MARKER):
    """The files of SQLite, or the tables of PostgreSQL, in which the word is."""
    return (tables_holding(harness.url, word) if harness.url else []) + files_holding(harness.folder / "data", word)


async def failing(bot):
    return " ".join((await bot.health()).failures)


async def recovers(bot):
    async def is_healthy():
        return not await failing(bot)

    return await until(is_healthy)


def paying(paid, by="tool"):
    @tool(approval=True)
    async def pay(order: str) -> None:
        paid.append(order)

    async def ask_and_pay(state):
        await pay(state["input"])
        state["response"] = "Paid."

    def pay_now(state):
        paid.append(state["input"])

    if by == "tool":
        return Flow.of(ask_and_pay, tools=[pay])
    flow = Flow().node("review", Approval("Pay {input}?")).node("pay", pay_now).edge("START", "review")
    return flow.edge("review", "pay", action="approve")


async def is_said(chat, command, text):
    return text in await chat.command("admin", command)


def echoing_model(count=9):
    return ScriptedModel([lambda request: f"About {request.messages[-1].text}"] * count)
