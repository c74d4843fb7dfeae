"""The health checks. Each part is tried for real, in parallel and with a time limit. Recent failures count too."""

import asyncio
import shutil
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from ...agents.models.model import Model, ModelRequest
from ...config.errors import SaysoError, describe
from ...config.schema.settings import Settings
from ...memory.database import Database, StorageError, key_values
from ...memory.database.signals import Purpose, queue_name
from ...memory.messages import Message
from ...memory.queues import lanes, outbox
from ...memory.records import flags
from ..formatting import duration
from . import token_budget
from .recent_failures import RecentFailures

if TYPE_CHECKING:
    from ...memory.knowledge.embedder import Embedder

CHECK_SECONDS = 5
LATE_SECONDS = 120
_QUEUES: dict[Purpose, str] = {"turns": "message", "presses": "press", "outside": "API request", "letters": "reply"}
# The names by which the setting `health.checks` turns a check on or off.
CONFIG_NAMES = {
    "model": "llm_connectivity",
    "index": "rag_availability",
    "embedder": "rag_availability",
    "mcp": "mcp_tools",
    "memory": "memory_usage",
}

Probe = Callable[[], Awaitable[str]]
"""Checks one part. It returns a description if the part is healthy, and raises if it is not."""


@dataclass(frozen=True)
class Check:
    """The result of one health check."""

    name: str
    ok: bool
    detail: str
    is_from_database: bool = False
    """It failed because the database did, and so says nothing of its own part."""


@dataclass(frozen=True)
class Health:
    """The results of all health checks."""

    checks: list[Check]

    @property
    def failures(self) -> list[str]:
        """A line for each failed check. It ends with the check's name in `health.checks`, if it has one."""
        lines: list[str] = []
        for check in self.checks:
            if check.ok:
                continue
            line = f"{check.name}: {check.detail}"
            if check.name in CONFIG_NAMES:
                line += f" [{CONFIG_NAMES[check.name]}]"
            lines.append(line)
        return lines

    @property
    def is_healthy(self) -> bool:
        return not self.failures

    def __str__(self) -> str:
        lines = ["Healthy" if self.is_healthy else "Degraded"]
        for check in self.checks:
            status = "ok" if check.ok else "FAILING"
            lines.append(f"{status:<8}{check.name}: {check.detail}")
        return "\n".join(lines)


def is_wanted(name: str, chosen: Collection[str] | None) -> bool:
    """Whether `health.checks` lets this check run. Those that it cannot name always do."""
    return chosen is None or name not in CONFIG_NAMES or CONFIG_NAMES[name] in chosen


async def examine(probes: Mapping[str, Probe]) -> Health:
    """Run the probes in parallel. One that raises or times out becomes a failed check."""

    async def run(name: str, probe: Probe) -> Check:
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                return Check(name, True, await probe())
        except TimeoutError:
            return Check(name, False, f"no answer within {CHECK_SECONDS} s")
        except Exception as error:
            return Check(name, False, describe(error), isinstance(error, StorageError))

    checks = await asyncio.gather(*(run(name, probe) for name, probe in probes.items()))
    return Health(list(checks))


async def monitor(
    health: Callable[[], Awaitable[Health]], interval: float, tell: Callable[[str], Awaitable[None]]
) -> None:
    """Check health at each interval until cancelled. Call `tell` once when a check fails, and once when it recovers."""
    failing: set[str] = set()
    while True:
        report = await health()
        checks = [check for check in report.checks if check.name == "database" or not check.is_from_database]
        # Most checks read the database, so while that fails they say nothing of their own parts.
        database_failures = [check for check in checks if check.name == "database" and not check.ok]
        for check in database_failures or checks:
            if check.ok and check.name in failing:
                failing.remove(check.name)
                await tell(f"Health: {check.name} has recovered: {check.detail}")
            elif not check.ok and check.name not in failing:
                failing.add(check.name)
                await tell(f"Health: {check.name} is failing: {check.detail}")
        await asyncio.sleep(interval)


