"""What only PostgreSQL has: jobs, several writers, a network in between, and full-text search."""

import asyncio
import json
import threading
from contextlib import closing, suppress

import pytest

from sayso.adapters.local import local_message
from sayso.bot import Bot
from sayso.bot.admin import backup, controls, migrate
from sayso.bot.testing import Chat
from sayso.config import ConfigError, SaysoError
from sayso.memory import Message
from sayso.memory.database import Database, StorageError, key_values
from sayso.memory.messages import User
from sayso.memory.queues import inbox
from sayso.memory.records import daily_stats, usage
from tests.bot.console.browsing import browser_for
from tests.fakes.server import free_port, until
from tests.nodes import echo, recall
from tests.postgres import query
from tests.process import sayso


@pytest.fixture
async def address(postgres):
    return await postgres.database()


def cut_off(postgres, address):
    name = address.rpartition("/")[2]
    query(postgres.url("postgres"), f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    query(
        postgres.url("postgres"),
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s",
        name,
    )


async def test_a_job_is_queued_in_the_transaction_of_its_message(tmp_path, address):
    def store(connection, message, fails=False):
        inbox.add_message(connection, message)
        assert not fails

    first, second = (local_message("hi", "ana", name, "slack") for name in ("D1", "D2"))
    async with Database(tmp_path, address) as database:
        await database.write(store, first)
        await database.write(store, first)
        with pytest.raises(AssertionError):
            await database.write(store, second, fails=True)
    assert query(address, "SELECT queue_name, lock FROM procrastinate_jobs") == [("slack:turns", "slack:D1")]
    assert query(address, "SELECT lane FROM inbox") == [("slack:D1",)]


async def test_a_limit_holds_across_connections(tmp_path, address):
    async with Database(tmp_path, address) as one, Database(tmp_path, address) as other:
        tries = [(one, other)[n % 2].write(usage.admit, "model", "ana", f"run{n}", 7) for n in range(40)]
        assert sum(await asyncio.gather(*tries)) == 7


@pytest.mark.parametrize("arrives", ["at once", "never", "after it has been made again"])
async def test_a_write_whose_commit_is_cut_off_is_made_once(tmp_path, postgres, address, arrives):
    cuts, is_made = [], asyncio.Event()

    async def relay(from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", postgres.port)

        async def answers():
            while data := await from_server.read(65536):
                to_client.write(data)

        answering = asyncio.create_task(answers())
        with suppress(ConnectionError):
            while data := await from_client.read(65536):
                if b"COMMIT" in data and not cuts:  # its first use, in which its text is still sent
                    cuts.append(answering.cancel())
                    await asyncio.wait([answering])
                    if arrives.startswith("after"):
                        to_client.close()
                        await is_made.wait()
                    if arrives != "never":
                        to_server.write(data)
                        await from_server.read(1)
                    break
                to_server.write(data)
        answering.cancel()
        to_client.close()
        to_server.close()

    async with await asyncio.start_server(relay, "127.0.0.1", port := free_port()):
        async with Database(tmp_path, address.replace(str(postgres.port), str(port))) as database:
            await database.locking().write(daily_stats.add, "", {"tokens": 5})
            is_made.set()
            connections = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            await until(lambda: query(address, connections) == [(3,)])
        await until(lambda: len(asyncio.all_tasks()) == 1)
    assert cuts
    assert query(address, "SELECT amount FROM tallies") == [(5,)]


async def test_a_process_that_freezes_in_a_write_does_not_stop_the_others(tmp_path, address):
    frozen, thawed = threading.Event(), threading.Event()

    def freeze(connection):
        daily_stats.add(connection, "", {"tokens": 5})
        frozen.set()
        thawed.wait(20)

    async with Database(tmp_path, address) as one, Database(tmp_path, address) as other:
        stuck = asyncio.ensure_future(one.write_with_retry(freeze))
        await until(frozen.is_set)
        await other.write(key_values.put, "passed", 1)
        assert not stuck.done()
        assert query(address, "SELECT amount FROM tallies") == []
        thawed.set()
        await stuck
    assert query(address, "SELECT amount FROM tallies") == [(5,)]


async def test_a_second_bot_on_the_database_is_refused_from_any_folder(tmp_path, address):
    async with Chat(Bot(echo, data_dir=tmp_path / "one", database=address)):
        with pytest.raises(SaysoError, match="Another sayso is running on this database"):
            await Bot(echo, data_dir=tmp_path / "other", database=address).invoke({"input": "hi"})


async def test_any_text_is_stored_and_can_be_forgotten(tmp_path, address):
    async with Chat(Bot(recall, data_dir=tmp_path, database=address)) as chat:
        assert (await chat.send("a\x00b \ud83d 😀 %s"))[0].text == "a\x00b \ufffd 😀 %s"
        assert (await chat.send("c"))[0].text == "a\ufffdb \ufffd 😀 %s + c"
        assert "messages (4)" in await chat.command("forget me")


async def test_full_text_search_ranks_as_the_index_in_memory_does(tmp_path, help_folder, address):
    (help_folder / "errors.md").write_text(f"# Errors\n\nERR-4012 means l'élan's 日本 \\ & | !\n\n{'x' * 990}")
    questions = ["yearly price of the pro plan", "err4012", "日本 l'élan \\ & !", "returning items", "???", "x" * 990]
    results = []
    for number, database in enumerate([None, address]):
        rag = {"documents": help_folder, "retrieval_strategy": "keyword"}
        async with Chat(bot := Bot(rag=rag, data_dir=tmp_path / str(number), database=database)):
            search, earlier = bot.runtime.profile.services.index.search, [Message(role="user", text="the team plan")]
            results.append([await search(text, 5, history) for text in questions for history in ([], earlier)])
    assert results[0] == results[1]
    assert sum(not found.declined for found in results[1]) >= 8
    assert query(address, "SELECT count(*) FROM passage_words WHERE words @@ '#err4012'") == [(1,)]


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ("mysql://ana:hunter22@127.0.0.1/x", "expected a PostgreSQL URL"),
        ("postgresql://ana:hunter22@x@127.0.0.1/x", "%40"),
        ("postgresql://ana:hunter22/x@127.0.0.1/x", "%2F"),
        ("postgresql://ana:hunter22%zz@127.0.0.1/x", "not a valid URL"),
        ("postgresql://ana:hunter22@127.0.0.1/x?ssl_mode=require", "ssl_mode"),
    ],
)
def test_a_wrong_url_is_named_without_its_password(given, problem):
    with pytest.raises(ConfigError, match=problem) as raised:
        Bot(echo, database=given).check()
    assert "hunter22" not in str(raised.value)


