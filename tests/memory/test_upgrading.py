"""Data of each released format opens whole, and a migration is preceded by a backup."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from sayso.bot import Bot, backups, moving
from sayso.bot.testing import Chat
from sayso.config import SaysoError
from sayso.memory import migrations
from sayso.memory.database import Database
from sayso.memory.sqlite import FILE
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


@pytest.mark.parametrize("dump", RELEASED, ids=lambda dump: dump.stem)
async def test_released_data_opens_with_its_pending_approval(tmp_path, url, dump):
    with closing(sqlite3.connect(tmp_path / FILE)) as file:
        file.executescript(dump.read_text())
    if url:
        await moving.move(tmp_path, url)
    async with Chat(refunding_bot(paid := [], tmp_path, url)) as chat:
        assert (await chat.press("Approve", "lead"))[-1].text == "Paid 40" and paid == [40]
        assert "refund 40 é" in await chat.command("memory", "ana")


async def test_a_newer_version_backs_up_and_migrates_and_the_older_one_refuses(tmp_path, url, upgrade, monkeypatch):
    bot = refunding_bot(paid := [], data := tmp_path / "data", url)
    async with Chat(bot) as chat:
        await chat.send("refund 5")
        upgrade()
        with pytest.raises(SaysoError, match="An older sayso is running"):
            await Database(data, url).__aenter__()
    async with Chat(bot) as chat:
        assert (await chat.press("Approve", "lead"))[-1].text == "Paid 5" and paid == [5]
        assert await bot.runtime.database.read(migrations.format_of) == "9000"

    monkeypatch.undo()
    with pytest.raises(SaysoError, match=r"newer sayso \(format 9000\)"):
        await Chat(bot).__aenter__()
    (backup,) = data.glob("backup-*")
    assert "now unknown: 1" in await backups.restore(refunding_bot([], tmp_path / "back", None).settings, backup)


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
