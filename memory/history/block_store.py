"""Stores the blocks of recall's index, and finds the messages that no block covers."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, bindparam, delete, func, select

from ..database import locks
from ..database.prepared import Prepared, add_row, parameters, row_with
from ..database.tables import memories, messages, recall_blocks, resets
from .lines import LINE_COLUMNS, HistoryLine

MOST_MESSAGES = 25_000  # a search covers a person's newest messages, up to this many
MOST_BYTES = 24_000_000  # and up to this much of the index, which long messages reach first
BYTES_OF_A_LINE = 57
NO_END = 2**62


class Block(NamedTuple):
    """The index of a person's messages with ids above `after_id`, up to `last_id`. `blocks.py` has its format."""

    after_id: int
    last_id: int
    lines: bytes
    terms: bytes
    signs: bytes


class Unindexed(NamedTuple):
    """Messages that no block covers, each with its vector if it has one. The newest of all have no `last_id`."""

    after_id: int
    last_id: int | None
    lines: Sequence[tuple[HistoryLine, bytes | None]]


class Past(NamedTuple):
    """What a search needs of one person. Messages up to the id `reset_at` are from before their last reset."""

    blocks: list[Block]
    gaps: list[Unindexed]
    reset_at: int


_block = recall_blocks.c
_OWN = parameters(recall_blocks, ["user_id", "made_with", "after_id", "last_id"])
_IS_OWN = and_(
    _block.user_id == _OWN["user_id"], _block.made_with == _OWN["made_with"], _block.last_id > _OWN["after_id"]
)
_SIZES = Prepared(
    select(_block.after_id, _block.last_id, func.length(_block.lines), func.length(_block.terms))
    .where(_IS_OWN)
    .order_by(_block.after_id.desc())
)
_BLOCKS = Prepared(select(*_block[Block._fields]).where(_IS_OWN))
_has_vector = (memories.c.message_id == messages.c.id) & (memories.c.embedder == bindparam("embedder"))
_BETWEEN = Prepared(
    select(*LINE_COLUMNS, memories.c.vector)
    .select_from(messages.outerjoin(memories, _has_vector))
    .where(messages.c.user_id == _OWN["user_id"], messages.c.role != "tool")
    .where(messages.c.id > _OWN["after_id"], messages.c.id <= _OWN["last_id"])
    .order_by(messages.c.id.desc())
    .limit(bindparam("most", type_=messages.c.id.type))
)


def past_of(connection: Connection, user_id: str, embedder: str, made_with: str) -> Past:
    """Return a person's newest blocks, and the messages between and after them."""
    reset = row_with(connection, resets, user_id=user_id)
    reset_at: int = reset.message_id if reset else 0
    own = {"user_id": user_id, "made_with": made_with, "after_id": reset_at}
    gaps: list[Unindexed] = []
    covered_after, count, size = NO_END, 0, 0
    sizes = _SIZES(connection, own)
    for after_id, last_id, line_bytes, term_bytes in [*sizes, (reset_at, reset_at, 0, 0)]:
        if count >= MOST_MESSAGES or size >= MOST_BYTES:
            break
        if last_id < covered_after:
            gaps.append(_between(connection, user_id, embedder, last_id, covered_after, MOST_MESSAGES - count))
            count += len(gaps[-1].lines)
        covered_after = after_id
        count += line_bytes // BYTES_OF_A_LINE
        size += line_bytes + term_bytes
    stored = _BLOCKS(connection, own | {"after_id": covered_after}) if sizes else []
    return Past([Block(*row) for row in stored], gaps, reset_at)


def _between(connection: Connection, user_id: str, embedder: str, after_id: int, last_id: int, most: int) -> Unindexed:
    wanted = {"user_id": user_id, "embedder": embedder, "after_id": after_id, "last_id": last_id, "most": most}
    lines = [(HistoryLine(*row[:-1]), row.vector) for row in reversed(_BETWEEN(connection, wanted))]
    if len(lines) == most:  # there may be older ones
        after_id = lines[0][0].id - 1
    return Unindexed(after_id, None if last_id == NO_END else last_id, lines)


def store(
    connection: Connection, user_id: str, embedder: str, made_with: str, made: Sequence[tuple[Unindexed, Block]]
) -> None:
    """Store blocks, except those whose messages have changed or been erased while they were made."""
    for part, block in made:
        now = _between(connection, user_id, embedder, block.after_id, block.last_id, len(part.lines) + 1)
        if now.lines == part.lines:
            _drop(connection, user_id, block.after_id + 1, block.last_id)
            add_row(connection, recall_blocks, block._asdict() | {"user_id": user_id, "made_with": made_with})


def drop_covering(connection: Connection, condition: ColumnElement[bool]) -> None:
    """Delete the blocks that cover the matching messages. Call it before those are changed or erased."""
    spans = select(messages.c.user_id, func.min(messages.c.id), func.max(messages.c.id))
    for user_id, first_id, last_id in connection.execute(spans.where(condition).group_by(messages.c.user_id)).all():
        _drop(connection, user_id, first_id, last_id)


_DROP = Prepared(
    delete(recall_blocks).where(
        _block.user_id == _OWN["user_id"], _block.last_id > _OWN["after_id"], _block.after_id < _OWN["last_id"]
    )
)


def _drop(connection: Connection, user_id: str, first_id: int, last_id: int) -> None:
    locks.require(connection, user_id)
    _DROP(connection, {"user_id": user_id, "after_id": first_id - 1, "last_id": last_id})
