"""The state of one branch of a run, and how parallel branches join and merge."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from .errors import FlowError
from .state import Encoded, Schema, State, encode

if TYPE_CHECKING:
    from .graph import Flow


@dataclass(slots=True, eq=False)
class Write:
    """One visit's change to one key of the state.

    `old` and `new` are JSON text, or None if the key is absent. `after` holds the visits that came before this one on
    its branch. `is_answer` is true if a node that `answers` set `response`, or if any node removed it.
    """

    key: str
    old: str | None
    new: str | None
    visit: str
    after: frozenset[str]
    is_answer: bool


class Branch(NamedTuple):
    """The state along one path through a flow, with the writes and the visits that produced it."""

    values: Encoded
    writes: tuple[Write, ...] = ()
    visits: frozenset[str] = frozenset()

    def advanced(self, visit: str, changed: State, removed: Sequence[str], answers: bool = False) -> "Branch":
        """Return the branch as it is after a visit has made these changes."""
        values = dict(self.values)
        writes = list(self.writes)
        for key, text in encode(changed).items():
            is_answer = answers and key == "response"
            writes.append(Write(key, values.get(key), text, visit, self.visits, is_answer))
            values[key] = text
        for key in removed:
            writes.append(Write(key, values.pop(key, None), None, visit, self.visits, key == "response"))
        return Branch(values, tuple(writes), self.visits | {visit})


def _present(values: dict[str, str | None]) -> Encoded:
    return {key: value for key, value in values.items() if value is not None}


def merged(branches: Sequence[Branch], schema: Schema, losers: Sequence[Branch] = ()) -> Branch:
    """Merge parallel branches into one. Raises FlowError if their writes conflict.

    `losers` came late to a `join: any`. Their changes count where no other branch changed the key, or where the key has
    a merge rule.
    """
    if len(branches) == 1 and not losers:
        return branches[0]
    writes = dict.fromkeys(write for branch in branches for write in branch.writes)
    for loser in losers:
        taken = {write.key for write in writes if write.visit not in loser.visits}
        writes |= dict.fromkeys(w for w in loser.writes if w.key not in taken or _rule(schema, w.key))
    by_key: dict[str, list[Write]] = {}
    for write in writes:
        by_key.setdefault(write.key, []).append(write)
    values = {key: _merged_value(key, its_writes, schema) for key, its_writes in by_key.items()}
    visits = frozenset[str]().union(*(branch.visits for branch in [*branches, *losers]))
    return Branch(_present(branches[0].values | values), tuple(writes), visits)


def _rule(schema: Schema, key: str) -> str | None:
    return schema[key].settings.merge if key in schema else None


def _merged_value(key: str, writes: list[Write], schema: Schema) -> str | None:
    """Return a key's JSON text after a merge of these writes, or None if the key ends up absent."""
    superseded = frozenset[str]().union(*(write.after for write in writes))
    concurrent = [write for write in writes if write.visit not in superseded]
    if len(concurrent) == 1:
        return concurrent[0].new
    rule = _rule(schema, key)
    if rule:
        return _combined(rule, writes)
    kept = [write for write in concurrent if not (write.is_answer and write.new is None)]
    if len(kept) <= 1:
        return kept[0].new if kept else None
    if all(write.is_answer for write in kept):  # the answers of parallel agents are joined
        return json.dumps("\n\n".join(str(_loaded(write.new)) for write in kept), ensure_ascii=False)
    names = " and ".join(f'"{write.visit.rpartition("/")[2].rpartition("#")[0]}"' for write in kept)
    if key == "response":
        raise FlowError(f"{names} both set the response. Every edge that fires runs: give each its own condition.")
    example = _EXAMPLES.get(_loaded(kept[0].new).__class__, "type: array, merge: append")
    raise FlowError(
        f'{names} ran side by side, and each wrote state["{key}"]. Give each its own key, or declare in '
        f"state_schema how it merges, as in {key}: {{{example}}}."
    )


def _combined(rule: str, writes: list[Write]) -> str:
    """Apply the writes in order, by a merge rule. A write with none in parallel replaces the value."""
    value = _loaded(writes[0].old)
    for write in writes:
        is_sequential = all(
            write.visit in other.after or other.visit in write.after for other in writes if other is not write
        )
        if is_sequential:
            value = _loaded(write.new)
        else:
            value = combine(rule, write.key, value, _loaded(write.old), _loaded(write.new))
    return json.dumps(value, ensure_ascii=False)


def _loaded(text: str | None) -> Any:
    return None if text is None else json.loads(text)


def combine(rule: str, key: str, value: Any, old: Any, new: Any) -> Any:
    """Return `value` with one branch's change from `old` to `new` applied to it, by the merge rule."""
    if value is None:
        return new
    if new is None:
        return value
    try:
        return _RULES[rule](value, old, new)
    except (TypeError, AttributeError):
        raise FlowError(f'state["{key}"] cannot merge by {rule}: the values are of the wrong type.') from None


