"""Reads the files in a git repository, from a shallow copy in the data folder."""

import asyncio
import os
import shutil
import signal
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from filelock import AsyncFileLock

from .....config.errors import ConfigError, SaysoError
from .....config.secrets import redact
from ...passages import digest
from ..parser_process import ParserProcess
from .base import DocumentRef
from .fetching import basic
from .folder import FolderSource

GIT_SECONDS = 600


class GitSource(FolderSource):
    """A branch of a repository. Git fetches only what has changed, and rewrites only the files that have."""

    is_watched = False
    keys = (*FolderSource.keys, "branch", "folder", "token")

    _stack: AsyncExitStack | None = None

    @property
    def top(self) -> Path:
        return self.settings.data_dir.absolute() / "git" / digest(self.entry.name)

    @property
    def folder(self) -> Path:
        return Path(os.path.normpath(self.top / (self.entry.folder or ".").strip("/")))

    def check(self) -> None:
        if shutil.which("git") is None:
            raise ConfigError(f"rag.documents: {self.entry.location} needs the program git. Install it.")

    async def documents(self, parser: ParserProcess) -> list[DocumentRef]:
        self.top.mkdir(parents=True, exist_ok=True)
        self._stack = AsyncExitStack()
        # `sayso ingest` may run beside the bot, so the copy is held until its files have been read.
        await self._stack.enter_async_context(AsyncFileLock(self.top.with_suffix(".lock")))
        for stale in (self.top / ".git").glob("*.lock"):  # left by a git that was killed
            stale.unlink()
        address = self.entry.location.removeprefix("git+")
        await self._git("init", "--quiet")
        await self._git("fetch", "--quiet", "--depth=1", "--no-tags", "--", address, self.entry.branch or "HEAD")
        await self._git("reset", "--quiet", "--hard", "FETCH_HEAD")
        if not (self.folder.is_dir() and self.folder.resolve().is_relative_to(self.top.resolve())):
            raise SaysoError(f"the repository has no folder {self.entry.folder}")
        return await self._refs(parser)

    async def aclose(self) -> None:
        if self._stack:
            await self._stack.aclose()

    async def _git(self, *arguments: str) -> None:
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                "git",
                *arguments,
                cwd=self.top,
                env=self._environment(),
                stdin=pipe,
                stderr=pipe,
                start_new_session=True,
            )
        except OSError as error:
            raise SaysoError(f"git cannot be run ({error.strerror}). Install it") from None
        try:
            async with asyncio.timeout(GIT_SECONDS):
                _, complaint = await process.communicate(b"")
        except TimeoutError:
            raise SaysoError(f"git took over {GIT_SECONDS} s") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        if process.returncode:
            cause = redact(" ".join(complaint.decode(errors="replace").split()))[:300]
            raise SaysoError(f"git failed ({cause}). Check the address, branch and token")

    def _environment(self) -> dict[str, str]:
        """The token goes in the environment, where no list of processes and no file shows it."""
        settings = {"core.autocrlf": "false", "core.hooksPath": os.devnull, "gc.autoDetach": "false"}
        if self.entry.token:
            token = self.entry.token.get_secret_value()
            user, _, password = (token if ":" in token else f"x-access-token:{token}").partition(":")
            header = f"Authorization: {basic(user, password)}"
            settings[f"http.{self.entry.location.removeprefix('git+')}.extraHeader"] = header
        environment = {name: value for name, value in os.environ.items() if name != "GIT_INDEX_FILE"}
        environment |= {"GIT_DIR": str(self.top / ".git"), "GIT_WORK_TREE": str(self.top), "GIT_TERMINAL_PROMPT": "0"}
        first = int(environment.get("GIT_CONFIG_COUNT", 0))
        for at, (key, value) in enumerate(settings.items(), first):
            environment |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
        return environment | {"GIT_CONFIG_COUNT": str(first + len(settings))}
