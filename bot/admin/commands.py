"""Every `/sayso` command. The shell and the console run the same functions.

To add a command, add a function here with `@command`. `/sayso help`, Discord's menu and `make docs` pick it up.
"""

import logging
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import replace
from typing import Any, get_args

from ...agents.flow.run import Services
from ...config.addresses import as_channel_id, not_one_person
from ...config.errors import SaysoError, describe, suggest
from ...config.schema.settings import Settings
from ...config.wording import Wording, filled
from ...memory.database import Database, StorageError
from ...memory.history import transcript
from ...memory.knowledge.embedder import embedder_for
from ...memory.messages import User, new_id
from ...memory.records import usage
from ..reports import figures, gaps, writing
from ..turns import cancel
from . import controls, dispatch, listings, own_data, proposed_answers, reindex, saved_answer_edits, why
from .dispatch import Call, Command, Role, RunningBot, Surface
from .eraser import Eraser

MOST_COMMANDS = 25
LONGEST_DESCRIPTION = 100
_IN_HELP_SENTENCE = ("help", "memory", "reset")  # `wording.help` tells customers of these, in their own language

log = logging.getLogger(__name__)

Function = Callable[[Call], Awaitable[str]]

COMMANDS: dict[str, Command] = {}
"""By name, in the order of `/sayso help`."""


def command(name: str, role: Role, description: str, **options: Any) -> Callable[[Function], Function]:
    """Make a function the command `/sayso NAME`. `options` are further fields of `Command`, such as `usage`.

    Raises ValueError for a name that is taken, an unknown role, or a command that Discord would refuse.
    """
    if name in COMMANDS:
        raise ValueError(f'there is a command "{name}" already. Choose another name.')
    if role not in get_args(Role):
        raise ValueError(f'"{role}" is not a role. {suggest(role, get_args(Role))}')
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,31}", name):
        raise ValueError(f'"{name}" cannot name a command. Use up to 32 lower-case letters, digits, - and _.')
    if not 0 < len(description) <= LONGEST_DESCRIPTION:
        raise ValueError(f'describe "{name}" in 1 to {LONGEST_DESCRIPTION} characters, which is Discord\'s limit.')
    if len(COMMANDS) >= MOST_COMMANDS:
        raise ValueError(f'Discord allows {MOST_COMMANDS} commands. Make "{name}" an argument of another one.')

    def register(function: Function) -> Function:
        COMMANDS[name] = Command(name, role, function, description, **options)
        return function

    return register


async def answer_in_chat(bot: RunningBot, user: User, typed: str, surface: Surface = "chat") -> str:
    """Run `/sayso TYPED` for a person, and return the private answer. A refusal is returned as text too."""
    name, *rest = typed.split(maxsplit=1) or ["help"]
    if name.lower() not in COMMANDS:
        return f"There is no such command. {suggest(name.lower(), COMMANDS)}"
    text = "".join(rest).strip()
    try:
        return await dispatch.run(COMMANDS[name.lower()], Call.in_bot(surface, bot, user, text))
    except SaysoError as error:
        return describe(error)
    except Exception as error:
        log.error("/sayso %s failed: %s", name.lower(), describe(error), exc_info=error)
        return bot.profile.settings.wording.failed


def customer_commands() -> list[str]:
    """Return the audit actions of the commands that anyone may use. Their rows are erased with the customer."""
    return [dispatch.audit_action("chat", each) for each in COMMANDS.values() if each.role == "anyone"]


# For anyone.


async def wording_for(database: Database, settings: Settings, user: User) -> Wording:
    """Return the sentences in the language of a person's latest message."""
    with suppress(StorageError):  # `help` answers even then
        return settings.wording.in_language(await database.read(transcript.language_of, user.id))
    return settings.wording


async def _wording_for(call: Call) -> Wording:
    return await wording_for(call.database, call.settings, call.user)


@command("help", "anyone", "What this bot can do")
async def show_help(call: Call) -> str:
    lines = [call.settings.description, (await _wording_for(call)).help]
    for each in COMMANDS.values():
        role = "admins" if each.names_person else each.role
        is_in_wording = role == "anyone" and each.name in _IN_HELP_SENTENCE
        if call.has_role(role) and not is_in_wording:
            lines.append(f"/sayso {each.name} {each.usage}".strip() + f": {each.description}")
    return "\n".join(filter(None, lines))


