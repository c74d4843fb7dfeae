"""The statements that every turn needs, built once. Building one takes several times as long as running it."""

from functools import cache
from typing import Any

from sqlalchemy import Connection, Insert, Result, Select, Table, Update, bindparam, insert, select, update


@cache
def _insert(table: Table) -> Insert:
    return insert(table)


@cache
def _update(table: Table) -> Update:
    return update(table).where(table.c.id == bindparam("which"))


@cache
def _select(table: Table, columns: tuple[str, ...]) -> Select[*tuple[Any, ...]]:
    return select(table).filter_by(**{name: bindparam(name) for name in columns}).order_by(*table.primary_key)


def add_rows(connection: Connection, table: Table, rows: dict[str, Any] | list[dict[str, Any]]) -> None:
    connection.execute(_insert(table), rows)


def change_row(connection: Connection, table: Table, row_id: int | str, **values: Any) -> None:
    connection.execute(_update(table), values | {"which": row_id})


def rows_with(connection: Connection, table: Table, **values: Any) -> Result[*tuple[Any, ...]]:
    """In the order of their keys."""
    return connection.execute(_select(table, tuple(values)), values)
