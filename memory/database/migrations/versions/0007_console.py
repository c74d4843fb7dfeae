"""The index of the words in messages, the names of staff, removed answers, and indexes for the console's pages.

`downgrade` lets an erasure be applied to a copy in an older format, which must stay readable by the older version.
"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
Integer = sa.Integer().with_variant(sa.BigInteger(), "postgresql")


def upgrade() -> None:
    op.add_column("messages", sa.Column("staff_name", Text))
    op.add_column("messages", sa.Column("is_indexed", sa.Boolean()))
    unindexed = sa.text("is_indexed IS NULL")
    op.create_index("messages_unindexed", "messages", ["id"], sqlite_where=unindexed, postgresql_where=unindexed)
    op.create_table(
        "message_words",
        sa.Column("word", Integer, primary_key=True),
        sa.Column("message_id", Integer, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_index("message_words_message", "message_words", ["message_id"])
    op.create_table(
        "removed_answers",
        sa.Column("id", Text, primary_key=True),
        sa.Column("number", Integer, nullable=False),
        sa.Column("question", Text, nullable=False),
        sa.Column("answer", Text, nullable=False),
        sa.Column("scope", Text),
        sa.Column("removed", sa.Float(), nullable=False),
    )
    op.create_index("approvals_created", "approvals", ["created"])
    op.create_index("audit_approval", "audit", ["approval_id", "asker_id"])
    if op.get_bind().dialect.name == "postgresql":
        # The planner keeps samples of each column's values, and erasing a row does not remove them.
        personal = {"messages": "staff_name", "message_words": "word", "removed_answers": "question answer scope"}
        for table, columns in personal.items():
            for column in columns.split():
                op.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")


def downgrade() -> None:
    op.drop_index("audit_approval", "audit")
    op.drop_index("approvals_created", "approvals")
    op.drop_table("removed_answers")
    op.drop_table("message_words")
    op.drop_index("messages_unindexed", "messages")
    op.drop_column("messages", "is_indexed")
    op.drop_column("messages", "staff_name")
