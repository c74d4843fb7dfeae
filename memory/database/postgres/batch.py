"""Sends many statements to PostgreSQL in one round trip.

It uses libpq's pipeline mode directly. psycopg's own pipeline sends each statement as it comes, and the server would
wait without limit, holding its locks, for a client that froze between two of them.
"""

import selectors
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import psycopg
from psycopg import pq
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result
from psycopg.pq.abc import PGresult

Rows = list[tuple[Any, ...]]


class _Statement(NamedTuple):
    sql: str
    parameters: Sequence[Any]
    on_rows: Callable[[Rows], None] | None


class Batch:
    """The statements of one connection that have not been sent yet. They run in the order in which they were added.

    Each SQL text is prepared once, so it must hold no values. Its parameters are written `%s`.
    """

    def __init__(self, driver: psycopg.Connection[Any]) -> None:
        self._driver = driver
        self._waiting: list[_Statement] = []
        self._names: dict[str, bytes] = {}
        self._name_count = 0
        self._kept: dict[tuple[Any, ...], Rows] = {}
        self.is_fetching_ahead = False

    def add(self, sql: str, parameters: Sequence[Any] = (), on_rows: Callable[[Rows], None] | None = None) -> None:
        """Have a statement sent with the next one whose result is needed. `on_rows` is then given its rows."""
        self._waiting.append(_Statement(sql, parameters, on_rows))

    def rows_of(self, sql: str, parameters: Sequence[Any]) -> Rows:
        """Return a statement's rows. Unless they were fetched ahead, that sends the batch."""
        key = (sql, *parameters)
        if self.is_fetching_ahead:
            self.add(sql, parameters, lambda rows: self._kept.update({key: rows}))
            return []
        if self._kept and key in self._kept:
            return self._kept[key]
        found: Rows = []
        self.add(sql, parameters, found.extend)
        self.send()
        return found

    def forget_rows(self, table: str = "") -> None:
        """Drop the rows that were fetched ahead from this table, or from any."""
        self._kept = {key: rows for key, rows in self._kept.items() if table not in key[0]}

    @contextmanager
    def held_back(self) -> Generator[None]:
        """Let a statement that depends on none of the waiting ones go before them, once the transaction has begun."""
        has_begun = self._driver.info.transaction_status == pq.TransactionStatus.INTRANS
        held, self._waiting = (self._waiting, []) if has_begun else ([], self._waiting)
        try:
            yield
        finally:
            self._waiting = held + self._waiting

    def discard(self) -> None:
        self._waiting = []
        self._kept = {}

    @property
    def awaits_rows(self) -> bool:
        return any(statement.on_rows for statement in self._waiting)

    def send(self) -> None:
        """Run the waiting statements. Raises the error of the first that fails, after which none has run."""
        statements, self._waiting = self._waiting, []
        if not statements:
            return
        transformer = Transformer(self._driver)
        formats = [[PyFormat.TEXT] * len(statement.parameters) for statement in statements]
        values = [
            transformer.dump_sequence(each.parameters, own) for each, own in zip(statements, formats, strict=True)
        ]
        try:
            results = self._exchange(statements, values)
        except BaseException:
            self._driver.close()  # nobody knows how much of the pipeline has been read
            raise
        for statement, result in zip(statements, results, strict=True):
            if result.status == pq.ExecStatus.FATAL_ERROR:
                raise error_from_result(result)
            if statement.on_rows:
                transformer.set_pgresult(result)
                statement.on_rows(transformer.load_rows(0, result.ntuples, tuple))

    def _exchange(self, statements: list[_Statement], values: list[Sequence[Any]]) -> list[PGresult]:
        """Send the statements as one pipeline, and return the result of each, or that of its failed preparation."""
        connection = self._driver.pgconn
        connection.enter_pipeline_mode()
        new_names: dict[str, bytes] = {}
        for (sql, parameters, _), dumped in zip(statements, values, strict=True):
            name = self._names.get(sql) or new_names.get(sql)
            if name is None:
                self._name_count += 1
                name = new_names[sql] = b"sayso%d" % self._name_count
                numbered = sql % tuple(f"${at + 1}" for at in range(len(parameters)))
                connection.send_prepare(name, numbered.encode())
            connection.send_query_prepared(name, dumped)
        connection.pipeline_sync()
        received = iter(self._receive())
        connection.exit_pipeline_mode()
        results: list[PGresult] = []
        for sql, _, _ in statements:
            preparation = next(received) if sql in new_names else None
            result = next(received)
            if preparation is not None:
                name = new_names.pop(sql)
                if preparation.status == pq.ExecStatus.COMMAND_OK:
                    self._names[sql] = name
                else:
                    result = preparation
            results.append(result)
        return results

    def _receive(self) -> list[PGresult]:
        """Finish sending, and return all results up to the end of the pipeline."""
        connection = self._driver.pgconn
        results: list[PGresult] = []
        with selectors.PollSelector() as selector:
            selector.register(connection.socket, selectors.EVENT_READ)
            while True:
                has_more_to_send = connection.flush()
                if has_more_to_send or connection.is_busy():
                    events = selectors.EVENT_READ | (selectors.EVENT_WRITE if has_more_to_send else 0)
                    selector.modify(connection.socket, events)
                    selector.select()
                    connection.consume_input()
                    continue
                result = connection.get_result()
                if result is None:  # it parts the results of two statements
                    if connection.status == pq.ConnStatus.BAD:
                        raise psycopg.OperationalError("the connection is lost")
                elif result.status == pq.ExecStatus.PIPELINE_SYNC:
                    return results
                else:
                    results.append(result)
