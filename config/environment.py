"""Loads the `.env` file, and fills in `${VAR}` in the config's values."""

import io
import os
import re
from pathlib import Path

from dotenv.parser import parse_stream

from .errors import ConfigError
from .secrets import SECRET_NAME, remember
from .textfiles import MEGABYTE, UnreadableFile, read_text

_VARIABLE = re.compile(r"\$\$\{|\$\{(\w+)(?::-([^}]*))?\}")

_from_dotenv: dict[str, str] = {}


def load_dotenv(path: Path) -> None:
    """Put the file's variables in the environment, in place of an earlier file's. Real variables win."""
    for name, value in _from_dotenv.items():
        if os.environ.get(name) == value:
            del os.environ[name]
    _from_dotenv.clear()
    if not path.is_file():
        return
    try:
        text = read_text(path, MEGABYTE, None)
    except UnreadableFile as error:
        raise ConfigError(f"this file {error}", str(path)) from None
    for binding in parse_stream(io.StringIO(text)):
        if binding.error:
            raise ConfigError("expected NAME=value on this line.", f"{path}:{binding.original.line}")
        if binding.key and binding.value and not os.environ.get(binding.key):
            _from_dotenv[binding.key] = binding.value
            if SECRET_NAME.search(binding.key):
                remember(binding.value)
    os.environ.update(_from_dotenv)


def fill_variables(text: str, where: str) -> str | None:
    """Replace each `${VAR}` and `${VAR:-default}` in the text. `$${` stands for a literal `${`.

    Returns None if the text was only variables and they were empty, so that the key takes its default. A variable with
    no value and no default raises ConfigError at `where`.
    """

    def value_of(match: re.Match[str]) -> str:
        name, default = match.groups()
        if name is None:
            return "${"
        value = os.environ.get(name) or default
        if value is None:
            raise ConfigError(
                f"the variable {name} is not set. Set it in the environment, or add {name}=… to the .env "
                "beside this file.",
                where,
            )
        return remember(value) if SECRET_NAME.search(name) else value

    filled = _VARIABLE.sub(value_of, text)
    return None if text and not filled else filled


def required_variable(name: str, purpose: str) -> str:
    """Return a secret from the environment. If it is not set, raises a ConfigError that starts with `purpose`."""
    value = os.environ.get(name, "").strip()
    if value:
        return remember(value)
    raise ConfigError(f"{purpose}. Give it in the settings, or set the variable {name}.")
