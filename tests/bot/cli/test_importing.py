import json
import shutil
import zipfile
from datetime import UTC, datetime

import pytest

from sayso.agents import Agent
from sayso.bot.cli import importing
from sayso.bot.cli.times import Times
from sayso.config.errors import ConfigError
from sayso.config.schema.settings import Settings
from sayso.memory.history import imports
from tests.bot.memory.remembering import keeping_model, prompt_for
from tests.chatting import MARKER
from tests.process import sayso

TS = "1741083300.000100"


def said(user, text, ts=TS, **others):
    return {"type": "message", "user": user, "text": text, "ts": ts} | others


def slack_export(folder, ana="U0ANA"):
    files = {
        "users.json": [
            {"id": ana, "name": "ana.b", "profile": {"display_name": "", "real_name": "Ana"}},
            {"id": "U0BEN", "name": "ben", "profile": {"display_name": "Ben"}},
        ],
        "channels.json": [{"id": "C0SUPPORT", "name": "support"}],
        "groups.json": [{"id": "G0VIP", "name": "café"}],
        "dms.json": [{"id": "D0PAIR", "members": [ana, "U0BEN"]}],
        "integration_logs.json": [{"user_id": ana, "date": "1741083300"}],
        "support/2025-03-04.json": [
            said(ana, "<@U0BEN> my kettle is blue &amp; leaks, see <#G0VIP|>", thread_ts=TS),
            said("U0BEN", "Card 4242 4242 4242 4242", "1741083400.000100", thread_ts=TS),
            said(ana, "<@U0ANA> has joined the channel", "1741083500.000100", subtype="channel_join"),
            said("U0BOT", "Deploy done", "1741083600.000100", bot_id="B0"),
            said(ana, "", "1741083700.000100", files=[{"id": "F0", "mode": "tombstone"}]),
        ],
        "café/2025-03-05.json": [said(ana, "my kettle cost too much")],
        "D0PAIR/2025-03-05.json": [said(ana, f"my kettle is called {MARKER}")],
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content, indent=4, ensure_ascii=False))
    return folder


def discord_export(kind="GuildTextChat", channel="20", author="4", text="My kettle is blue, <@5>", id="3"):
    ana, ben = {"id": author, "name": "ana_b", "nickname": "Ana", "isBot": False}, {"id": "5", "name": "ben"}
    common = {"timestamp": "2025-03-04T11:15:00.12+01:00", "author": ana}
    messages = [
        {"id": id, "type": "Reply", "content": text, "mentions": [ben]} | common,
        {"id": "6", "type": "ThreadCreated", "content": "Started a thread."} | common,
        {"id": "7", "type": "Default", "content": "Beep"} | common | {"author": ben | {"isBot": True}},
    ]
    where = {"id": channel, "type": kind, "categoryId": "10", "name": "help"}
    return json.dumps({"guild": {"id": "1", "name": "Shop"}, "channel": where, "messages": messages}, indent=2)


def read(path):
    return importing.read(path, Settings(name="x"))


@pytest.mark.parametrize("form", ["folder", "zip", "zip of the folder", "the folder above"])
def test_slacks_export_is_read_as_it_is(tmp_path, form):
    path = folder = slack_export(tmp_path / "above" / "Acme Slack export")
    if form.startswith("zip"):
        path = tmp_path / "export.zip"
        shutil.make_archive(str(tmp_path / "export"), "zip", folder if form == "zip" else folder.parent)
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("__MACOSX/support/._2025-03-04.json", b"\0\5\x16")
    lines, notes = read(folder.parent if form == "the folder above" else path)
    assert [(line.user_id, line.author, line.audience, line.text) for line in lines] == [
        ("slack:U0ANA", "Ana", None, f"my kettle is called {MARKER}"),
        ("slack:U0ANA", "Ana", "slack:G0VIP", "my kettle cost too much"),
        ("slack:U0ANA", "Ana", "slack:C0SUPPORT", "@Ben my kettle is blue & leaks, see #café"),
        ("slack:U0BEN", "Ben", "slack:C0SUPPORT", "Card [card ending 4242]"),
    ]
    assert lines[2].conversation == lines[3].conversation
    assert (lines[2].external_id, lines[2].created) == (f"slack:C0SUPPORT:{TS}", float(TS))
    assert notes == ["Left out: 2 from bots, or notices; 1 with no text."]


