"""Takes one event of a conversation through the flow."""

import asyncio
import logging
from collections.abc import Awaitable, Collection, Generator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from ..adapters.adapter import Adapter
from ..agents import NodeFailed
from ..agents.flow.errors import Paused, Refused, TooManyToolCalls
from ..agents.flow.journal import Journal
from ..agents.flow.reply import Reply, final_reply, sources_for
from ..agents.flow.run import Run
from ..agents.flow.state import State
from ..agents.templates import as_text
from ..config.errors import SaysoError, describe
from ..config.fields import is_playground, is_trial
from ..config.wording import Wording, filled
from ..memory import history, inbox, past, runs
from ..memory.database import StorageError
from ..memory.inbox import Event
from ..memory.masking import masked
from ..memory.messages import Incoming, Outgoing
from ..memory.runs import Checkpoint, StoredRun
from .approvals import rechecking
from .approvals.cards import clock
from .desk import drafts, gathering, presses
from .middleware import TooFast
from .recorder import Ending, Opening, Recorder
from .resources import Resources
from .streaming import Pace, Preview

if TYPE_CHECKING:
    from .bot import Bot

RECALLED = 6
LONGEST_RECALLED = 500
EARLIER_LINES = 20
LONGEST_EARLIER_LINE = 2000
THREAD_SECONDS = 20
LOOK_FOR_CANCELLED_SECONDS = 0.5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    state: State
    is_waiting: bool = False
    error: Exception | None = None


