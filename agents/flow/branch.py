"""The state of one branch, and how branches merge."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .errors import FlowError
from .state import Encoded, Schema, State, encode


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

    def advanced_alone(self, visit: str, changed: State, removed: Sequence[str]) -> "Branch":
        """With no other branch in the flow, all later ones begin here. So no merge will ask who wrote what."""
        values = self.values | encode(changed)
        for key in removed:
            values.pop(key, None)
        return Branch(values, (), self.visits | {visit})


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
    if rule := _rule(schema, key):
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
