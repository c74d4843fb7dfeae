"""The life of an Ask. A conversation shows one at a time."""

from collections.abc import Collection

from sqlalchemy import Connection

from ...config.wording import Wording
from ...memory import checkpoints
from ...memory.checkpoints import (
    Checkpoint,
)
from ...memory.history import transcript
from ...memory.messages import Button, ButtonId, ButtonPress, Incoming, Message, Outgoing
from ...memory.queues import inbox, outbox
from ...memory.records import asks, flags, handovers, runs
from ...memory.records.asks import Question, StoredAsk
from ...memory.records.runs import StoredRun
from ..outbound import replies


def enqueue(connection: Connection, run: StoredRun, turn: int, step: Checkpoint) -> Checkpoint | None:
    """Returns a decision instead, if a message that was none of the choices has led to the same question."""
    question = Question.model_validate(step.value)
    own = [ask for ask in asks.unanswered(connection, run.conversation) if ask.asker_id == run.user.id]
    if question.choices and any(ask.question == question for ask in own):
        return checkpoints.DECISION.at(step.key, {"action": "waiting"})
    if run.is_muted or handovers.silencing(connection, run.conversation):
        replies.to_customer(connection, run, turn, Outgoing(text=question.text))
        return checkpoints.DECISION.at(step.key, {"action": "dropped"})
    asks.enqueue(connection, run, step.key, question)
    show_next(connection, run.conversation, turn)
    return None


def is_held_up(connection: Connection, run: StoredRun) -> bool:
    """Whether this run's question waits behind that of another run."""
    waiting = [ask.run_id for ask in asks.unanswered(connection, run.conversation)]
    return run.id in waiting[1:] and waiting[0] != run.id


def show_next(connection: Connection, conversation: str, turn: int) -> None:
    first = next(iter(asks.unanswered(connection, conversation)), None)
    if first is None or first.status != "queued":
        return
    if handovers.silencing(connection, conversation):  # it would never be shown, so nothing may answer it
        asks.drop(connection, first)
    else:
        asks.mark_open(connection, first)
        question = Outgoing(text=first.question.text, buttons=_buttons(first))
        replies.to_customer(connection, runs.get(connection, first.run_id), turn, question, first.id)


def _buttons(ask: StoredAsk) -> tuple[Button, ...]:
    """A button's choice is its position."""
    return tuple(
        Button(label=label, id=str(ButtonId(ask.id, str(at)))) for at, label in enumerate(ask.question.choices)
    )


def _open_for(connection: Connection, message: Incoming, sent_at: float) -> StoredAsk | None:
    ask = next(iter(asks.unanswered(connection, message.conversation)), None)
    if ask and ask.is_open_at(sent_at) and ask.asker_id == message.user.id:
        return ask
    return None


def _answer_in(ask: StoredAsk, text: str) -> str | None:
    by_spelling = {_spelling(choice): choice for choice in ask.question.choices}
    return by_spelling.get(_spelling(text)) if by_spelling else text


def question_answered_by(connection: Connection, message: Incoming, sent_at: float) -> Question | None:
    ask = _open_for(connection, message, sent_at)
    if ask and _answer_in(ask, message.text) is not None:
        return ask.question
    return None


def answer_with(connection: Connection, wording: Wording, message: Incoming, sent_at: float) -> StoredAsk | None:
    """The Ask that this message has answered, if it answers one."""
    ask = _open_for(connection, message, sent_at)
    answer = ask and _answer_in(ask, message.text)
    if ask is None or answer is None:
        return None
    _close(connection, wording, ask, answer)
    return ask


def _spelling(text: str) -> str:
    return text.strip().rstrip(".!").casefold()


def press(connection: Connection, wording: Wording, ask: StoredAsk, press: ButtonPress, pressed_at: float) -> None:
    choices = {button.id: button.label for button in _buttons(ask)}
    if flags.is_blocked(connection, press.user.id):
        return
    if press.user.id != ask.asker_id:
        outbox.answer_privately(connection, press, wording.not_your_question)
    elif not ask.is_open_at(pressed_at) or press.button not in choices:
        outbox.answer_privately(connection, press, wording.question_closed)
    else:
        _close(connection, wording, ask, choices[press.button])
        turn = inbox.add_resume(connection, ask.conversation, ask.run_id)
        transcript.add(
            connection,
            runs.get(connection, ask.run_id),
            turn,
            Message(role="user", text=choices[press.button]),
        )


def expire(connection: Connection, wording: Wording, platforms: Collection[str]) -> None:
    for ask in asks.overdue(connection, platforms):
        _expire(connection, wording, ask)


def expire_all(connection: Connection, wording: Wording, run: StoredRun) -> None:
    for ask in asks.unanswered_of(connection, run):
        _expire(connection, wording, ask)


def _expire(connection: Connection, wording: Wording, ask: StoredAsk) -> None:
    _close(connection, wording, ask, None)
    inbox.add_resume(connection, ask.conversation, ask.run_id)


def void(connection: Connection, wording: Wording, run: StoredRun) -> None:
    for ask in asks.unanswered_of(connection, run):
        _close(connection, wording, ask, None)
        runs.append(
            connection, run.id, [checkpoints.void(key) for key in (ask.step, checkpoints.DECISION.key(ask.step))]
        )


def _close(connection: Connection, wording: Wording, ask: StoredAsk, answer: str | None) -> None:
    asks.close(connection, ask.id)
    runs.append(
        connection, ask.run_id, [checkpoints.DECISION.at(ask.step, {} if answer is None else {"answer": answer})]
    )
    if ask.question.choices and ask.status == "open":
        closed = Outgoing(text=ask.question.text, status=wording.question_closed if answer is None else answer)
        run = runs.get(connection, ask.run_id)
        outbox.edit(connection, run.place, ask.id, closed, run.owner)
