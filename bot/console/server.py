"""The HTTP server. `/healthz`, `/readyz` and `/metrics` need no login, so they show no message, person or secret."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler

from ...config.errors import SaysoError
from ...config.schema.settings import HttpSettings
from ...memory.database import StorageError
from ..observability.health import Health
from ..outside import api
from . import answers, approvals, conversations, customers, inbox, knowledge, spreadsheets
from .auth import HEADERS, Access, Page
from .forms import Action
from .overview import Overview
from .playground import Playground
from .rendering import FOLDER, PageRequest, ServedBot

_FOR_ADMINS = (
    *("/playground", "/approvals/audit", "/approvals/audit.csv", "/approvals/requests.csv"),
    *("/customers/export", "/customers/forget"),
)


async def _static(page_request: PageRequest) -> web.FileResponse:
    return web.FileResponse(FOLDER / "static" / page_request.request.path.lstrip("/"))


async def _not_found(page_request: PageRequest) -> web.Response:
    return page_request.problem(404, "There is no such page. Choose one above.")


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _console_routes(access: Access) -> list[web.RouteDef]:
    pages: dict[str, Page] = {
        "/": Overview().page,
        "/console.css": _static,
        "/console.js": _static,
        "/inbox": inbox.page,
        "/inbox/case": inbox.case,
        "/conversations": conversations.page,
        "/conversations/view": conversations.view,
        "/customers/view": customers.page,
        "/customers/export": customers.export,
        "/customers/forget": customers.confirmation,
        "/approvals": approvals.page,
        "/approvals/view": approvals.view,
        "/approvals/audit": approvals.audit_page,
        "/approvals/audit.csv": spreadsheets.audit_file,
        "/approvals/requests.csv": spreadsheets.requests_file,
        "/knowledge": knowledge.page,
        "/knowledge/source": knowledge.source,
        "/knowledge/document": knowledge.document,
        "/knowledge/removed": knowledge.removed,
        "/knowledge/answers": answers.editor,
        "/playground": lambda page_request: Playground(page_request).show(),
    }
    actions: dict[str, Action] = {
        "/inbox/case": inbox.act,
        "/customers/forget": customers.forget,
        "/knowledge": knowledge.act,
        "/knowledge/answers": answers.change,
        "/playground": lambda page_request: Playground(page_request).act(),
    }
    return [
        web.get("/login", access.offer_login),
        web.post("/login", access.log_in),
        web.get("/logout", access.logged_out),
        web.post("/logout", access.log_out),
        *(web.get(path, access.guarded(page, path in _FOR_ADMINS)) for path, page in pages.items()),
        *(web.post(path, access.action(action, path in _FOR_ADMINS)) for path, action in actions.items()),
        web.get("/{unknown:(?!api/).*}", access.guarded(_not_found)),
    ]


@web.middleware
async def _without_database(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except StorageError:  # with no detail, since not even the login can be checked
        return web.Response(status=503, text="The bot's database is out of reach. Its log says why.")


@asynccontextmanager
async def serving_http(settings: HttpSettings, bot: ServedBot, metrics: Callable[[], bytes]) -> AsyncGenerator[None]:
    """Serve the console, the API and the endpoints for health and metrics while the block runs."""
    checking: list[asyncio.Future[Health]] = []

    async def alive(_: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def ready(_: web.Request) -> web.Response:
        # Callers share one round of checks, so that a flood of requests here does not reach the model's provider.
        if not checking or checking[0].done():
            checking[:] = [asyncio.ensure_future(bot.health())]
        found = await asyncio.shield(checking[0])
        checks = {check.name: "ok" if check.ok else "failing" for check in found.checks}
        body = {"status": "ok" if found.is_healthy else "degraded", "checks": checks}
        return web.json_response(body, status=200 if found.is_healthy else 503)

    async def serve_metrics(_: web.Request) -> web.Response:
        return web.Response(body=metrics(), headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    app = web.Application(middlewares=[_without_database])
    app.add_routes([web.get("/healthz", alive), web.get("/readyz", ready), web.get("/metrics", serve_metrics)])
    app.add_routes(_console_routes(Access(bot)))
    if settings.api_token:
        app.add_routes(api.routes(bot, settings.api_token.get_secret_value()))
    app.on_response_prepare.append(_add_headers)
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
