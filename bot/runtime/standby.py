"""`sayso run --standby`: waits until no bot runs on the database, and then serves in its place."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from ...adapters.background import Background
from ...config.errors import ConfigError, SaysoError, describe
from ...memory.database import Database, StorageError, key_values
from ...memory.database.lock import LockTaken, is_in_use
from ..admin.commands import customer_commands
from ..admin.eraser import Eraser
from ..profile import Profile
from . import checks, reload

POLL_SECONDS = 0.25
AFTER_OUTAGE_SECONDS = 3  # in which the running bot takes its lock back

log = logging.getLogger(__name__)


async def serve_when_needed(profile: Profile, serve: Callable[[Profile], Awaitable[None]]) -> None:
    """Call `serve` whenever no other bot runs, and stand by again if another takes over. Runs until cancelled."""
    if not profile.settings.database:
        raise ConfigError("a standby needs `database`, a PostgreSQL URL. On SQLite, let a supervisor restart the bot.")
    checks.check(profile)
    while True:
        profile = await _until_needed(profile)
        try:
            return await serve(profile)
        except LockTaken:
            log.warning("Another sayso has the database, so this one stands by.")


async def _until_needed(profile: Profile) -> Profile:
    """Wait until the bot's locks are free, and return the profile to serve with."""
    background = Background()
    async with Database.of(profile.settings) as database:
        background.start(Eraser(database, lambda: profile.settings, customer_commands()).follow())
        try:
            return await _watch(database, profile)
        finally:
            await background.stop()


async def _watch(database: Database, profile: Profile) -> Profile:
    """Poll the locks, and follow each `/sayso reload` meanwhile."""
    last_reload = await database.read(key_values.get, reload.RELOADED_KEY)
    not_before = 0.0
    told = ""
    while True:
        try:
            is_held = await database.is_held()
            reloaded = await database.read(key_values.get, reload.RELOADED_KEY)
        except StorageError as error:
            database.log_outage(error)
            not_before = time.monotonic() + AFTER_OUTAGE_SECONDS
            is_held, reloaded = True, last_reload
        if reloaded != last_reload:
            last_reload = reloaded
            profile = _reloaded(profile)
        news = "It takes over when the running bot stops."
        if not is_held and time.monotonic() >= not_before:
            if not is_in_use(database.data_dir):
                log.info("No other bot is running, so this one tries to take over.")
                return profile
            news = f"A process that has lost the database still holds {database.data_dir}. Kill it if it hangs."
        if news != told:
            log.info("The standby of %s is ready. %s", profile.settings.name, news)
            told = news
        await asyncio.sleep(POLL_SECONDS)


def _reloaded(profile: Profile) -> Profile:
    try:
        profile, report = reload.reloaded(profile, needs_documents=True)
        log.info("%s", report)
    except SaysoError as error:
        log.error("%s", describe(error))
    return profile
