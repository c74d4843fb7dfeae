"""Takes one event of a conversation through the flow."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Generator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from ..adapters.adapter import Adapter
from ..agents import Flow, NodeFailed
from ..agents.flow.errors import Paused
from ..agents.flow.journal import Journal
from ..agents.flow.run import Run, Services
from ..agents.flow.state import State
from ..agents.templates import as_text
from ..config.errors import SaysoError, describe
from ..memory.database import Database
from ..memory.inbox import Event
from ..memory.messages import Incoming, Outgoing, User
from ..memory.runs import Checkpoint, StoredRun
from . import wording
from .middleware import TooFast
from .recorder import Ending, Opening, Recorder
from .streaming import Pace, Preview

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    state: State
    is_waiting: bool = False
    error: Exception | None = None


class Turns:
    def __init__(
        self,
        database: Database,
        recorder: Recorder,
        flow: Flow,
        services: Services,
        identify: Callable[[Adapter, User], Awaitable[User]],
    ) -> None:
        self._database = database
        self._recorder = recorder
        self._flow = flow
        self._services = services
        self._identify = identify
        self._paces: dict[str, Pace] = {}
        self.watched: dict[str, asyncio.Future[Result]] = {}
        """For `invoke`: the conversations whose next result someone waits for."""

    async def take(self, adapter: Adapter, event: Event) -> None:
        message = Incoming.model_validate(event.body) if event.kind == "message" else None
        async with adapter.working(message) if message else nullcontext():
            if message:
                message = message.model_copy(update={"user": await self._identify(adapter, message.user)})
            if opening := await self._database.write(self._recorder.begin, event, message):
                result = await self._execute(adapter, event, opening)
                if (watcher := self.watched.pop(event.lane, None)) and not watcher.done():
                    watcher.set_result(result)

    async def _execute(self, adapter: Adapter, event: Event, opening: Opening) -> Result:
        stored = opening.run

        async def write(steps: list[Checkpoint]) -> list[Checkpoint]:
            return await self._database.write_patiently(
                self._recorder.save, stored, event.id, steps, event.kind == "resume"
            )

        journal = Journal(write, opening.steps)
        run = Run(stored.state, self._services, stored.user, stored.id, journal, opening.turns, opening.awaiting)
        run.is_resumed = opening.is_resumed
        try:
            with self._previewing(adapter, run, stored, event.id):
                state = await run.execute(self._flow)
            is_repeat = any(decided.get("action") == "waiting" for decided in journal.values("decision"))
            result, ending = Result(state, is_repeat), Ending("done", _reply(run, state))
        except Paused:
            result, ending = Result(run.latest_state, is_waiting=True), Ending("waiting")
        except Exception as error:
            result, ending = Result({}, error=error), _failure(error)
        await self._database.write_patiently(self._recorder.end, event, stored, journal.take_unwritten(), ending)
        return result

    @contextmanager
    def _previewing(self, adapter: Adapter, run: Run, stored: StoredRun, turn: int) -> Generator[None]:
        if (seconds := adapter.seconds_between_edits) is None:
            yield
            return
        preview = Preview(
            self._database, adapter, self._paces.setdefault(adapter.platform, Pace(seconds)), stored, turn
        )
        run.preview = preview.show
        try:
            yield
        finally:
            preview.stop()


def _reply(run: Run, state: State) -> Outgoing | None:
    text = "" if state.get("response") is None else as_text(state["response"])
    return Outgoing(text=text, sources=tuple(run.sources_of(text))) if text.strip() else None


def _failure(error: Exception) -> Ending:
    cause = error.cause if isinstance(error, NodeFailed) else error
    if isinstance(cause, TooFast):  # no alert, or a flood of messages would become a flood for staff
        return Ending("failed", Outgoing(text=str(cause)))
    if not isinstance(cause, SaysoError):
        log.debug("The traceback of the failure below", exc_info=cause)
    return Ending("failed", Outgoing(text=wording.FAILED), describe(error))
