"""The full-text index of all that was said, for the console's search.

It is a plain table of words and messages, so it is the same in both databases, and an erased word leaves no trace.
"""

import hashlib
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import ClauseElement, ColumnElement, Connection, bindparam, cast, delete, exists, func, select, update

from ..database.columns import Integer
from ..database.prepared import Prepared, listed
from ..database.tables import message_words, messages
from ..knowledge.terms import plain_words

AT_A_TIME = 100  # messages, so that other writes get their turn
MOST_WORDS = 12  # of a search
COUNTED = 2000  # messages, to tell which of a search's words is the rarest

_IS_UNINDEXED = messages.c.is_indexed.is_(None)


def _hash(word: str) -> int:
    return int.from_bytes(hashlib.blake2b(word.encode(errors="replace"), digest_size=6).digest())


def _id_word(person_id: str) -> str:
    """Return the word for a person's id, which is the same with and without its platform."""
    return "@" + person_id.strip("<@>").rpartition(":")[2].casefold()


@Prepared
def _add(insert: Any) -> ClauseElement:
    rows = select(cast(listed(insert), Integer), bindparam("message_id", type_=Integer))
    return insert(message_words).from_select(["word", "message_id"], rows)


def has_unindexed(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(_IS_UNINDEXED))))


def count_unindexed(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(messages).where(_IS_UNINDEXED)) or 0


def add_newest(connection: Connection) -> None:
    """Index some of the messages that are not indexed yet, the newest first. A message's words include its author."""
    newest = select(messages.c.id).where(_IS_UNINDEXED).order_by(messages.c.id.desc()).limit(AT_A_TIME)
    marking = update(messages).where(messages.c.id.in_(newest.correlate(None)), _IS_UNINDEXED).values(is_indexed=True)
    for row in connection.execute(marking.returning(messages)).all():
        if row.role == "tool":
            continue
        name = row.author if row.role == "user" else row.staff_name
        person = row.user_id if row.role == "user" else row.author_id
        words = {*plain_words(f"{row.text}\n{name or ''}"), *([_id_word(person)] if person else [])}
        _add(connection, {"listed": sorted(set(map(_hash, words))), "message_id": row.id})


def drop(connection: Connection, message_ids: Any) -> None:
    """Delete the words of these messages. `message_ids` is a list or a query."""
    connection.execute(delete(message_words).where(message_words.c.message_id.in_(message_ids)))


def _count(connection: Connection, word: int) -> int:
    some = select(message_words.c.message_id).filter_by(word=word).limit(COUNTED).subquery()
    return connection.scalar(select(func.count()).select_from(some)) or 0


def words_of(connection: Connection, typed: str) -> list[int]:
    """Return the words that a search needs, the rarest first. What is a known person's id counts as one word."""
    words: list[str] = []
    for piece in typed.split():
        looks_like_an_id = ":" in piece or any(map(str.isdigit, piece))
        is_an_id = looks_like_an_id and _count(connection, _hash(_id_word(piece)))
        words += [_id_word(piece)] if is_an_id else plain_words(piece)
    hashes = list(dict.fromkeys(map(_hash, words)))[:MOST_WORDS]
    return sorted(hashes, key=lambda word: _count(connection, word))


def holding_all(words: Iterable[int]) -> tuple[Any, list[ColumnElement[bool]]]:
    """Return the index's rows of the first word, and the conditions that their message holds each of the words."""
    first, *others = words
    rows = message_words.alias()
    is_same_message = message_words.c.message_id == rows.c.message_id
    holds_others = [exists().where(message_words.c.word == word, is_same_message) for word in others]
    return rows, [rows.c.word == first, *holds_others]


def excerpt(text: str, typed: str, length: int) -> str:
    """Return about so many characters of a text, from shortly before the first of the words that were searched for."""
    wanted: Collection[str] = set(plain_words(typed))
    step = length // 2
    starts = range(0, len(text), step) if len(text) > length and wanted else ()
    start = next((at for at in starts if any(word in wanted for word in plain_words(text[at : at + step + 20]))), 0)
    return f"{'…' if start else ''}{text[start : start + length]}{'…' if len(text) > start + length else ''}"
