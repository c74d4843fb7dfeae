"""Renders a page for one request. Jinja2 escapes every value."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlencode

import jinja2
from aiohttp import web

from ...memory.database import Database
from ...memory.messages import User
from ..admin.dispatch import RunningBot
from ..formatting import as_shown, clock, duration
from ..local.session import LocalSession

FOLDER = Path(__file__).parent
ROWS = 25
NEWEST = 2**62  # above every id, so that paging back from it starts at the newest row


class ServedBot(RunningBot, Protocol):
    """What the console may use of the running bot."""

    @property
    def platform_names(self) -> list[str]: ...

    def session(self, platform: str) -> LocalSession: ...

    async def look_up(self, user: User, groups: Collection[str]) -> User | None: ...


def _as_prose(text: str) -> str:
    """Render Markdown without HTML, links or images, so that what a model wrote is readable and harmless."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero", {"breaks": True}).enable(["emphasis", "list", "backticks", "fence", "newline"])
    return parser.render(text)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER / "templates"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    filters: Any = environment.filters
    filters.update(clock=clock, duration=duration, shown=as_shown, prose=_as_prose)
    return environment


def render(name: str, status: int, /, **values: Any) -> web.Response:
    """Render the template `NAME.html` as a response."""
    text = _templates().get_template(f"{name}.html").render(values)
    return web.Response(body=text.encode(errors="replace"), status=status, content_type="text/html", charset="utf-8")


def redirect(path: str, anchor: str = "", **query: str) -> web.Response:
    location = path
    if query:
        location += f"?{urlencode(query)}"
    if anchor:
        location += f"#{anchor}"
    return web.Response(status=303, headers={"Location": location})


@dataclass(frozen=True)
class PageRequest:
    """A logged-in admin's request for a page, with the posted form and the session's CSRF token."""

    bot: ServedBot
    request: web.Request
    user: User
    csrf: str
    form: dict[str, str]

    @property
    def database(self) -> Database:
        return self.bot.database

    def asked(self, name: str) -> str:
        """Return a parameter from the form, or else from the query string, trimmed and cut to 2,000 characters."""
        return (self.form.get(name) or self.request.query.get(name, "")).strip()[:2000]

    def number(self, name: str, default: int = NEWEST) -> int:
        """Return a parameter as a whole number, or `default` if it is missing or not made of digits."""
        text = self.asked(name)
        return min(int(text), NEWEST) if text.isascii() and text.isdigit() else default

    def with_query(self, **changes: object) -> str:
        """Return this page's URL with some query parameters changed."""
        return f"{self.request.path}?{urlencode({**self.request.query, **changes})}"

    def page(self, name: str, /, status: int = 200, **values: Any) -> web.Response:
        """Render a template, with this request and the bot's name added to its values."""
        return render(name, status, page_request=self, bot_name=self.bot.profile.settings.name, **values)