@command("memory", "anyone", "See what the bot keeps about you", usage="[remove TOPIC | remove all]")
async def show_memory(call: Call) -> str:
    wording = await _wording_for(call)
    if call.text:
        answer = await call.database.write(own_data.remove_facts, wording, call.user.id, call.text)
        await call.bot.eraser.save_ledger()
        return answer
    return await call.database.read(own_data.listing, wording, call.user.id, call.settings.memory.retention)


@command("reset", "anyone", "Have the bot start afresh with you")
async def reset(call: Call) -> str:
    await call.database.write(own_data.reset, call.user.id)
    return (await _wording_for(call)).reset


@command("forget", "anyone", "Erase yourself, or as an admin anyone", usage="me | USER", names_person=True)
async def forget(call: Call) -> str:
    if not call.text:
        return (await _wording_for(call)).how_to_forget
    if call.running_bot is None:
        eraser = Eraser(call.database, lambda: call.settings, customer_commands())
        return await eraser.forget(None, _named_person(call), is_own_wish=False)
    person = call.person or call.user.id
    is_own_wish = person == call.user.id
    most = call.settings.limits.erasures_per_day
    if is_own_wish and not await call.database.write(usage.admit, "erasures", person, new_id(), most, usage.DAY):
        wording = await _wording_for(call)
        return f"{filled(wording.too_many_erasures, limit=most)} (limits.erasures_per_day)"
    return await call.bot.eraser.forget(call.bot.profile.policies, person, is_own_wish)


# For staff.


@command("pending", "staff", "The approvals and hand-overs that are open, oldest first", is_read_only=True)
async def show_pending(call: Call) -> str:
    return await call.database.read(listings.pending)


@command("why", "staff", "How a message was answered, or why it was not", usage="LINK")
async def explain(call: Call) -> str:
    return await call.database.read(why.why, call.text)


@command("retract", "staff", "Withdraw a wrong answer", usage="LINK")
async def retract(call: Call) -> str:
    answer = await call.database.write(why.retract, call.settings, call.text)
    await call.bot.eraser.save_ledger()
    return answer


@command("gaps", "staff", "What customers asked and got no good answer to", usage="[PAGE] [dismiss NUMBER …]")
async def show_gaps(call: Call) -> str:
    services = call.bot.profile.services
    words = call.text.replace("#", " ").replace(",", " ").lower().split() or ["1"]
    is_dismissal = words[0] == "dismiss"
    if is_dismissal:
        del words[0]
    numbers = [int(word) for word in words if re.fullmatch(r"[1-9][0-9]{0,17}", word)]
    if not numbers or len(numbers) != len(words):
        raise SaysoError("Write: gaps, gaps 2 for the second page, or gaps dismiss 17.")
    if is_dismissal:
        return await gaps.dismiss(call.database, call.settings, services, numbers)
    return await gaps.listing(call.database, call.settings, services, numbers[0])


@command("report", "staff", "How conversations ended, and how staff did", usage="[DAYS] [csv]", is_read_only=True)
async def show_report(call: Call) -> str:
    asked = re.fullmatch(r"(?:([1-9]\d{0,2}) ?(?:d|days?)?)? ?(csv)?", call.text.lower())
    if asked is None:
        raise SaysoError("Give a number of days, as in /sayso report 30, and add csv for a table.")
    report = await call.database.read(figures.report, call.settings, time.time(), int(asked[1] or 7))
    async with AsyncExitStack() as stack:
        if call.running_bot:
            services = call.running_bot.profile.services
        else:
            services = Services(embedder=await stack.enter_async_context(aclosing(embedder_for(call.settings))))
        top = await gaps.top(call.database, call.settings, services, report.start, report.end)
    if asked[2]:
        return writing.as_csv(report, top)
    return "\n".join([writing.as_text(report), *map(writing.gap_line, top)])


@command(
    "stats", "staff", "Counts of messages for the last 7 days, or another number", usage="[DAYS]", is_read_only=True
)
async def show_stats(call: Call) -> str:
    days = re.fullmatch(r"([1-9]\d{0,3}) ?(?:d|days?)?", call.text or "7")
    if days is None:
        raise SaysoError("Give a number of days, as in /sayso stats 30.")
    return await call.database.read(listings.stats, int(days[1]))


