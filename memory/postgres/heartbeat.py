"""A worker's sign of life. Procrastinate's own stops as soon as a shutdown begins, and while a handler blocks."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import psycopg
from procrastinate.sql import queries

from . import connecting

SECONDS = 1
HUNG_SECONDS = 60  # a worker whose event loop stands still for this long gives up its jobs


async def beat(url: str, worker_id: Callable[[], int | None]) -> None:
    """Until cancelled."""
    stopped, loop_seen = threading.Event(), time.monotonic()

    def on_its_thread() -> None:
        while not stopped.wait(SECONDS):
            with suppress(psycopg.Error), connecting.connect(url) as connection:
                while not stopped.is_set() and time.monotonic() - loop_seen < HUNG_SECONDS:
                    connection.execute(queries["update_heartbeat"], {"worker_id": worker_id()})
                    stopped.wait(SECONDS)

    threading.Thread(target=on_its_thread, name="sayso-heartbeat", daemon=True).start()
    try:
        while True:
            await asyncio.sleep(SECONDS)
            loop_seen = time.monotonic()
    finally:
        stopped.set()
