"""The format of recall's index. A block holds what ranking needs of a few dozen messages, as packed arrays.

So a search reads some 200 bytes for each message, and tokenises only the newest ones.
"""

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...config.addresses import channel_of
from ..knowledge.terms import all_terms, terms
from .block_store import Block, Unindexed
from .lines import HistoryLine

FORMAT = 1  # raise it when this file, or `terms.py`, changes what it makes of a message
FULL_LINES = 32
FULL_CHARACTERS = 10_000
MOST_TERMS = 1000  # distinct ones, of one message

LINE = np.dtype(
    [
        *(("id", "<i8"), ("turn", "<i8"), ("created", "<f8")),
        *(("conversation", "<u8"), ("audience", "<u8"), ("channel", "<u8")),
        *(("author", "<u4"), ("terms", "<u2"), ("is_ours", "?"), ("asks", "?"), ("has_vector", "?")),
    ]
)
"""One message. Its places and its author's first name are hashes. `terms` counts its entries in the block's terms."""


@dataclass(frozen=True)
class Arrays:
    """Several blocks, joined. `signs` has one bit for each dimension of each vector, for the lines that have one."""

    lines: NDArray[Any]
    terms: NDArray[np.uint32]
    signs: NDArray[np.uint8]

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> "Arrays":
        return cls(
            np.frombuffer(b"".join(block.lines for block in blocks), LINE),
            np.frombuffer(b"".join(block.terms for block in blocks), "<u4"),
            np.frombuffer(b"".join(block.signs for block in blocks), np.uint8),
        )


def place_hash(place: str) -> int:
    return int.from_bytes(hashlib.blake2b(place.encode(), digest_size=8).digest())


def term_hash(term: str) -> int:
    return zlib.crc32(term.encode())


def signs_of(vector: bytes) -> bytes:
    """Return which dimensions of a vector are positive, padded to whole 64-bit words."""
    packed = np.packbits(np.frombuffer(vector, np.float32) > 0).tobytes()
    return packed + bytes(-len(packed) % 8)


def split(gap: Unindexed) -> Iterator[tuple[Unindexed, bool]]:
    """Cut a run of messages into the contents of blocks. Each comes with whether it is complete, and worth storing."""
    after_id, start, characters = gap.after_id, 0, 0
    for end, (line, _) in enumerate(gap.lines, 1):
        characters += len(line.text)
        is_full = end - start == FULL_LINES or characters >= FULL_CHARACTERS
        if is_full or end == len(gap.lines):
            last_id = gap.last_id if end == len(gap.lines) and gap.last_id else line.id
            yield Unindexed(after_id, last_id, gap.lines[start:end]), is_full or gap.last_id is not None
            after_id, start, characters = last_id, end, 0


def packed(part: Unindexed) -> Block:
    """Build the block for one of the parts that `split` gives."""
    assert part.last_id is not None
    rows: list[tuple[Any, ...]] = []
    hashes: list[int] = []
    for line, vector in part.lines:
        own = list(dict.fromkeys(all_terms(line.text)))[:MOST_TERMS]
        hashes += map(term_hash, own)
        rows.append(_row(line, len(own), vector is not None))
    signs = b"".join(signs_of(vector) for _, vector in part.lines if vector)
    return Block(part.after_id, part.last_id, np.array(rows, LINE).tobytes(), np.array(hashes, "<u4").tobytes(), signs)


def _row(line: HistoryLine, term_count: int, has_vector: bool) -> tuple[Any, ...]:
    places = map(place_hash, (line.conversation, line.audience, channel_of(line.audience)))
    author = term_hash("".join(terms(line.author)[:1]))
    asks = "?" in line.text or "？" in line.text
    return (line.id, line.turn, line.created, *places, author, term_count, line.role == "assistant", asks, has_vector)
