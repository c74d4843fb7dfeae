"""What erasure needs to know about open actions and about whose words a row holds, and recent failures.

`downgrade` lets an erasure be applied to a copy in the older format, which must stay readable by the older version.
"""

import hashlib
import json
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Integer = sa.Integer().with_variant(sa.BigInteger(), "postgresql")
Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

NEW_COLUMNS: list[tuple[str, str, Any]] = [
    ("runs", "to_erase", Text),
    ("runs", "is_cancelled", sa.Boolean()),
    ("runs", "quoted_message", Integer),
    ("runs", "is_muted", sa.Boolean()),
    ("messages", "author_id", Text),
    ("outbox", "run_id", Text),
    ("approvals", "carried_out", sa.Float()),
]
NEW_INDEXES = {"runs_to_erase": "to_erase", "runs_quoting": "quoted_message"}

# PostgreSQL's planner keeps samples of each column's values, and erasing a row does not remove them.
WITHOUT_STATISTICS = {
    "approvals": "asker_id request review decided_by",
    "askers": "user_id",
    "asks": "asker_id question",
    "audit": "asker_id person_id person_name arguments detail",
    "cached_answers": "user_id text",
    "checkpoints": "value",
    "handovers": "user_id body",
    "inbox": "body user_id",
    "logins": "user_id user",
    "memories": "vector",
    "messages": "user_id text call author author_id",
    "outbox": "lane user_id body target",
    "resets": "user_id",
    "runs": "user_id user state error",
    "summaries": "text",
    "admissions": "user_id",
}


