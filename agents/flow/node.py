"""Node, the base class of all that a flow runs, and the wrapper that makes a node of a function."""

import inspect
import types
import typing
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, cast

from ...config.errors import ConfigError
from . import threads
from .errors import FlowError
from .state import State

if TYPE_CHECKING:
    from ..models.model import Model
    from ..tools.tool import Tool
    from .context import Context
    from .graph import Flow


@dataclass
class NodeExit:
    """How a node ended.

    `grant` is what an approval has just allowed. A node that was `refused` ends its branch unless an edge
    takes its action; the asker is then told the `notice`.
    """

    action: str | None = None
    grant: dict[str, Any] | None = None
    refused: bool = False
    notice: str = ""


class Node(ABC):
    """The base class of all that a flow runs. The attributes tell the engine how to treat a kind of node."""

    kind = "handler"
    """Its name in `sayso graph`. It is saved with a paused run, so it must not change."""
    actions: frozenset[str | None] | None = None
    """Every action that it can return, with None for "no action". None if they are not known."""
    description = ""
    model: "Model | None" = None
    """Its own model, in place of the bot's."""
    tools: "Mapping[str, Tool]" = {}
    replays = False
    """True if all that it does is done in saved steps, so that it needs no `once`."""
    retries_itself = False
    """True if it applies its `retries` and `timeout` to a part of its work."""
    answers = False
    """True if its `response` is an answer of its own, which a parallel one does not contradict."""
    waits_for_person = False
    is_approval = False
    """True if its `approve` action stands for a person's approval."""
    passes_approval_on = False
    """True if an approval before it also covers the node after it, as with a message such as "Paying now"."""
    passes_refusals_on = False
    """True if it leaves by `reject` or `timeout` when a node inside it was refused."""
    may_be_exhausted = False
    """True if it can leave by `exhausted` without having `max_visits`."""

    @property
    def is_handler(self) -> bool:
        """Whether it is the user's own code, and not a ready-made node."""
        return self.kind == "handler"

    @abstractmethod
    async def __call__(self, ctx: "Context") -> NodeExit | str | None:
        """Do the node's work on `ctx.state`, and return the action by which it leaves, if any."""

    def inner(self) -> "Flow | None":
        """Return the flow that this node runs, if it wraps one."""
        return None

    def outputs(self, name: str) -> list[str]:
        """Return the state keys that this node writes for later agents to read. `name` is its name in the flow."""
        return []


class FunctionNode(Node):
    """A node made of a user's function, which takes `ctx`, `state` or both, by name."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)
        self.description = (getattr(function, "__doc__", None) or "").strip().partition("\n")[0]
        self.actions = _annotated_actions(function)
        parameters = inspect.signature(function).parameters
        self._is_async = inspect.iscoroutinefunction(function)
        self._wanted = [name for name in parameters if name in ("ctx", "state")]
        for name, parameter in parameters.items():
            optional = parameter.default is not parameter.empty or parameter.kind.name.startswith("VAR")
            if name not in self._wanted and not optional:
                raise ConfigError(f'{self.name} takes "{name}". A node takes only ctx, state or both, by name.')

    async def __call__(self, ctx: "Context") -> NodeExit | str | None:
        available = {"ctx": ctx, "state": ctx.state}
        given = {name: available[name] for name in self._wanted}
        if self._is_async:
            returned = await self.function(**given)
        else:
            returned = await threads.call(self.function, **given)
        return interpret(ctx, returned)


def interpret(ctx: "Context", returned: Any) -> NodeExit | str | None:
    """Turn what a user's function returned into an action. A mapping updates the state, and gives no action."""
    if returned is None or isinstance(returned, str | NodeExit):
        return returned
    if isinstance(returned, Mapping):
        ctx.state.update(cast(State, returned))
        return None
    raise FlowError(f"it returned a {type(returned).__name__}. Return an action (text), the state, or nothing.")


def as_node(thing: Any) -> Node:
    """Return a Node for a function, a subclass of Node or a Node. Raises ConfigError for anything else."""
    if inspect.isclass(thing) and issubclass(thing, Node):
        try:
            return thing()
        except TypeError as error:
            raise ConfigError(f"cannot make a {thing.__name__} ({error}). Give an instance of it.") from None
    if isinstance(thing, Node):
        return thing
    if not callable(thing):
        raise ConfigError(f"a {type(thing).__name__} is not a node. Give a function, a Step or a Flow.")
    return FunctionNode(thing)


def _annotated_actions(function: Callable[..., Any]) -> frozenset[str | None] | None:
    """Return the actions that a function's return annotation allows, or None if it does not say."""
    try:
        return _actions_of(inspect.signature(function, eval_str=True).return_annotation)
    except NameError:  # an annotation that only a type checker can see
        return None


def _actions_of(annotation: Any) -> frozenset[str | None] | None:
    origin = typing.get_origin(annotation)
    arguments = typing.get_args(annotation)
    if annotation in (None, type(None), dict) or origin is dict:
        return frozenset([None])
    if origin is Literal:
        return frozenset(arguments)
    if origin in (typing.Union, types.UnionType):
        parts = [_actions_of(argument) for argument in arguments]
        if None in parts:
            return None
        return frozenset[str | None]().union(*filter(None, parts))
    return None
