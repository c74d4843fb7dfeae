"""The `sayso` command, run as a user runs it.

Under pytest its process is forked from a server that has done the imports. With `cold=True`, with SAYSO_COMMAND, and
outside pytest, it is the installed program.
"""

import asyncio
import json
import os
import signal
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.fakes.server import until
from tests.forkserver import ADDRESS_VARIABLE, Fork

SAYSO = os.environ.get("SAYSO_COMMAND") or str(Path(sys.executable).with_name("sayso"))


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


async def spawn(command, folder, environment, stdin, stdout, stderr, cold):
    if cold or ADDRESS_VARIABLE not in os.environ or "SAYSO_COMMAND" in os.environ or command[0] != SAYSO:
        return await asyncio.create_subprocess_exec(
            *command, cwd=folder, env=environment, stdin=stdin, stdout=stdout, stderr=stderr
        )
    return await Fork.start(command, folder, environment, (stdin, stdout, stderr))


def piped(lines):
    """A pipe that holds the lines, and then ends. They must fit its buffer."""
    reading, writing = os.pipe()
    with open(writing, "wb") as pipe:
        pipe.write("".join(f"{line}\n" for line in lines).encode())
    return open(reading, "rb")


async def sayso(folder, *arguments, lines=(), cold=False, **environment):
    with piped(lines) as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        process = await spawn((SAYSO, *arguments), folder, os.environ | environment, stdin, stdout, stderr, cold)
        await process.wait()
        stdout.seek(0)
        stderr.seek(0)
        out, err = stdout.read(), stderr.read()
    assert b"Traceback" not in err, err.decode()
    return Finished(process.returncode, out.decode(), err.decode())


class Service:
    """`sayso run` in a folder. Its log is kept across restarts."""

    def __init__(self, folder, command=(SAYSO, "run"), log="service.log", cold=False, **environment):
        self.log_file = folder / log
        self.folder, self.command, self.environment = folder, command, os.environ | environment
        self.cold, self.process = cold, None

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.stop(signal.SIGKILL)

    @property
    def log(self):
        return self.log_file.read_text()

    async def start(self, seconds=60):
        with self.log_file.open("a") as log, piped([]) as stdin:
            before = self.log.count(" is ready")
            self.process = await spawn(self.command, self.folder, self.environment, stdin, log, log, self.cold)
        await until(lambda: self.log.count(" is ready") > before or self.process.returncode is not None, seconds)
        assert self.log.count(" is ready") > before, self.log

    async def stop(self, how=signal.SIGTERM):
        if self.process and self.process.returncode is None:
            self.process.send_signal(how)
        return self.process and await self.process.wait()
