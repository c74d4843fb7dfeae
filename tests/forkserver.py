"""A server that imports sayso once, and forks a process for each command.

Imports are most of a command's time. A fork has its own folder, environment, streams, signals and exit status,
which a thread would not. This file is also the server's program, so it imports nothing from the tests.
"""

import asyncio
import atexit
import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

ADDRESS_VARIABLE = "SAYSO_TEST_FORKSERVER"
PACKAGES = ["sayso.config", "sayso.memory", "sayso.agents", "sayso.adapters", "sayso.bot"]
LIBRARIES = ["chromadb", "fastembed", "pydantic_ai.models.openai", "openai.resources", "alembic.command"]


@contextmanager
def serving():
    """Processes that start within this find the server through the environment."""
    with tempfile.TemporaryDirectory(prefix="sayso-") as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := str(Path(folder, "socket")))
        listener.listen(64)
        command = [sys.executable, "-P", __file__, str(listener.fileno())]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # threads do not survive a fork
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=[listener.fileno()], env=environment
        ):
            listener.close()  # so that, if the server dies, a command fails and does not hang
            os.environ[ADDRESS_VARIABLE] = address
            try:
                yield
            finally:
                del os.environ[ADDRESS_VARIABLE]


class Fork:
    """What the tests use of `asyncio.subprocess.Process`."""

    def __init__(self, pid, reader, writer):
        self.pid, self.returncode = pid, None
        self._ended = asyncio.create_task(self._read_status(reader, writer))

    @classmethod
    async def start(cls, command, folder, environment, streams):
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(os.environ[ADDRESS_VARIABLE])
        socket.send_fds(connection, [b"."], [stream.fileno() for stream in streams])
        reader, writer = await asyncio.open_unix_connection(sock=connection)
        writer.write(json.dumps([command, folder, environment], default=os.fspath).encode() + b"\n")
        return cls(int(await reader.readline()), reader, writer)

    async def _read_status(self, reader, writer):
        try:
            self.returncode = int(await reader.readline())
        finally:
            writer.close()
        await writer.wait_closed()

    def send_signal(self, number):
        with suppress(ProcessLookupError):  # it has ended, and its status is on the way
            os.kill(self.pid, number)

    async def wait(self):
        await asyncio.shield(self._ended)
        return self.returncode


def preload():
    names = list(LIBRARIES)
    for package in PACKAGES:
        names += [
            found.name for found in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
        ]
    for name in names:
        with suppress(Exception):  # the command that needs the module fails by itself
            importlib.import_module(name)
    gc.collect()
    gc.freeze()  # or each fork would copy every page, just to look for garbage


def serve(listener):
    """Returns only in a fork that is to run a command. The server ends when its standard input is closed."""
    is_loaded = False
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        if not is_loaded:  # not sooner, since many runs of a few tests need no command
            preload()
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            is_loaded = True
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                listener.close()
                return supervise(connection)
    os._exit(0)


def supervise(connection):
    """Forks once more, since only a parent can learn an exit status."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    streams = socket.recv_fds(connection, 1, 3)[1]
    with connection.makefile() as request:
        command, folder, environment = json.loads(request.readline())
    if pid := os.fork():
        with suppress(OSError):
            connection.sendall(b"%d\n" % pid)
            connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = command


def main():
    status = None

    @atexit.register
    def leave():
        """Runs after the threads and all other exit handlers. What is left would only free each module, slowly."""
        if isinstance(status, int):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    serve(socket.socket(fileno=int(sys.argv[1])))
    try:
        sys.exit(importlib.import_module("sayso.bot.cli").main())
    except SystemExit as ending:
        status = ending.code or 0
        raise


if __name__ == "__main__":
    main()
