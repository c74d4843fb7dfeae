import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.agents import Flow, NodeFailed
from sayso.memory import json_text

TEXT = st.text(st.characters(exclude_categories=()))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(TEXT | st.integers(), inner),
    max_leaves=8,
)


@given(VALUES, st.booleans(), st.sampled_from([(",", ":"), (", ", ": ")]))
def test_it_writes_what_the_standard_library_writes(value, ensure_ascii, separators):
    options = {"ensure_ascii": ensure_ascii, "allow_nan": True, "separators": separators}
    assert json_text.writer(**options)(value) == json.dumps(value, **options)


@pytest.mark.parametrize("spoil", [lambda items: items.append(items), lambda items: items.append(float("nan"))])
async def test_a_state_that_json_cannot_hold_is_named_and_the_next_is_saved(spoil):
    items = []
    flow = Flow.of(lambda state: {"items": items})
    spoil(items)
    with pytest.raises(NodeFailed, match=r'state\["items"\] cannot be saved'):
        await flow.run()
    items[0] = 1
    assert await flow.run() == {"items": [1]}
