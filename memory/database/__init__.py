"""Connections, transactions and the schema.

database.py        Database: `read` and `write` run a function of a connection, and a write is one transaction
group_commit.py    runs waiting calls in groups, so that writes share a commit
locks.py           what a write locks on PostgreSQL
backend.py         what SQLite and PostgreSQL each provide
sqlite.py          the SQLite backend
postgres/          the PostgreSQL backend
signals.py         the queues' names, and how a write wakes a queue's consumer
tables.py          the tables as they are today
columns.py         column types that behave the same in both databases
prepared.py        fast statements, for those that every turn needs
key_values.py      single named numbers, in the table `marks`
migrations/        Alembic's migrations
upgrade.py         backs up and migrates the data of an older release
lock.py            keeps a second bot off a data folder
location_check.py  refuses a config that points at a stale copy of the data
"""

from .backend import StorageError
from .database import Database
from .prepared import fetch_ahead

__all__ = ["Database", "StorageError", "fetch_ahead"]
