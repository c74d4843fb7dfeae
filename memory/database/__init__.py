"""Map."""

from .backend import StorageError
from .database import Database

__all__ = ["Database", "StorageError"]
