"""The tables as they are today. Each change here needs a migration."""

from sqlalchemy import (
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    LargeBinary,
    MetaData,
    Table,
    text,
)

from .columns import Integer, Json, Text, only_where

metadata = MetaData()

# Platform events, and the bot's own reasons to resume a run. `key` makes a redelivery a no-op.
inbox = Table(
    "inbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("queue", Text, nullable=False),
    Column("lane", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("body", Json, nullable=False),
    Column("status", Text, nullable=False),
    Column("user_id", Text),
    Column("attempts", Integer, nullable=False),
    Column("sent", Float),
    Column("created", Float, nullable=False),
    Index("inbox_held", "id", **only_where("status = 'held'")),
    Index("inbox_pending", "queue", "lane", "id", **only_where("status = 'pending'")),
)

# Who has addressed the bot in a place, and from `since` on needs no further mention there.
askers = Table(
    "askers",
    metadata,
    Column("place", Text, primary_key=True),
    Column("user_id", Text, primary_key=True),
    Column("since", Float, nullable=False),
    Column("last_seen", Float, nullable=False),
    Index("askers_seen", "last_seen"),
)

# A lane is a place. `posted` holds the platform's id of each part that is known to have arrived.
# A row is erased with the person `user_id`, and with the run `run_id`.
outbox = Table(
    "outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("queue", Text, nullable=False),
    Column("lane", Text, nullable=False),
    Column("turn", Integer),
    Column("run_id", Text),
    Column("user_id", Text),
    Column("kind", Text, nullable=False),
    Column("body", Json, nullable=False),
    Column("target", Json),
    Column("posted", Json, nullable=False),
    Column("problem", Text),
    Column("status", Text, nullable=False),
    Column("created", Float, nullable=False),
    Index("outbox_pending", "queue", "lane", "id", **only_where("status = 'pending'")),
    Index("outbox_lane", "lane", "id"),
    Index("outbox_turn", "turn"),
    Index("outbox_failed", "key", **only_where("status = 'failed'")),
    sqlite_autoincrement=True,
)

# `to_erase` says why a run is erased as soon as it is settled. `is_cancelled` asks whoever runs it to stop.
# `quoted_message` is someone's message that the run took as its input, because its asker only mentioned the bot.
# `is_muted` is set by a restore if the run ended after the backup. Its customer has had its replies, and gets none.
# `staff_due` is when a question that the bot has left unanswered goes to staff.
# `wake_at` is the time that a waiting run waits for. `is_from_outside` is set if an application started the run.
runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("turn", Integer, nullable=False, unique=True),
    Column("conversation", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("link", Text, nullable=False),
    Column("audience", Text),
    Column("user_id", Text, nullable=False),
    Column("user", Json, nullable=False),
    Column("state", Json, nullable=False),
    Column("status", Text, nullable=False),
    Column("error", Text),
    Column("outcome", Text),
    Column("seconds", Float),
    Column("is_helpful", Boolean),
    Column("is_gap", Boolean),
    Column("created", Float, nullable=False),
    Column("to_erase", Text),
    Column("is_cancelled", Boolean),
    Column("quoted_message", Integer),
    Column("is_muted", Boolean),
    Column("staff_due", Float),
    Column("wake_at", Float),
    Column("is_from_outside", Boolean),
    Index("runs_wake_at", "wake_at", **only_where("wake_at IS NOT NULL")),
    Index("runs_staff_due", "staff_due", **only_where("staff_due IS NOT NULL")),
    Index("runs_created", "created"),
    Index("runs_to_erase", "to_erase", **only_where("to_erase IS NOT NULL")),
    Index("runs_quoting", "quoted_message", **only_where("quoted_message IS NOT NULL")),
    Index("runs_conversation", "conversation", "turn"),
    Index("runs_person", "user_id", "turn"),
    Index("runs_outcome", "outcome", "turn"),
    Index("runs_gaps", "created", sqlite_where=text("is_gap IS 1"), postgresql_where=text("is_gap IS true")),
)

# Append-only. A run's state is its first state with these rows applied in order.
checkpoints = Table(
    "checkpoints",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", Text, ForeignKey("runs.id"), nullable=False),
    Column("key", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("value", Json),
    Index("checkpoints_run", "run_id"),
)

# `ctx.session`, with a row for each key. `run_id` is the run that wrote it last, with which it is erased.
sessions = Table(
    "sessions",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("conversation", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("written", Float, nullable=False),
)

# A turn is numbered by its inbox row. `user_id` is the turn's asker, also on the bot's own messages.
# `audience` is the channel, private thread or direct message in which it may be recalled.
# `author_id` is the member of staff who wrote the message to that person, and `staff_name` is their name.
# One that `is_indexed` has its rows in `message_words`.
# `files` say where the platform keeps the message's attachments, so that staff can be sent a copy.
messages = Table(
    "messages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("conversation", Text, nullable=False),
    Column("turn", Integer, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("user_id", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("call", Json),
    Column("call_id", Text),
    Column("author", Text, nullable=False),
    Column("author_id", Text),
    Column("audience", Text, nullable=False),
    Column("external_id", Text),
    Column("created", Float, nullable=False),
    Column("files", Json),
    Column("staff_name", Text),
    Column("is_indexed", Boolean),
    Index("messages_unindexed", "id", **only_where("is_indexed IS NULL")),
    Index("messages_turn", "conversation", "turn"),
    Index("messages_person", "user_id", "id"),
    Index("messages_outside", "external_id", **only_where("external_id IS NOT NULL")),
    sqlite_autoincrement=True,
)

# The full-text index of the messages, for the console's search. `word` is a hash.
message_words = Table(
    "message_words",
    metadata,
    Column("word", Integer, primary_key=True),
    Column("message_id", Integer, primary_key=True),
    Index("message_words_message", "message_id"),
    sqlite_with_rowid=False,
)

# A message's vector, for recall.
memories = Table(
    "memories",
    metadata,
    Column("message_id", Integer, primary_key=True),
    Column("embedder", Text, nullable=False),
    Column("vector", LargeBinary, nullable=False),
)

# The index of a person's messages with ids above `after_id`, up to `last_id`. `history/blocks.py` has its format.
# A block is deleted when one of its messages changes, and is made again by the next search.
recall_blocks = Table(
    "recall_blocks",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("after_id", Integer, primary_key=True),
    Column("last_id", Integer, nullable=False),
    Column("made_with", Text, nullable=False),
    Column("lines", LargeBinary, nullable=False),
    Column("terms", LargeBinary, nullable=False),
    Column("signs", LargeBinary, nullable=False),
)

# What a person has said that will matter again. It is erased with its run, and with the message that it came from.
# `audience` is as in `messages`. One that `is_shared` was said in an account's channel, and colleagues get it there.
facts = Table(
    "facts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("audience", Text, nullable=False),
    Column("is_shared", Boolean, nullable=False),
    Column("is_by_staff", Boolean, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("message_id", Integer),
    Column("written", Float, nullable=False),
    Index("facts_person", "user_id"),
    Index("facts_audience", "audience"),
)

summaries = Table(
    "summaries",
    metadata,
    Column("conversation", Text, primary_key=True),
    Column("through_turn", Integer, nullable=False),
    Column("text", Text, nullable=False),
    Column("written", Float, nullable=False),
)

# After a reset, a person's history window and recall begin after this message.
resets = Table(
    "resets",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("message_id", Integer, nullable=False),
)

# A row leaves `pending` once, by one conditional update. `due` is its next reminder, escalation or expiry.
approvals = Table(
    "approvals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run_id", Text, nullable=False),
    Column("step", Text, nullable=False),
    Column("platform", Text, nullable=False),
    Column("asker_id", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("request", Json, nullable=False),
    Column("review", Json, nullable=False),
    Column("status", Text, nullable=False),
    Column("decided_by", Json),
    Column("created", Float, nullable=False),
    Column("expires", Float),
    Column("due", Float),
    Column("carried_out", Float),
    Index("approvals_due", "due"),
    Index("approvals_status", "status", "created"),
    Index("approvals_asker", "asker_id", "created"),
    Index("approvals_asker_status", "asker_id", "status"),
    Index("approvals_run", "run_id"),
    Index("approvals_created", "created"),
)

# In each conversation at most one row is `open`. The others are `queued` behind it, or `closed`.
# A confirmation is `confirming`, outside that queue.
asks = Table(
    "asks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run_id", Text, nullable=False),
    Column("step", Text, nullable=False),
    Column("platform", Text, nullable=False),
    Column("conversation", Text, nullable=False),
    Column("asker_id", Text, nullable=False),
    Column("question", Json, nullable=False),
    Column("status", Text, nullable=False),
    Column("created", Float, nullable=False),
    Column("expires", Float),
    Index("asks_due", "status", "expires"),
    Index("asks_conversation", "conversation", "status"),
)

# Append-only, which triggers enforce. Only what names a person may be blanked.
audit = Table(
    "audit",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Float, nullable=False),
    Column("approval_id", Text, nullable=False),
    Column("asker_id", Text, nullable=False),
    Column("event", Text, nullable=False),
    Column("person_id", Text, nullable=False),
    Column("person_name", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("arguments", Json, nullable=False),
    Column("detail", Text, nullable=False),
    Index("audit_approval", "approval_id", "asker_id"),
)

# `digest` covers the text and the settings that shaped its passages. `notes` say what was left out or is doubtful.
# `memo` is what its source wants to know at the next ingest.
documents = Table(
    "documents",
    metadata,
    Column("source", Text, primary_key=True),
    Column("collection", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("link", Text, nullable=False),
    Column("stamp", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("indexed", Float, nullable=False),
    Column("notes", Json),
    Column("memo", Json),
)

# The last reading of each entry of `rag.documents`.
document_sets = Table(
    "document_sets",
    metadata,
    Column("location", Text, primary_key=True),
    Column("time", Float, nullable=False),
    Column("problems", Json, nullable=False),
    Column("skipped", Json, nullable=False),
)

# `key` is a hash of all that was embedded, and the passage's id in the vector store.
# `vector` is empty until it has been made. With no `link`, the passage has its document's.
passages = Table(
    "passages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("source", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("page", Integer),
    Column("heading", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("embedder", Text, nullable=False),
    Column("vector", LargeBinary, nullable=False),
    Column("link", Text),
    Index("passages_source", "source", "position"),
)

# The tokens that each model call of a turn used.
usage = Table(
    "usage",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("turn", Integer, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("input_tokens", Integer, nullable=False),
    Column("output_tokens", Integer, nullable=False),
    Column("created", Float, nullable=False),
    Index("usage_run", "run_id"),
)

# What counts towards a person's rate limits. `user_id` is a hash, so that a limit outlasts the person's erasure.
admissions = Table(
    "admissions",
    metadata,
    Column("limit_name", Text, primary_key=True),
    Column("user_id", Text, primary_key=True),
    Column("run_id", Text, primary_key=True),
    Column("created", Float, nullable=False),
)

# `key` is a hash of the person and the whole request.
cached_answers = Table(
    "cached_answers",
    metadata,
    Column("key", Text, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("run_id", Text, ForeignKey("runs.id"), nullable=False),
    Column("text", Text, nullable=False),
    Column("expires", Float, nullable=False),
    Index("cached_answers_due", "expires"),
    Index("cached_answers_run", "run_id"),
)

handovers = Table(
    "handovers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("conversation", Text, nullable=False),
    Column("user_id", Text, nullable=False),
    Column("platform", Text, nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("body", Json, nullable=False),
    Column("created", Float, nullable=False),
    Column("due", Float),
    Index("handovers_conversation", "conversation", "is_open"),
    Index("handovers_due", "due"),
    Index("handovers_open", "is_open", "created"),
    Index("handovers_person", "user_id", "created"),
)

# `scope` is the only account or person that may get the answer. Without one, everyone may.
answers = Table(
    "answers",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("question", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("saved", Float, nullable=False),
    Column("scope", Text),
    sqlite_autoincrement=True,
)

# What the saved answer `number` said before it was changed or removed, so that staff can bring it back.
removed_answers = Table(
    "removed_answers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("number", Integer, nullable=False),
    Column("question", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("scope", Text),
    Column("removed", Float, nullable=False),
)

# Answers that wait for staff to save or dismiss them. One is erased with any person or message in `made_from`.
proposals = Table(
    "proposals",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("conversation", Text, nullable=False),
    Column("link", Text, nullable=False),
    Column("question", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("is_impersonal", Boolean, nullable=False),
    Column("made_from", Json, nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("created", Float, nullable=False),
    Index("proposals_conversation", "conversation"),
    sqlite_autoincrement=True,
)

# What the reports need of a run or a hand-over that has been erased. `conversation` is a hash.
report_facts = Table(
    "report_facts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("conversation", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("created", Float, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("is_helpful", Boolean),
    Column("member", Json),
    Column("responded", Float),
    Column("closed", Float),
    Index("report_facts_created", "created"),
)

switches = Table(
    "switches",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("text", Text, nullable=False),
    Column("expires", Float),
)

tallies = Table(
    "tallies",
    metadata,
    Column("day", Integer, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("amount", Integer, nullable=False),
)

logins = Table(
    "logins",
    metadata,
    Column("key", Text, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("user", Json, nullable=False),
    Column("expires", Float, nullable=False),
)

# Single values, such as the number of the index's latest change.
marks = Table(
    "marks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Float, nullable=False),
)

# What was erased, so that a restore can erase it again. `key` is a keyed hash, or a deleted message's id.
tombstones = Table(
    "tombstones",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("created", Float, nullable=False),
)

# The keys of those hashes. There can be several, because a restore merges those of two databases.
hash_keys = Table("hash_keys", metadata, Column("key", Text, primary_key=True))

# The latest failure of a model, a send or the like, until it works again. It holds no customer's text.
failures = Table(
    "failures",
    metadata,
    Column("part", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("problem", Text, nullable=False),
    Column("is_outage", Boolean, nullable=False),
    Column("created", Float, nullable=False),
)
