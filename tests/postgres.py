"""A real PostgreSQL server of the tests' own, on loopback."""

import asyncio
import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psycopg

from sayso.memory.database import Database
from tests.fakes.server import free_port, until

_FOUND = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
PROGRAMS = _FOUND and Path(_FOUND).resolve().parent
MISSING = "PostgreSQL's programs are not installed (Debian: apt-get install postgresql)"
USER = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root


class Postgres:
    def __init__(self, is_durable=True):
        self._options = "" if is_durable else "-c fsync=off"
        self._numbers = itertools.count()
        self._has_template = False

    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="sayso-postgres-")), free_port()
        if USER:
            shutil.chown(self.folder, USER)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=sayso", "--encoding=UTF8", "--locale=C")
        self._control("start")
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "stop", "--mode=immediate", check=False)
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments, check=True):
        command = [PROGRAMS / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, check=check, user=USER, cwd=self.folder, stdout=subprocess.DEVNULL)

    def _control(self, action):
        options = f"-p {self.port} -h 127.0.0.1 -k '' {self._options}"
        self._run("pg_ctl", action, "--mode=immediate", "--log", self.folder / "log", "--options", options)

    async def crash(self):
        await asyncio.to_thread(self._control, "stop")

    async def start(self):
        await asyncio.to_thread(self._control, "start")

    def url(self, name):
        return f"postgresql://sayso@127.0.0.1:{self.port}/{name}"

    def empty_database(self, template="template0"):
        name = f"bot{next(self._numbers)}"
        query(self.url("postgres"), f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    async def database(self):
        """With sayso's tables, which are quicker to copy than to make."""
        if not self._has_template:
            query(self.url("postgres"), "CREATE DATABASE made")
            async with Database(self.folder / "unused", self.url("made")):
                self._has_template = True
        return self.empty_database("made")


def query(url, statement, *arguments):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, arguments or None)
        return cursor.fetchall() if cursor.description else None


PGBOUNCER = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
NO_PGBOUNCER = "PgBouncer is not installed (Debian: apt-get install pgbouncer)"


@asynccontextmanager
async def pooled(postgres, url, **settings):
    """Yields the database's URL through a real PgBouncer."""
    port = free_port()
    settings = {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": "", "auth_type": "any"} | settings
    lines = ["[databases]", f"* = host=127.0.0.1 port={postgres.port} user=sayso", "[pgbouncer]"]
    file = postgres.folder / f"pgbouncer{port}.ini"
    file.write_text("\n".join([*lines, *(f"{name} = {value}" for name, value in settings.items())]))
    process = await asyncio.create_subprocess_exec(PGBOUNCER, "-q", file, user=USER)
    address = url.replace(f":{postgres.port}/", f":{port}/")

    def answers():
        with suppress(psycopg.OperationalError):
            return query(address, "SELECT 1")

    try:
        await until(answers)
        yield address
    finally:
        process.kill()
        await process.wait()
