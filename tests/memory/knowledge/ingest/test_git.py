import base64
import shutil
import subprocess

import pytest
from aiohttp import web

from tests.fakes.server import Server
from tests.memory.knowledge.ingest.reading import library, write

pytestmark = [pytest.mark.skipif(not shutil.which("git"), reason="needs git"), pytest.mark.usefixtures("help_folder")]

TOKEN = "token-0123456789abcdef"


def git(folder, *arguments, **options):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, **options).stdout


def commit(folder, files, *options):
    write(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--message=Change", *options)


@pytest.fixture
def repository(tmp_path):
    (folder := tmp_path / "shop.git").mkdir()
    git(folder, "init", "--initial-branch=main")
    commit(folder, {"README.md": "Code.", "docs/a.md": "One.", "docs/b.md": "Two.", "docs/c.md": "Three."})
    return folder


async def test_a_folder_of_a_branch_is_followed_through_changes_a_rewrite_and_an_outage(tmp_path, repository):
    entry = {"path": repository.as_uri(), "folder": "docs", "base_url": "https://example.com/"}
    async with library(tmp_path, entry) as found:
        assert [passage.link for passage in found.passages] == [f"https://example.com/{name}" for name in "abc"]
        (repository / "docs" / "b.md").unlink()
        (repository / "docs" / "out.md").symlink_to(write(tmp_path, {"secret.md": "Secret."}) / "secret.md")
        commit(repository, {"docs/a.md": "Changed."}, "--amend")
        report = await found.ingest()
        assert (report.changed, report.removed, report.unchanged) == (["a.md"], ["b.md"], ["c.md"])
        shutil.rmtree(repository)
        assert "git failed" in (await found.ingest()).problems[0]
    assert found.texts == ["Changed.", "Three."]


class GitServer(Server):
    def __init__(self, repository):
        super().__init__()
        self._repository = repository
        self.app.add_routes([web.route("*", "/shop.git/{rest:.*}", self._serve)])

    async def _serve(self, request):
        if request.headers.get("Authorization") != f"Basic {base64.b64encode(f'bot:{TOKEN}'.encode()).decode()}":
            raise web.HTTPUnauthorized(headers={"WWW-Authenticate": "Basic"})
        if request.method == "POST":
            body = git(self._repository, "upload-pack", "--stateless-rpc", ".", input=await request.read())
            return web.Response(body=body, content_type="application/x-git-upload-pack-result")
        refs = git(self._repository, "upload-pack", "--stateless-rpc", "--advertise-refs", ".")
        kind = "application/x-git-upload-pack-advertisement"
        return web.Response(body=b"001e# service=git-upload-pack\n0000" + refs, content_type=kind)


async def test_a_token_opens_a_private_repository_and_is_written_nowhere(tmp_path, repository):
    git(repository, "checkout", "-b", "next")
    commit(repository, {"README.md": "Next."})
    git(repository, "checkout", "main")
    async with GitServer(repository) as server:
        entry = {"path": f"{server.url}/shop.git", "branch": "next", "exclude": "docs/"}
        async with library(tmp_path, entry) as found:
            assert "Check the address, branch and token" in found.report.problems[0]
        async with library(tmp_path, entry | {"token": f"bot:{TOKEN}"}) as found:
            assert found.texts == ["Next."]
    stored = b"".join(file.read_bytes() for file in (tmp_path / "data").rglob("*") if file.is_file())
    assert TOKEN.encode() not in stored
    assert base64.b64encode(f"bot:{TOKEN}".encode()) not in stored