class Turns:
    def __init__(
        self,
        bot: "Bot",
        resources: Resources,
        adapters: Mapping[str, Adapter],
    ) -> None:
        self._adapters = adapters
        self._resources = resources
        self._database = resources.database
        self._recorder = Recorder(bot)
        self._bot = bot
        self._services = resources.services
        self._running: dict[str, Run] = {}
        self._sharers = 1
        self._paces: dict[str, Pace] = {}
        self.watched: dict[str, asyncio.Future[Result]] = {}
        """For `invoke`: the conversations whose next result someone waits for."""

    def share_edits_among(self, processes: int) -> None:
        if self._sharers != max(processes, 1):
            self._sharers, self._paces = max(processes, 1), {}

    async def stop_cancelled_runs(self) -> None:
        """Until cancelled. A run is cancelled or erased in the database, by any process."""
        while True:
            await asyncio.sleep(LOOK_FOR_CANCELLED_SECONDS)
            if running := dict(self._running):
                with suppress(StorageError):
                    for run_id in await self._database.read(runs.to_stop, list(running)):
                        running[run_id].deadlines.cancel()

    async def take(self, adapter: Adapter, event: Event) -> None:
        message = Incoming.model_validate(event.body) if event.kind == "message" else None
        async with adapter.working(message) if message else nullcontext():
            earlier: list[Incoming] = []
            if message:
                if (user := await self._bot.identify(adapter, message.user)) is not message.user:
                    message = message.model_copy(update={"user": user})
                earlier = await self._earlier_in_thread(adapter, message)
                if self._recorder.gathers(message):
                    await gathering.wait_for_more(self._database, self._bot.settings, event)
            waited = await rechecking.look_up(self._database, self._bot.policies, self._adapters, event)
            if opening := await self._database.write(self._recorder.begin, event, message, earlier, waited):
                result = await self._execute(adapter, event, opening)
            else:
                result = Result({}, error=SaysoError("The turn did not run: it was cancelled, paused or erased."))
            if (watcher := self.watched.pop(event.lane, None)) and not watcher.done():
                watcher.set_result(result)

    async def _earlier_in_thread(self, adapter: Adapter, message: Incoming) -> list[Incoming]:
        """For a first mention in the middle of a thread. What the bot has seen is left out: it may have been erased."""
        is_mid_thread = message.addressed and message.sent and message.audience and not message.opens
        if not is_mid_thread or await self._database.read(history.latest, message.conversation, 1):
            return []
        try:
            async with asyncio.timeout(THREAD_SECONDS):
                thread = await adapter.thread_of(message)
        except Exception as error:
            log.warning("Cannot read what came before in %s: %s", message.place, describe(error))
            return []
        before = [line for line in thread if line.text and (line.sent or 0) < (message.sent or 0)][-EARLIER_LINES:]
        return [
            line.model_copy(update={"text": masked(line.text, self._services.mask)[:LONGEST_EARLIER_LINE]})
            for line in before
            if not await self._database.read(inbox.find, line.id)
        ]

    async def _ending(self, run: Run, state: State) -> Ending:
        text = "" if state.get("response") is None else as_text(state["response"])
        if not text.strip():
            last_visits = run.journal.values("node")[-1:]
            return Ending("done", has_refusal=any(visit.get("refused") for visit in last_visits))
        wording = run.services.wording
        reply = final_reply(run.journal, text)
        try:
            if run.review:
                text = await run.review(run, "", text)
                reply = replace(reply, text=text, sources=sources_for(run.journal, text))
        except Refused as refusal:
            if refusal.reason != "draft":
                return Ending("done", Outgoing(text=str(refusal)) if str(refusal) else None, has_refusal=True)
            reply = Reply.fixed(str(refusal), "declined")
        buttons = presses.under_answer(wording, run.id, reply.outcome, bool(self._bot.settings.staff.channel))
        message = Outgoing(
            text=reply.text, sources=reply.sources, sources_label=wording.own_source_label, buttons=buttons
        )
        return Ending("done", message, outcome=reply.outcome)

    async def _execute(self, adapter: Adapter, event: Event, opening: Opening) -> Result:
        stored = opening.run

        def write(steps: list[Checkpoint]) -> Awaitable[list[Checkpoint]]:
            return self._database.write_patiently(self._recorder.save, stored, event.id, steps, event.kind == "resume")

        journal = Journal(write, opening.steps)
        run = Run(stored.state, self._services, stored.user, stored.id, journal, opening.turns, opening.awaiting)
        run.saves_its_end = True
        run.is_resumed, run.place, run.summary = opening.is_resumed, stored.place, opening.summary
        run.instructions, run.is_rehearsal = opening.instructions, is_playground(stored.place)
        run.recall = partial(self._recall, stored, event.id) if self._resources.recall else None
        run.review = drafts.review if drafts.are_on(self._bot.settings, run) else None
        self._running[run.id] = run
        try:
            with self._previewing(adapter, run, stored, event.id):
                state = await run.execute(self._bot.flow)
            ending = await self._ending(run, state)
            is_repeat = any(decided.get("action") == "waiting" for decided in journal.values("decision"))
            result = Result(state, is_repeat)
        except Paused:
            result, ending = Result(run.latest_state, is_waiting=True), Ending("waiting")
        except Exception as error:
            result, ending = Result({}, error=error), _failure(run.services.wording, error)
        finally:
            del self._running[run.id]
        await self._database.write_patiently(self._recorder.end, event, stored, journal.take_unwritten(), ending)
        self._resources.remembering.note_turn(stored.conversation)
        return result

    async def _recall(self, run: StoredRun, turn: int, question: str, shown: Collection[int]) -> list[dict[str, str]]:
        """In the terminal and in tests, a conversation that nobody else has joined is a direct message."""
        assert self._resources.recall is not None
        is_alone = is_trial(run.place) and await self._database.read(past.is_alone, run.place, run.user.id)
        audience = None if is_alone else run.audience
        leaving_out = {*shown, run.turn, turn}
        found = await self._resources.recall.search(run.user.id, question, RECALLED, audience, leaving_out, run.place)
        said = sorted((one.said for one in found if one.is_related), key=lambda line: line.created)
        return [
            {"date": clock(line.created), "by": line.author or line.role, "text": line.text[:LONGEST_RECALLED]}
            for line in said
        ]

    @contextmanager
    def _previewing(self, adapter: Adapter, run: Run, stored: StoredRun, turn: int) -> Generator[None]:
        if (seconds := adapter.seconds_between_edits) is None or run.review or stored.is_muted:
            yield
            return
        preview = Preview(
            self._database,
            adapter,
            self._paces.setdefault(adapter.platform, Pace(seconds * self._sharers)),
            stored,
            turn,
        )
        run.preview = preview.show
        try:
            yield
        finally:
            preview.stop()


def _failure(wording: Wording, error: Exception) -> Ending:
    cause = error.cause if isinstance(error, NodeFailed) else error
    if isinstance(cause, TooFast):  # no alert, or a flood of messages would become a flood for staff
        return Ending("failed", reason=str(cause))
    if isinstance(cause, TooManyToolCalls):
        return Ending("failed", reason=filled(wording.too_many_calls, limit=cause.limit), error=describe(error))
    if not isinstance(cause, SaysoError):
        log.debug("The traceback of the failure below", exc_info=cause)
    return Ending("failed", error=describe(error))
