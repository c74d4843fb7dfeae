"""The base class of the config's sections, and the field types that they share, such as `Duration` and `Person`."""

import re
from datetime import timedelta
from typing import Annotated, Any, TypeVar, cast
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, model_validator
from pydantic_core import PydanticCustomError

from ..addresses import checked_channel, checked_person
from ..errors import suggest
from ..secrets import remember

T = TypeVar("T")


_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def wrong_key(key: str, problem: str) -> PydanticCustomError:
    """Make an error for a section's validator to raise, which is reported at the line of one of its keys."""
    return PydanticCustomError("wrong_key", "{problem}", {"key": key, "problem": problem})


class Section(BaseModel):
    """A mapping in the config. A key that is left empty takes its default; an unknown one is an error."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True, allow_inf_nan=False)

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        """Return the mapping that a bare string stands for, in sections that allow one."""
        return text

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        """Expand a shorthand, refuse unknown keys, and drop empty ones so that they take their defaults."""
        if isinstance(data, str):
            data = cls.from_shorthand(data)
        if not isinstance(data, dict):
            return data
        given = cast(dict[str, Any], data)
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in known:
                is_split_text = given[key] is None and " " in str(key)
                fix = "Put text that holds a comma in quotes." if is_split_text else suggest(str(key), known)
                raise wrong_key(key, f"unknown key. {fix}")
        return {key: value for key, value in given.items() if value is not None}


def as_list(value: Any) -> list[Any]:
    """Return a list or a tuple as a list, and wrap any other value in one."""
    if isinstance(value, list | tuple):
        return list(cast(list[Any], value))
    return [value]


def seconds(value: Any) -> float:
    """Convert a duration, such as `30`, `5m` or a timedelta, to seconds. Raises ValueError for anything else."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(ms|[smhd]?)", str(value).strip())
    if not match:
        raise ValueError("expected a duration: seconds, or a number with a unit such as 30s, 5m, 24h or 7d")
    return float(match[1]) * _SECONDS[match[2]]


def _address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https", "ws", "wss") or not parts.hostname or parts.port == 0:
        raise ValueError("expected a full address, such as http://localhost:8000/v1")
    return text


def _secret(secret: SecretStr) -> SecretStr:
    value = remember(secret.get_secret_value().strip())
    if not re.fullmatch(r"[!-~]+", value):
        raise ValueError("expected a token with no spaces or special characters. Copy it again")
    return SecretStr(value)


def database_url(text: str) -> str:
    """Check a PostgreSQL URL, register its password as a secret, and return the URL as libpq reads it.

    That is without SQLAlchemy's name of a driver, and without the quotes that Docker's --env-file leaves.
    """
    url = re.sub(r"^postgres(ql)?(\+\w+)?://", "postgresql://", text.strip().strip("\"'"), flags=re.IGNORECASE)
    if not url.startswith("postgresql://"):
        raise ValueError("expected a PostgreSQL URL, such as postgresql://sayso@db.example.com/sayso")
    address, _, query = url.removeprefix("postgresql://").partition("?")
    if address.count("@") > 1 or "@" in address.partition("/")[2] or ("@" in query and "=" not in query):
        raise ValueError("write each @, / or ? in the password as %40, %2F or %3F")
    credentials = address.rpartition("@")[0]
    for password in (credentials.partition(":")[2], *re.findall(r"password=([^&]*)", query)):
        remember(password)
    return url


Many = Annotated[list[T], BeforeValidator(as_list)]
Delay = Annotated[float, BeforeValidator(seconds)]
Duration = Annotated[float, Field(gt=0), BeforeValidator(seconds)]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Text = Annotated[str, Field(min_length=1)]
Person = Annotated[str, AfterValidator(checked_person)]
Channel = Annotated[str, AfterValidator(checked_channel)]
Address = Annotated[str, AfterValidator(_address)]
Secret = Annotated[SecretStr, AfterValidator(_secret)]
DatabaseUrl = Annotated[SecretStr, AfterValidator(lambda url: SecretStr(database_url(url.get_secret_value())))]
