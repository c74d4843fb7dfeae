"""Takes one event of a conversation through the flow."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Generator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

from ..adapters.adapter import Adapter
from ..adapters.local import PLATFORM as LOCAL
from ..agents import Flow, NodeFailed
from ..agents.flow.errors import Paused
from ..agents.flow.journal import Journal
from ..agents.flow.run import Run
from ..agents.flow.state import State
from ..agents.templates import as_text
from ..config.errors import SaysoError, describe
from ..config.fields import platform_of
from ..memory import past
from ..memory.inbox import Event
from ..memory.messages import Incoming, Outgoing, User
from ..memory.runs import Checkpoint, StoredRun
from . import wording
from .approvals.cards import clock
from .middleware import TooFast
from .recorder import Ending, Opening, Recorder
from .resources import Resources
from .streaming import Pace, Preview

RECALLED = 6
LONGEST_RECALLED = 500

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    state: State
    is_waiting: bool = False
    error: Exception | None = None


class Turns:
    def __init__(
        self,
        recorder: Recorder,
        flow: Flow,
        identify: Callable[[Adapter, User], Awaitable[User]],
        resources: Resources,
    ) -> None:
        self._resources = resources
        self._database = resources.database
        self._recorder = recorder
        self._flow = flow
        self._services = resources.services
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
        run.is_resumed, run.place, run.summary = opening.is_resumed, stored.place, opening.summary
        run.recall = partial(self._recall, stored, event.id) if self._resources.recall else None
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
        self._resources.remembering.note_turn(stored.conversation)
        return result

    async def _recall(self, run: StoredRun, turn: int, question: str, shown: Collection[int]) -> list[dict[str, str]]:
        """In the terminal and in tests, a conversation that nobody else has joined is a direct message."""
        assert self._resources.recall is not None
        is_alone = platform_of(run.place) == LOCAL and await self._database.read(past.is_alone, run.place, run.user.id)
        audience = None if is_alone else run.audience
        found = await self._resources.recall.search(run.user.id, question, RECALLED, audience, {*shown, run.turn, turn})
        said = sorted((one.said for one in found if one.is_related), key=lambda line: line.created)
        return [
            {"date": clock(line.created), "by": line.author or line.role, "text": line.text[:LONGEST_RECALLED]}
            for line in said
        ]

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
    return Outgoing.model_validate({"text": text, "sources": run.sources_of(text)}) if text.strip() else None


def _failure(error: Exception) -> Ending:
    cause = error.cause if isinstance(error, NodeFailed) else error
    if isinstance(cause, TooFast):  # no alert, or a flood of messages would become a flood for staff
        return Ending("failed", Outgoing(text=str(cause)))
    if not isinstance(cause, SaysoError):
        log.debug("The traceback of the failure below", exc_info=cause)
    return Ending("failed", Outgoing(text=wording.FAILED), describe(error))
