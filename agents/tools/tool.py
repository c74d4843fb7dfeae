"""Tools, and the decorator that makes one from a typed function."""

import functools
import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, cast, overload

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model

from ...config.errors import ConfigError
from ...config.schema.approvals import ApprovalSettings
from ...config.schema.fields import seconds
from ...config.schema.validation import validated
from ..flow import threads
from ..flow.context import Context, current
from ..flow.errors import FlowError, NotDone
from ..models.model import ToolSpec

DEFAULT_TIMEOUT_SECONDS = 120  # a hung tool holds up its whole conversation


class BadArguments(NotDone):
    """The call does not fit the tool, which did not run."""


class Tool(ABC):
    """The base class of all that a model or a handler can call.

    `approval` is True to gate the tool, or a mapping of the `approvals` keys that differ for it. A tool that is not
    `repeatable` runs as a `once` step.
    """

    function: Callable[..., Any] | None = None

    def __init__(
        self,
        spec: ToolSpec,
        *,
        approval: bool | Mapping[str, Any] = False,
        repeatable: bool = False,
        timeout: float | str = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", spec.name):
            raise ConfigError(f'"{spec.name}" cannot name a tool. Use up to 64 letters, digits, _ and -.')
        self.spec = spec
        self.name = spec.name
        self.policy: ApprovalSettings | None = None
        if approval is not False:
            overrides: Mapping[str, Any] = {} if approval is True else approval
            self.policy = validated(ApprovalSettings, overrides)
        self.repeatable = repeatable
        self.timeout = seconds(timeout)

    @abstractmethod
    def checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Validate the arguments, and return them as JSON, exactly as the tool will get them. Raises BadArguments."""

    def for_rules(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Return checked arguments in the form that an approval rule reads."""
        return arguments

    async def connect(self) -> None:  # noqa: B027
        """Get ready for a call, before its timeout starts. Raises NotDone if the tool cannot be reached."""

    @abstractmethod
    async def execute(self, ctx: Context, arguments: dict[str, Any]) -> Any:
        """Do the tool's work, and return its result. Only ToolCalls calls this, after any approval."""


class ToolName(Tool):
    """Stands for the tool of this name in `mcp.tools`, with all its settings, or else for the built-in one."""

    def __init__(self, name: str) -> None:
        super().__init__(ToolSpec(name, "", {}))

    def resolved(self, configured: Mapping[str, Tool]) -> Tool:
        """Return the tool that the name stands for."""
        from .builtin import default_tool

        return configured.get(self.name) or default_tool(self.name)

    def checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return self.resolved({}).checked(arguments)

    async def execute(self, ctx: Context, arguments: dict[str, Any]) -> Any:
        return await self.resolved({}).execute(ctx, arguments)


class FunctionTool(Tool):
    """A tool made of a typed function. The signature gives its parameters, and the docstring its description."""

    def __init__(
        self, function: Callable[..., Any], name: str | None = None, description: str = "", **options: Any
    ) -> None:
        self.function = self._function = function
        name = name or str(getattr(function, "__name__", type(function).__name__))
        try:
            parameters = list(inspect.signature(function, eval_str=True).parameters.values())
            self._takes_ctx = bool(parameters) and parameters[0].name == "ctx"
            if self._takes_ctx:
                del parameters[0]
            self._signature = inspect.Signature(parameters)
            self._arguments = _arguments_model(name, parameters)
            schema = self._arguments.model_json_schema()
        except (NameError, PydanticUserError) as error:
            raise ConfigError(
                f"the parameters of the tool {name} need types that JSON can hold ({str(error).splitlines()[0]})."
            ) from None
        super().__init__(ToolSpec(name, description or inspect.getdoc(function) or name, schema), **options)
        self.__name__ = name
        self.__doc__ = function.__doc__

    def checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return self._parsed(arguments).model_dump(mode="json", by_alias=True)

    def for_rules(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return _with_numbers(arguments, self._parsed(arguments).model_dump(by_alias=True))

    async def execute(self, ctx: Context, arguments: dict[str, Any]) -> Any:
        parsed = self._parsed(arguments)
        values = dict(zip(self._signature.parameters, (value for _, value in parsed), strict=True))
        if self._takes_ctx:
            return await threads.call(self._function, ctx, **values)
        return await threads.call(self._function, **values)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the tool like a function.

        Inside a run this is `ctx.tools.call`, with any approval. Outside a run it calls the bare function, and raises
        FlowError if the tool needs approval.
        """
        ctx = current.get()
        if ctx is None:
            if self.policy:
                raise FlowError(f"the tool {self.name} needs approval, so it runs only in a Bot.")
            return self._function(*args, **kwargs)
        given = [value for value in args if not isinstance(value, Context)]
        kwargs.pop("ctx", None)
        bound = self._signature.bind_partial(*given, **kwargs)
        return ctx.tools.use(self, dict(bound.arguments))

    def _parsed(self, arguments: dict[str, Any]) -> BaseModel:
        try:
            return self._arguments.model_validate(arguments)
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise BadArguments(f"wrong arguments for {self.name} ({problems})") from None


def _with_numbers(as_json: Any, parsed: Any) -> Any:
    """Return `as_json` with a number in place of each Decimal, which JSON holds as text."""
    if isinstance(parsed, Decimal):
        return float(parsed)
    if isinstance(as_json, dict) and isinstance(parsed, dict):
        values = cast(dict[str, Any], parsed)
        return {key: _with_numbers(item, values.get(key)) for key, item in cast(dict[str, Any], as_json).items()}
    if isinstance(as_json, list) and isinstance(parsed, list | tuple):
        return list(map(_with_numbers, cast(list[Any], as_json), cast(list[Any], parsed)))
    return cast(Any, as_json)


def _arguments_model(name: str, parameters: list[inspect.Parameter]) -> type[BaseModel]:
    """Build the pydantic model that validates a function's arguments."""
    fields: dict[str, Any] = {}
    for index, parameter in enumerate(parameters):
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise ConfigError(f'the tool {name} takes "{parameter}". Give it plain named parameters.')
        annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
        default = ... if parameter.default is parameter.empty else parameter.default
        # Fields use aliases, because a parameter may be called `json` or `schema`, as BaseModel's methods are.
        fields[f"field{index}"] = (annotation, Field(default, alias=parameter.name))
    return create_model(name, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)


@overload
def tool(function: Callable[..., Any], /) -> FunctionTool: ...
@overload
def tool(
    *,
    name: str | None = ...,
    approval: bool | Mapping[str, Any] = ...,
    repeatable: bool = ...,
    timeout: float | str = ...,
) -> Callable[[Callable[..., Any]], FunctionTool]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a tool of a typed function. A first parameter named `ctx` is filled in, and hidden from models."""
    if function:
        return FunctionTool(function, **options)
    return functools.partial(FunctionTool, **options)


def as_tools(given: Sequence[Any]) -> dict[str, Tool]:
    """Turn Tools, functions and tools' names into Tools by name. Raises ConfigError if two share a name."""
    tools: dict[str, Tool] = {}
    for item in given:
        if isinstance(item, str):
            item = ToolName(item)
        if not isinstance(item, Tool) and not callable(item):
            raise ConfigError(f"a {type(item).__name__} is not a tool. Give a typed function.")
        made = item if isinstance(item, Tool) else FunctionTool(item)
        if made.name in tools:
            raise ConfigError(f'there are two tools named "{made.name}". Rename one.')
        tools[made.name] = made
    return tools
