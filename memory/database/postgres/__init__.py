"""The PostgreSQL backend. It needs the extra `postgres`, and is imported only when `database` is set.

backend.py        one connection and its transactions
connection.py     how every connection is set up
batch.py          sends many statements in one round trip
lease.py          the time for which the bot may send
listener.py       holds the bot's lock, and is notified of what other processes have queued
jobs.py           Procrastinate's jobs, inside sayso's own transactions
attempt_locks.py  which actions a worker may still be carrying out
transfer.py       copies the data into a SQLite file, for a backup
"""

from importlib.util import find_spec

from ....config.errors import ConfigError

if not (find_spec("psycopg") and find_spec("procrastinate")):
    raise ConfigError('PostgreSQL needs the extra "postgres". In sayso\'s folder, run: pip install ".[postgres]"')
