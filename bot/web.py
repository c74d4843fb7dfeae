"""`/healthz`, `/readyz` and `/metrics`. They need no login, so they show no message, person or secret."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from ..config.errors import SaysoError
from ..config.schema import HttpSettings
from .health import Health


@asynccontextmanager
async def serving_http(
    settings: HttpSettings, health: Callable[[], Awaitable[Health]], metrics: Callable[[], bytes]
) -> AsyncGenerator[None]:
    checking: list[asyncio.Future[Health]] = []

    async def alive(_: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def ready(_: web.Request) -> web.Response:
        # Callers share one round of checks, so that a flood here is no flood at the model's provider.
        if not checking or checking[0].done():
            checking[:] = [asyncio.ensure_future(health())]
        found = await asyncio.shield(checking[0])
        checks = {check.name: "ok" if check.ok else "failing" for check in found.checks}
        body = {"status": "ok" if found.is_healthy else "degraded", "checks": checks}
        return web.json_response(body, status=200 if found.is_healthy else 503)

    async def measured(_: web.Request) -> web.Response:
        return web.Response(body=metrics(), headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    app = web.Application()
    app.add_routes([web.get("/healthz", alive), web.get("/readyz", ready), web.get("/metrics", measured)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise SaysoError(
                f"Cannot listen on {settings.host}:{settings.port} ({error.strerror}). Change http.port or http.host."
            ) from None
        yield
    finally:
        await runner.cleanup()
