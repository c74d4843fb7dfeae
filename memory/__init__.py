"""Everything that a bot stores. All SQL lives here, in plain functions that take a `Connection`.

Each entry imports only those below it.

maintenance/    work across all tables: erasure, restore, and the move to PostgreSQL
history/        what was said in conversations
knowledge/      documents, and searching them
records/        one file of queries for each of the other tables
queues/         the inbox and the outbox
database/       connections, transactions, tables and migrations
attachments.py  how attached files are written out
messages.py     the plain values that pass between adapters, agents and the database
checkpoints.py  the stored format of a run's journal
language.py     tells which language a text is in
masking.py      takes card numbers and passwords out of text
amounts.py      tells an action's amounts from its other arguments
http.py         sayso's own HTTP client
"""

from .messages import Button, Message, Outgoing, ToolCall, User

__all__ = ["Button", "Message", "Outgoing", "ToolCall", "User"]
