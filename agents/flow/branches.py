"""The state of one branch, and how branches merge."""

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
    """One visit's change to one key. None is absent. `after` are the visits that this one came after."""

    key: str
    old: str | None
    new: str | None
    visit: str
    after: frozenset[str]
    is_answer: bool


class Branch(NamedTuple):
    values: Encoded
    writes: tuple[Write, ...] = ()
    visits: frozenset[str] = frozenset()

    def advanced(self, visit: str, changed: State, removed: Sequence[str], answers: bool = False) -> "Branch":
        news: dict[str, str | None] = {**encode(changed), **dict.fromkeys(removed)}
        writes = tuple(
            Write(
                key,
                self.values.get(key),
                new,
                visit,
                self.visits,
                key == "response" and (answers or new is None),
            )
            for key, new in news.items()
        )
        return Branch(_present(self.values | news), self.writes + writes, self.visits | {visit})


def _present(values: dict[str, str | None]) -> Encoded:
    return {key: value for key, value in values.items() if value is not None}


def merged(branches: Sequence[Branch], schema: Schema, losers: Sequence[Branch] = ()) -> Branch:
    """`losers` came late to a `join: any`: their changes count where no other branch changed the key."""
    if len(branches) == 1 and not losers:
        return branches[0]
    writes = dict.fromkeys(write for branch in branches for write in branch.writes)
    for loser in losers:
        taken = {write.key for write in writes if write.visit not in loser.visits}
        writes |= dict.fromkeys(w for w in loser.writes if w.key not in taken or _rule(schema, w.key))
    by_key: dict[str, list[Write]] = {}
    for write in writes:
        by_key.setdefault(write.key, []).append(write)
    values = {key: _value(key, its_writes, schema) for key, its_writes in by_key.items()}
    visits = frozenset[str]().union(*(branch.visits for branch in [*branches, *losers]))
    return Branch(_present(branches[0].values | values), tuple(writes), visits)


def _rule(schema: Schema, key: str) -> str | None:
    return schema[key].settings.merge if key in schema else None


def _value(key: str, writes: list[Write], schema: Schema) -> str | None:
    superseded = frozenset[str]().union(*(write.after for write in writes))
    rivals = [write for write in writes if write.visit not in superseded]
    if len(rivals) == 1:
        return rivals[0].new
    rule = _rule(schema, key)
    if rule:
        return _combined(rule, writes)
    kept = [write for write in rivals if not (write.is_answer and write.new is None)]
    if len(kept) <= 1:
        return kept[0].new if kept else None
    if all(write.is_answer for write in kept):  # agents that answer side by side are all heard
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
    value = _loaded(writes[0].old)
    for write in writes:
        is_alone = all(
            write.visit in other.after or other.visit in write.after for other in writes if other is not write
        )
        value = (
            _loaded(write.new) if is_alone else combine(rule, write.key, value, _loaded(write.old), _loaded(write.new))
        )
    return json.dumps(value, ensure_ascii=False)


def _loaded(text: str | None) -> Any:
    return None if text is None else json.loads(text)


def combine(rule: str, key: str, value: Any, old: Any, new: Any) -> Any:
    """`value`, with one branch's change from `old` to `new` applied to it."""
    if value is None:
        return new
    try:
        return value if new is None else _RULES[rule](value, old, new)
    except (TypeError, AttributeError):
        raise FlowError(f'state["{key}"] cannot merge by {rule}: the values are of the wrong type.') from None


def _append(value: list[Any], old: list[Any] | None, new: list[Any]) -> list[Any]:
    old = old or []
    return value + (new[len(old) :] if new[: len(old)] == old else new)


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
        if len(arrivals) < 2:
            return arrivals
        return sorted(arrivals, key=lambda arrival: self._order.get(arrival.source, -1))

    def is_late(self, target: str, arrival: Arrival) -> bool:
        """Whether a `join: any` has already run for the round that this branch belongs to."""
        entry = self._flow.nodes.get(target)
        visit = self.latest_visit.get(target)
        return bool(entry and entry.options.join == "any" and visit and visit not in arrival.branch.visits)

    def is_barred(self, target: str) -> bool:
        return bool(self.refused) and not self.refused.isdisjoint(self._flow.approvers_of(target))

    def next_ready(self, live: Collection[str]) -> str | None:
        """A node that may run now. `live` are those that are running, paused or failed."""
        if not live and len(self.waiting) == 1:
            (name,) = self.waiting
            return name if self._is_ready(name, set()) else None
        candidates = [name for name in self.waiting if name not in live]
        if not candidates:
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
        topology = self._flow.topology
        join = self._flow.nodes[name].options.join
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
