"""Each passage's link, what an ingest has to remember and report, and answers that are proposed to staff.

`downgrade` lets an erasure be applied to a copy in an older format, which must stay readable by the older version.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Integer = sa.Integer().with_variant(sa.BigInteger(), "postgresql")
Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
Json = sa.JSON().with_variant(sa.Text(collation="C"), "postgresql")

NEW_COLUMNS: list[tuple[str, str, Any]] = [
    ("documents", "notes", Json),
    ("documents", "memo", Json),
    ("passages", "link", Text),
]


def upgrade() -> None:
    for table, name, kind in NEW_COLUMNS:
        op.add_column(table, sa.Column(name, kind))
    op.create_table(
        "document_sets",
        sa.Column("location", Text, primary_key=True),
        sa.Column("time", sa.Float(), nullable=False),
        sa.Column("problems", Json, nullable=False),
        sa.Column("skipped", Json, nullable=False),
    )
    op.create_table(
        "proposals",
        sa.Column("id", Integer, primary_key=True),
        sa.Column("conversation", Text, nullable=False),
        sa.Column("link", Text, nullable=False),
        sa.Column("question", Text, nullable=False),
        sa.Column("answer", Text, nullable=False),
        sa.Column("scope", Text, nullable=False),
        sa.Column("is_impersonal", sa.Boolean(), nullable=False),
        sa.Column("made_from", Json, nullable=False),
        sa.Column("is_open", sa.Boolean(), nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("proposals_conversation", "proposals", ["conversation"])
    if op.get_bind().dialect.name == "postgresql":
        # The planner keeps samples of each column's values, and erasing a row does not remove them.
        for column in ("conversation", "link", "question", "answer", "scope", "made_from"):
            op.execute(f"ALTER TABLE proposals ALTER {column} SET STATISTICS 0")


def downgrade() -> None:
    op.drop_table("proposals")
    op.drop_table("document_sets")
    for table, name, _ in NEW_COLUMNS:
        op.drop_column(table, name)
