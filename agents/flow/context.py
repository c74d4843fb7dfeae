"""`ctx`: what a node, a tool or a hook is given."""

import asyncio
import copy
import hashlib
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, NoReturn, Self, get_args

from typing_extensions import TypeVar

from ...config.schema.graph import AskSettings
from ...config.schema.staff import Account
from ...config.schema.validation import validated
from ...config.unicode import well_formed
from ...config.wording import Wording
from ...memory import checkpoints
from ...memory.checkpoints import (
    Checkpoint,
    Decision,
    Escalation,
    Format,
    Said,
)
from ...memory.messages import Message, Priority, ToolCall, User
from . import threads, waiting
from .errors import FlowError, Paused
from .facts import Facts
from .hooks import around
from .reply import sources_for
from .scope import Scope
from .session import SessionCopy
from .state import Encoded, State, decode, encode_storable

if TYPE_CHECKING:
    from ..models.calls import ModelCalls
    from ..models.model import ModelRequest
    from ..retrieval import Knowledge
    from ..tools.calls import ToolCalls
    from .run import Run

T = TypeVar("T")
Deps = TypeVar("Deps", default=Any, covariant=True)

current: ContextVar["Context | None"] = ContextVar("current", default=None)


class Activity:
    """The steps that are running in one attempt at a node, and whether that attempt has paused or is over."""

    paused = over = False

    def __init__(self) -> None:
        self.tasks: set[asyncio.Task[Any]] = set()
        self.cut_off: list[Callable[[str], Awaitable[Any]]] = []
        """A function for each cancelled `once` step, which takes the reason and reports the outcome as unknown."""


