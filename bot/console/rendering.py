"""Renders a page for one request. Jinja2 escapes every value."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol, TypeVar
from urllib.parse import urlencode

import jinja2
from aiohttp import web

from ...config.addresses import PLAYGROUND
from ...config.errors import SaysoError
from ...memory.database import Database
from ...memory.messages import Incoming, User, new_id
from ..admin import dispatch
from ..admin.dispatch import Call, Command, RunningBot
from ..formatting import as_shown, clock, duration
from ..local.session import LocalSession
from .viewer import Viewer

T = TypeVar("T")

FOLDER = Path(__file__).parent
ROWS = 25
NEWEST = 2**62  # above every id, so that paging back from it starts at the newest row


class ServedBot(RunningBot, Protocol):
    """What the console may use of the running bot."""

    @property
    def platform_names(self) -> list[str]: ...

    def session(self, platform: str) -> LocalSession: ...

    async def messages_since(self, place: str, since: float) -> list[Incoming] | None: ...


def _as_prose(text: str) -> str:
    """Render Markdown without HTML, links or images, so that what a model wrote is readable and harmless."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero", {"breaks": True}).enable(["emphasis", "list", "backticks", "fence", "newline"])
    return parser.render(text).replace("<p>", '<p dir="auto">').replace("<li>", '<li dir="auto">')


def _ago(moment: float) -> str:
    seconds = time.time() - moment
    return duration(seconds) if seconds >= 120 else "under 2 min"


def _pairs(values: Sequence[str]) -> list[tuple[str, str]]:
    """Return the options of a select whose labels are its values."""
    return [(value, value) for value in values]


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER / "templates"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    filters: Any = environment.filters
    filters.update(clock=clock, duration=duration, shown=as_shown, prose=_as_prose)
    filters.update(ago=_ago, pairs=_pairs)
    functions: Any = environment.globals
    functions.update(address=address, new_id=new_id)
    return environment


def render(name: str, status: int, /, **values: Any) -> web.Response:
    """Render the template `NAME.html` as a response."""
    text = _templates().get_template(f"{name}.html").render(values)
    return web.Response(body=text.encode(errors="replace"), status=status, content_type="text/html", charset="utf-8")


def address(path: str, anchor: str = "", /, **query: object) -> str:
    """Return the address of a page of the console. Parameters that are empty are left out."""
    given = urlencode({name: value for name, value in query.items() if value not in ("", None)})
    return path + (f"?{given}" if given else "") + (f"#{anchor}" if anchor else "")


def written_in(form: Mapping[str, str]) -> list[str]:
    """Return the texts of a form that take effort to type again."""
    return [form[name] for name in ("question", "answer", "reply", "text") if form.get(name)]


def redirect(location: str) -> web.Response:
    return web.Response(status=303, headers={"Location": location})


@dataclass(frozen=True)
class Note:
    """What came of a form, for the page that follows.

    `typed` is put back into that page's form. `undo` has the address, under `action`, and the fields of a form that
    reverses what was done.
    """

    text: str = ""
    is_problem: bool = False
    typed: Mapping[str, str] = field(default_factory=dict[str, str])
    undo: Mapping[str, str] = field(default_factory=dict[str, str])


@dataclass(frozen=True)
class PageRequest:
    """A logged-in person's request for a page, with the posted form and the session's CSRF token."""

    bot: ServedBot
    request: web.Request
    user: User
    is_admin: bool
    csrf: str
    form: dict[str, str]
    note: Note = field(default_factory=Note)

    @property
    def database(self) -> Database:
        return self.bot.database

    @cached_property
    def viewer(self) -> Viewer:
        return Viewer(self.bot.profile, self.user, self.is_admin)

    @property
    def is_demo(self) -> bool:
        return is_demo(self.bot)

    def asked(self, name: str) -> str:
        """Return a parameter from the form, or else from the query string, trimmed and cut to 2,000 characters."""
        return (self.form.get(name) or self.request.query.get(name, "")).strip()[:2000]

    def number(self, name: str, default: int = NEWEST) -> int:
        """Return a parameter as a whole number, or `default` if it is missing or not made of digits."""
        text = self.asked(name)
        return min(int(text), NEWEST) if text.isascii() and text.isdigit() else default

    def skip(self, name: str = "skip") -> int:
        """Return how many rows of a list the earlier pages have shown."""
        return min(self.number(name, 0), 10**7)

    def midnight(self, name: str) -> float | None:
        """Return the start, in UTC, of the day that a parameter names. Raises SaysoError if it is no date."""
        if not self.asked(name):
            return None
        try:
            return datetime.combine(date.fromisoformat(self.asked(name)), datetime.min.time(), UTC).timestamp()
        except ValueError:
            raise SaysoError(f'"{self.asked(name)[:40]}" is not a date. Write one such as 2027-01-31.') from None

    def typed(self, name: str, default: object = "") -> object:
        """Return what a field held when its form was last sent, or else `default`."""
        return self.note.typed.get(name, default)

    @property
    def unsent(self) -> list[str]:
        """The texts of the last form, for a page that has no form to put them in."""
        return written_in(self.note.typed)

    def with_query(self, anchor: str = "", **changes: object) -> str:
        """Return this page's address with some query parameters changed, and without its note."""
        return address(self.request.path, anchor, **{**self.request.query, "note": "", **changes})

    def paged(self, rows: Sequence[T], name: str = "skip") -> tuple[Sequence[T], str | None]:
        """Cut rows that begin with this page's to one page. Also returns the next page's address, if there is one."""
        following = self.with_query("" if name == "skip" else name, **{name: self.skip(name) + ROWS})
        return rows[:ROWS], following if len(rows) > ROWS else None

    async def run(self, command: Command, text: str, form: Mapping[str, str] | None = None) -> str:
        """Run a command as this person, through the layer that the chat uses."""
        return await dispatch.run(command, Call.in_bot("console", self.bot, self.user, text, form))

    def page(self, name: str, /, status: int = 200, **values: Any) -> web.Response:
        """Render a template, with this request and the bot's name added to its values."""
        return render(name, status, page_request=self, bot_name=self.bot.profile.settings.name, **values)

    def problem(self, status: int, text: str) -> web.Response:
        return self.page("problem", status, problem=text)


def is_demo(bot: ServedBot) -> bool:
    """Whether this is `sayso demo --web`, which alone serves a console with no playground of its own."""
    return PLAYGROUND not in bot.platform_names
