"""Runs a turn: takes one inbox event of a conversation through the flow."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial

from ...adapters.adapter import Adapter, CanEdit, CanShowWorking
from ...agents import NodeFailed
from ...agents.flow.errors import Cancelled, Paused, Refused, TooManyToolCalls
from ...agents.flow.journal import Journal
from ...agents.flow.reply import final_reply, recorded_replies, sources_for
from ...agents.flow.run import Conversation, Run
from ...agents.flow.state import State
from ...agents.flow.templates import as_text
from ...config.addresses import is_playground
from ...config.errors import SaysoError, describe
from ...config.wording import Wording, filled
from ...memory import checkpoints
from ...memory.checkpoints import (
    AttachedFile,
    Checkpoint,
    Sorted,
)
from ...memory.database import Database, StorageError
from ...memory.history.recall import Recall
from ...memory.messages import Incoming, Outgoing
from ...memory.queues.inbox import UNPROMPTED, Event
from ...memory.records import runs
from ...memory.records.runs import StoredRun
from ..approvals import draft_mode, recheck
from ..handovers import saving
from ..outbound.streaming import Pace, Preview
from ..profile import CurrentProfile, Profile
from . import debounce, remembering
from .ending import TurnResult, latest_sorted
from .feedback import buttons_for_answer
from .intake import Intake, WholeMessage
from .middleware import TooFast
from .recorder import Recorder, TurnInput

CANCEL_POLL_SECONDS = 0.25

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class InvokeResult:
    """What `invoke` gets from a turn: the state and whether the run is waiting, or else the error."""

    state: State
    is_waiting: bool = False
    error: Exception | None = None


class TurnRunner:
    """Runs turns. `on_full_window` is given a conversation after each turn that pushes another out of its window."""

    def __init__(
        self,
        database: Database,
        current_profile: CurrentProfile,
        adapters: Mapping[str, Adapter],
        recall: Recall,
        on_full_window: Callable[[str], None],
    ) -> None:
        self._database = database
        self._current_profile = current_profile
        self._adapters = adapters
        self._recall = recall
        self._on_full_window = on_full_window
        self._intake = Intake(database)
        self._running: dict[str, Run] = {}
        self._process_count = 1
        self._paces: dict[str, Pace] = {}
        self.on_failure: Callable[[Exception], None] = lambda _: None
        """Is given the error of each run that fails, once that has been saved."""
        self._awaited: dict[str, asyncio.Future[InvokeResult]] = {}

    def next_result(self, conversation: str) -> asyncio.Future[InvokeResult]:
        """A future for the result of the conversation's next turn, which `invoke` awaits."""
        result = self._awaited[conversation] = asyncio.get_running_loop().create_future()
        return result

    def awaited_in(self, conversation: str) -> asyncio.Future[InvokeResult] | None:
        """The future that an `invoke` in this conversation still awaits, if there is one."""
        result = self._awaited.get(conversation)
        return None if result is None or result.done() else result

    def end_waiting(self) -> None:
        """Give an error to each `invoke` that still waits, because the bot has stopped."""
        stopped = InvokeResult({}, error=SaysoError("The bot stopped before this turn ended."))
        for result in filter(None, map(self.awaited_in, self._awaited)):
            result.set_result(stopped)

    def share_edits_among(self, processes: int) -> None:
        """Slow down streaming edits, so that this many processes together keep within a platform's limit."""
        if self._process_count != max(processes, 1):
            self._process_count = max(processes, 1)
            self._paces = {}

    async def stop_cancelled_runs(self) -> None:
        """Stop each run of this process that has been cancelled, erased or undone. It polls until cancelled itself.

        It has to poll, because any process can cancel or erase a run in the database.
        """
        while True:
            await asyncio.sleep(CANCEL_POLL_SECONDS)
            running = dict(self._running)
            if running:
                with suppress(StorageError):
                    for run_id in await self._database.read(runs.to_stop, list(running)):
                        running[run_id].deadlines.cancel()

    async def run(self, adapter: Adapter, event: Event) -> None:
        """Run the turn for one inbox event, which is a new message or a reason to resume a run."""
        profile = self._current_profile()
        recorder = Recorder(profile)
        message = Incoming.model_validate(event.body) if event.kind == "message" else None
        writer = self._database.locking(event.lane, message.user.id if message else event.lane)
        working_indicator = nullcontext()
        if message and isinstance(adapter, CanShowWorking) and _expects_answer(profile, message):
            working_indicator = adapter.working(message)
        async with working_indicator:
            whole = None
            turn_input = "outdated"
            while turn_input == "outdated":
                if message:
                    whole = await self._intake.gather(profile, adapter, event, message)
                waited = await recheck.approvals_that_waited(self._database, profile.policies, self._adapters, event)
                turn_input = await writer.write(recorder.begin, event, whole, waited)
            if turn_input:
                invoke_result = await self._execute(profile, recorder, adapter, event, turn_input, whole)
            else:
                invoke_result = InvokeResult(
                    {}, error=SaysoError("The turn did not run: it was cancelled, paused or erased.")
                )
            awaited = self._awaited.pop(event.lane, None)
            if awaited and not awaited.done():
                awaited.set_result(invoke_result)

    async def _execute(
        self,
        profile: Profile,
        recorder: Recorder,
        adapter: Adapter,
        event: Event,
        turn_input: TurnInput,
        whole: WholeMessage | None,
    ) -> InvokeResult:
        """Run the flow, saving each step, and then save how the turn ended."""
        stored = turn_input.run
        writer = self._database.locking(stored.conversation, stored.user.id)

        may_start_over = debounce.PIECES in event.body or bool(whole and whole.is_open_ended)
        save = recorder.save_unless_undone if may_start_over else recorder.save

        async def write(steps: list[Checkpoint]) -> list[Checkpoint]:
            decisions = await writer.write_with_retry(save, stored, event.id, steps, event.kind == "resume")
            if decisions is None:
                run.deadlines.cancel()
                raise Cancelled
            return decisions

        journal = Journal(write, turn_input.steps)
        is_draft_mode = draft_mode.is_on(profile.settings, stored.place, turn_input.steps)
        known = latest_sorted(journal)
        is_uninvited = bool(known.get("is_uninvited"))
        preview = None if is_draft_mode or is_uninvited else self._preview(adapter, stored, event.id)
        recollect = partial(remembering.recollect, self._database, self._recall, profile.settings, stored, event.id)
        conversation = Conversation(
            place=stored.place,
            account=profile.settings.account_of(stored.place),
            scopes=saving.scopes_for(profile.settings, stored.user, stored.place, stored.audience),
            has_staff=bool(profile.settings.staff.channel),
            is_with_staff=turn_input.is_with_staff,
            is_uninvited=is_uninvited,
            turns=turn_input.turns,
            summary=turn_input.summary,
            awaiting=turn_input.awaiting,
            instructions=turn_input.instructions,
            unhelpful=turn_input.unhelpful,
            turn=event.id,
            images=whole.images if whole else (),
            is_resumed=turn_input.is_resumed,
            is_unprompted=UNPROMPTED in event.body,
            is_from_outside=bool(stored.is_from_outside),
            is_dry_run=is_playground(stored.place),
            recall=recollect if profile.uses_recall else None,
            preview=preview.show if preview else None,
            review=draft_mode.review if is_draft_mode else None,
        )
        run = Run(stored.state, profile.services, stored.user, stored.id, journal, conversation, saves_its_end=True)
        run.session = turn_input.session
        run.facts = turn_input.facts
        self._running[run.id] = run
        try:
            state = await run.execute(profile.flow)
            result = await _turn_result(profile, run, state, turn_input.has_notice)
            is_repeat = any(decided.get("action") == "waiting" for decided in checkpoints.DECISION.values(journal))
            invoke_result = InvokeResult(state, is_repeat)
        except Paused:
            invoke_result = InvokeResult(run.latest_state, is_waiting=True)
            result = TurnResult("waiting", wake_at=run.wake_at)
        except Exception as error:
            invoke_result = InvokeResult({}, error=error)
            result = _failure(run.wording, error)
        finally:
            del self._running[run.id]
            if preview:
                preview.stop()
        result = _completed(result, journal, known, event.id)
        if await writer.write_with_retry(recorder.end, event, stored, journal.take_unwritten(), result):
            if len(turn_input.turns) >= profile.settings.memory.window:
                self._on_full_window(stored.conversation)
            if invoke_result.error and result.error:
                self.on_failure(invoke_result.error)
        return invoke_result

    def _preview(self, adapter: Adapter, run: StoredRun, turn: int) -> Preview | None:
        """The message in which this turn's answer can be streamed, if the platform allows one."""
        if not isinstance(adapter, CanEdit) or adapter.seconds_between_edits is None or run.is_muted:
            return None
        pace = self._paces.setdefault(adapter.platform, Pace(adapter.seconds_between_edits * self._process_count))
        return Preview(self._database, adapter, pace, run, turn)


