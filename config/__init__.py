"""Settings, their loader, and the errors that every layer shares."""

from .errors import ConfigError, LimitExceeded, SaysoError

__all__ = ["ConfigError", "LimitExceeded", "SaysoError"]