def upgrade() -> None:
    for table, name, kind in NEW_COLUMNS:
        op.add_column(table, sa.Column(name, kind))
    for name, column in NEW_INDEXES.items():
        condition = sa.text(f"{column} IS NOT NULL")
        op.create_index(name, "runs", [column], sqlite_where=condition, postgresql_where=condition)
    op.create_table("hash_keys", sa.Column("key", Text, primary_key=True))
    op.create_table(
        "tombstones",
        sa.Column("kind", Text, primary_key=True),
        sa.Column("key", Text, primary_key=True),
        sa.Column("created", sa.Float(), nullable=False),
    )
    op.create_table(
        "failures",
        sa.Column("part", Text, primary_key=True),
        sa.Column("subject", Text, primary_key=True),
        sa.Column("problem", Text, nullable=False),
        sa.Column("is_outage", sa.Boolean(), nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
    )
    _hash_rate_limits()
    _note_what_was_carried_out()
    _link_cards_to_runs()
    _return_quoted_messages_to_their_authors()
    _name_erased_approvers()
    newest_message = op.get_bind().scalar(sa.text("SELECT max(id) FROM messages")) or 0
    _change_handovers(lambda body: _with_quotes(body) | {"forwarded": newest_message})
    if op.get_bind().dialect.name == "postgresql":
        _drop_statistics()


def downgrade() -> None:
    _change_handovers(_with_plain_text)
    for table in ("failures", "tombstones", "hash_keys"):
        op.drop_table(table)
    for name in NEW_INDEXES:
        op.drop_index(name)
    for table, name, _ in NEW_COLUMNS:
        op.execute(f"ALTER TABLE {table} DROP COLUMN {name}")


def _run(statement: str, **values: Any) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def _to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _hash_rate_limits() -> None:
    for (user_id,) in _run("SELECT DISTINCT user_id FROM admissions").all():
        hashed = hashlib.sha256(user_id.encode()).hexdigest()[:32]
        _run("UPDATE admissions SET user_id = :hashed WHERE user_id = :user_id", hashed=hashed, user_id=user_id)


def _note_what_was_carried_out() -> None:
    done = (
        "SELECT approval_id, time FROM audit WHERE event = 'marked as done' OR (event = 'result' AND detail = 'done')"
    )
    for approval_id, time in _run(done).all():
        _run("UPDATE approvals SET carried_out = :time WHERE id = :id", time=time, id=approval_id)


def _link_cards_to_runs() -> None:
    """Only for unfinished runs, whose cards and notices must outlast an erasure."""
    unfinished = "SELECT approvals.id, run_id FROM approvals JOIN runs ON runs.id = run_id WHERE runs.status != 'done'"
    run_ids = {key: row.run_id for row in _run(unfinished) for key in (row.id, f"{row.id}s")}
    for key, run_id in run_ids.items():
        _run("UPDATE outbox SET run_id = :run_id WHERE key = :key", run_id=run_id, key=key)
    for edit_id, target in _run("SELECT id, target FROM outbox WHERE kind = 'edit'").all():
        if run_id := run_ids.get(json.loads(target)):
            _run("UPDATE outbox SET run_id = :run_id WHERE id = :id", run_id=run_id, id=edit_id)


def _return_quoted_messages_to_their_authors() -> None:
    """A bare mention under someone's message stored that message again, as the words of whoever mentioned the bot."""
    copies = _run(
        "SELECT copied.id, copied.run_id, original.id AS original_id, original.user_id, original.author "
        "FROM messages original JOIN messages copied ON copied.conversation = original.conversation "
        "WHERE original.turn = 0 AND copied.turn > 0 AND copied.role = 'user' AND copied.text = original.text "
        "AND copied.user_id != original.user_id"
    )
    for copy in copies.mappings().all():
        _run("UPDATE runs SET quoted_message = :original_id WHERE id = :run_id", **copy)
        _run("UPDATE messages SET user_id = :user_id, author = :author WHERE id = :id", **copy)


def _name_erased_approvers() -> None:
    erased = {"id": "an erased person"}
    query = "SELECT id, status, review FROM approvals WHERE decided_by = :forgotten"
    for row in _run(query, forgotten=_to_json({"id": "forgotten"})).all():
        review = json.loads(row.review)
        if row.status in ("approve", "again"):
            review["votes"] = [*review.get("votes", []), erased]
        change = "UPDATE approvals SET review = :review, decided_by = :erased WHERE id = :id"
        _run(change, review=_to_json(review), erased=_to_json(erased), id=row.id)


def _change_handovers(change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    for handover_id, body in _run("SELECT id, body FROM handovers").all():
        _run(
            "UPDATE handovers SET body = :body WHERE id = :id", body=_to_json(change(json.loads(body))), id=handover_id
        )


def _with_quotes(body: dict[str, Any]) -> dict[str, Any]:
    """The messages that these texts came from are not known, which a quote says by having no `message_id`."""
    question, answer = body.pop("question"), body.pop("answer", "")
    return body | {
        "summary": [{"text": line} for line in body["summary"]],
        "questions": [{"text": question}] if question else [],
        "answers": [{"text": answer}] if answer else [],
    }


def _with_plain_text(body: dict[str, Any]) -> dict[str, Any]:
    texts = {name: [quote["text"] for quote in body.pop(name, [])] for name in ("summary", "questions", "answers")}
    body.pop("forwarded", None)
    body.pop("forward_at", None)
    question, answer = "".join(texts["questions"]), "\n\n".join(texts["answers"])
    return body | {"summary": texts["summary"], "question": question, "answer": answer}


def _drop_statistics() -> None:
    """Setting a column's type to what it is removes its statistics, and does not rewrite the table."""
    declaration = (
        "SELECT format_type(atttypid, atttypmod) || coalesce(' COLLATE ' || quote_ident(collname), '') "
        "FROM pg_attribute LEFT JOIN pg_collation ON pg_collation.oid = attcollation "
        "WHERE attrelid = CAST(:table AS regclass) AND attname = :column"
    )
    for table, columns in WITHOUT_STATISTICS.items():
        for column in columns.split():
            kind = _run(declaration, table=table, column=column).scalar_one()
            op.execute(f'ALTER TABLE {table} ALTER "{column}" TYPE {kind}, ALTER "{column}" SET STATISTICS 0')