def _expects_answer(profile: Profile, message: Incoming) -> bool:
    """Whether to show that the bot is at work. With `answer: questions` it may turn out to have nothing to say."""
    if message.addressed:
        return True
    return not message.is_for_others and profile.settings.for_place(message.place).answer != "questions"


def _completed(result: TurnResult, journal: Journal, known: Sorted, turn: int) -> TurnResult:
    """Add to a result what the run's steps say: of its message, its images, and whether it has fetched a person."""
    if known.get("is_chatter") and any(
        not hit.get("is_distant") for hits in checkpoints.LOOKUP.values(journal) for hit in hits
    ):
        known = known | {"is_chatter": False}  # the documents are about it, whatever it sounds like
    is_handed_over = checkpoints.has_handed_over(journal)
    return replace(
        result,
        is_gap=result.is_gap and not (known.get("is_remark") or known.get("is_smalltalk")),
        has_no_answer=result.has_no_answer or (is_handed_over and result.outcome == "offered"),
        is_handed_over=is_handed_over,
        sorted=known,
        unseen=_unseen_images(journal, turn),
    )


def _unseen_images(journal: Journal, turn: int) -> list[AttachedFile]:
    """Return the images that came in this turn, unless a model has been shown them."""
    files = checkpoints.ATTACHED.find(journal, str(turn)) or []
    if checkpoints.IMAGES_SEEN.is_set(journal, str(turn)):
        return []
    return [file for file in files if file.get("is_image")]