async def test_a_server_that_is_away_is_named(tmp_path):
    bot = Bot(echo, data_dir=tmp_path, database=f"postgres+asyncpg://ana:hunter22@127.0.0.1:{free_port()}/x")
    with pytest.raises(SaysoError, match=r"PostgreSQL failed: .*refused") as raised:
        await bot.invoke({"input": "hi"})
    assert "hunter22" not in str(raised.value)


async def test_data_has_one_home(tmp_path, address, caplog):
    for folder in ("moved", "left"):
        await Bot(echo, data_dir=tmp_path / folder).invoke({"input": "hi"})
    await migrate.move(tmp_path / "moved", address)
    with pytest.raises(SaysoError, match="holds a bot's data already"):
        await migrate.move(tmp_path / "left", address)
    assert (await Bot(echo, data_dir=tmp_path / "left").invoke({"input": "hi"}))["response"] == "echo: hi"

    forgetful = Bot(echo, data_dir=tmp_path / "moved")
    for use in (forgetful.invoke({"input": "hi"}), backup.back_up(forgetful.settings, tmp_path / "copy")):
        with pytest.raises(ConfigError, match=r"has moved to PostgreSQL.*sayso restore"):
            await use
    await forgetful.health()
    await Bot(echo, data_dir=tmp_path / "left", database=f'"{address}" ').health()
    assert "is an old copy" in caplog.text
    assert "holds history" in caplog.text


