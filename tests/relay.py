"""A TCP relay on loopback that delays each round trip to PostgreSQL, and counts them: python -m tests.relay PORT TO MS

It runs in a process of its own, and prints its count for each line that it reads.
"""

import asyncio
import itertools
import socket
import sys
import threading
import time
from contextlib import asynccontextmanager, suppress

from tests.fakes.server import free_port


def serve(port, target, seconds):
    trips = itertools.count()

    def pass_on(source, destination, is_request):
        with suppress(OSError):
            while data := source.recv(1 << 18):
                if is_request:
                    next(trips)
                    time.sleep(seconds)
                destination.sendall(data)
        with suppress(OSError):
            destination.shutdown(socket.SHUT_RDWR)

    def accept(listener):
        while True:
            client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", target))
            for source, destination in ((client, server), (server, client)):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=pass_on, args=[source, destination, source is client], daemon=True).start()

    threading.Thread(target=accept, args=[socket.create_server(("127.0.0.1", port))], daemon=True).start()
    for asked, _ in enumerate(sys.stdin):
        print(next(trips) - asked, flush=True)


@asynccontextmanager
async def relayed(postgres, url, milliseconds):
    """Yields the database's URL through the relay, and a function that returns the round trips so far."""
    port, pipe = free_port(), asyncio.subprocess.PIPE
    arguments = map(str, (port, postgres.port, milliseconds))
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "tests.relay", *arguments, stdin=pipe, stdout=pipe
    )

    async def round_trips():
        process.stdin.write(b"\n")
        return int(await process.stdout.readline())

    try:
        await round_trips()
        yield url.replace(f":{postgres.port}/", f":{port}/"), round_trips
    finally:
        process.kill()
        await process.wait()


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]) / 1000)