@command(
    "answers",
    "staff",
    "The saved answers, and those that are proposed",
    usage="[add QUESTION | ANSWER] [edit N [QUESTION |] ANSWER] [remove N] [proposed [N]] [accept N] [dismiss N]",
    has_free_text=True,
)
async def answers(call: Call) -> str:
    if call.form and "proposal" in call.form:
        choice = proposed_answers.from_form(call.form, call.settings.memory.mask)
        return await call.database.write(proposed_answers.apply, choice)
    if not call.form and call.text.startswith(proposed_answers.VERBS):
        return await call.database.write(proposed_answers.apply, proposed_answers.from_text(call.text))
    if call.form:
        edit = saved_answer_edits.from_form(call.form, call.settings.memory.mask)
    elif call.text:
        edit = saved_answer_edits.from_text(call.text)
    else:
        return await call.database.read(saved_answer_edits.listing)
    return await call.database.write(saved_answer_edits.apply, edit)


@command("console", "staff", "A link that logs you in to the web console")
async def console(call: Call) -> str:
    return await call.database.write(controls.console_link, call.settings, call.user)


# For admins.


@command(
    "health", "admins", "Check the connections, queues, database, disk, model and index", works_without_database=True
)
async def show_health(call: Call) -> str:
    return str(await call.bot.health())


@command("runs", "admins", "The runs that are at work, wait or have failed", usage="[retry RUN] [cancel RUN]")
async def runs(call: Call) -> str:
    match call.text.split():
        case []:
            return await list_runs(call) or "No run waits, and none has failed."
        case ["retry", run_id]:
            return await retry_run(replace(call, text=run_id))
        case ["cancel", run_id]:
            return await cancel_run(replace(call, text=run_id))
        case _:
            raise SaysoError("Write: runs, runs retry RUN, or runs cancel RUN.")


async def list_runs(call: Call) -> str:
    """List the runs that are at work, wait or have failed. With the text `all`, finished runs are listed too."""
    return await call.database.read(listings.listed_runs, call.text == "all")


async def retry_run(call: Call) -> str:
    return await call.database.write(controls.retry_run, call.text)


async def cancel_run(call: Call) -> str:
    return await call.database.write(cancel.cancel, call.settings.wording, call.text)


@command(
    "notice",
    "admins",
    "Tell customers of an outage, for 4 hours unless you say",
    usage="[DURATION] TEXT | off",
    has_free_text=True,
)
async def notice(call: Call) -> str:
    return await call.database.write(controls.notice, call.text)


@command("pause", "admins", "Stop answering and acting, and send customers to staff", usage="[CHANNEL]")
async def pause(call: Call) -> str:
    return await call.database.write(controls.pause, _named_channel(call))


@command("resume", "admins", "End a pause", usage="[CHANNEL]")
async def resume(call: Call) -> str:
    return await call.database.write(controls.resume, _named_channel(call))


@command("block", "admins", "Ignore a person, or list those who are blocked", usage="[USER]", names_person=True)
async def block(call: Call) -> str:
    person = _named_person(call) if call.text else None
    answer = await call.database.write(controls.block, person)
    await call.bot.eraser.save_ledger()
    return answer


@command("unblock", "admins", "Answer a person again", usage="USER", names_person=True)
async def unblock(call: Call) -> str:
    answer = await call.database.write(controls.unblock, _named_person(call))
    await call.bot.eraser.save_ledger()
    return answer


@command("reindex", "admins", "Read the documents and sites again")
async def read_documents_again(call: Call) -> str:
    if call.bot.documents is None:
        raise SaysoError("This bot has no rag.documents.")
    report = await reindex.refresh(call.bot.documents, patience=reindex.PATIENCE_SECONDS)
    return "\n".join([*report.lines, *report.problems])


@command("reload", "admins", "Read config.yaml and .env again")
async def reload(call: Call) -> str:
    return await call.bot.reload()


def _named_channel(call: Call) -> str | None:
    return as_channel_id(call.text, call.user.id) if call.text else None


def _named_person(call: Call) -> str:
    """Return the id of the person whom the command names. Raises ConfigError for nobody, and for `me`."""
    if not call.person:
        raise not_one_person(call.user.id)
    return call.person
