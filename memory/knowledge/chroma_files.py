"""Clears the uninitialised memory that embedded Chroma writes into a new index's files.

That memory can hold a customer's words or a key: https://github.com/chroma-core/chroma/issues/7688
"""

import threading
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

FOLDER = "chroma"  # in data_dir

_lock = threading.RLock()  # an index that Chroma is saving looks unsaved, and must not be cleared


def clear(folder: Path) -> None:
    """Fill with zeros the files of each index that Chroma has not yet saved. It reads no vector from those.

    Only the process that holds the data folder's lock may call this.
    """
    with _lock:
        for file in [*folder.glob("*/data_level0.bin"), *folder.glob("*/length.bin")]:
            if not file.with_name("index_metadata.pickle").exists():
                with file.open("r+b") as opened:
                    opened.write(bytes(file.stat().st_size))


@contextmanager
def cleared_after(folder: Path) -> Generator[None]:
    """Wrap a call in which Chroma may write its index files."""
    with _lock:
        try:
            yield
        finally:
            clear(folder)
