"""What the loopback fakes share: a server on a free port, injected faults, and waiting without sleeps."""

import asyncio
import inspect
import socket
from collections import defaultdict, deque
from pathlib import Path

from aiohttp import web

SHARED = Path(__file__).parents[3] / "shared"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


async def until(condition, seconds=20):
    """Returns the condition's first true value."""
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := (await value if inspect.isawaitable(value) else value):
                return value
            await asyncio.sleep(0.01)


class Server:
    """`faults[name]` holds what the next calls of that name suffer; `dice(name)` can add random ones.

    A fault is 429, a 5xx status, "lost" (done, but the connection drops) or "dropped" (not done).
    `hold(channel)` may give an event, for which calls about that channel then wait.
    `violations` lists what a client did that the real service forbids. Tests require it to stay empty.
    """

    def __init__(self):
        self.app = web.Application(client_max_size=10_000_000)
        self.faults = defaultdict(deque)
        self.dice = lambda name: None
        self.hold = lambda channel: None
        self.is_down = False
        self.violations = []
        self.calls = []
        self.sockets = []
        self.on_response = lambda request, response: asyncio.sleep(0)
        self.app.on_response_prepare.append(lambda request, response: self.on_response(request, response))

    async def __aenter__(self):
        self._runner = web.AppRunner(self.app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, error_type, *_):
        await self.drop_sockets()
        await self._runner.cleanup()
        assert error_type or not self.violations

    async def drop_sockets(self, code=1001):
        for connection in list(self.sockets):
            await connection.close(code=code)

    def rate_limited(self):
        return web.json_response({"error": "ratelimited"}, status=429, headers={"Retry-After": "1"})

    async def with_faults(self, request, name, respond):
        self.calls.append(name)
        fault = 503 if self.is_down else self.faults[name].popleft() if self.faults[name] else self.dice(name)
        if fault == 429:
            return self.rate_limited()
        if isinstance(fault, int):
            return web.Response(status=fault, text="upstream error")
        response = web.Response() if fault == "dropped" else await respond()
        if fault and request.transport:
            request.transport.abort()
        return response