def _append(value: list[Any], old: list[Any] | None, new: list[Any]) -> list[Any]:
    old = old or []
    if new[: len(old)] == old:
        return value + new[len(old) :]
    return value + new


def _update(value: State, old: State | None, new: State) -> State:
    old = old or {}
    kept = {key: item for key, item in value.items() if key in new or key not in old}
    return kept | {key: item for key, item in new.items() if key not in old or old[key] != item}


_EXAMPLES: dict[type[Any], str] = {
    **dict.fromkeys([int, float], "type: number, merge: sum"),
    dict: "type: object, merge: update",
}

_RULES: dict[str, Callable[[Any, Any, Any], Any]] = {
    "append": _append,
    "update": _update,
    "sum": lambda value, old, new: value + (new - (old or 0)),
    "min": lambda value, old, new: new if value == old else min(value, new),
    "max": lambda value, old, new: new if value == old else max(value, new),
}


class Arrival(NamedTuple):
    """A branch that has left the node `source` by an edge, with the approvals that it carries."""

    source: str
    branch: Branch
    grants: tuple[dict[str, Any], ...] = ()


class Joins:
    """Holds the branches that wait at each node, and decides when a node is ready to run."""

    def __init__(self, flow: "Flow") -> None:
        self._flow = flow
        self._order = flow.order
        self.waiting: dict[str, list[Arrival]] = {}
        self.refused: set[str] = set()
        """The nodes whose latest visit was rejected or expired."""
        self.latest_visit: dict[str, str] = {}

    def in_order(self, arrivals: list[Arrival]) -> list[Arrival]:
        """Sort arrivals by their sources' order in the flow, so that a merge never depends on which was faster."""
        if len(arrivals) < 2:
            return arrivals
        return sorted(arrivals, key=lambda arrival: self._order.get(arrival.source, -1))

    def is_late(self, target: str, arrival: Arrival) -> bool:
        """Whether a `join: any` has already run for the round that this branch belongs to."""
        entry = self._flow.nodes.get(target)
        visit = self.latest_visit.get(target)
        return bool(entry and entry.options.join == "any" and visit and visit not in arrival.branch.visits)

    def is_barred(self, target: str) -> bool:
        """Whether the node must not run, because an approval in front of it was refused."""
        return bool(self.refused) and not self.refused.isdisjoint(self._flow.approvers_of(target))

    def next_ready(self, live: Collection[str]) -> str | None:
        """Return a node that is ready to run, if any. `live` names the nodes that are running, paused or failed."""
        if not live and len(self.waiting) == 1:
            (name,) = self.waiting
            return name if self._is_ready(name, set()) else None
        idle = [name for name in self.waiting if name not in live]
        if not idle:
            return None
        idle.sort(key=lambda name: self._order.get(name, -1))
        for name in idle:
            if self._is_ready(name, {*live, *self.waiting} - {name}):
                return name
        # In a loop with two entries, nodes can wait for each other. The first in the flow then runs.
        stuck = [] if live else [name for name in idle if self._is_ready(name, set())]
        ungated = [name for name in stuck if self.waiting.keys().isdisjoint(self._flow.approvers_of(name))]
        return next(iter(ungated or stuck), None)

    def _is_ready(self, name: str, others: set[str]) -> bool:
        """Whether a node need wait no longer. `others` are the nodes from which a branch may still come."""
        if name not in self._flow.nodes:  # removed since the run paused; the scheduler deals with it
            return True
        topology = self._flow.topology
        join = self._flow.nodes[name].options.join
        if join is None:
            return others.isdisjoint(topology.upstream(name))
        for _, gate_source in self._flow.gates_of(name):
            arrived = any(arrival.source == gate_source for arrival in self.waiting[name])
            if not arrived and not others.isdisjoint({gate_source, *topology.upstream(gate_source)}):
                return False
        return join == "any" or not self._missing(name) or self.is_barred(name)

    def _missing(self, name: str) -> list[str]:
        """Return the sources that a `join: all` still waits for in this round."""
        topology = self._flow.topology
        arrived = {arrival.source for arrival in self.waiting[name]}
        is_new_round = any(topology.is_back_edge(source, name) for source in arrived)
        sources = dict.fromkeys(edge.source for edge in topology.entering(name))
        return [s for s in sources if s not in arrived and topology.is_back_edge(s, name) == is_new_round]

    def check_none_stranded(self) -> None:
        """Raise FlowError if a `join: all` still waits, unless a refusal before it is the cause.

        Call this when nothing more can run.
        """
        for name in self.waiting:
            if self.refused.isdisjoint(self._flow.topology.upstream(name)):
                missing = ", ".join(f'"{source}"' for source in self._missing(name))
                raise FlowError(
                    f'"{name}" has join: all, and the edge from {missing} did not fire. Without join: all it '
                    "waits only for the branches that run."
                )
