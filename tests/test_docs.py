"""The docs' examples run, their links lead somewhere, and the reference pages are current."""

import ast
import asyncio
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from sayso.agents import Agent
from sayso.bot import Bot
from sayso.bot.testing import Chat, ScriptedModel, ToolCall
from tests import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(language):
    return [
        pytest.param(token.content, id=f"{page.name}:{token.map[0]}")
        for page in PAGES
        for token in MarkdownIt().parse(page.read_text())
        if token.type == "fence" and token.info == language
    ]


@pytest.fixture
def folder(help_folder, monkeypatch):
    """Examples are loaded and never served, so these keys go nowhere."""
    monkeypatch.chdir(help_folder.parent)
    for name in {name for page in PAGES for name in re.findall(r"\b[A-Z_]+_(?:TOKEN|KEY)\b", page.read_text())}:
        monkeypatch.setenv(name, "a-placeholder-for-a-key")
    return help_folder.parent


@pytest.mark.parametrize("code", examples("python"))
def test_a_python_example_runs(code, folder):
    names = {"__name__": "example"}
    exec(code, names)
    for name in [name for name in names if name.startswith("test_")]:
        asyncio.run(names[name](folder))


async def test_the_readmes_example_makes_the_card_that_is_shown(folder):
    readme, names = PAGES[0].read_text(), {"__name__": "example"}
    exec(re.search("```python\n(.*?)```", readme, re.DOTALL)[1], names)
    model = ScriptedModel(ToolCall(name="refund", arguments={"order": "1001", "amount": 42.5}))
    bot = Bot(Agent(model, tools=[names["refund"]]), data_dir=folder / "data", approvals={"approvers": ["local:lead"]})
    async with Chat(bot) as chat:
        _, card = await chat.send("Please refund order 1001")
    assert f"{card.text.splitlines()[0]}\n…\n{'  '.join(f'[{label}]' for label in card.buttons)}\n" in readme


@pytest.mark.parametrize("text", examples("yaml"))
def test_a_config_example_loads(text, folder):
    handlers = set(re.findall(r"handlers::(\w+)", text))
    (folder / "handlers.py").write_text("".join(f"def {name}(ctx): ...\n" for name in handlers))
    for name in ("internal", "docs"):
        (folder / name).mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(text if text.startswith("name:") else f"name: example\n{text}")
    Bot.from_config().check()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings]


def test_the_reference_pages_are_current():
    assert {page: page.read_text() for page in reference.pages()} == reference.pages(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    for file in re.findall(r"`((?:bot|adapters|agents|memory|config|tests)/[\w/.]*)`", page.read_text()):
        assert (ROOT / file).exists(), file


def source_folders():
    packages = [
        file.parent
        for top in ("bot", "adapters", "agents", "memory", "config")
        for file in (ROOT / top).rglob("__init__.py")
    ]
    return [
        pytest.param(folder, id=str(folder.relative_to(ROOT)))
        for folder in packages
        if "migrations" not in folder.parts
    ]


@pytest.mark.parametrize("folder", source_folders())
def test_a_folders_docstring_lists_its_files(folder):
    docstring = ast.get_docstring(ast.parse((folder / "__init__.py").read_text()))
    listed = set(re.findall(r"^(\w+\.py|\w+/)  ", docstring, re.MULTILINE))
    files = {file.name for file in folder.glob("*.py")} | {
        f"{file.parent.name}/" for file in folder.glob("*/__init__.py")
    }
    assert listed - {"bots/"} == files - {"__init__.py"}
