"""Column types that hold the same values in SQLite and in PostgreSQL."""

import json
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Dialect, TypeDecorator
from sqlalchemy.types import TypeEngine, UserDefinedType

Integer = sa.Integer().with_variant(sa.BigInteger(), "postgresql")
Text = sa.Text()  # the migrations give it the collation "C", so that it is ordered as in SQLite

# Made once, because `json.dumps` with options makes a new encoder for each value.
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder().raw_decode


def to_json(value: Any) -> str | None:
    """Encode a value for a Json column. None is stored as NULL."""
    return None if value is None else _encode(value)


def from_json(stored: Any) -> Any:
    """Decode a value from a Json column. SQLite returns a bare number as a number, which needs no decoding."""
    return _decode(stored)[0] if isinstance(stored, str) else stored


class _DeclaredAsJson(UserDefinedType[str]):
    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "JSON"


class Json(TypeDecorator[Any]):
    """A column that holds any JSON value.

    It is text in PostgreSQL, whose JSON types refuse some of what people type and models write, such as \\u0000.
    """

    impl = sa.Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return _DeclaredAsJson() if dialect.name == "sqlite" else sa.Text()

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return to_json(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return from_json(value)


def only_where(condition: str) -> dict[str, Any]:
    """Return the options that make an index partial, in both databases."""
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}
