"""Fast statements, for those that every turn needs. SQLAlchemy compiles each once, and the driver runs it directly.

Going through `Connection.execute` takes ten times as long as one of these takes in SQLite. On PostgreSQL, one that
returns no rows needs no round trip of its own: it is sent with the next query, or with the commit.
"""

from collections import namedtuple
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from operator import itemgetter
from typing import Any, Concatenate, ParamSpec

from sqlalchemy import (
    JSON,
    Boolean,
    ClauseElement,
    ColumnElement,
    Connection,
    Dialect,
    Table,
    bindparam,
    cast,
    func,
    insert,
    select,
    update,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.sql.compiler import SQLCompiler

from .columns import Json, from_json, to_json

P = ParamSpec("P")

Row = Any
"""A named tuple of the selected columns."""

AT_COMMIT = "at commit"  # the key of a connection's `info`, under which a transaction has its last statements


class _Compiled:
    """A statement's SQL for one dialect, with what is needed to order its parameters and convert its rows."""

    def __init__(self, statement: Any, dialect: Dialect) -> None:
        compiled: SQLCompiler = statement.compile(dialect=dialect)
        names = compiled.positiontup or []
        binds: dict[str, Any] = compiled.binds
        self.sql = compiled.string
        self.is_batched = dialect.name == "postgresql"
        self.written_table: str = statement.table.name if statement.is_dml else ""
        self.constants = {name: binds[name].value for name in names if not binds[name].required}
        # With one name, `itemgetter` would return the bare value, and the driver needs a sequence.
        self.in_order: Callable[[Any], Any] = itemgetter(*names) if len(names) > 1 else lambda row: [row[names[0]]]
        self.written_as_json = [at for at, name in enumerate(names) if type(binds[name].type) is Json]
        columns: list[Any] = list(statement.exported_columns)
        self.returns_rows = bool(columns)
        row_type: Any = namedtuple("Row", [column.key or "_" for column in columns], rename=True)  # pyright: ignore
        self._row: Callable[[Any], Row] = partial(tuple.__new__, row_type)  # pyright: ignore
        readers: dict[Any, Callable[[Any], Any]] = {Json: from_json, Boolean: bool}
        self._readers: list[tuple[int, Callable[[Any], Any]]] = []
        for at, column in enumerate(columns):
            read = readers.get(column.type.__class__)
            if read:
                self._readers.append((at, read))
        self.row = self._converted_row if self._readers else self._row

    def _converted_row(self, stored: Sequence[Any]) -> Row:
        values = list(stored)
        for at, read in self._readers:
            if values[at] is not None:
                values[at] = read(values[at])
        return self._row(values)


class Prepared:
    """A statement that is compiled once for each dialect. Call it with a connection and its parameters' values.

    Where the databases differ, pass a function that takes the dialect's own `insert` and returns the statement.
    """

    def __init__(self, statement: ClauseElement | Callable[[Any], ClauseElement]) -> None:
        self._statement = statement
        self._compiled: dict[str, _Compiled] = {}

    def _compile(self, dialect: Dialect) -> _Compiled:
        statement = self._statement
        if not isinstance(statement, ClauseElement):
            statement = statement(import_module(f"sqlalchemy.dialects.{dialect.name}").insert)
        return self._compiled.setdefault(dialect.name, _Compiled(statement, dialect))

    def _bound(self, connection: Connection, values: dict[str, Any]) -> tuple[_Compiled, Sequence[Any]]:
        compiled = self._compiled.get(connection.dialect.name) or self._compile(connection.dialect)
        if compiled.constants:
            values = values | compiled.constants
        given = compiled.in_order(values)
        if compiled.written_as_json:
            given = list(given)
            for at in compiled.written_as_json:
                given[at] = to_json(given[at])
        return compiled, given

    def __call__(self, connection: Connection, values: dict[str, Any]) -> list[Row]:
        compiled, given = self._bound(connection, values)
        driver = driver_of(connection)
        if not compiled.is_batched:
            return list(map(compiled.row, driver.execute(compiled.sql, given).fetchall()))
        if compiled.written_table:
            driver.batch.forget_rows(compiled.written_table)
        if compiled.returns_rows:
            return list(map(compiled.row, driver.batch.rows_of(compiled.sql, given)))
        driver.batch.add(compiled.sql, given)
        return []

    def at_commit(self, connection: Connection, values: dict[str, Any]) -> None:
        """Change a row that many writes share. On PostgreSQL that is done last, so that it is locked only briefly."""
        compiled, given = self._bound(connection, values)
        if compiled.is_batched:
            connection.info[AT_COMMIT].append((compiled.sql, given))
        else:
            self(connection, values)


def fetch_ahead(
    connection: Connection, look_up: Callable[Concatenate[Connection, P], object], *args: P.args, **kwargs: P.kwargs
) -> None:
    """On PostgreSQL, send all the prepared queries that `look_up` makes in one round trip. They give it no rows.

    When the job makes one of them later, it gets the rows at once, unless it has changed that table meanwhile.
    """
    if connection.dialect.name != "postgresql":
        return
    batch = driver_of(connection).batch
    batch.is_fetching_ahead = True
    try:
        look_up(connection, *args, **kwargs)
    finally:
        batch.is_fetching_ahead = False
    batch.send()


def driver_of(connection: Connection) -> Any:
    """Return the sqlite3 or psycopg connection underneath a SQLAlchemy one."""
    return connection.connection.dbapi_connection


def listed(insert: Any) -> ColumnElement[Any]:
    """Return a column of the values in the list that is passed as `listed`. `insert` tells the dialect."""
    values = bindparam("listed", type_=Json())
    elements = func.json_each(values) if insert is sqlite.insert else func.json_array_elements_text(cast(values, JSON))
    return elements.table_valued("value").c.value


def is_listed(insert: Any, column: ColumnElement[str]) -> ColumnElement[bool]:
    return column.in_(select(listed(insert)))


def parameters(table: Table, names: Sequence[str]) -> dict[str, Any]:
    """Return a bind parameter for each of these columns, with the column's name and type."""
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
    """Insert the row, or update the one that has its primary key."""
    _upsert(table, tuple(row))(connection, row)


def change_row(connection: Connection, table: Table, row_id: int | str, **values: Any) -> None:
    _update(table, tuple(values))(connection, values | {"which": row_id})


def rows_with(connection: Connection, table: Table, **values: Any) -> list[Row]:
    """Return the rows whose columns have these values, in the order of their primary keys."""
    return _select(table, tuple(values))(connection, values)


def rows_among(connection: Connection, table: Table, ids: Sequence[int]) -> list[Row]:
    """Return the rows that have these ids, in the order of their ids.

    The list is padded to a power of two, so that a few statements serve all lengths.
    """
    if not ids:
        return []
    count = 1 << (len(ids) - 1).bit_length()
    return _among(table, count)(connection, {f"id{at}": ids[at % len(ids)] for at in range(count)})


def row_with(connection: Connection, table: Table, **values: Any) -> Row | None:
    """Return the first row whose columns have these values, if there is one."""
    rows = _select(table, tuple(values))(connection, values)
    return rows[0] if rows else None


def has_row(connection: Connection, table: Table, **values: Any) -> bool:
    return bool(_exists(table, tuple(values))(connection, values))
