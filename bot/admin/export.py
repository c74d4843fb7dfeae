"""All that is kept of one person, as the lines of `sayso history export` and of the console's download."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from ...memory.history import long_term
from ...memory.records import facts, sessions


def lines_of(connection: Connection, user_id: str) -> list[dict[str, Any]]:
    """Return a person's messages, the answers and tool calls for them, their facts and their sessions."""
    lines: list[dict[str, Any]] = []
    for row in long_term.everything_of(connection, user_id):
        line = {
            "id": row["external_id"] or str(row["id"]),
            "user": user_id,
            "conversation": row["conversation"],
            "author": row["author"] or row["role"],
            "text": row["text"],
            "time": datetime.fromtimestamp(row["created"], UTC).isoformat(),
        }
        lines.append(line | {"call": row["call"]} if row["call"] else line)
    for fact in facts.of_person(connection, user_id):
        line = {"id": f"fact:{fact.id}", "user": user_id, "conversation": fact.audience, "author": "fact"}
        written = datetime.fromtimestamp(fact.written, UTC).isoformat()
        lines.append(line | {"text": fact.text, "time": written, "topic": fact.topic})
    now = datetime.now(UTC).isoformat()
    for conversation, values in sessions.of_person(connection, user_id).items():
        line = {"id": f"session:{conversation}", "user": user_id, "conversation": conversation}
        lines.append(line | {"author": "session", "text": "(session)", "time": now, "session": values})
    return lines
