"""Holds the branches that have reached a node, and says when it may run."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from .branch import Branch
from .errors import FlowError

if TYPE_CHECKING:
    from .graph import Flow


class Arrival(NamedTuple):
    source: str
    branch: Branch
    grants: tuple[dict[str, Any], ...] = ()


class Joins:
    def __init__(self, flow: "Flow") -> None:
        self._flow = flow
        self._order = flow.order
        self.waiting: dict[str, list[Arrival]] = {}
        self.refused: set[str] = set()
        """The nodes whose latest visit was rejected or expired."""
        self.latest_visit: dict[str, str] = {}

    def in_order(self, arrivals: list[Arrival]) -> list[Arrival]:
        """The order of the nodes in the flow, so that a merge never depends on which branch was faster."""
        return (
            arrivals if len(arrivals) < 2 else sorted(arrivals, key=lambda arrival: self._order.get(arrival.source, -1))
        )

    def is_late(self, target: str, arrival: Arrival) -> bool:
        """Whether a `join: any` has already run for the round that this branch belongs to."""
        placed, visit = self._flow.nodes.get(target), self.latest_visit.get(target)
        return bool(placed and placed.options.join == "any" and visit and visit not in arrival.branch.visits)

    def is_barred(self, target: str) -> bool:
        return bool(self.refused) and not self.refused.isdisjoint(self._flow.approvers_of(target))

    def next_ready(self, live: Collection[str]) -> str | None:
        """A node that may run now. `live` are those that are running, paused or failed."""
        if not live and len(self.waiting) == 1:
            (name,) = self.waiting
            return name if self._is_ready(name, set()) else None
        if not (candidates := [name for name in self.waiting if name not in live]):
            return None
        candidates.sort(key=lambda name: self._order.get(name, -1))
        for name in candidates:
            if self._is_ready(name, {*live, *self.waiting} - {name}):
                return name
        # Nodes that each wait for the other, in a loop with two entries: the first in the flow goes.
        stuck = [] if live else [name for name in candidates if self._is_ready(name, set())]
        ungated = [name for name in stuck if self.waiting.keys().isdisjoint(self._flow.approvers_of(name))]
        return next(iter(ungated or stuck), None)

    def _is_ready(self, name: str, others: set[str]) -> bool:
        if name not in self._flow.nodes:  # removed since the run paused; the scheduler deals with it
            return True
        topology, join = self._flow.topology, self._flow.nodes[name].options.join
        if join is None:
            return others.isdisjoint(topology.upstream(name))
        for _, bearer in self._flow.gates_of(name):
            arrived = any(arrival.source == bearer for arrival in self.waiting[name])
            if not arrived and not others.isdisjoint({bearer, *topology.upstream(bearer)}):
                return False
        return join == "any" or not self._missing(name) or self.is_barred(name)

    def _missing(self, name: str) -> list[str]:
        topology = self._flow.topology
        arrived = {arrival.source for arrival in self.waiting[name]}
        is_new_round = any(topology.is_back_edge(source, name) for source in arrived)
        sources = dict.fromkeys(edge.source for edge in topology.entering(name))
        return [s for s in sources if s not in arrived and topology.is_back_edge(s, name) == is_new_round]

    def check_none_stranded(self) -> None:
        """When nothing more can run. A refusal may leave a `join: all` unfinished, and nothing else may."""
        for name in self.waiting:
            if self.refused.isdisjoint(self._flow.topology.upstream(name)):
                missing = ", ".join(f'"{source}"' for source in self._missing(name))
                raise FlowError(
                    f'"{name}" has join: all, and the edge from {missing} did not fire. Without join: all it '
                    "waits only for the branches that run."
                )
