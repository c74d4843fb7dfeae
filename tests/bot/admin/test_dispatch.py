"""The command layer: one role check and one audit record for the chat, the shell and the console."""

import pytest

from sayso.bot.admin import commands, dispatch
from sayso.bot.admin.dispatch import Call, Command
from sayso.bot.testing import User
from sayso.config import SaysoError
from tests.chatting import WORDING, audit_rows
from tests.nodes import echo


async def shout(call):
    return call.text.upper()


@pytest.fixture
async def chat(open_chat):
    async with open_chat(echo) as chat:
        yield chat


@pytest.fixture
def add_command(monkeypatch):
    monkeypatch.setattr(commands, "COMMANDS", dict(commands.COMMANDS))
    return lambda role, **options: commands.command("shout", role, "Say it louder", usage="TEXT", **options)(shout)


def call(chat, surface, user_id, text=""):
    return Call.in_bot(surface, chat.bot.runtime, User(id=user_id), text)


async def audited(chat):
    return [(row["event"], row["person_id"], row["action"], row["detail"]) for row in await audit_rows(chat.bot)]


async def test_a_new_command_runs_and_is_audited(chat, add_command):
    add_command("staff")
    assert await chat.command("shout hello", "sam") == "HELLO"
    assert await audited(chat) == [("command", "local:sam", "/sayso shout", "hello")]


async def test_a_refusal_is_audited_without_its_text(chat, add_command):
    add_command("staff")
    assert "Only staff" in await chat.command("shout hello", "ana")
    assert await audited(chat) == [("refused command", "local:ana", "/sayso shout", "")]


@pytest.mark.parametrize(("role", "is_listed"), [("anyone", True), ("staff", False)])
async def test_help_lists_a_new_command_to_those_who_may_use_it(chat, add_command, role, is_listed):
    add_command(role)
    assert ("/sayso shout TEXT: Say it louder" in await chat.command("help", "ana")) == is_listed


async def test_forgetting_a_customer_blanks_their_use_of_a_new_command(open_chat, add_command):
    add_command("anyone")
    async with open_chat(echo) as chat:
        await chat.command("shout quokkaberry", "ana")
        await chat.command("forget me", "ana")
        assert [row for row in await audited(chat) if "shout" in row[2]] == [("command", "", "/sayso shout", "")]


@pytest.mark.parametrize(("surface", "action"), [("shell", "sayso shout"), ("console", "console shout")])
async def test_the_shells_user_has_every_role_outside_the_chat(chat, surface, action):
    assert await dispatch.run(Command("shout", "admins", shout), call(chat, surface, "shell:ops", "hi")) == "HI"
    assert await audited(chat) == [("command", "shell:ops", action, "hi")]


@pytest.mark.parametrize(("surface", "user_id"), [("chat", "shell:ops"), ("console", "local:sam")])
async def test_nobody_else_passes_for_an_admin(chat, surface, user_id):
    with pytest.raises(SaysoError, match="Only admins"):
        await dispatch.run(Command("shout", "admins", shout), call(chat, surface, user_id))


@pytest.mark.parametrize(("surface", "rows"), [("shell", 0), ("chat", 1)])
async def test_a_command_that_only_reads_is_audited_except_in_a_shell(chat, surface, rows):
    await dispatch.run(Command("shout", "anyone", shout, is_read_only=True), call(chat, surface, "shell:ops"))
    assert len(await audited(chat)) == rows


@pytest.mark.parametrize(
    ("name", "role", "description", "problem"),
    [
        ("pause", "staff", "Mine", "already"),
        ("Tally", "staff", "Count", "lower-case"),
        ("tally", "admin", "Count", 'Did you mean "admins"'),
        ("tally", "staff", "", "1 to 100 characters"),
    ],
)
def test_a_faulty_command_is_refused_where_it_is_defined(name, role, description, problem):
    with pytest.raises(ValueError, match=problem):
        commands.command(name, role, description)


async def test_a_command_that_crashes_is_answered_without_its_error(chat, add_command, caplog):
    @commands.command("crash", "anyone", "Fail")
    async def crash(call):
        raise KeyError("internal detail")

    assert await chat.command("crash", "ana") == WORDING.failed
    assert "internal detail" in caplog.text


async def test_a_secret_after_any_command_is_masked_in_the_audit_row(chat):
    await chat.command("help password: hunter2secret", "ana")
    assert await audited(chat) == [("command", "local:ana", "/sayso help", "password: [password]")]


def test_discord_can_offer_every_command():
    assert len(commands.COMMANDS) <= 25
    assert all(0 < len(command.description) <= 100 for command in commands.COMMANDS.values())
