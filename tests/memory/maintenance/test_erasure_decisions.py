"""Each column has a decision about erasure. Whoever adds one decides here, and in `memory/maintenance/erasure.py`.

`erased` columns can hold a person's id, name or words, and are deleted or blanked with that person.
`anonymous` columns cannot. `kept` columns can, and stay for the reason given.
"""

import sqlite3
from contextlib import closing

from sayso.agents import Agent, Answer, Ask, ToolCall, tool
from sayso.bot.testing import ScriptedModel
from sayso.memory.database.tables import metadata
from tests.agents.building import flow_of
from tests.chatting import MARKER
from tests.postgres import query

DECISIONS = {
    "inbox": {"erased": "body user_id", "anonymous": "id key queue lane kind status attempts sent created"},
    "askers": {"erased": "user_id", "anonymous": "place since last_seen"},
    "outbox": {
        "erased": "lane user_id body target",
        "anonymous": "id key queue turn run_id kind posted problem status created",
    },
    "runs": {
        "erased": "user_id user state error",
        "anonymous": "id turn conversation place link audience status outcome seconds is_helpful is_gap created "
        "to_erase is_cancelled quoted_message is_muted staff_due wake_at is_from_outside",
    },
    "checkpoints": {"erased": "value", "anonymous": "id run_id key kind"},
    "messages": {
        "erased": "user_id text call author author_id files staff_name",
        "anonymous": "id conversation turn run_id role call_id audience external_id created is_indexed",
    },
    "message_words": {"erased": "word", "anonymous": "message_id"},
    "memories": {"erased": "vector", "anonymous": "message_id embedder"},
    "recall_blocks": {"erased": "user_id lines terms signs", "anonymous": "after_id last_id made_with"},
    "facts": {
        "erased": "user_id author topic text",
        "anonymous": "id audience is_shared is_by_staff run_id message_id written",
    },
    "summaries": {"erased": "text", "anonymous": "conversation through_turn written"},
    "sessions": {"erased": "user_id name value", "anonymous": "conversation run_id written"},
    "resets": {"erased": "user_id", "anonymous": "message_id"},
    "approvals": {
        "erased": "asker_id request review decided_by",
        "anonymous": "id run_id step platform place status created expires due carried_out",
    },
    "asks": {"erased": "asker_id question", "anonymous": "id run_id step platform conversation status created expires"},
    "audit": {
        "erased": "asker_id person_id person_name arguments detail",
        "anonymous": "id time approval_id event action",
    },
    "documents": {"anonymous": "source collection title link stamp digest indexed notes memo"},
    "document_sets": {"anonymous": "location time problems skipped"},
    "proposals": {
        "erased": "conversation link question answer scope made_from",
        "anonymous": "id is_impersonal is_open created",
    },
    "passages": {"anonymous": "id key source position page heading text embedder vector link"},
    "usage": {"anonymous": "id turn run_id model input_tokens output_tokens created"},
    "admissions": {
        "anonymous": "limit_name run_id created",
        "kept, as a hash, for a day, so that limits hold": "user_id",
    },
    "cached_answers": {"erased": "user_id text", "anonymous": "key run_id expires"},
    "handovers": {"erased": "user_id body", "anonymous": "id conversation platform is_open created due"},
    # An answer goes with the person whom it was saved for. One for an account, or for everyone, is staff's work.
    "answers": {"erased": "question answer scope", "anonymous": "id saved"},
    "removed_answers": {"erased": "question answer scope", "anonymous": "id number removed"},
    "report_facts": {
        "erased": "member",
        "anonymous": "id conversation channel created outcome is_helpful responded closed",
    },
    "switches": {"anonymous": "kind text expires", "kept, because a block outlasts forgetting": "subject"},
    "tallies": {"anonymous": "day name amount"},
    "logins": {"erased": "user_id user", "anonymous": "key expires"},
    "marks": {"anonymous": "name value"},
    "tombstones": {"anonymous": "kind created", "kept, as a keyed hash, so that a restore erases again": "key"},
    "hash_keys": {"anonymous": "key"},
    "failures": {"anonymous": "part subject problem is_outage created"},
}
ERASED = {(table, name) for table, decided in DECISIONS.items() for name in decided.get("erased", "").split()}


def test_each_column_has_exactly_one_decision():
    decided = {table: sorted(" ".join(columns.values()).split()) for table, columns in DECISIONS.items()}
    assert decided == {name: sorted(table.c.keys()) for name, table in metadata.tables.items()}


async def test_a_person_is_only_in_columns_that_are_erased_and_then_in_none(open_chat, tmp_path):
    def columns_holding_them():
        with closing(sqlite3.connect(tmp_path / "data" / "sayso.db")) as file:
            return {
                (name, column)
                for name, table in metadata.tables.items()
                for column in table.c.keys()  # noqa: SIM118 - it iterates over columns, not names
                if MARKER in str(file.execute(f'SELECT "{column}" FROM {name}').fetchall())
            }

    @tool(approval=True)
    def refund(reason: str) -> None:
        raise ValueError(reason)

    def fail(state):
        raise ValueError(state["input"])

    keep = ToolCall(name="remember", arguments={"topic": MARKER, "fact": MARKER})
    call = ToolCall(name="refund", arguments={"reason": MARKER})
    agent = Agent(ScriptedModel(keep, call, Answer(MARKER), Answer(MARKER)), tools=[refund])
    nodes = {"agent": agent, "ask": Ask("Why {input}?"), "fail": fail}
    flow, person = flow_of(nodes, "START > agent", "agent > ask", "ask > fail"), f"{MARKER}fan"
    async with open_chat(flow, middleware=["cache", "rate_limiting"], memory={"recall": False}) as chat:
        await chat.send(MARKER, person)
        await chat.press("Approve", "lead")
        await chat.press("Cancel", "lead")
        await chat.send(MARKER, person)
        await chat.press("Withdraw", person)
        await chat.send(f"{MARKER}. I want to talk to a person", person)
        before = columns_holding_them()
        await chat.command("reset", person)
        await chat.settle()
        before |= columns_holding_them()
        await chat.command("forget me", person)
        assert len(before) > 20
        assert before <= ERASED
        assert columns_holding_them() == set()


async def test_postgresql_keeps_no_sample_of_a_column_that_is_erased(postgres):
    without_statistics = "SELECT attrelid::regclass::text, attname FROM pg_attribute WHERE attstattarget = 0"
    assert set(query(await postgres.database(), without_statistics)) >= ERASED
