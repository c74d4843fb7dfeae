"""Controls access to the console: a single-use link starts a session, and each change needs a CSRF token."""

import asyncio
import hashlib
import hmac
from collections.abc import Awaitable, Callable

from aiohttp import web
from cachetools import TTLCache

from ...config.addresses import platform_of
from ...config.errors import SaysoError, describe
from ...memory.database import StorageError
from ...memory.messages import User
from ...memory.records import logins
from .forms import Action, Forms
from .rendering import PageRequest, ServedBot, is_demo, redirect, render, written_in

Page = Callable[[PageRequest], Awaitable[web.StreamResponse]]
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

GROUP_SECONDS = 30  # how long a login may outlast membership of a group, on top of the adapter's own cache
DOUBLE_CLICK_SECONDS = 3
_USED = "This link has been used, or has expired."

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Access:
    """Logs staff in and out, and guards the console's pages."""

    def __init__(self, bot: ServedBot) -> None:
        assert bot.profile.settings.http is not None
        self._bot = bot
        self._http = bot.profile.settings.http
        self._cookie = f"sayso_{self._http.port}"  # browsers share cookies among the ports of a host
        self._looked_up = TTLCache[str, User](1000, GROUP_SECONDS)
        self._redeeming = TTLCache[tuple[str, str], asyncio.Future[str | None]](100, DOUBLE_CLICK_SECONDS)
        self._forms = Forms()

    async def offer_login(self, request: web.Request) -> web.StreamResponse:
        """Show the button that uses a login link. Opening the link does not, since a chat's preview opens it too."""
        token = request.query.get("token", "")
        user = await self._bot.database.read(logins.holder, "link", token)
        if user:
            return render("login", 200, reason="", user=user, token=token)
        return redirect("/") if await self._member(request) else self._refusal(401, _USED)

    async def log_in(self, request: web.Request) -> web.StreamResponse:
        """Exchange the token of a login link for a session cookie. A double click gets the same session."""
        form = await _form_of(request)
        click = form.get("token", ""), form.get("once", "")
        if click not in self._redeeming or not click[1]:
            self._redeeming[click] = asyncio.ensure_future(self._bot.database.write(logins.redeem, click[0]))
        session = await asyncio.shield(self._redeeming[click])
        if session is None:
            return redirect("/") if await self._member(request) else self._refusal(401, _USED)
        response = redirect("/")
        is_secure = self._http.address.startswith("https")
        response.set_cookie(self._cookie, session, httponly=True, samesite="Lax", secure=is_secure)
        return response

    async def log_out(self, request: web.Request) -> web.StreamResponse:
        session = request.cookies.get(self._cookie, "")
        if not _is_from_session(await _form_of(request), session):
            return redirect("/")
        await self._bot.database.write(logins.revoke, "session", session)
        return redirect("/logout")

    async def logged_out(self, request: web.Request) -> web.StreamResponse:
        return redirect("/") if await self._member(request) else self._refusal(200, "You are logged out.")

    def action(self, action: Action, is_for_admins: bool = False) -> Handler:
        """Wrap what a form does, as `guarded` wraps a page."""
        return self.guarded(lambda page_request: self._forms.submit(page_request, action), is_for_admins)

    def guarded(self, page: Page, is_for_admins: bool = False) -> Handler:
        """Wrap a page so that it needs a session, and for a POST the CSRF token.

        A SaysoError from the page is shown as an error page. A form that is refused here is shown with its text.
        """

        async def handle(request: web.Request) -> web.StreamResponse:
            form = await _form_of(request)
            try:
                return await show(request, form)
            except StorageError:  # with no detail, since not even the login can be checked
                return self._refusal(503, "The bot's database is out of reach. Its log says why.", form)

        async def show(request: web.Request, form: dict[str, str]) -> web.StreamResponse:
            member = await self._member(request)
            if member is None:
                return self._refusal(401, "You are not logged in.", form)
            session = request.cookies[self._cookie]
            if request.method == "POST" and not _is_from_session(form, session):
                return self._refusal(403, "That form is from another login, so nothing was changed.", form)
            is_admin = platform_of(member.id) == "shell" or member.is_among(self._bot.profile.settings.admins)
            page_request = self._forms.with_note(
                PageRequest(self._bot, request, member, is_admin, _csrf(session), form)
            )
            if is_for_admins and not is_admin:
                return page_request.problem(403, f"This is for admins. An operator can add {member.id} to admins.")
            try:
                return await page(page_request)
            except StorageError:
                raise
            except SaysoError as error:
                return page_request.problem(400, describe(error))

        return handle

    async def _member(self, request: web.Request) -> User | None:
        """Return who is logged in, with the groups that they are in now, or None if they are no longer staff.

        This runs at each request, so that leaving the config, or a group named there, ends a login.
        """
        user = await self._bot.database.read(logins.holder, "session", request.cookies.get(self._cookie, ""))
        profile = self._bot.profile
        if user is None or platform_of(user.id) == "shell" or user.id in profile.settings.admins:
            return user
        current = self._looked_up.get(user.id)
        if current is None:
            current = await self._bot.look_up(user, profile.team)
            if current:
                self._looked_up[user.id] = current
        current = current or user.model_copy(update={"roles": ()})
        return current if current.is_among(profile.team) else None

    def _refusal(self, status: int, reason: str, form: dict[str, str] | None = None) -> web.Response:
        typed = written_in(form or {})
        return render("login", status, reason=reason, typed=typed, needs_link=status < 403, is_demo=is_demo(self._bot))


async def _form_of(request: web.Request) -> dict[str, str]:
    return {name: str(value).replace("\r\n", "\n") for name, value in (await request.post()).items()}


def _csrf(session: str) -> str:
    return hashlib.sha256(f"csrf:{session}".encode(errors="replace")).hexdigest()


def _is_from_session(form: dict[str, str], session: str) -> bool:
    return hmac.compare_digest(form.get("csrf", "").encode(errors="replace"), _csrf(session).encode())