async def test_a_start_on_postgresql_does_not_leave_customers_history_behind(slack_harness, tmp_path, address):
    slack = await slack_harness.start(echo)
    await slack_harness.replies(await slack.direct("ana", "hi"))
    bot = Bot(echo, data_dir=slack_harness.runtime.database.data_dir, database=address)
    await slack_harness.stop()
    with pytest.raises(ConfigError, match=r"customers' history.*sayso migrate"):
        await bot.invoke({"input": "hi"})
    await migrate.move(bot.settings.data_dir, address)
    assert (await bot.invoke({"input": "hi"}))["response"] == "echo: hi"


async def test_doctor_lists_a_server_that_is_away_among_its_findings(slack_harness, tmp_path):
    config = {"name": "x", "adapters": {"slack": slack_harness.platform.settings()}}
    config["database"] = f"postgresql://ana:hunter22@127.0.0.1:{free_port()}/x"
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    found = await sayso(tmp_path, "doctor")
    assert found.status == 1
    assert "ok      slack" in found.out
    assert "FAILING database: PostgreSQL failed" in found.out
    assert not found.err
    assert "hunter22" not in found.out


async def test_a_restore_is_refused_under_running_workers(tmp_path, address):
    settings = Bot(echo, data_dir=tmp_path, database=address).settings
    await backup.back_up(settings, tmp_path / "copy")
    query(address, "SELECT procrastinate_register_worker_v1()")
    with pytest.raises(SaysoError, match="Workers are running"):
        await backup.restore(settings, tmp_path / "copy")


async def test_a_bot_stops_cleanly_during_an_outage(tmp_path, postgres, address):
    async with Chat(bot := Bot(echo, data_dir=tmp_path, database=address)):
        cut_off(postgres, address)
    assert bot.runtime is None


async def test_in_an_outage_health_blames_the_database_and_not_slack(slack_harness, postgres, address):
    slack_harness.url = address
    slack = await slack_harness.start(echo)
    await slack_harness.replies(await slack.direct("ana", "hi"))
    assert "Messages: 1" in await slack.command("admin", "stats")
    cut_off(postgres, address)
    try:
        report = await slack.command("admin", "health")
    finally:
        query(postgres.url("postgres"), f"ALTER DATABASE {address.rpartition('/')[2]} ALLOW_CONNECTIONS true")
    assert "FAILING database" in report
    assert "ok      slack" in report


async def test_an_outage_is_one_alert_in_the_log_and_a_plain_page_in_the_console(tmp_path, postgres, address, caplog):
    settings = {"http": {"port": free_port()}, "health": {"check_interval": 0.05}}
    bot, name = Bot(echo, data_dir=tmp_path, database=address, **settings), address.rpartition("/")[2]
    async with bot.running([], is_service=True) as runtime, browser_for(bot.settings.http.port) as browser:
        link = await runtime.database.write(controls.console_link, bot.settings, User(id="shell:ana"))
        await (await browser.open(link)).press("Log in")
        cut_off(postgres, address)
        await until(lambda: "Health: database is failing" in caplog.text)
        page = await browser.get(bot.settings.http.address)
        query(postgres.url("postgres"), f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        await until(lambda: "Health: database has recovered" in caplog.text)
    assert page.status_code == 503
    assert "database" in page.text
    assert name not in page.text
    assert caplog.text.count("Health: database") == 2
    assert "Health: queues" not in caplog.text


@pytest.mark.parametrize("statement", [b"SET lock_timeout", b"current_schema()", b"alembic_version"])
async def test_a_server_that_crashes_at_the_start_gives_a_clear_error(tmp_path, postgres, address, statement):
    async def pass_on(reader, writer):
        with closing(writer), suppress(ConnectionError):
            while (data := await reader.read(65536)) and statement not in data:
                writer.write(data)

    async def relay(from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", postgres.port)
        await asyncio.gather(pass_on(from_client, to_server), pass_on(from_server, to_client))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        relayed = address.replace(str(postgres.port), str(server.sockets[0].getsockname()[1]))
        with pytest.raises(StorageError, match=r"PostgreSQL failed: .* Check the server"):
            async with Database(tmp_path, relayed):
                pass
