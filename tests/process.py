"""The installed `sayso` command, run as a user runs it."""

import asyncio
import json
import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.fakes.server import until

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


async def sayso(folder, *arguments, lines=(), **environment):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        SAYSO, *arguments, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ | environment
    )
    out, err = await process.communicate("".join(f"{line}\n" for line in lines).encode())
    assert b"Traceback" not in err, err.decode()
    return Finished(process.returncode, out.decode(), err.decode())


class Service:
    """`sayso run` in a folder. Its log is kept across restarts."""

    def __init__(self, folder, command=(SAYSO, "run"), log="service.log", **environment):
        self.log_file = folder / log
        self.folder, self.command, self.environment = folder, command, os.environ | environment
        self.process = None

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.stop(signal.SIGKILL)

    @property
    def log(self):
        return self.log_file.read_text()

    async def start(self, seconds=60):
        with self.log_file.open("a") as log:
            before = self.log.count(" is ready")
            self.process = await asyncio.create_subprocess_exec(
                *self.command, cwd=self.folder, env=self.environment, stdout=log, stderr=log
            )
        await until(lambda: self.log.count(" is ready") > before or self.process.returncode is not None, seconds)
        assert self.log.count(" is ready") > before, self.log

    async def stop(self, how=signal.SIGTERM):
        if self.process and self.process.returncode is None:
            self.process.send_signal(how)
        return self.process and await self.process.wait()