def test_a_part_of_slacks_export_has_its_channel_only_where_the_list_is_beside_it(tmp_path):
    folder = slack_export(tmp_path / "export")
    for part in ("support", "support/2025-03-04.json"):
        assert {line.audience for line in read(folder / part)[0]} == {"slack:C0SUPPORT"}
    lines, notes = read(shutil.copytree(folder / "support", tmp_path / "a" / "b" / "support"))
    assert {line.audience for line in lines} == {None}
    assert "In no known channel" in notes[-1]


@pytest.mark.parametrize(
    ("kind", "audience"),
    [
        ("GuildTextChat", "discord:20"),
        ("GuildPublicThread", "discord:10"),
        ("GuildPrivateThread", "discord:10:20"),
        ("SomeNewThread", "discord:10:20"),
        ("DirectTextChat", None),
        ("DirectGroupTextChat", None),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_discords_export_is_filed_under_its_audience(tmp_path, kind, audience, encoding):
    (tmp_path / "Shop - help [20].json").write_text(discord_export(kind), encoding)
    for path in (tmp_path, tmp_path / "Shop - help [20].json"):
        ((line,), _) = read(path)
        assert (line.user_id, line.author, line.text) == ("discord:4", "Ana", "My kettle is blue, @ben")
        assert (line.external_id, line.audience, line.created) == ("discord:3", audience, 1741083300.12)


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("help.json", discord_export()[:-40], "cut off or damaged"),
        ("help.json", discord_export().replace('"timestamp"', '"when"'), "message 1: this has no 'timestamp'"),
        ("2025-03-04.json", json.dumps([said("U0ANA", "hi", "soon")]), "message 1: this is not as the export"),
        ("export.zip", "PK", "does not open"),
        ("help.html", "<!DOCTYPE html>", "DiscordChatExporter's JSON"),
    ],
)
def test_a_bad_export_is_refused_with_its_cause(tmp_path, name, content, problem):
    (tmp_path / name).write_text(content)
    with pytest.raises(ConfigError, match=problem):
        read(tmp_path / name)


def test_an_empty_folder_and_a_missing_file_are_refused(tmp_path):
    with pytest.raises(ConfigError, match="holds no messages"):
        read(tmp_path)
    with pytest.raises(ConfigError, match="cannot be read"):
        read(tmp_path / "missing.json")


@pytest.mark.parametrize(
    "written",
    [
        *("2025-03-04T10:15:00Z", "2025-03-04 10:15", "2025-03-04 11:15:00 +0100", "2025-03-04 10:15:00 UTC"),
        *("2025/03/04 10:15", "04.03.2025 10:15", "4 Mar 2025 10:15", "March 4, 2025 at 5:15 AM EST"),
        *("Tue, 04 Mar 2025 10:15:00 GMT", "Tue Mar 04 2025 11:15:00 GMT+0100 (Central European Standard Time)"),
        *("1741083300", "1741083300000", "1741083300.000000", "20250304101500", "45720.4270833", "2025年3月4日 10:15"),
    ],
)
def test_the_usual_spellings_of_a_time_are_read(written):
    assert Times([written]).seconds(written) == datetime(2025, 3, 4, 10, 15, tzinfo=UTC).timestamp()


def test_the_rest_of_the_file_shows_whether_the_day_comes_first():
    march = datetime(2025, 3, 4, tzinfo=UTC).timestamp()
    assert Times(["04/03/2025", "25/03/2025"]).seconds("04/03/2025") == march
    assert Times(["3/4/25", "3/25/25 9:00 PM"]).seconds("3/4/25") == march
    for others in ([], ["25/03/2025", "03/25/2025"]):
        with pytest.raises(ValueError, match="day or the month first"):
            Times(["04/03/2025", *others]).seconds("04/03/2025")


