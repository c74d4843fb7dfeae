"""sayso installed as its users install it, away from the checkout, and running the demo."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHIPPED = ["bot", "adapters", "agents", "memory", "config", "tests"]


def environment():
    """PYTHONPATH could put a checkout in front of the installed copy."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(folder, *command, **options):
    done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(source):
    """Built from a git URL, as pip does to install from one, so a file that git ignores is missed."""
    run(source, sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "../wheels", as_git_url(source))
    shutil.rmtree(source)
    return next(source.with_name("wheels").glob("sayso-*.whl"))


def as_git_url(source):
    run(source, "git", "init", "--quiet")
    run(source, "git", "add", "--all")
    run(source, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "-m", "All")
    return f"git+{source.as_uri()}"


@pytest.mark.timeout(300)
@pytest.mark.long
def test_an_installed_copy_runs_the_demo(tmp_path):
    """The dependencies are lent by the tests' own environment, to save minutes. pip checks that they suffice."""
    for name in SHIPPED:
        shutil.copytree(ROOT / name, tmp_path / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path / "source")
    run(tmp_path, sys.executable, "-m", "venv", "--without-pip", "venv")
    (packages,), python = tmp_path.glob("venv/lib/*/site-packages"), tmp_path / "venv/bin/python"
    (packages / "lent.pth").write_text(sysconfig.get_path("purelib"))
    run(tmp_path, python, "-m", "pip", "install", "--no-deps", "--ignore-installed", as_wheel(tmp_path / "source"))

    assert "sayso" not in subprocess.run([python, "-m", "pip", "check"], capture_output=True, text=True).stdout
    assert run(tmp_path, python, "-c", "import sayso.bot as it; print(it.__file__)").startswith(str(packages))
    talk = run(tmp_path, "venv/bin/sayso", "demo", input="How long does shipping take?\n")
    assert "shipping.md" in talk
    run(tmp_path, "venv/bin/sayso", "init", "mine")
    assert (tmp_path / "mine" / ".env.example").exists()
    assert (packages / "sayso/bot/console/static").is_dir()
