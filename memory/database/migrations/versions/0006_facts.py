"""Facts about a person, the stored index for recall, and indexes that find a person's past.

`downgrade` lets an erasure be applied to a copy in an older format, which must stay readable by the older version.
"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
Integer = sa.Integer().with_variant(sa.BigInteger(), "postgresql")


def upgrade() -> None:
    op.drop_index("messages_person", "messages")
    op.create_index("messages_person", "messages", ["user_id", "id"])
    op.create_index("runs_person", "runs", ["user_id", "turn"])
    op.create_index("handovers_person", "handovers", ["user_id", "created"])
    op.create_table(
        "recall_blocks",
        sa.Column("user_id", Text, primary_key=True),
        sa.Column("after_id", Integer, primary_key=True),
        sa.Column("last_id", Integer, nullable=False),
        sa.Column("made_with", Text, nullable=False),
        sa.Column("lines", sa.LargeBinary(), nullable=False),
        sa.Column("terms", sa.LargeBinary(), nullable=False),
        sa.Column("signs", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "facts",
        sa.Column("id", Text, primary_key=True),
        sa.Column("user_id", Text, nullable=False),
        sa.Column("author", Text, nullable=False),
        sa.Column("topic", Text, nullable=False),
        sa.Column("text", Text, nullable=False),
        sa.Column("audience", Text, nullable=False),
        sa.Column("is_shared", sa.Boolean(), nullable=False),
        sa.Column("is_by_staff", sa.Boolean(), nullable=False),
        sa.Column("run_id", Text, nullable=False),
        sa.Column("message_id", Integer),
        sa.Column("written", sa.Float(), nullable=False),
    )
    op.create_index("facts_person", "facts", ["user_id"])
    op.create_index("facts_audience", "facts", ["audience"])
    if op.get_bind().dialect.name == "postgresql":
        # The planner keeps samples of each column's values, and erasing a row does not remove them.
        personal = {"facts": "user_id author topic text", "recall_blocks": "user_id lines terms signs"}
        for table, columns in personal.items():
            for column in columns.split():
                op.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")


def downgrade() -> None:
    op.drop_table("facts")
    op.drop_table("recall_blocks")
    op.drop_index("handovers_person", "handovers")
    op.drop_index("runs_person", "runs")
    op.drop_index("messages_person", "messages")
    op.create_index("messages_person", "messages", ["user_id"])