@pytest.mark.parametrize(
    "written", ["", "yesterday", "10:15", "March 4", "March 2025", "7", "2025-02-30", "2025-03-04 10:15 IST", "9" * 400]
)
def test_a_time_that_is_not_clear_is_refused(tmp_path, written):
    record = {"id": "m1", "user": "ana", "conversation": "c", "text": "hi", "time": written}
    (tmp_path / "old.jsonl").write_text(json.dumps(record))
    with pytest.raises(ConfigError, match=r'id "m1": the time .* Write'):
        read(tmp_path / "old.jsonl")


@pytest.mark.usefixtures("hashing_embedder")
async def test_an_imported_line_is_recalled_only_in_its_channel_and_goes_with_its_author(harness, tmp_path):
    model = keeping_model()
    chat = await harness.start(Agent(model))
    ana, folder = chat.person("ana").partition(":")[2], tmp_path / "export"
    if chat.name == "slack":
        slack_export(folder, ana)
    else:
        folder.mkdir()
        (folder / "a.json").write_text(discord_export(channel=chat.support_place, author=ana, text="my kettle is blue"))
        (folder / "b.json").write_text(discord_export("DirectTextChat", "9", ana, f"my kettle is {MARKER}", "8"))
    lines, _ = read(folder)
    assert await harness.runtime.database.write(imports.add, lines) == len(lines)
    in_channel = await prompt_for(harness, model, "ana", "which kettle do I have?")
    assert "kettle is blue" in in_channel
    assert MARKER not in in_channel
    assert "too much" not in in_channel
    assert MARKER in await prompt_for(harness, model, "ana", "which kettle do I have?", is_direct=True)
    assert "kettle is" not in await prompt_for(harness, model, "zoe", "which kettle do I have?")
    await chat.command("ana", "forget me")
    later = [line._replace(external_id=f"{line.external_id}1") for line in lines if line.user_id == chat.person("ana")]
    assert await harness.runtime.database.write(imports.add, lines + later) == 0


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_message_that_the_bot_has_answered_is_not_imported_beside_itself(slack_harness, tmp_path):
    model = keeping_model()
    chat = await slack_harness.start(Agent(model))
    await prompt_for(slack_harness, model, "ana")
    folder = slack_export(tmp_path / "export")
    (folder / "support" / "2025-03-04.json").write_text(json.dumps([post.raw for post in chat.posts]))
    lines, _ = read(folder / "support")
    assert len(lines) == 1
    assert await slack_harness.runtime.database.write(imports.add, lines) == 0


async def test_the_command_imports_an_export_once(tmp_path):
    (tmp_path / "config.yaml").write_text("name: x\n")
    slack_export(tmp_path / "export")
    shutil.copytree(tmp_path / "export" / "support", tmp_path / "a" / "b" / "alone")
    assert (await sayso(tmp_path, "history", "import", "a/b/alone")).out.startswith("Imported 2 messages")
    assert (await sayso(tmp_path, "history", "import", "export")).out.startswith("Imported 4 messages")
    assert (await sayso(tmp_path, "history", "import", "export")).out.startswith("Imported 0 messages")
    exported = (await sayso(tmp_path, "history", "export", "U0ANA")).out
    assert exported.count("kettle") == 3
    (tmp_path / "own.jsonl").write_text(exported)
    assert (await sayso(tmp_path, "history", "import", "own.jsonl")).out.startswith("Imported 0 messages")


def test_a_file_of_ones_own_names_channels_by_id_and_has_each_id_once(tmp_path):
    def read_rows(*rows):
        (tmp_path / "old.csv").write_text("\n".join(["id,channel,text,user,conversation,time", *rows]))
        return read(tmp_path / "old.csv")[0]

    rest = "slack:U0ANA,c,2025-03-04"
    assert [line.audience for line in read_rows(f"1,C0HELP,a,{rest}", f"2,,b,{rest}")] == ["slack:C0HELP", None]
    with pytest.raises(ConfigError, match='#help" is not an id'):
        read_rows(f"1,#help,a,{rest}")
    with pytest.raises(ConfigError, match="two messages"):
        read_rows(f"1,,a,{rest}", f"1,,b,{rest}")