async def check_database(database: Database) -> str:
    """Check that the database takes a write, and say how long that took."""
    began = time.monotonic()
    await database.locking("health_checked").write(key_values.put, "health_checked", time.time())
    return f"wrote in {(time.monotonic() - began) * 1000:.0f} ms"


async def check_models(models: list[Model], failures: RecentFailures, database: Database, settings: Settings) -> str:
    """Check that the models are reachable, that none has failed recently, and that the token budget is not spent."""
    if not models:
        return "none set; answers are quoted"
    members = {member.name: member for model in models for member in model.members()}

    async def say_hello(name: str) -> None:
        await members[name].watched_request(ModelRequest([Message(role="user", text="Reply with only: OK")]))

    await asyncio.gather(*(model.check() for model in models))
    with suppress(StorageError):  # the database has a check of its own
        await failures.require_none("model", members, say_hello)
        if await database.read(token_budget.spent_day, settings) is not None:
            raise SaysoError(token_budget.SPENT)
    return f"{', '.join(model.name for model in models)} reachable"


async def check_embedder(embedder: "Embedder", failures: RecentFailures) -> str:
    """Check that the embedder has not failed recently."""
    await failures.require_none("embedder", [embedder.name], lambda _: embedder.embed(["health"]))
    return "no recent failure"


async def check_recent(failures: RecentFailures, part: str) -> str:
    """Check that a part, such as `sends`, has not failed recently."""
    await failures.require_none(part)
    return "no recent failure"


async def check_memory(most_percent: float) -> str:
    """Check that this process uses at most this share of the machine's memory."""
    import psutil

    process = psutil.Process()
    usage = f"{process.memory_info().rss / 1e6:,.0f} MB, {process.memory_percent():.0f}% of the machine"
    if process.memory_percent() > most_percent:
        raise SaysoError(f"{usage}, which is over health.max_memory_percent")
    return usage


async def check_disk(data_dir: Path, least_megabytes: float) -> str:
    """Check that the disk of the data folder has enough free space."""
    megabytes = shutil.disk_usage(data_dir).free / 1e6
    free = f"{megabytes:,.0f} MB free"
    if megabytes < least_megabytes:
        raise SaysoError(f"{free}, which is under health.min_free_disk_mb. Make room where data_dir is")
    return free


def check_workers(connection: Connection) -> str:
    """Check that at least one worker is running."""
    from ...memory.database.postgres.jobs import count_workers

    count = count_workers(connection)
    if not count:
        raise SaysoError("none is running, so messages wait. Start `sayso worker`")
    return f"{count} running"


def check_queues(connection: Connection, platforms: Iterable[str]) -> str:
    """Check that no queued row has waited too long. Failed sends and pauses are reported, but are no fault."""
    notes = list[str]()
    is_late = False
    for platform in platforms:
        for purpose, what in _QUEUES.items():
            oldest = lanes.oldest_pending(connection, queue_name(platform, purpose))
            if oldest:
                waited = time.time() - oldest[1]
                notes.append(f"a {platform} {what} has waited {duration(waited)}")
                is_late |= waited > LATE_SECONDS
        failed = outbox.count_failed(connection, queue_name(platform, "letters"), time.time() - 86400)
        if failed:
            notes.append(f"failed sends to {platform} in the last day: {failed}")
    summary = "; ".join(notes) or "empty, and no failed sends"
    found = f"{summary}. {describe_pauses(connection)}".strip()
    if is_late:
        raise SaysoError(found)
    return found


def describe_pauses(connection: Connection) -> str:
    """A sentence that says where the bot is paused. Empty if it is not."""
    paused = flags.of_kind(connection, "pause")
    places = ["everywhere" if place == flags.EVERYWHERE else place for place in paused]
    return f"Paused: {', '.join(places)}." if places else ""
