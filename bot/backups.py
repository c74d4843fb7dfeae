"""Copies the data, and puts a copy back in such a way that nothing is done twice."""

import shutil
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from sqlalchemy import Connection, delete, select, update
from sqlalchemy.exc import DatabaseError

from ..agents.flow import once
from ..config.errors import ConfigError, SaysoError
from ..config.schema import Settings
from ..memory import homes, marks, runs, tables
from ..memory.database import Database, StorageError
from ..memory.lock import locked
from ..memory.sqlite import FILE
from .approvals import requests
from .desk import controls


async def back_up(settings: Settings, folder: Path) -> str:
    """A backup is a SQLite file, whichever database it is of."""
    if not (settings.database or (settings.data_dir / FILE).exists()):
        raise ConfigError(f"{settings.data_dir} holds no data yet. Check data_dir.")
    homes.check(settings.data_dir, bool(settings.database), refuses_old_copy=True)
    if (target := folder / FILE).exists():
        raise ConfigError(f"{target} exists. Name a new folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryDirectory(dir=folder) as unfinished:
            async with Database.of(settings) as database:
                await database.back_up(copy := Path(unfinished, FILE))
            copy.chmod(0o600)
            copy.rename(target)
    except OSError as error:
        raise SaysoError(f"Cannot write to {folder} ({error.strerror}). Name another folder.") from None
    return f"Backed up to {target}."


async def restore(settings: Settings, folder: Path) -> str:
    """The present data is touched only once the copy has opened and been made safe."""
    data_dir = settings.data_dir
    if not (backup := folder / FILE).is_file() or backup.resolve() == (data_dir / FILE).resolve():
        raise ConfigError(f"{folder} holds no backup. Name a folder that `sayso backup` wrote.")
    try:
        async with AsyncExitStack() as stack:
            server = Database.of(settings, is_exclusive=True) if settings.database else None
            if server:
                await stack.enter_async_context(server)
            else:  # the file may be too damaged to open
                stack.enter_context(locked(data_dir))
            staging = stack.enter_context(tempfile.TemporaryDirectory(dir=data_dir))
            shutil.copyfile(backup, Path(staging, FILE))
            try:
                async with Database(Path(staging)) as database:
                    in_doubt = await database.write(_make_safe)
            except (StorageError, DatabaseError):
                raise SaysoError(f"{backup} is damaged, or the disk is full. Nothing was changed.") from None
            copy = Path(staging, FILE)
            aside = await _replace_on_server(server, copy) if server else _replace_file(data_dir, copy)
    except OSError as error:
        raise SaysoError(f"Cannot restore into {data_dir}: {error}") from None
    kept = f"The data that it replaces is in {aside}. Delete that when you are sure: forgetting does not reach it.\n"
    return (
        f"Restored, and paused. Requests whose outcome is now unknown: {in_doubt}.\n{kept if aside else ''}"
        "Start the bot, settle their cards, and then run `sayso resume`."
    )


def _new_folder(data_dir: Path) -> Path:
    return Path(tempfile.mkdtemp(prefix=time.strftime("replaced-%Y%m%d-"), dir=data_dir))


def _replace_file(data_dir: Path, copy: Path) -> Path | None:
    aside = None
    for file in list(data_dir.glob(f"{FILE}*")):
        file.rename((aside := aside or _new_folder(data_dir)) / file.name)
    copy.rename(data_dir / FILE)
    (data_dir / homes.MOVED).unlink(missing_ok=True)
    return aside


async def _replace_on_server(database: Database, copy: Path) -> Path | None:
    from ..memory.postgres import copying, jobs

    if workers := await database.read(jobs.count_workers):
        raise SaysoError(f"Workers are running on this database ({workers}). Stop them first. Nothing was changed.")
    if aside := _new_folder(database.data_dir) if await database.read(copying.is_in_use) else None:
        await database.back_up(aside / FILE)
    await database.write(copying.from_sqlite, copy)
    return aside


def _make_safe(connection: Connection) -> int:
    if (
        marks.get(connection, marks.BACKED_UP) is None
        or connection.exec_driver_sql("PRAGMA quick_check").scalar() != "ok"
    ):
        raise SaysoError("This is damaged, or was not written by `sayso backup`. Nothing was changed.")
    controls.pause(connection, None)
    # As at a first start, nothing old is fetched. Each waiting message is looked for before it is sent.
    connection.execute(delete(tables.marks).where(tables.marks.c.name.startswith("first_start:")))
    connection.execute(update(tables.outbox).filter_by(status="pending").values(problem="restored"))
    connection.execute(delete(tables.logins))
    in_doubt = 0
    for run_id in connection.scalars(select(tables.runs.c.id).where(tables.runs.c.status != "done")).all():
        steps = [step.key for step in runs.saved_steps(connection, run_id) if step.key.endswith(once.LOOKED_INTO)]
        doubts = [runs.Checkpoint(once.RESTORED, "restore"), *(runs.Checkpoint(key, "void") for key in steps)]
        runs.append(connection, run_id, doubts)
        in_doubt += requests.put_in_doubt(connection, runs.get(connection, run_id))
    return in_doubt
