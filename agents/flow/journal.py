"""The saved steps of one run."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from ...memory.records.runs import Checkpoint, decision_key

Write = Callable[[list[Checkpoint]], Awaitable[list[Checkpoint]]]
"""Once it has begun it stores the steps, even if its caller is cancelled."""


def as_they_stand(saved: Iterable[Checkpoint]) -> dict[str, Checkpoint]:
    """A run's steps by key, without those that were replaced or voided."""
    latest = {step.key: step for step in saved}
    return {key: step for key, step in latest.items() if step.kind != "void"}


class Journal:
    """Keys are paths: `review#1/tool#2` is the second tool call of the first visit to `review`."""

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
        return self._positions[key]

    def below(self, path: str) -> list[Checkpoint]:
        """The steps inside a visit, in order."""
        return [step for key, step in self._steps.items() if key.startswith(f"{path}/")]

    def unused_approvals(self, visit: str) -> list[str]:
        """The actions that were approved while a visit was paused, and that it has not come back to."""
        if self.get(f"{visit}!kind") is None:
            return []
        decisions = [(step, self.get(decision_key(step.key))) for step in self.below(visit) if step.kind == "approval"]
        approved = [
            step for step, decided in decisions if decided and decided.value.get("action") in ("approve", "again")
        ]
        return [step.value["action"] for step in approved if self.get(f"{step.key}!taken") is None]

    def steps(self) -> list[Checkpoint]:
        return list(self._steps.values())

    def values(self, kind: str) -> list[Any]:
        return [step.value for step in self._steps.values() if step.kind == kind]

    def note(self, step: Checkpoint) -> None:
        """Record a step that had no effect outside. It is written with the next one that is saved."""
        self._apply([step])
        self._unwritten.append(step)

    async def save(self, *steps: Checkpoint) -> None:
        """Returns once the steps are durable. The store may answer with further steps, such as a decision."""
        self._apply(steps)
        batch = [*self.take_unwritten(), *steps]
        if steps[-1].kind == "node":
            await self._write(batch)
        else:  # a node's timeout must not lose the answer
            await asyncio.shield(self._store(batch))

    def take_unwritten(self) -> list[Checkpoint]:
        steps, self._unwritten = self._unwritten, []
        return steps

    async def _store(self, batch: list[Checkpoint]) -> None:
        self._apply(await self._write(batch))

    def forget_loose_ends(self, visit: str) -> None:
        """Before a retry, drop the node's last model answers and tool errors, on which nothing has acted yet."""
        for step in reversed(self.below(visit)):
            if step.kind in ("model", "lookup", "tool error"):
                self.note(Checkpoint(step.key, "void"))
            elif step.kind not in ("attempt", "tools", "result"):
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
