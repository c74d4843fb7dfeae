"""The Model seam."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from ...config.errors import SaysoError
from ...memory.messages import Message, ToolCall


class ModelError(SaysoError):
    """The model gave no usable answer."""


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass
class Request:
    messages: list[Message]
    tools: list[ToolSpec] = field(default_factory=list[ToolSpec])


class Answer(str):
    """A model's text, with the tools that it asks for and the tokens that it used."""

    tool_calls: tuple[ToolCall, ...]
    input_tokens: int
    output_tokens: int

    def __new__(
        cls,
        text: str = "",
        tool_calls: Sequence[ToolCall] = (),
        input_tokens: int = 0,
        output_tokens: int = 0,
    ) -> Self:
        answer = super().__new__(cls, text)
        answer.tool_calls = tuple(ToolCall.model_validate(call) for call in tool_calls)
        answer.input_tokens, answer.output_tokens = input_tokens, output_tokens
        return answer

    @property
    def text(self) -> str:
        return str(self)

    def stored(self) -> dict[str, Any]:
        return vars(self) | {"text": self.text, "tool_calls": [call.model_dump() for call in self.tool_calls]}


class Model(ABC):
    """Subclass this for a model of your own. Only `request` is required."""

    name = "model"

    @abstractmethod
    async def request(self, request: Request) -> Answer:
        """Raises ModelError, and nothing else, if there is no answer."""

    async def open(self) -> None:
        """Do at start-up what would slow the first request."""
        return

    async def check(self) -> None:
        """Raises ModelError if the model cannot be reached."""
        return

    async def close(self) -> None:
        """Free its connections. It opens new ones if it is used again."""
        return
