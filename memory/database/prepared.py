"""The statements that every turn needs. SQLAlchemy writes each once for each database, and the driver runs it.

Going through `Connection.execute` takes ten times as long as one of these takes in SQLite.
"""

from collections import namedtuple
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from operator import itemgetter
from typing import Any

from sqlalchemy import Boolean, ClauseElement, Connection, Dialect, Table, bindparam, insert, select, update
from sqlalchemy.sql.compiler import SQLCompiler

from .columns import Json, from_json, to_json

Row = Any
"""A named tuple of the selected columns."""


class _Compiled:
    def __init__(self, statement: Any, dialect: Dialect) -> None:
        compiled: SQLCompiler = statement.compile(dialect=dialect)
        names = compiled.positiontup or []
        binds: dict[str, Any] = compiled.binds
        self.sql = compiled.string
        self.constants = {name: bind.value for name in names if not (bind := binds[name]).required}
        self.in_order: Callable[[Any], Any] = itemgetter(*names) if len(names) > 1 else lambda row: [row[names[0]]]
        self.written_as_json = [at for at, name in enumerate(names) if type(binds[name].type) is Json]
        columns: list[Any] = list(statement.exported_columns)
        self.returns_rows = bool(columns)
        row_type: Any = namedtuple("Row", [column.key or "_" for column in columns], rename=True)  # pyright: ignore
        self._row: Callable[[Any], Row] = partial(tuple.__new__, row_type)  # pyright: ignore
        readers: dict[Any, Callable[[Any], Any]] = {Json: from_json, Boolean: bool}
        self._readers = [
            (at, read) for at, column in enumerate(columns) if (read := readers.get(column.type.__class__))
        ]
        self.row = self._converted_row if self._readers else self._row

    def _converted_row(self, stored: Sequence[Any]) -> Row:
        values = list(stored)
        for at, read in self._readers:
            if values[at] is not None:
                values[at] = read(values[at])
        return self._row(values)


class Prepared:
    """Takes a statement, or where the databases differ, a function from their own `insert` to one."""

    def __init__(self, statement: ClauseElement | Callable[[Any], ClauseElement]) -> None:
        self._statement = statement
        self._compiled: dict[str, _Compiled] = {}

    def _compile(self, dialect: Dialect) -> _Compiled:
        statement = self._statement
        if not isinstance(statement, ClauseElement):
            statement = statement(import_module(f"sqlalchemy.dialects.{dialect.name}").insert)
        return self._compiled.setdefault(dialect.name, _Compiled(statement, dialect))

    def __call__(self, connection: Connection, values: dict[str, Any]) -> list[Row]:
        compiled = self._compiled.get(connection.dialect.name) or self._compile(connection.dialect)
        given = compiled.in_order(values | compiled.constants if compiled.constants else values)
        if compiled.written_as_json:
            given = list(given)
            for at in compiled.written_as_json:
                given[at] = to_json(given[at])
        cursor = driver_of(connection).execute(compiled.sql, given)
        if not compiled.returns_rows:
            return []
        return list(map(compiled.row, cursor.fetchall()))


def driver_of(connection: Connection) -> Any:
    return connection.connection.dbapi_connection


def parameters(table: Table, names: Sequence[str]) -> dict[str, Any]:
    return {name: bindparam(name, type_=table.c[name].type) for name in names}


@cache
def _insert(table: Table, names: tuple[str, ...]) -> Prepared:
    return Prepared(insert(table).values(parameters(table, names)).inline())


@cache
def _upsert(table: Table, names: tuple[str, ...]) -> Prepared:
    def build(insert: Any) -> ClauseElement:
        statement = insert(table).values(parameters(table, names)).inline()
        changes = {name: statement.excluded[name] for name in names if not table.c[name].primary_key}
        return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)

    return Prepared(build)


@cache
def _update(table: Table, names: tuple[str, ...]) -> Prepared:
    return Prepared(update(table).where(table.c.id == bindparam("which")).values(parameters(table, names)))


@cache
def _select(table: Table, names: tuple[str, ...]) -> Prepared:
    return Prepared(select(table).filter_by(**parameters(table, names)).order_by(*table.primary_key))


@cache
def _exists(table: Table, names: tuple[str, ...]) -> Prepared:
    return Prepared(select(table.c[names[0]]).filter_by(**parameters(table, names)).limit(1))


@cache
def _among(table: Table, count: int) -> Prepared:
    ids: list[Any] = [bindparam(f"id{at}") for at in range(count)]
    return Prepared(select(table).where(table.c.id.in_(ids)).order_by(table.c.id))


def add_row(connection: Connection, table: Table, row: dict[str, Any]) -> None:
    _insert(table, tuple(row))(connection, row)


def put_row(connection: Connection, table: Table, row: dict[str, Any]) -> None:
    """Add it, or change the row that has its key."""
    _upsert(table, tuple(row))(connection, row)


def change_row(connection: Connection, table: Table, row_id: int | str, **values: Any) -> None:
    _update(table, tuple(values))(connection, values | {"which": row_id})


def rows_with(connection: Connection, table: Table, **values: Any) -> list[Row]:
    """In the order of their keys."""
    return _select(table, tuple(values))(connection, values)


def rows_among(connection: Connection, table: Table, ids: Sequence[int]) -> list[Row]:
    """In the order of their ids. The list is padded to a power of two, so that a few statements serve all lengths."""
    if not ids:
        return []
    count = 1 << (len(ids) - 1).bit_length()
    return _among(table, count)(connection, {f"id{at}": ids[at % len(ids)] for at in range(count)})


def row_with(connection: Connection, table: Table, **values: Any) -> Row | None:
    rows = _select(table, tuple(values))(connection, values)
    return rows[0] if rows else None


def has_row(connection: Connection, table: Table, **values: Any) -> bool:
    return bool(_exists(table, tuple(values))(connection, values))
