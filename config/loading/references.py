"""Finds the Python objects that a config names as `module::function`."""

import importlib
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import ConfigError, describe, suggest
from ..platforms import Platform

REFERENCE = re.compile(r"([\w.]+)::?(\w+)")

_folders: list[str] = []


def use_folder(folder: Path) -> None:
    """Make imports look in this folder first.

    The modules of the previous folder are dropped, because both folders may have a `handlers`.
    """
    current = str(folder.resolve())
    if _folders == [current]:
        return
    for previous in _folders:
        if previous in sys.path:
            sys.path.remove(previous)
        for name, module in list(sys.modules.items()):
            own_path = str(Path(previous, name.partition(".")[0]))
            if str(vars(module).get("__file__")).startswith((f"{own_path}.py", f"{own_path}/")):
                del sys.modules[name]
    _folders[:] = [current]
    sys.path.insert(0, current)
    importlib.invalidate_caches()


def resolve(reference: str) -> Any:
    """Import and return the object that `module::name` refers to. Raises ConfigError if that fails."""
    match = REFERENCE.fullmatch(reference)
    if not match:
        raise ConfigError(f'"{reference}" is not a handler. Write it as "handlers::function".')
    module_name, name = match.groups()
    module = _import(module_name)
    if not hasattr(module, name):
        public = [key for key, value in vars(module).items() if _can_be_named(value) and not key.startswith("_")]
        raise ConfigError(f'the module {module_name} has no "{name}". {suggest(name, public)}')
    return getattr(module, name)


def _can_be_named(value: object) -> bool:
    return callable(value) or isinstance(value, Platform)


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            file = name.replace(".", "/")
            raise ConfigError(f"there is no module {name}. Put {file}.py beside the config.") from None
        if isinstance(error, ConfigError) and error.where:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename.startswith(tuple(_folders))]
        at = f" at {Path(own[-1].filename).name}:{own[-1].lineno}" if own else ""
        raise ConfigError(f"importing {name} failed{at}. Fix this: {describe(error)}") from None
