"""Data of each released format opens whole, and a migration is preceded by a backup."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine

from sayso.bot import Bot
from sayso.bot.admin import backup, migrate
from sayso.bot.testing import Chat
from sayso.config import SaysoError
from sayso.memory.database import Database, migrations
from sayso.memory.database.sqlite import FILE
from sayso.memory.maintenance.postgres_import import from_sqlite
from tests.chatting import files_holding
from tests.memory.database.sample import sample_bot
from tests.nodes import refund_flow

RELEASED = sorted(Path(__file__).with_name("formats").glob("*.sql"))
NEXT_FORMAT = """
from alembic import op

revision, down_revision = "9000", "{}"

def upgrade():
    with op.batch_alter_table("runs") as runs:
        runs.alter_column("link", nullable=True)
    {}
"""


def refunding_bot(paid, folder, url):
    return Bot(refund_flow(paid), data_dir=folder, database=url, approvals={"approvers": ["local:lead"]})


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    """Makes this a newer sayso, with one more migration."""

    def add_migration(then="pass"):
        folder = shutil.copytree(migrations.FOLDER, tmp_path / "migrations")
        (folder / "versions" / "9000_next.py").write_text(NEXT_FORMAT.format(migrations.newest(), then))
        monkeypatch.setattr(migrations, "FOLDER", folder)

    return add_migration


def test_each_format_has_a_sample():
    assert [dump.stem for dump in RELEASED] == migrations.revisions()


def load(dump, folder, url=None):
    """Into SQLite, or into an empty PostgreSQL database in the sample's own format."""
    folder.mkdir(exist_ok=True)
    with closing(sqlite3.connect(folder / FILE)) as file:
        file.executescript(dump.read_text())
    if url:
        with create_engine(
            url.replace("postgresql", "postgresql+psycopg", 1), poolclass=NullPool
        ).begin() as connection:
            migrations.migrate(connection, dump.stem)
            from_sqlite(connection, folder / FILE)
        (folder / FILE).unlink()


@pytest.mark.parametrize("dump", RELEASED, ids=lambda dump: dump.stem)
async def test_released_data_opens_and_everything_that_waited_goes_on(tmp_path, server, dump):
    load(dump, tmp_path, url := server and server.empty_database())
    async with Chat(sample_bot(paid := [], tmp_path, url)) as chat:
        assert (await chat.press("Approve", "lead"))[-1].text == "Paid 40"
        assert paid == [40]
        assert "refund 40 é" in await chat.command("memory", "ana")
        assert (await chat.send("Large", "ben", "shirts"))[0].text == "Size Large it is."
        assert "Where is my quokkaberry jam? (Claimed by sam" in await chat.command("pending", "sam")
        await chat.press("Resolve", "sam")
        assert await chat.command("pending", "sam") == "Nothing is waiting."
        assert "already carried out" in (await chat.send("refund 3", "ana"))[-1].text


async def test_older_data_is_brought_up_to_date_when_it_moves_to_postgresql(tmp_path, postgres):
    load(RELEASED[0], tmp_path)
    await migrate.move(tmp_path, url := await postgres.database())
    async with Chat(sample_bot(paid := [], tmp_path, url)) as chat:
        await chat.press("Approve", "lead")
    assert paid == [40]


async def test_forgetting_reaches_the_backup_of_an_upgrade_which_keeps_its_format(tmp_path):
    load(RELEASED[0], tmp_path)
    async with Chat(sample_bot([], tmp_path)) as chat:
        assert "copies of the database rewritten (1)" in await chat.command("forget me", "cleo")
    assert files_holding(tmp_path, "quokkaberry") == []
    assert files_holding(tmp_path, "cleo") == []
    load(RELEASED[0], tmp_path / "untouched")
    (backup,) = tmp_path.glob(f"backup-*/{FILE}")
    with closing(sqlite3.connect(backup)) as erased, closing(sqlite3.connect(tmp_path / "untouched" / FILE)) as old:
        for query in ("SELECT * FROM alembic_version", "SELECT * FROM approvals", "SELECT * FROM asks"):
            assert erased.execute(query).fetchall() == old.execute(query).fetchall()
        columns = "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c ORDER BY 1, 2"
        assert erased.execute(columns).fetchall() == old.execute(columns).fetchall()


async def test_a_newer_version_backs_up_and_migrates_and_the_older_one_refuses(tmp_path, url, upgrade, monkeypatch):
    bot = refunding_bot(paid := [], data := tmp_path / "data", url)
    async with Chat(bot) as chat:
        await chat.send("refund 5")
        upgrade()
        with pytest.raises(SaysoError, match="An older sayso is running"):
            await Database(data, url).__aenter__()
    async with Chat(bot) as chat:
        assert (await chat.press("Approve", "lead"))[-1].text == "Paid 5"
        assert paid == [5]
        assert await bot.runtime.database.read(migrations.format_of) == "9000"

    monkeypatch.undo()
    with pytest.raises(SaysoError, match=r"newer sayso \(format 9000\)"):
        await Chat(bot).__aenter__()
    (copy,) = data.glob("backup-*")
    assert "now unknown: 1" in await backup.restore(refunding_bot([], tmp_path / "back", None).settings, copy)


async def test_a_migration_that_fails_changes_nothing(tmp_path, url, upgrade, monkeypatch):
    bot = refunding_bot([], tmp_path / "data", url)
    async with Chat(bot) as chat:
        await chat.send("refund 5")
    upgrade(then="op.execute('DELETE FROM approvals'); raise RuntimeError('cut off')")
    with pytest.raises(RuntimeError, match="cut off"):
        await Chat(bot).__aenter__()
    monkeypatch.undo()
    async with Chat(bot) as chat:
        assert (await chat.press("Approve", "lead"))[-1].text == "Paid 5"
