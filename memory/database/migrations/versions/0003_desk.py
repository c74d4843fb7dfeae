"""Who may get a saved answer, a message's files, when a question goes to staff, and the facts that reports keep.

`downgrade` lets an erasure be applied to a copy in an older format, which must stay readable by the older version.
"""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Integer = sa.Integer().with_variant(sa.BigInteger(), "postgresql")
Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
Json = sa.JSON().with_variant(sa.Text(collation="C"), "postgresql")

NEW_COLUMNS: list[tuple[str, str, Any]] = [
    ("runs", "staff_due", sa.Float()),
    ("messages", "files", Json),
    ("answers", "scope", Text),
]
# PostgreSQL's planner keeps samples of each column's values, and erasing a row does not remove them.
WITHOUT_STATISTICS = {"messages": "files", "answers": "question answer scope", "report_facts": "member"}


def upgrade() -> None:
    for table, name, kind in NEW_COLUMNS:
        op.add_column(table, sa.Column(name, kind))
    is_due = sa.text("staff_due IS NOT NULL")
    op.create_index("runs_staff_due", "runs", ["staff_due"], sqlite_where=is_due, postgresql_where=is_due)
    op.create_index("runs_created", "runs", ["created"])
    op.create_table(
        "report_facts",
        sa.Column("id", Integer, primary_key=True),
        sa.Column("conversation", Text, nullable=False),
        sa.Column("channel", Text, nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("outcome", Text, nullable=False),
        sa.Column("is_helpful", sa.Boolean()),
        sa.Column("member", Json),
        sa.Column("responded", sa.Float()),
        sa.Column("closed", sa.Float()),
    )
    op.create_index("report_facts_created", "report_facts", ["created"])
    # Reminders used to stop after the first, so the deadlines of open hand-overs are worked out again.
    op.get_bind().execute(sa.text("UPDATE handovers SET due = :now WHERE is_open"), {"now": time.time()})
    if op.get_bind().dialect.name == "postgresql":
        for table, columns in WITHOUT_STATISTICS.items():
            for column in columns.split():  # setting the type to what it is removes the samples that there are
                op.execute(f'ALTER TABLE {table} ALTER {column} TYPE text COLLATE "C", ALTER {column} SET STATISTICS 0')


def downgrade() -> None:
    op.execute("DELETE FROM answers WHERE scope IS NOT NULL")  # an older version would give them to everyone
    op.drop_table("report_facts")
    for name in ("runs_staff_due", "runs_created"):
        op.drop_index(name)
    for table, name, _ in NEW_COLUMNS:
        op.execute(f"ALTER TABLE {table} DROP COLUMN {name}")