class Context(Generic[Deps]):
    """Gives a node, a tool or a hook the state, the asker, the model, the tools and the documents.

    Write `Context[Shop]` to give `ctx.deps` the type `Shop`.
    """

    request: "ModelRequest"
    """In a `model` hook: the prompt and tools about to be sent."""
    model_name: str
    call: ToolCall
    """In a `tool` hook: the call about to be made."""
    query: str
    """In a `retrieval` hook: what is searched for."""

    def __init__(self, run: "Run", scope: Scope, path: str, given: Encoded, visits: Iterator[int]) -> None:
        self.run = run
        self.scope = scope
        self.path = path
        self.given = given
        self.visits = visits
        """A counter shared by all the visits that count towards one `nodes_per_run` limit."""
        self.activity = Activity()
        self.session_copy = SessionCopy(run, path)
        self._state = decode(given)
        self._steps: dict[str, int] = {}

    @property
    def state(self) -> State:
        """The run's values, as a dict of JSON values. Each turn starts with only `input`."""
        return self._state

    @state.setter
    def state(self, state: State) -> None:
        replacement = dict(state)  # in place, because hooks and tools share the node's dict
        self._state.clear()
        self._state.update(replacement)

    @property
    def session(self) -> State:
        """A dict of JSON values for this person in this conversation. It is saved with each step, and lasts."""
        return self.session_copy.values

    @property
    def facts(self) -> MutableMapping[str, str]:
        """What this person has said that will matter again, as text by topic. It holds what may be shown here."""
        return Facts(self)

    @property
    def deps(self) -> Deps:
        """The application's own objects, as they were given to the bot or the flow."""
        deps = self.run.services.deps
        if deps is None:
            raise FlowError("it reads ctx.deps, and there are none. Give deps to the Bot, the config or flow.run.")
        return deps

    @property
    def user(self) -> User:
        """Who is asking, as the platform says."""
        return self.run.user

    @property
    def place(self) -> str:
        """The id of this thread or direct message, to which `bot.send` can write later."""
        return self.run.conversation.place

    @property
    def account(self) -> Account | None:
        """The company whose channel this is, with its `name`, `owner` and `notes`. None anywhere else."""
        return self.run.conversation.account

    @property
    def history(self) -> list[Message]:
        """The messages of the conversation's latest turns, oldest first."""
        return self.run.window(self.run.services.window)

    @property
    def wording(self) -> Wording:
        return self.run.wording

    @property
    def node(self) -> str:
        """The node's name, after those of the flows around it: `refunds/review`."""
        return "/".join(self.scope.names)

    @property
    def params(self) -> dict[str, Any]:
        """The node's `params`, with those of the flows around it."""
        return copy.deepcopy(dict(self.scope.params))

    @property
    def key(self) -> str:
        """An idempotency key for this step.

        It is the same on a retry or a resume, and different for each visit, tool call and batch item.
        """
        return hashlib.sha256(f"{self.run.id}{self.path}".encode()).hexdigest()[:32]

    @property
    def model(self) -> "ModelCalls":
        """Calls the bot's model."""
        from ..models.calls import ModelCalls

        return ModelCalls(self, self.run.services.model)

    @property
    def tools(self) -> "ToolCalls":
        """Lists and calls this node's tools."""
        from ..tools.calls import ToolCalls

        return ToolCalls(self)

    @property
    def knowledge(self) -> "Knowledge":
        """Searches the documents."""
        from ..retrieval import Knowledge

        return Knowledge(self)

    def say(self, text: object) -> Coroutine[Any, Any, None]:
        """Send a message to the asker at once. Under a Judge or in draft mode, it is held until it is accepted."""

        async def say(key: str) -> None:
            if self.scope.is_candidate:
                await self.say_at(checkpoints.HELD, key, str(text))
            elif self.run.journal.get(key) is None:
                reviewed = await self.reviewed(key, str(text))
                await self.say_at(checkpoints.SAY, key, reviewed)

        return self.step("say", say)

    def say_fixed(self, text: str) -> Coroutine[Any, Any, None]:
        """Send a message like `say`, for text that no model can have had a part in. Draft mode does not hold it."""
        sort = checkpoints.HELD if self.scope.is_candidate else checkpoints.SAY
        return self.step("say", lambda key: self.say_at(sort, key, text))

    async def reviewed(self, key: str, text: str) -> str:
        """Return the text that may be sent. In draft mode this waits for staff, and includes their edits."""
        if self.run.conversation.review is None or not text.strip():
            return text
        return await self._noting_pause(self.run.conversation.review(self.run, key, text))

    def ask(self, text: str, choices: Sequence[str] = (), timeout: float | str = "1h") -> Coroutine[Any, Any, str]:
        """Put a question to the asker, and return their next message, or their choice. Raises Refused at the timeout.

        The run pauses meanwhile. The function that asks then starts again from its top, and gets the answer here.
        """
        settings = validated(AskSettings, {"text": well_formed(text), "choices": choices, "timeout": timeout})

        async def ask(step_key: str) -> str:
            waiting.require_safe_to_pause()
            key = waiting.key_for_question(self, step_key, [settings.text, *settings.choices])
            shown = settings.text if self.run.journal.get(key) else await self.reviewed(key, settings.text)
            return await waiting.answer_to(self, key, shown, settings.choices, settings.timeout)

        asking = self.step("ask", ask)  # in a plain function, this is the answer already
        return waiting.PendingAnswer(asking) if asyncio.iscoroutine(asking) else asking

    def wait(self, when: waiting.When) -> Coroutine[Any, Any, None]:
        """Pause the run for a duration such as `"2d"`, or until a datetime. The function then starts again."""
        return self.step("wait", lambda key: waiting.wait_until(self, key, when))

    def escalate(self, reason: str, summary: str = "", priority: Priority = "normal") -> Coroutine[Any, Any, bool]:
        """Hand the conversation over to staff. sayso tells the customer so, and the run goes on.

        Returns False if the customer is blocked, or is over `limits.open_handovers`.
        """
        if priority not in get_args(Priority):
            raise FlowError(f'the priority of ctx.escalate is "normal" or "urgent", and not {priority!r}.')
        escalation = Escalation(
            cause="the bot asks for a person",
            priority=priority,
            reason=well_formed(str(reason)),
            summary=well_formed(str(summary)),
        )
        return self.step("escalation", lambda key: self.run.hand_over(key, escalation))

    def trigger(self, name: str) -> Coroutine[Any, Any, Any]:
        """Fire the hooks of this name, and return what the outermost returns."""
        return self.step("trigger", lambda key: around(self, name, key, lambda _: asyncio.sleep(0)))

    def remember(self, sort: Format[T], work: Callable[[], Awaitable[T]]) -> Coroutine[Any, Any, T]:
        """Run `work` as a saved step. On a replay, its saved result is returned and it does not run again."""

        async def recall_or_work(key: str) -> T:
            saved = sort.find(self.run.journal, key)
            if saved is None:
                saved = await work()
                self.run.journal.note(sort.at(key, saved))
            return copy.deepcopy(saved)

        return self.step(sort.kind, recall_or_work)

    async def say_at(self, sort: Format[Said], key: str, text: str) -> None:
        """Save a message under this key, unless it is blank or has been saved already."""
        journal = self.run.journal
        if text.strip() and journal.get(sort.key(key)) is None:
            sources = [source.stored() for source in sources_for(journal, text)]
            await journal.save(sort.at(key, {"text": text, "sources": sources}))

    async def wait_for_person(self, asked: Checkpoint) -> Decision:
        """Pause the run until a person has answered this question or request, and return their decision."""
        decided = await self._noting_pause(self.run.journal.wait_for_person(asked))
        self.session_copy.refresh(f"{asked.key}!resumed")
        return decided

    def pause(self) -> NoReturn:
        """Stop the node here. It starts again when the run is resumed."""
        self.activity.paused = True
        raise Paused

    async def _noting_pause(self, decision: Awaitable[T]) -> T:
        """Await a decision and record any pause, so that a handler that catches it still cannot finish its node."""
        try:
            return await decision
        except Paused:
            self.activity.paused = True
            raise

    def step(self, kind: str, work: Callable[[str], Coroutine[Any, Any, T]]) -> Coroutine[Any, Any, T]:
        """Run `work` as a step of this node, and keep track of it while it runs.

        `work` is given the step's journal key. Steps of one kind are numbered in the order of the calls.
        """
        key = self.next_key(kind)

        async def tracked() -> T:
            if self.activity.over:
                raise FlowError("ctx was used after its node had ended or timed out.")
            self.session_copy.sync(f"{key}!before")
            task = asyncio.create_task(work(key))
            self.activity.tasks.add(task)
            task.add_done_callback(self.activity.tasks.discard)
            return await task

        return threads.awaited_or_blocking(tracked())

    def next_key(self, kind: str) -> str:
        """Take the journal key of the next step of this kind. A step that is put off takes its key all the same."""
        self._steps[kind] = self._steps.get(kind, 0) + 1
        return f"{self.path}/{kind}#{self._steps[kind]}"

    @contextmanager
    def recording_state(self, key: str) -> Generator[None]:
        """Save what a step changes in the state and the session, since a replay of its node does not run it again."""
        before = encode_storable(self.state)
        try:
            yield
        except Exception:
            self._note_changes(key, before)
            raise
        self._note_changes(key, before)

    def _note_changes(self, key: str, before: Encoded) -> None:
        self.session_copy.sync(key, is_new=True)
        changed = {name: value for name, value in encode_storable(self.state).items() if before.get(name) != value}
        removed = [name for name in before if name not in self.state]
        if changed or removed or checkpoints.STATE_CHANGES.find(self.run.journal, key):
            self.run.journal.note(checkpoints.STATE_CHANGES.at(key, {"changed": decode(changed), "removed": removed}))

    def replay_state(self, key: str) -> None:
        """Apply the changes that `recording_state` saved."""
        self.session_copy.sync(key)
        saved = checkpoints.STATE_CHANGES.find(self.run.journal, key)
        if saved:
            self.state.update(copy.deepcopy(saved["changed"]))
            for name in saved["removed"]:
                self.state.pop(name, None)

    def below(self, path: str, without_hooks: str = "", **attributes: Any) -> Self:
        """Return a context with the same node and state, whose steps are numbered under `path`.

        `without_hooks` names a kind of hook to turn off in it, and `attributes` are set on it.
        """
        child = object.__new__(type(self))
        vars(child).update(vars(self) | attributes, path=path, _steps={})
        if without_hooks in self.scope.hooks:
            child.scope = replace(self.scope, hooks={**self.scope.hooks, without_hooks: ()})
        return child

    def copy_for(self, part: str, scope: Scope, given: Encoded, visits: Iterator[int]) -> "Context":
        """Return a context with a state of its own, for one batch item or one of a Judge's candidates."""
        copy = Context(self.run, scope, f"{self.path}/{part}", given, visits)
        copy.activity.cut_off = self.activity.cut_off
        return copy

    async def guarded(self, work: Awaitable[T]) -> T:
        """Run a node's code, and wait for the steps that it started. A pause is raised even if the code caught it."""
        token = current.set(self)
        try:
            result = await work
        except (Exception, Paused, BaseExceptionGroup):
            await self._let_steps_end()
            raise
        except threads.EXITS as error:
            raise threads.as_failure(error) from None
        finally:
            current.reset(token)
        if self.activity.tasks or self.activity.paused:
            await self._let_steps_end()
        return result

    async def _let_steps_end(self) -> None:
        """Wait for the node's other steps, and then raise Paused if any step has paused."""
        while self.activity.tasks and (others := self.activity.tasks - {asyncio.current_task()}):
            await asyncio.wait(others)
        if self.activity.paused:
            raise Paused