async def _turn_result(profile: Profile, run: Run, state: State, has_notice: bool) -> TurnResult:
    """The result of a turn whose flow has finished. In draft mode it raises Paused until staff have decided."""
    text = "" if state.get("response") is None else as_text(state["response"])
    if not text.strip():
        last_visits = checkpoints.NODE.values(run.journal)[-1:]
        return TurnResult("done", has_refusal=any(visit.get("refused") for visit in last_visits))
    wording = run.wording
    reply = final_reply(run.journal, text)
    if has_notice and reply.outcome == "declined":  # "our documents do not cover that" would seem to take it back
        return TurnResult("done", outcome=reply.outcome, is_gap=True)
    try:
        if run.conversation.review:
            text = await run.conversation.review(run, "", text)
            reply = replace(reply, text=text, sources=sources_for(run.journal, text))
    except Refused as refusal:
        explanation = Outgoing(text=str(refusal)) if str(refusal) else None
        if refusal.reason == "draft":  # a person has been fetched
            return TurnResult("done", outcome="declined", has_refusal=True, is_gap=True)
        return TurnResult("done", explanation, has_refusal=True)
    buttons = buttons_for_answer(wording, run.id, reply.outcome, bool(profile.settings.staff.channel))
    if run.conversation.is_from_outside:  # nobody asked, so there is nothing to rate
        buttons = ()
    message = Outgoing(text=reply.text, sources=reply.sources, sources_label=wording.own_source_label, buttons=buttons)
    is_only_that = any(
        recorded.text == text for recorded in recorded_replies(run.journal)
    )  # a handler may have added to it
    has_called_tools = any(step.kind in ("tool", "tool error") for step in run.journal)
    has_no_answer = reply.outcome == "declined" or (reply.outcome == "unavailable" and not has_called_tools)
    is_gap = reply.is_gap or reply.outcome == "declined"
    return TurnResult(
        "done", message, outcome=reply.outcome, is_gap=is_gap, has_no_answer=has_no_answer and is_only_that
    )


def _failure(wording: Wording, error: Exception) -> TurnResult:
    """The result of a turn whose flow has raised this error."""
    cause = error.cause if isinstance(error, NodeFailed) else error
    if isinstance(cause, TooFast):  # no alert, or a flood of messages would become a flood for staff
        return TurnResult("failed", reason=str(cause))
    if isinstance(cause, TooManyToolCalls):
        return TurnResult("failed", reason=filled(wording.too_many_calls, limit=cause.limit), error=describe(error))
    if not isinstance(cause, SaysoError):
        log.debug("The traceback of the failure below", exc_info=cause)
    return TurnResult("failed", error=describe(error))
