"""Stores a turn. A step and its effects, such as a message or a card, are written in one transaction."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from ..config import wording
from ..config.errors import ConfigError
from ..memory import approvals, history, inbox, past, runs, switches, usage
from ..memory.inbox import Event
from ..memory.messages import Incoming, Message, Outgoing
from ..memory.runs import Checkpoint, Status, StoredRun
from . import asking, speech
from .approvals import requests
from .desk import gathering, intake

if TYPE_CHECKING:
    from .bot import Bot


@dataclass(frozen=True)
class Opening:
    run: StoredRun
    steps: list[Checkpoint]
    turns: list[list[Message]]
    awaiting: list[str]
    is_resumed: bool
    summary: str
    instructions: list[str]


@dataclass(frozen=True)
class Ending:
    status: Status
    reply: Outgoing | None = None
    error: str | None = None
    outcome: str | None = None


class Recorder:
    def __init__(self, bot: "Bot") -> None:
        self._bot = bot
        self._settings = bot.settings

    def begin(
        self, connection: Connection, event: Event, message: Incoming | None, earlier: Sequence[Incoming]
    ) -> Opening | None:
        """None if there is nothing left to do, as when one turn took up two decisions."""
        if not inbox.is_pending(connection, event.id):  # erased, or an earlier message has been put before it
            return None
        if message and "state" not in event.body:
            message = gathering.joined(connection, self._settings, event, message) if self.gathers(message) else message
            message = intake.with_thread(connection, message, earlier)
            if intake.diverts(connection, self._settings, event, message):
                return None
        run = self._run_of(connection, event, message)
        if message is None and switches.is_paused(connection, run.place):
            inbox.hold(connection, event.id)
            return None
        if notes := event.body.get("notes"):
            speech.tell(connection, run, event.id, Outgoing(text="\n\n".join(notes)))
            inbox.rewrite(connection, event.id, "resume", event.body | {"notes": [], "has_notes": True})
        if run.status == "done" or (run.status == "failed" and not event.body.get("is_retry")):
            inbox.finish(connection, event.id)
            return None
        window = self._bot.widest_window
        turns = history.window(connection, run.conversation, event.id, window, run.user.id)
        summary = past.summary(connection, run.conversation) if len(turns) == window else ""
        instructions = list(filter(None, [self._settings.for_place(run.place).instructions]))
        for notice in switches.of_kind(connection, "notice").values():
            instructions.append(f"A notice from our team, which overrides the passages: {notice}")
            if message and not history.has_said(connection, run.conversation, notice):
                speech.tell(connection, run, event.id, Outgoing(text=notice))
        pending = approvals.pending_of_asker(connection, run.user.id)
        awaiting = [a.request.title for a in pending if a.conversation == run.conversation and a.run_id != run.id]
        steps = [] if message and run.turn == event.id else runs.saved_steps(connection, run.id)
        return Opening(run, steps, turns, awaiting, run.turn != event.id, summary, instructions)

    def gathers(self, message: Incoming) -> bool:
        """A flow of one's own may want each message by itself, and in the terminal one waits for the answer."""
        return bool(self._settings.gather and message.sent and self._bot.is_one_agent)

    def _run_of(self, connection: Connection, event: Event, message: Incoming | None) -> StoredRun:
        if message is None:
            return runs.get(connection, event.body["run"])
        if ask := asking.answer_with(connection, message, event.created):
            run = runs.get(connection, ask.run_id)
        else:
            run = runs.create(connection, event.id, message, event.body.get("state", {"input": message.text}))
        history.add(connection, run, event.id, Message(role="user", text=message.text))
        inbox.rewrite(connection, event.id, "resume", {"run": run.id})  # after a crash, the run goes on
        return run

    def save(
        self,
        connection: Connection,
        run: StoredRun,
        turn: int,
        steps: list[Checkpoint],
        is_taken_up_again: bool = False,
    ) -> list[Checkpoint]:
        """Returns the decisions that could be made at once."""
        stored: list[Checkpoint] = []
        decisions: list[Checkpoint] = []
        for step in steps:
            try:
                decided = self._take_effect(connection, run, turn, step)
            except ConfigError as error:  # not stored, so that a retry after the fix asks afresh
                decisions.append(runs.decision(step.key, {"error": error.problem}))
                continue
            stored += filter(None, [step, decided])
            decisions += filter(None, [decided])
        runs.append(connection, run.id, stored)
        if is_taken_up_again and any(step.kind in ("node", "model", "tool", "say", "approval") for step in steps):
            inbox.forget_attempts(connection, turn)
        return decisions

    def _take_effect(self, connection: Connection, run: StoredRun, turn: int, step: Checkpoint) -> Checkpoint | None:
        match step.kind:
            case "say":
                speech.tell(connection, run, turn, Outgoing.model_validate(step.value))
            case "exchange":
                message = Message.model_validate(step.value)
                assert message.call is not None
                history.set_tool_result(connection, run, turn, message.call, message.text)
            case "alert":
                speech.alert(
                    connection,
                    self._settings,
                    run.conversation,
                    f"{step.value}\nAsked by: {run.user.label}",
                    run.user.id,
                )
            case "usage":
                usage.record_tokens(connection, turn, run.id, step.value["model"], step.value["tokens"])
            case "result":
                requests.record_result(connection, run, step.value["approval"], step.value["result"])
            case "ask":
                return asking.enqueue(connection, run, turn, step)
            case "approval":
                return requests.open_request(connection, self._bot.policies, run, turn, step)
            case _:
                pass
        return None

    def end(
        self, connection: Connection, event: Event, run: StoredRun, steps: list[Checkpoint], ending: Ending
    ) -> None:
        if not runs.exists(connection, run.id):  # its asker has been forgotten meanwhile
            return
        self.save(connection, run, event.id, steps)
        reply, decided = ending.reply, event.body.get("decided")
        notes = bool(event.body.get("notes") or event.body.get("has_notes"))
        if reply is None and history.count_spoken(connection, run.conversation, event.id) <= notes:
            if decided:
                rest = f" {wording.MORE_TO_COME}" if ending.status == "waiting" else ""
                reply = Outgoing(text=wording.DECISIONS[decided] + rest)
            elif asking.is_held_up(connection, run):
                reply = Outgoing(text=wording.ONE_AT_A_TIME)
        outcome = ending.outcome if speech.conclude(connection, run, event.id, reply) else "with staff"
        outcome = outcome or ("replied" if ending.status == "done" else ending.status)
        runs.note(
            connection,
            run.id,
            outcome=outcome,
            seconds=time.time() - event.created,
            status=ending.status,
            error=ending.error,
            is_gap=outcome == "declined",
        )
        if ending.status == "failed":
            requests.void(connection, run)
            asking.void(connection, run)
        if ending.error:
            requests.record_result(connection, run, None, f"the run failed: {ending.error}")
            text = f"Run {run.id} failed. {ending.error}\nAsked by: {run.user.label}"
            speech.alert(connection, self._settings, run.conversation, text, run.user.id)
        asking.show_next(connection, run.conversation, event.id)
        inbox.finish(connection, event.id)
