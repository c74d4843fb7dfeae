import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.agents import Flow, NodeFailed
from sayso.agents.flow.state import encode
from sayso.memory.database.columns import to_json

TEXT = st.text(st.characters(exclude_categories=()))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(TEXT | st.integers(), inner),
    max_leaves=8,
)


@given(VALUES.filter(lambda value: value is not None))
def test_a_column_holds_compact_ascii_json(value):
    assert to_json(value) == json.dumps(value, separators=(",", ":"))


def test_the_state_is_compared_as_readable_json():
    assert encode({"order": {"név": [1, None]}}) == {"order": '{"név": [1, null]}'}


@pytest.mark.parametrize("spoil", [lambda items: items.append(items), lambda items: items.append(float("nan"))])
async def test_a_state_that_json_cannot_hold_is_named_and_the_next_is_saved(spoil):
    items = []
    flow = Flow.of(lambda state: {"items": items})
    spoil(items)
    with pytest.raises(NodeFailed, match=r'state\["items"\] cannot be saved'):
        await flow.run()
    items[0] = 1
    assert await flow.run() == {"items": [1]}
