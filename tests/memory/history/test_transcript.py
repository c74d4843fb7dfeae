import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import create_engine

from sayso.adapters.local import local_message
from sayso.memory import Message, ToolCall
from sayso.memory.database.tables import metadata
from sayso.memory.history import transcript
from sayso.memory.records import runs

turns = st.lists(st.tuples(st.sampled_from(["ana", "ben"]), st.sampled_from("xy"), st.integers(0, 3)), max_size=12)


@pytest.fixture(scope="module")
def engine():
    """One for all examples, each of which is rolled back."""
    engine = create_engine("sqlite://")
    metadata.create_all(engine)
    yield engine
    engine.dispose()


@given(turns, st.integers(0, 6))
def test_the_window_is_the_last_whole_turns_without_other_peoples_tools(engine, turns, size):
    expected = []
    with engine.connect() as connection:
        for number, (name, conversation, calls) in enumerate(turns):
            run = runs.create(connection, number, local_message("", name, conversation), {})
            said = [Message(role="user", text=f"q{number}")]
            said += [Message(role="tool", text=f"r{number}.{n}", call=ToolCall(name="t")) for n in range(calls)]
            said += [Message(role="assistant", text=f"a{number}")]
            for message in said:
                transcript.add(connection, run, number, message)
            if conversation == "x":
                expected.append([(m.text, m.call) for m in said if name == "ana" or not m.call])
        window = transcript.window(connection, "local:x", len(turns), size, "local:ana")
    assert [[(m.text, m.call) for m in turn] for turn in window] == expected[max(0, len(expected) - size) :]
