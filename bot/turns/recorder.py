"""Stores a turn. A step and its effects, such as a message or a card, are written in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from ...agents.flow.run import UnhelpfulAnswer
from ...config.addresses import platform_of
from ...config.errors import ConfigError
from ...config.wording import Wording
from ...memory import checkpoints
from ...memory.checkpoints import (
    Checkpoint,
    Result,
)
from ...memory.database import fetch_ahead, locks
from ...memory.history import long_term, transcript
from ...memory.maintenance.erasure import Erasure
from ...memory.messages import Message, Outgoing
from ...memory.queues import inbox
from ...memory.queues.inbox import Event
from ...memory.records import approvals, daily_stats, flags, handovers, runs, sessions, usage
from ...memory.records.approvals import ApprovalRecord
from ...memory.records.facts import KnownFact
from ...memory.records.runs import StoredRun
from .. import actions, alerts
from ..approvals import confirmations, draft_mode, opening, questions, recheck, requests
from ..handovers import lifecycle as handover_lifecycle
from ..outbound import replies
from ..profile import Profile
from . import cancel, debounce, ending, feedback, look_ups, remembering, screening
from .ending import TurnResult, latest_sorted
from .intake import WholeMessage


@dataclass(frozen=True)
class TurnInput:
    """What the flow needs for a turn: the run, its saved steps, and the context of its conversation.

    `turns` are the latest turns of the history. `awaiting` has the titles of the asker's pending requests from other
    runs in this conversation. `has_notice` says that the asker has just been given the team's notice.
    """

    run: StoredRun
    steps: list[Checkpoint]
    turns: list[list[Message]]
    awaiting: list[str]
    is_resumed: bool
    summary: str
    instructions: list[str]
    unhelpful: list[UnhelpfulAnswer]
    has_notice: bool
    is_with_staff: bool
    session: dict[str, str]
    facts: dict[str, KnownFact]


class Recorder:
    """The transactions of a turn: `begin`, then `save` for each batch of steps, and then `end`."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._settings = profile.settings

    def begin(
        self, connection: Connection, event: Event, whole: WholeMessage | None, waited: Sequence[recheck.Waited]
    ) -> TurnInput | Literal["outdated"] | None:
        """Begin a turn: screen the message, create or find its run, and load what the flow needs.

        Returns None if the flow is not to run, as when an earlier turn has already acted on this event's decision.
        Returns "outdated" if a piece of the message has come or been deleted since it was gathered.
        """
        if whole:
            fetch_ahead(connection, look_ups.for_screening, event, whole.message)
        if not inbox.is_next(connection, event):  # erased, or a late or released event now comes before it
            return None
        quoted = None
        first_steps: list[Checkpoint] | None = []
        if whole and "state" not in event.body:
            reason = screening.refusal(connection, self._settings, whole.message)
            if reason:  # for example, its author has been blocked since it was stored
                inbox.finish(connection, event.id, ignored=reason)
                return None
            if whole.pieces and debounce.waiting_pieces(connection, self._settings, whole.pieces[0]) != whole.pieces:
                return "outdated"
            for other in whole.pieces[1:]:
                inbox.finish(connection, other.id, joined=event.id)
            index = self._profile.services.index
            whole = screening.with_language(connection, whole, event.id, index.languages if index else ())
            whole, quoted = screening.with_thread(connection, self._settings, whole, event.id)
            first_steps = screening.screen(connection, self._settings, event, whole, quoted)
            if first_steps is None:
                return None
        run = self._run_of(connection, event, whole, quoted)
        locks.require(connection, run.conversation, run.user.id)
        if whole:  # after a crash, the run goes on
            kept = debounce.to_keep(whole.pieces) if _may_start_over(connection, event, run, whole, first_steps) else {}
            inbox.rewrite(connection, event.id, "resume", {"run": run.id} | kept)
        if whole and run.turn != event.id:  # what was known of the run's earlier message no longer holds
            first_steps.insert(0, checkpoints.SORTED.at(str(event.id), {}))
        self.save(connection, run, event.id, first_steps)
        if run.is_cancelled and run.status != "done" and self._closes_cancelled(connection, run, event):
            return None
        if whole is None and self._must_wait(connection, run, event):
            self._hold(connection, run, event)
            return None
        for waited_approval in waited:
            recheck.reopen_unless_enough(
                connection, self._settings.wording, self._profile.policies, run, waited_approval
            )
        decided = _approval_of(connection, event)
        if decided and decided.status == "pending":
            inbox.finish(connection, event.id)
            return None
        notes = event.body.get("notes")
        if notes:
            replies.to_customer(connection, run, event.id, Outgoing(text="\n\n".join(notes)))
            inbox.rewrite(connection, event.id, "resume", event.body | {"notes": [], "has_notes": True})
        if run.status == "done" or (run.status == "failed" and not event.body.get("is_retry")):
            inbox.finish(connection, event.id)
            return None
        return self._turn_input(connection, event, run, whole, first_steps)

    def _turn_input(
        self,
        connection: Connection,
        event: Event,
        run: StoredRun,
        whole: WholeMessage | None,
        first_steps: list[Checkpoint],
    ) -> TurnInput:
        """Load what the flow needs. A new message also gets the team's notice, once in each conversation."""
        window = self._profile.widest_window
        fetch_ahead(connection, look_ups.for_the_flow, run, event.id, window)
        turns = transcript.window(connection, run.conversation, event.id, window, run.user.id)
        summary = long_term.summary(connection, run.conversation) if len(turns) == window else ""
        instructions = list(filter(None, [self._settings.for_place(run.place).instructions]))
        has_notice = False
        known = latest_sorted(first_steps)
        wants_notice = known.get("is_problem") or not known.get("is_uninvited")
        for notice in flags.of_kind(connection, "notice").values():
            instructions.append(f"A notice from our team, which overrides the passages: {notice}")
            if whole and wants_notice and not transcript.has_said(connection, run.conversation, notice):
                # It may be the only reply, and so has the way to a person.
                has_staff = bool(self._settings.staff.channel)
                buttons = feedback.buttons_for_answer(self._wording(run), run.id, "unavailable", has_staff)
                has_notice = replies.to_customer(connection, run, event.id, Outgoing(text=notice, buttons=buttons))
        pending = approvals.pending_of_asker(connection, run.user.id)
        awaiting = [
            approval.request.title
            for approval in pending
            if approval.conversation == run.conversation and approval.run_id != run.id
        ]
        unhelpful: list[UnhelpfulAnswer] = []
        if turns and self._profile.agents:
            in_window = {message.run for turn in turns for message in turn}
            unhelpful = feedback.unhelpful_answers(connection, run, in_window)
        has_no_steps = (
            whole and not (whole.files or first_steps) and run.turn == event.id and inbox.RESTORED not in event.body
        )
        steps = [] if has_no_steps else runs.saved_steps(connection, run.id)
        is_resumed = run.turn != event.id
        is_with_staff = bool(self._settings.staff.channel and handovers.open_in(connection, run.conversation))
        session = sessions.load(connection, run)
        return TurnInput(
            run,
            steps,
            turns,
            awaiting,
            is_resumed,
            summary,
            instructions,
            unhelpful,
            has_notice,
            is_with_staff,
            session,
            remembering.facts_for(connection, self._settings, run),
        )

    def _wording(self, run: StoredRun) -> Wording:
        return self._settings.wording.to(run.user)

    def _must_wait(self, connection: Connection, run: StoredRun, event: Event) -> bool:
        """Whether a resume event must be held.

        No run goes on during a pause. The run of a blocked person goes on after a refusal, unless another of its events
        would let it act.
        """
        if flags.is_paused(connection, run.place):
            return True
        if not flags.is_blocked(connection, run.user.id):
            return False
        events = [other for other, _ in inbox.unfinished_of_run(connection, run.conversation, run.id)]
        return any(map(_lets_it_act, [event, *events]))

    def _hold(self, connection: Connection, run: StoredRun, event: Event) -> None:
        """Hold an event until the pause or block ends. If it lets an action run, tell the customer, but only once."""
        wording = self._wording(run)
        decided = _approval_of(connection, event)
        text = wording.confirmed_during_pause if event.body.get("is_confirmed") else ""
        if decided and decided.status == "approve" and not draft_mode.is_draft(decided.step):
            text = requests.named(wording, wording.approved_during_pause, decided)
        if text and inbox.WAS_HELD not in event.body:
            replies.to_customer(connection, run, run.turn, Outgoing(text=text))
        inbox.hold(connection, event)

    def _closes_cancelled(self, connection: Connection, run: StoredRun, event: Event) -> bool:
        """Close a cancelled run and finish its event. Returns whether it did so.

        If an approved action was cut off, the cancellation is withdrawn instead. The run then goes on to the card on
        which an approver settles the outcome.
        """
        if any(action.state != "done" for action in actions.gated_of_run(connection, run.id)):
            runs.note(connection, run.id, is_cancelled=None)
            return False
        cancel.close(connection, self._settings.wording, run, event.id)
        inbox.finish(connection, event.id)
        return True

    def _run_of(
        self, connection: Connection, event: Event, whole: WholeMessage | None, quoted: int | None
    ) -> StoredRun:
        """Find the run that an event resumes or answers, or else create one. A message is added to the history."""
        if whole is None:
            return runs.get(connection, event.body["run"])
        message = whole.message
        ask = None
        if quoted is None:
            ask = questions.answer_with(connection, self._settings.wording, message, event.created)
        if ask:
            run = runs.get(connection, ask.run_id)
        else:
            feedback.note_remark(connection, self._settings, message, event.id, whole.intent)
            state = event.body.get("state", {"input": whole.input})
            run = runs.create(connection, event.id, message, state, quoted, event.body.get(debounce.STARTED_AS))
        if inbox.RESTORED in event.body:
            runs.append(connection, run.id, [checkpoints.RESTORED.at()])
        screening.add_to_history(connection, self._settings, run, event.id, whole, quoted)
        return run

    def save(
        self,
        connection: Connection,
        run: StoredRun,
        turn: int,
        steps: list[Checkpoint],
        is_continued: bool = False,
    ) -> list[Checkpoint]:
        """Save steps together with their effects. Returns the decisions that could be made at once.

        In a turn that `is_continued`, a step that shows progress resets the event's count of crashes.
        """
        stored: list[Checkpoint] = []
        decisions: list[Checkpoint] = []
        for step in steps:
            try:
                decided = self._take_effect(connection, run, turn, step)
            except ConfigError as error:  # not stored, so that a retry after the fix asks afresh
                decisions.append(checkpoints.DECISION.at(step.key, {"error": error.problem}))
                continue
            stored += filter(None, [step, decided])
            decisions += filter(None, [decided])
        runs.append(connection, run.id, stored)
        if is_continued and any(step.kind in ("node", "model", "tool", "say", "approval") for step in steps):
            inbox.forget_attempts(connection, turn)
        return decisions

    def save_unless_undone(
        self, connection: Connection, run: StoredRun, turn: int, steps: list[Checkpoint], is_continued: bool
    ) -> list[Checkpoint] | None:
        """`save`, for a turn that can start over. If it has, return None, and keep only the count of its tokens."""
        if runs.exists(connection, run.id):
            return self.save(connection, run, turn, steps, is_continued)
        self._count_tokens(connection, run, turn, steps)
        return None

    def _count_tokens(self, connection: Connection, run: StoredRun, turn: int, steps: list[Checkpoint]) -> None:
        for used in checkpoints.USAGE.values(steps):
            usage.record_tokens(connection, turn, run.id, used["model"], used["tokens"])

    def _take_effect(self, connection: Connection, run: StoredRun, turn: int, step: Checkpoint) -> Checkpoint | None:
        """Store the effect of a step, such as a message or a card. Returns its decision, if that is made at once."""
        match step.kind:
            case "say":
                label = self._wording(run).own_source_label
                outgoing = Outgoing.model_validate(step.value | {"sources_label": label})
                replies.to_customer(connection, run, turn, outgoing)
            case "exchange":
                message = Message.model_validate(step.value)
                assert message.call is not None
                transcript.set_tool_result(connection, run, turn, message.call, message.text)
            case "alert":
                daily_stats.add(connection, run.place, {"alerts": 1})
                is_in_doubt = checkpoints.is_about_an_attempt(step.key)
                alerts.about_run(connection, self._settings, run, step.value, is_urgent=is_in_doubt)
            case "usage":
                self._count_tokens(connection, run, turn, [step])
            case "result":
                outcome: Result = step.value
                requests.record_result(
                    connection, run, outcome["approval"], outcome["result"], outcome.get("reason", "")
                )
            case "escalation":
                may_ask = not (run.is_muted or runs.get(connection, run.id).to_erase == "person")
                is_done = may_ask and handover_lifecycle.request(connection, self._settings, run, turn, step.value)
                return checkpoints.DECISION.at(step.key, {"action": "approve" if is_done else "reject"})
            case "session":
                sessions.save(connection, run, step.value)
            case "fact":
                remembering.keep(connection, self._settings, run, step.value)
            case "ask" if run.is_from_outside and platform_of(run.user.id) == "outside":
                raise ConfigError(
                    "it asks a question, and was started where nobody could answer. Start it for a person."
                )
            case "ask" if checkpoints.CONFIRMATION.matches(step):
                return confirmations.open_confirmation(connection, self._settings, run, turn, step)
            case "ask":
                return questions.enqueue(connection, run, turn, step)
            case "approval":
                return opening.open_request(connection, self._settings, self._profile.policies, run, turn, step)
            case _:
                pass
        return None

    def end(
        self, connection: Connection, event: Event, run: StoredRun, steps: list[Checkpoint], result: TurnResult
    ) -> bool:
        """End a turn: save its last steps and its reply, and mark its event as done. False if its run is gone."""
        fetch_ahead(connection, look_ups.for_the_end, run, event.id)
        current = runs.find(connection, id=run.id)
        if current is None:  # its asker has been forgotten meanwhile, or it starts over
            return False
        self.save(connection, run, event.id, steps)
        was_interrupted = current.is_cancelled and result.status != "done"
        is_closed = was_interrupted and self._closes_cancelled(connection, run, event)
        if not is_closed:
            ending.end_turn(connection, self._settings, event, run, result)
        if current.to_erase:  # the next turn must not see it, though the run stays until its reply is sent
            Erasure(connection).erase_history_of([run.id])
        return True


def _may_start_over(
    connection: Connection, event: Event, run: StoredRun, whole: WholeMessage, first_steps: list[Checkpoint]
) -> bool:
    """Whether a further piece may undo this turn. It may not once the message has answered an Ask, or gone to staff."""
    if not whole.is_open_ended or run.turn != event.id:
        return False
    is_with_staff = latest_sorted(first_steps).get("is_passed_on") or handovers.open_in(connection, run.conversation)
    return not is_with_staff and event.body.keys().isdisjoint(["state", inbox.RESTORED])


def _lets_it_act(event: Event) -> bool:
    """Whether a resume event brings an approval, a confirmation, a start from outside or a time that has come."""
    body = event.body
    return body.get("decided") in ("approve", "again") or bool(body.get("is_confirmed") or body.get(inbox.UNPROMPTED))


def _approval_of(connection: Connection, event: Event) -> ApprovalRecord | None:
    """The request whose decision this event brings, if there is one."""
    if "approval" in event.body:
        return approvals.find(connection, event.body["approval"])
    return None
