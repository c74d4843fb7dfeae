"""The saved steps of one run."""

import asyncio
import copy
from collections.abc import Awaitable, Callable, Iterable, Iterator

from ...memory import checkpoints
from ...memory.checkpoints import (
    Checkpoint,
    Decision,
)
from .errors import FlowError, Paused

Write = Callable[[list[Checkpoint]], Awaitable[list[Checkpoint]]]
"""Stores steps, and returns any that the store adds. Once begun it finishes, even if its caller is cancelled."""


class Journal:
    """A run's checkpoints while it runs. `memory/checkpoints.py` lists their format."""

    def __init__(self, write: Write, saved: Iterable[Checkpoint] = ()) -> None:
        self._write = write
        self._steps: dict[str, Checkpoint] = {}
        self._positions: dict[str, int] = {}
        self._unwritten: list[Checkpoint] = []
        self._count = 0
        self._apply(saved)

    def get(self, key: str) -> Checkpoint | None:
        return self._steps.get(key)

    def position(self, key: str) -> int:
        """Return a number that sorts a step by when it was first recorded."""
        return self._positions[key]

    def below(self, path: str) -> list[Checkpoint]:
        """Return the steps inside the visit at `path`, in order."""
        return [step for key, step in self._steps.items() if key.startswith(f"{path}/")]

    def unused_approvals(self, visit: str) -> list[str]:
        """Return the actions that were approved while a visit was paused, and that it has not asked for again."""
        if checkpoints.PAUSED_KIND.find(self, visit) is None:
            return []
        unused: list[str] = []
        for key, request in checkpoints.APPROVAL.by_key(self.below(visit)).items():
            decision = checkpoints.DECISION.find(self, key) or {}
            if decision.get("action") in ("approve", "again") and not checkpoints.TAKEN.is_set(self, key):
                unused.append(request["action"])
        return unused

    def __iter__(self) -> Iterator[Checkpoint]:
        return iter(self._steps.values())

    async def wait_for_person(self, asked: Checkpoint) -> Decision:
        """Save a question or a request for approval, and return its decision. Raises Paused until there is one.

        When the run is resumed, it comes here again with the same request.
        """
        earlier = self.get(asked.key)
        if earlier is None:
            await self.save(asked)
        elif any(earlier.value.get(part) != asked.value.get(part) for part in ("action", "arguments")):
            raise FlowError("on resuming it asked for something other than what the card shows.")
        decision = checkpoints.DECISION.find(self, asked.key)
        if decision is None:
            raise Paused
        if "error" in decision:
            raise FlowError(decision["error"])
        if asked.kind == "approval" and not checkpoints.TAKEN.is_set(self, asked.key):
            self.note(checkpoints.TAKEN.at(asked.key))
        return copy.deepcopy(decision)

    def note(self, step: Checkpoint) -> None:
        """Record a step that had no effect outside. It is written with the next one that is saved."""
        self._apply([step])
        self._unwritten.append(step)

    async def save(self, *steps: Checkpoint) -> None:
        """Write these steps and any noted ones, and return once they are durable.

        The store may answer with further steps, such as a decision.
        """
        self._apply(steps)
        batch = [*self.take_unwritten(), *steps]
        if steps[-1].kind == "node":
            await self._write(batch)
        else:  # shielded, so that a node's timeout cannot lose the steps that the store returns
            await asyncio.shield(self._store(batch))

    def take_unwritten(self) -> list[Checkpoint]:
        """Return the steps that were noted and not yet written. The caller must store them."""
        steps = self._unwritten
        self._unwritten = []
        return steps

    async def _store(self, batch: list[Checkpoint]) -> None:
        self._apply(await self._write(batch))

    def drop_unused_answers(self, visit: str) -> None:
        """Before a retry, drop the node's last model answers and tool errors, on which nothing has acted yet."""
        for step in reversed(self.below(visit)):
            if step.kind in ("model", "lookup", "tool error"):
                self.note(checkpoints.void(step.key))
            elif step.kind not in ("attempt", "tools", "result", "session", "fact"):
                break

    def _apply(self, steps: Iterable[Checkpoint]) -> None:
        for step in steps:
            self._count += 1
            if step.kind == "void":
                self._steps.pop(step.key, None)
                self._positions.pop(step.key, None)
            else:
                self._steps[step.key] = step
                self._positions.setdefault(step.key, self._count)
