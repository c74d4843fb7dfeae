"""Carries an erasure through: to the copies in the data folder, to the bytes on disk, and to runs that had to wait."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from ...config.errors import SaysoError, describe
from ...config.schema.settings import Settings
from ...config.wording import Wording
from ...memory.database import Database, StorageError, key_values
from ...memory.database.lock import LockTaken, is_in_use, locked
from ...memory.history import transcript
from ...memory.knowledge import chroma_files
from ...memory.maintenance import copies, ledger
from ...memory.records import saved_answers, usage
from ..approvals.policies import Policies
from . import forget

POLL_SECONDS = 0.5
FOLLOW_SECONDS = 3
RETRY_SECONDS = 30
LONGEST_PAUSE_SECONDS = 6 * 3600  # rewriting the file is not worth doing more often

log = logging.getLogger(__name__)


class Eraser:
    """Erases people and old data, and follows each erasure up.

    The audit rows of `customer_commands` are erased with their person.
    """

    def __init__(
        self, database: Database, current_settings: Callable[[], Settings], customer_commands: Collection[str]
    ) -> None:
        self._database = database
        self._current_settings = current_settings
        self._customer_commands = customer_commands
        self._retention = current_settings().memory.retention
        self._finishing = asyncio.Lock()
        self._saving = asyncio.Lock()

    async def forget(self, policies: Policies | None, user_id: str, is_own_wish: bool) -> str:
        """Erase a person, and return the receipt. A customer gets it in the operator's wording."""
        wording = self._current_settings().wording
        language = await self._database.read(transcript.language_of, user_id)
        async with self._finishing:
            receipt = await self._database.write(
                forget.erase_person, wording, self._customer_commands, policies, user_id, is_own_wish
            )
            changed, removed = await self._finish(user_id)
        counts = {"copies of the database rewritten": changed, "damaged copies deleted": removed}
        receipt = receipt.with_counts({what: count for what, count in counts.items() if count})
        return receipt.text(wording.in_language(language) if is_own_wish else Wording())

    async def finish(self) -> None:
        """Follow up what has been erased, here or in another process, also before a crash."""
        async with self._finishing:
            await self._finish(None)

    async def save_ledger(self) -> ledger.Ledger:
        """Write the ledger to its file, from which a restore takes it if the database is lost."""
        async with self._saving:
            current = await self._database.read(ledger.read)
            await self._save(current)
        return current

    async def _save(self, current: ledger.Ledger) -> None:
        try:
            await asyncio.to_thread(ledger.save, self._database.data_dir, current)
        except OSError as error:
            raise SaysoError(f"Cannot write {ledger.FILE} ({error.strerror}). Make room in data_dir.") from None

    async def run(self, policies: Callable[[], Policies], platforms: Collection[str]) -> None:
        """Apply `retention`, erase the runs that had to wait, and follow erasures up. Runs until it is cancelled."""
        next_retention = 0.0
        while True:
            try:
                if time.monotonic() >= next_retention:
                    await self._catch_up()
                    await self._erase_old(policies(), platforms)
                    next_retention = time.monotonic() + self._retention_interval
                    await self._clear_chroma_files()
                if await self._database.read(forget.is_any_settled, platforms):
                    await self._database.write(forget.erase_settled_runs, policies(), platforms)
                if await self._database.read(key_values.get, key_values.TO_FINISH):
                    await self.finish()
            except StorageError as error:
                self._database.log_outage(error)
            except Exception as error:
                log.error("An erasure is not finished, and will be tried again: %s", describe(error), exc_info=error)
                await asyncio.sleep(RETRY_SECONDS)
            await asyncio.sleep(POLL_SECONDS)

    @property
    def _retention_interval(self) -> float:
        return min((self._retention or usage.DAY) / 4, LONGEST_PAUSE_SECONDS)

    async def follow(self) -> None:
        """On a standby, erase from this machine's copies what the running bot erases. Runs until it is cancelled."""
        next_retention = 0.0
        while True:
            await asyncio.sleep(FOLLOW_SECONDS)
            if is_in_use(self._database.data_dir):  # the running bot has this very folder
                continue
            try:
                await self._catch_up()
                if time.monotonic() >= next_retention:
                    await self._erase_old_in_copies()
                    next_retention = time.monotonic() + self._retention_interval
            except StorageError as error:
                self._database.log_outage(error)
            except SaysoError as error:
                log.error("An erasure is not finished, and will be tried again: %s", describe(error))
                await asyncio.sleep(RETRY_SECONDS)

    async def _catch_up(self) -> None:
        """Bring this machine's copies and ledger up to date with what a bot on another machine has erased."""
        if not self._database.url:
            return
        current = await self._database.read(ledger.read, with_rate_limits=False)
        if not await asyncio.to_thread(ledger.is_saved, self._database.data_dir, current):
            async with self._finishing, self._saving:
                current = await self._database.read(ledger.read)
                await self._erase_in_copies(current, None, None)
                await self._save(current)

    async def _erase_old_in_copies(self) -> None:
        if self._retention:
            async with self._finishing:
                current = await self._database.read(ledger.read)
                await self._erase_in_copies(current, time.time() - self._retention, None)

    async def _erase_old(self, policies: Policies, platforms: Collection[str]) -> None:
        await self._database.write(usage.drop_old_admissions)
        await self._database.write(saved_answers.drop_removed)
        if self._retention:
            moment = time.time() - self._retention
            count = await self._database.write(
                forget.erase_before, self._current_settings(), policies, moment, platforms
            )
            if count:
                log.info("Past the retention period, and erased: %d messages", count)
        await self._erase_old_in_copies()

    async def _finish(self, user_id: str | None) -> tuple[int, int]:
        """Save the ledger, scrub the database's files, and erase from the copies, if an erasure calls for that.

        Returns how many copies were rewritten, and how many were deleted.
        """
        due = {
            name: await self._database.read(key_values.get, name) for name in (key_values.TO_FINISH, forget.TO_REWRITE)
        }
        if not (user_id or due[key_values.TO_FINISH]):
            return 0, 0
        current = await self.save_ledger()
        await self._database.scrub(rewrites=bool(due[forget.TO_REWRITE]))
        counts = await self._erase_in_copies(current, None, user_id)
        with suppress(LockTaken), locked(self._database.data_dir):  # a running bot has cleared them itself
            await self._clear_chroma_files()
        await self._database.write(_clear_unless_set_again, due)
        return counts

    async def _clear_chroma_files(self) -> None:
        """Clear what a bot that was killed, or an earlier version, has left in them."""
        folder = self._database.data_dir / chroma_files.FOLDER
        try:
            await asyncio.to_thread(chroma_files.clear, folder)
        except OSError as error:
            raise SaysoError(
                f"Cannot erase from {folder} ({error.strerror}). Make it writable, or delete it."
            ) from None

    async def _erase_in_copies(
        self, current: ledger.Ledger, moment: float | None, user_id: str | None
    ) -> tuple[int, int]:
        job = partial(
            forget.erase_in_copy,
            wording=self._current_settings().wording,
            customer_commands=self._customer_commands,
            ledger=current,
            moment=moment,
        )
        files = await asyncio.to_thread(copies.in_folder, self._database.data_dir, bool(self._database.url))
        results = [await asyncio.to_thread(_erase_in_copy, file, job, user_id) for file in files]
        return results.count("rewritten"), results.count("deleted")


def _erase_in_copy(file: Path, job: Callable[[Connection], bool], user_id: str | None) -> str | None:
    """Run the erasure on one copy. Returns "rewritten", "deleted", or None if the copy was left as it is."""
    try:
        with copies.opened(file) as copy:
            if not job(copy.connection):
                return None
            copy.rewrite()
        return "rewritten"
    except (sqlite3.Error, DBAPIError, SaysoError) as error:
        cause = getattr(error, "orig", error)
        if not file.exists():  # an operator has just deleted it
            return None
        if isinstance(cause, sqlite3.OperationalError):  # it is busy or read-only, or the disk is full
            raise SaysoError(f"Cannot erase from the copy {file} ({cause}). Make it writable, or delete it.") from None
        if user_id and copies.remove_if_holding(file, user_id):
            log.warning("%s does not open and held an erased person's data, so it was deleted.", file)
            return "deleted"
        return None


def _clear_unless_set_again(connection: Connection, seen: dict[str, float | None]) -> None:
    """Clear the follow-up flags, except those that another erasure has set again since they were read."""
    for name, value in seen.items():
        if key_values.get(connection, name) == value:
            key_values.remove(connection, name)
