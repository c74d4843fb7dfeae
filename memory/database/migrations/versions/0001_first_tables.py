"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Integer = sa.Integer().with_variant(sa.BigInteger(), "postgresql")
Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
Json = sa.JSON().with_variant(sa.Text(), "postgresql")


def only_where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def upgrade() -> None:
    op.create_table(
        "admissions",
        sa.Column("limit_name", Text, nullable=False),
        sa.Column("user_id", Text, nullable=False),
        sa.Column("run_id", Text, nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("limit_name", "user_id", "run_id"),
    )
    op.create_table(
        "answers",
        sa.Column("id", Integer, nullable=False),
        sa.Column("question", Text, nullable=False),
        sa.Column("answer", Text, nullable=False),
        sa.Column("saved", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "approvals",
        sa.Column("id", Text, nullable=False),
        sa.Column("run_id", Text, nullable=False),
        sa.Column("step", Text, nullable=False),
        sa.Column("platform", Text, nullable=False),
        sa.Column("asker_id", Text, nullable=False),
        sa.Column("place", Text, nullable=False),
        sa.Column("request", Json, nullable=False),
        sa.Column("review", Json, nullable=False),
        sa.Column("status", Text, nullable=False),
        sa.Column("decided_by", Json, nullable=True),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("expires", sa.Float(), nullable=True),
        sa.Column("due", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("approvals_asker", "approvals", ["asker_id", "created"], unique=False)
    op.create_index("approvals_asker_status", "approvals", ["asker_id", "status"], unique=False)
    op.create_index("approvals_due", "approvals", ["due"], unique=False)
    op.create_index("approvals_run", "approvals", ["run_id"], unique=False)
    op.create_index("approvals_status", "approvals", ["status", "created"], unique=False)
    op.create_table(
        "askers",
        sa.Column("place", Text, nullable=False),
        sa.Column("user_id", Text, nullable=False),
        sa.Column("since", sa.Float(), nullable=False),
        sa.Column("last_seen", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("place", "user_id"),
    )
    op.create_index("askers_seen", "askers", ["last_seen"], unique=False)
    op.create_table(
        "asks",
        sa.Column("id", Text, nullable=False),
        sa.Column("run_id", Text, nullable=False),
        sa.Column("step", Text, nullable=False),
        sa.Column("platform", Text, nullable=False),
        sa.Column("conversation", Text, nullable=False),
        sa.Column("asker_id", Text, nullable=False),
        sa.Column("question", Json, nullable=False),
        sa.Column("status", Text, nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("expires", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("asks_conversation", "asks", ["conversation", "status"], unique=False)
    op.create_index("asks_due", "asks", ["status", "expires"], unique=False)
    op.create_table(
        "audit",
        sa.Column("id", Integer, nullable=False),
        sa.Column("time", sa.Float(), nullable=False),
        sa.Column("approval_id", Text, nullable=False),
        sa.Column("asker_id", Text, nullable=False),
        sa.Column("event", Text, nullable=False),
        sa.Column("person_id", Text, nullable=False),
        sa.Column("person_name", Text, nullable=False),
        sa.Column("action", Text, nullable=False),
        sa.Column("arguments", Json, nullable=False),
        sa.Column("detail", Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "documents",
        sa.Column("source", Text, nullable=False),
        sa.Column("collection", Text, nullable=False),
        sa.Column("title", Text, nullable=False),
        sa.Column("link", Text, nullable=False),
        sa.Column("stamp", Text, nullable=False),
        sa.Column("digest", Text, nullable=False),
        sa.Column("indexed", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("source"),
    )
    op.create_table(
        "handovers",
        sa.Column("id", Text, nullable=False),
        sa.Column("conversation", Text, nullable=False),
        sa.Column("user_id", Text, nullable=False),
        sa.Column("platform", Text, nullable=False),
        sa.Column("is_open", sa.Boolean(), nullable=False),
        sa.Column("body", Json, nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("due", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("handovers_conversation", "handovers", ["conversation", "is_open"], unique=False)
    op.create_index("handovers_due", "handovers", ["due"], unique=False)
    op.create_index("handovers_open", "handovers", ["is_open", "created"], unique=False)
    op.create_table(
        "inbox",
        sa.Column("id", Integer, nullable=False),
        sa.Column("key", Text, nullable=False),
        sa.Column("queue", Text, nullable=False),
        sa.Column("lane", Text, nullable=False),
        sa.Column("kind", Text, nullable=False),
        sa.Column("body", Json, nullable=False),
        sa.Column("status", Text, nullable=False),
        sa.Column("user_id", Text, nullable=True),
        sa.Column("attempts", Integer, nullable=False),
        sa.Column("sent", sa.Float(), nullable=True),
        sa.Column("created", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
    )
    op.create_index("inbox_held", "inbox", ["id"], unique=False, **only_where("status = 'held'"))
    op.create_index("inbox_pending", "inbox", ["queue", "lane", "id"], unique=False, **only_where("status = 'pending'"))
    op.create_table(
        "logins",
        sa.Column("key", Text, nullable=False),
        sa.Column("user_id", Text, nullable=False),
        sa.Column("user", Json, nullable=False),
        sa.Column("expires", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "marks",
        sa.Column("name", Text, nullable=False),
        sa.Column("value", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "memories",
        sa.Column("message_id", Integer, nullable=False),
        sa.Column("embedder", Text, nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("message_id"),
    )
    op.create_table(
        "messages",
        sa.Column("id", Integer, nullable=False),
        sa.Column("conversation", Text, nullable=False),
        sa.Column("turn", Integer, nullable=False),
        sa.Column("run_id", Text, nullable=False),
        sa.Column("user_id", Text, nullable=False),
        sa.Column("role", Text, nullable=False),
        sa.Column("text", Text, nullable=False),
        sa.Column("call", Json, nullable=True),
        sa.Column("call_id", Text, nullable=True),
        sa.Column("author", Text, nullable=False),
        sa.Column("audience", Text, nullable=False),
        sa.Column("external_id", Text, nullable=True),
        sa.Column("created", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "messages_outside", "messages", ["external_id"], unique=False, **only_where("external_id IS NOT NULL")
    )
    op.create_index("messages_person", "messages", ["user_id"], unique=False)
    op.create_index("messages_turn", "messages", ["conversation", "turn"], unique=False)
    op.create_table(
        "outbox",
        sa.Column("id", Integer, nullable=False),
        sa.Column("key", Text, nullable=False),
        sa.Column("queue", Text, nullable=False),
        sa.Column("lane", Text, nullable=False),
        sa.Column("turn", Integer, nullable=True),
        sa.Column("user_id", Text, nullable=True),
        sa.Column("kind", Text, nullable=False),
        sa.Column("body", Json, nullable=False),
        sa.Column("target", Json, nullable=True),
        sa.Column("posted", Json, nullable=False),
        sa.Column("problem", Text, nullable=True),
        sa.Column("status", Text, nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
        sqlite_autoincrement=True,
    )
    op.create_index("outbox_failed", "outbox", ["key"], unique=False, **only_where("status = 'failed'"))
    op.create_index("outbox_lane", "outbox", ["lane", "id"], unique=False)
    op.create_index(
        "outbox_pending", "outbox", ["queue", "lane", "id"], unique=False, **only_where("status = 'pending'")
    )
    op.create_index("outbox_turn", "outbox", ["turn"], unique=False)
    op.create_table(
        "passages",
        sa.Column("id", Integer, nullable=False),
        sa.Column("key", Text, nullable=False),
        sa.Column("source", Text, nullable=False),
        sa.Column("position", Integer, nullable=False),
        sa.Column("page", Integer, nullable=True),
        sa.Column("heading", Text, nullable=False),
        sa.Column("text", Text, nullable=False),
        sa.Column("embedder", Text, nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
    )
    op.create_index("passages_source", "passages", ["source", "position"], unique=False)
    op.create_table(
        "resets",
        sa.Column("user_id", Text, nullable=False),
        sa.Column("message_id", Integer, nullable=False),
        sa.PrimaryKeyConstraint("user_id"),
    )
    op.create_table(
        "runs",
        sa.Column("id", Text, nullable=False),
        sa.Column("turn", Integer, nullable=False),
        sa.Column("conversation", Text, nullable=False),
        sa.Column("place", Text, nullable=False),
        sa.Column("link", Text, nullable=False),
        sa.Column("audience", Text, nullable=True),
        sa.Column("user_id", Text, nullable=False),
        sa.Column("user", Json, nullable=False),
        sa.Column("state", Json, nullable=False),
        sa.Column("status", Text, nullable=False),
        sa.Column("error", Text, nullable=True),
        sa.Column("outcome", Text, nullable=True),
        sa.Column("seconds", sa.Float(), nullable=True),
        sa.Column("is_helpful", sa.Boolean(), nullable=True),
        sa.Column("is_gap", sa.Boolean(), nullable=True),
        sa.Column("created", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("turn"),
    )
    op.create_index("runs_conversation", "runs", ["conversation", "turn"], unique=False)
    op.create_index(
        "runs_gaps",
        "runs",
        ["created"],
        unique=False,
        sqlite_where=sa.text("is_gap IS 1"),
        postgresql_where=sa.text("is_gap IS true"),
    )
    op.create_index("runs_outcome", "runs", ["outcome", "turn"], unique=False)
    op.create_table(
        "summaries",
        sa.Column("conversation", Text, nullable=False),
        sa.Column("through_turn", Integer, nullable=False),
        sa.Column("text", Text, nullable=False),
        sa.Column("written", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("conversation"),
    )
    op.create_table(
        "switches",
        sa.Column("kind", Text, nullable=False),
        sa.Column("subject", Text, nullable=False),
        sa.Column("text", Text, nullable=False),
        sa.Column("expires", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("kind", "subject"),
    )
    op.create_table(
        "tallies",
        sa.Column("day", Integer, nullable=False),
        sa.Column("name", Text, nullable=False),
        sa.Column("amount", Integer, nullable=False),
        sa.PrimaryKeyConstraint("day", "name"),
    )
    op.create_table(
        "usage",
        sa.Column("id", Integer, nullable=False),
        sa.Column("turn", Integer, nullable=False),
        sa.Column("run_id", Text, nullable=False),
        sa.Column("model", Text, nullable=False),
        sa.Column("input_tokens", Integer, nullable=False),
        sa.Column("output_tokens", Integer, nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("usage_run", "usage", ["run_id"], unique=False)
    op.create_table(
        "cached_answers",
        sa.Column("key", Text, nullable=False),
        sa.Column("user_id", Text, nullable=False),
        sa.Column("run_id", Text, nullable=False),
        sa.Column("text", Text, nullable=False),
        sa.Column("expires", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index("cached_answers_due", "cached_answers", ["expires"], unique=False)
    op.create_index("cached_answers_run", "cached_answers", ["run_id"], unique=False)
    op.create_table(
        "checkpoints",
        sa.Column("id", Integer, nullable=False),
        sa.Column("run_id", Text, nullable=False),
        sa.Column("key", Text, nullable=False),
        sa.Column("kind", Text, nullable=False),
        sa.Column("value", Json, nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("checkpoints_run", "checkpoints", ["run_id"], unique=False)
    refusal = "BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END"
    if op.get_bind().dialect.name == "postgresql":
        _add_what_postgresql_has()
        refusal = "FOR EACH ROW EXECUTE FUNCTION refuse_audit_change()"
    for name, change in [("deleted", "DELETE"), ("rewritten", "UPDATE OF id, time, approval_id, event, action")]:
        op.execute(f"CREATE TRIGGER audit_not_{name} BEFORE {change} ON audit {refusal}")


def _add_what_postgresql_has() -> None:
    from procrastinate.schema import SchemaManager

    driver: Any = op.get_bind().connection.dbapi_connection
    driver.execute(SchemaManager.get_schema())
    driver.execute(
        """
        CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN RAISE 'the audit record is append-only' USING ERRCODE = 'restrict_violation'; END $$;
        CREATE TABLE passage_words (
            key text COLLATE "C" PRIMARY KEY REFERENCES passages (key) ON DELETE CASCADE,
            words tsvector NOT NULL,
            length integer NOT NULL
        );
        CREATE INDEX passage_words_search ON passage_words USING gin (words);
        CREATE TABLE receipts (writer text PRIMARY KEY, number bigint NOT NULL);
        """
    )
