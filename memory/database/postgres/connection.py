"""Opens connections to PostgreSQL, all with the same timeouts and settings."""

import select
from collections.abc import Iterable
from functools import cached_property
from typing import Any, cast

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.types.string import StrDumperUnknown

from ....config.errors import ConfigError
from ....config.secrets import redact
from .. import migrations
from ..backend import BUSY_SECONDS, StorageError
from .batch import Batch

FROZEN_SECONDS = 2  # how long a process that stops in a transaction holds up the others; platforms allow 3 for an ack

# A machine that vanishes is noticed within about 15 seconds, from either end.
_CLIENT = {"connect_timeout": 5, "keepalives_idle": 5, "keepalives_interval": 3, "tcp_user_timeout": 15_000}
SESSION = (
    f"SET idle_in_transaction_session_timeout = '{FROZEN_SECONDS}s'; SET lock_timeout = '{BUSY_SECONDS}s'; "
    "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 3; SET jit = off; "
    "SET default_transaction_isolation = 'read committed'"
)
NO_IDLE_TIMEOUT = "SET LOCAL idle_in_transaction_session_timeout = 0"


def options(url: str) -> dict[str, Any]:
    """Return psycopg's connection options for a URL. The application name shows which data format this sayso uses."""
    try:
        given = conninfo_to_dict(url)
    except psycopg.ProgrammingError as error:
        raise ConfigError(f"database is not a valid URL: {_first_line(error)}.") from None
    return _CLIENT | given | {"application_name": f"sayso {migrations.newest()}", "client_encoding": "utf8"}


class _WithoutNul(StrDumperUnknown):
    """Replaces NUL in text, because PostgreSQL cannot store that character and a person can type it."""

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\ufffd"))


class _Cursor(psycopg.Cursor[Any]):
    def execute(self, *args: Any, **kwargs: Any) -> Any:
        """Run a statement that is not part of the batch, after those that are. It may change any table."""
        batch = cast(Driver, self.connection).batch
        batch.send()
        batch.forget_rows()
        return super().execute(*args, **kwargs)

    def executemany(self, query: Any, params_seq: Iterable[Any], *, returning: bool = False) -> None:
        """Run the statements one by one. In a pipeline, the server would wait without limit for a frozen client."""
        for parameters in params_seq:
            self.execute(query, parameters)


class Driver(psycopg.Connection[Any]):
    """A psycopg connection, with its batch of statements that wait to be sent."""

    @cached_property
    def batch(self) -> Batch:
        return Batch(self)

    @property
    def has_hung_up(self) -> bool:
        """Whether the server has ended this idle connection. It sends nothing unasked for any other reason."""
        poller = select.poll()
        poller.register(self.fileno(), select.POLLIN)
        return self.info.transaction_status == TransactionStatus.IDLE and bool(poller.poll(0))


def connect(url: str) -> Driver:
    # psycopg prepares nothing, because at a rollback it would drop all prepared statements, and so the batch's too.
    connection = Driver.connect(autocommit=True, cursor_factory=_Cursor, prepare_threshold=None, **options(url))
    connection.adapters.register_dumper(str, _WithoutNul)
    connection.execute(SESSION.encode())
    return connection


def require_own_sessions(url: str) -> None:
    """Raise if a pooler moves clients between sessions of the server. Session locks and LISTEN would then fail."""
    plain: dict[str, Any] = options(url) | {"autocommit": True, "prepare_threshold": None}

    def session_of(connection: psycopg.Connection[Any]) -> int:
        return connection.execute("SELECT pg_backend_pid()").fetchall()[0][0]

    with psycopg.connect(**plain) as first:
        if session_of(first) == first.info.backend_pid:  # a pooler gives its clients numbers of its own
            return
        with psycopg.connect(**plain) as second:
            seen = {(client, session_of(client)) for client in (first, first, second, second, first, second)}
    if len(seen) > 2 or len({session for _, session in seen}) < 2:
        raise ConfigError(
            "`database` points at a pooler in transaction mode, and sayso needs sessions of its own. "
            "Connect to PostgreSQL directly, or set the pooler to session mode (PgBouncer: pool_mode = session)."
        )


def storage_error(error: BaseException) -> StorageError:
    """Turn a driver's error into one that tells an operator what to check."""
    is_forbidden = isinstance(error, psycopg.errors.InsufficientPrivilege)
    fix = "Make the bot's role the owner of its database" if is_forbidden else "Check the server, and its URL"
    return StorageError(f"PostgreSQL failed: {_first_line(error)}. {fix}.")


def _first_line(error: BaseException) -> str:
    return redact(" ".join(str(error).partition("\n")[0].split()).rstrip("."))
