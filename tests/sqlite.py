"""sayso's tables in SQLite, which are quicker to copy than to make."""

import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor

from sayso.memory.database import Database


class SqliteTemplate:
    def __init__(self, folder):
        async def make():
            async with Database(folder):
                pass

        with ThreadPoolExecutor() as thread:  # so that this thread's event loop is left alone
            thread.submit(asyncio.run, make()).result()
        self._file = folder / "sayso.db"

    def copy_to(self, data_dir):
        """A folder that is there already is the test's own business."""
        if not data_dir.exists():
            data_dir.mkdir(mode=0o700, parents=True)
            shutil.copy(self._file, data_dir)
