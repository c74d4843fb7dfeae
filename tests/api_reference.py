"""Writes docs/api.md from the signatures and docstrings of the public names."""

import ast
import importlib
import inspect
import subprocess
import sys
import textwrap
from pathlib import Path

from sayso.agents.models.calls import ModelCalls
from sayso.agents.models.model import ModelRequest
from sayso.agents.retrieval import Knowledge
from sayso.agents.tools.calls import ToolCalls

ROOT = Path(__file__).parents[1]
PACKAGES = ["sayso.bot", "sayso.agents", "sayso.bot.testing", "sayso.adapters", "sayso.memory", "sayso.config"]
REACHED_THROUGH_CTX = {
    "ctx.model": ModelCalls,
    "ctx.tools": ToolCalls,
    "ctx.knowledge": Knowledge,
    "ctx.request": ModelRequest,
}
# These classes also have members for sayso's own use, which may change.
MEMBERS = {
    "Bot": "from_config check run run_worker serve invoke send start health settings flow",
    "Context": "state session facts deps user place account history node params key model tools knowledge say ask wait "
    "escalate trigger",
    "Flow": "of node edge hook check run run_sync resume to_json from_json to_mermaid to_text",
    "Agent": "ask run_sync stream",
    "Model": "request sees_images open check close",
    "Node": "__call__",
    "Chat": "send press command settle",
    "ModelCalls": "chat stream typed embed",
    "ToolCalls": "call list",
    "Knowledge": "search",
    **dict.fromkeys(["Answer", "Batch", "Judge", "Ask", "Tool", "Refused", "Reply", "Terminal", "AdapterContract"], ""),
    **dict.fromkeys(["ScriptedModel", "ToolCall", "Section"], ""),
}
CONSTANTS = {
    "START": "The source of the edges with which a flow begins.",
    "END": "The target of an edge that ends its branch.",
    "Secret": "The type of a setting that is a token or a key. Its value is kept out of logs and messages.",
}
HEADER = """# Python API

These are all the public names, by the package that you import them from. The other pages explain how they work
together, and [Config](config.md) describes each keyword that is also a key of `config.yaml`.
"""


def definition(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def signature(function):
    """As a stub, with the parameters as they are written in the source."""
    node = definition(function)
    returned = ast.unparse(node.returns).strip("'") if node.returns else "None"
    is_async = isinstance(node, ast.AsyncFunctionDef)
    if returned.startswith("Coroutine[Any, Any, "):
        is_async, returned = True, returned.removeprefix("Coroutine[Any, Any, ")[:-1]
    name = "__init__" if node.name == "__new__" else node.name
    ending = "" if returned == "None" or name == "__init__" else f" -> {returned}"
    parameters = ast.unparse(node.args).replace("cls, ", "self, " if name == "__init__" else "cls, ")
    return f"{'async ' * is_async}def {name}({parameters}){ending}: ..."


def code(text):
    return f"```py\n{text}\n```\n"


def own_docstring(thing):
    text = ast.get_docstring(definition(thing)) or inspect.getdoc(thing) if inspect.isfunction(thing) else thing.__doc__
    assert text, f"{thing} is public, and needs a docstring"
    return inspect.cleandoc(text) + "\n"


def of_class(kind, name):
    own = vars(kind)
    maker = next((own[key] for key in ("__init__", "__new__") if key in own), None)
    maker = getattr(maker, "__func__", maker)
    is_written = inspect.isfunction(maker) and maker.__code__.co_filename == inspect.getfile(kind)
    fields = [ast.unparse(node) for node in definition(kind).body if isinstance(node, ast.AnnAssign)]
    if is_written and name == kind.__name__ != "Context":
        yield code(signature(maker))
    elif fields and name != "Context":
        yield code("\n".join(fields))
    yield own_docstring(kind)
    public = [
        key
        for key, value in own.items()
        if not key.startswith("_") and inspect.isroutine(getattr(value, "fget", value))
    ]
    for member in MEMBERS[kind.__name__].split() if kind.__name__ in MEMBERS else public:
        value = own[member]
        function = value.fget if isinstance(value, property) else getattr(value, "__func__", value)
        if inspect.getdoc(function) and hasattr(function, "__code__"):
            shown = (
                f"{member}: {ast.unparse(definition(function).returns)}"
                if isinstance(value, property)
                else signature(function)
            )
            yield code(shown.replace("'", "") if isinstance(value, property) else shown)
            yield own_docstring(function)


def of_name(name, thing):
    yield f"### {name}\n"
    if name in CONSTANTS:
        yield CONSTANTS[name] + "\n"
    elif inspect.isclass(thing):
        yield from of_class(thing, name)
    else:
        yield code(signature(thing))
        yield own_docstring(thing)


def page():
    parts, seen = [HEADER], {}
    for package in PACKAGES:
        module = importlib.import_module(package)
        parts.append(f"## {package}\n")
        again = [name for name in module.__all__ if seen.get(name) is getattr(module, name)]
        if again:
            parts.append(f"It also has {', '.join(f'[`{name}`](#{name.lower()})' for name in again)}.\n")
        for name in module.__all__:
            if name not in again:
                seen[name] = getattr(module, name)
                parts += of_name(name, seen[name])
    parts.append("## Reached through ctx\n")
    for name, kind in REACHED_THROUGH_CTX.items():
        parts += of_name(name, kind)
    ruff = [sys.executable, "-m", "ruff", "format", "--stdin-filename", "docs/api.md"]
    return subprocess.run(ruff, input="\n".join(parts), capture_output=True, text=True, check=True, cwd=ROOT).stdout
