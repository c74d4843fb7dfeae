"""How a step can end other than with a result."""

from typing import TYPE_CHECKING, Any

from ...config import wording
from ...config.errors import SaysoError, describe

if TYPE_CHECKING:
    from .run import Run


class Paused(BaseException):
    """The run waits for a person. Not an Exception, so that a handler's `except Exception` lets it pass."""


class FlowError(SaysoError):
    """The flow broke one of the engine's rules. Retrying the node cannot help."""


class NotDone(SaysoError):
    """Raise this from a `once` step to say that it had no effect, so that its outcome is known."""


class OutcomeUnknown(SaysoError):
    """A `once` step may or may not have had its effect."""


class Refused(SaysoError):
    """A gated step did not run. `action` is `reject`, `timeout` or `waiting`; the message is for the asker."""

    def __init__(self, action: str, notice: str) -> None:
        super().__init__(notice)
        self.action = action

    @classmethod
    def by(cls, decided: dict[str, Any]) -> "Refused":
        action = decided["action"]
        return cls(action, wording.WITHDRAWN if decided.get("withdrawn") else wording.REFUSALS[action])


class NodeFailed(SaysoError):
    """A run stopped at `node`, which was given `state`. `flow.resume(error)` goes on from there."""

    def __init__(self, node: str, cause: BaseException, state: dict[str, Any], run: "Run") -> None:
        super().__init__(f'Node "{node}" failed: {describe(cause)}')
        self.node = node
        self.cause = self.__cause__ = cause
        self.state = state
        self.run = run
