"""Says at which address a generator publishes each file of a folder, and where a page's links and includes lead."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urljoin, urlsplit

from .....config.textfiles import MEGABYTE, UnreadableFile, read_text
from . import front_matter, partials
from .partials import PAGE_SUFFIXES

LARGEST_PAGE = 50 * MEGABYTE

_NUMBER_PREFIX = re.compile(r"(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s])")  # a date or a version is no prefix
_PARAMETER = re.compile(r":([a-zA-Z]\w*)([*+]|\(\.\*\))?")
_ADDRESS_KEYS = ("slug", "id", "permalink", "url", "parse_number_prefixes")
_SIGNS = {
    "docusaurus": re.compile(r"""from ["']@(?:theme|site)/|^sidebar_position:|^:::\w""", re.MULTILINE),
    "mkdocs": re.compile(r'^(?:!!!|\?\?\?\+?) \w|^=== "|--8<--', re.MULTILINE),
    "mintlify": re.compile(r"^sidebarTitle:|<(?:AccordionGroup|CardGroup|ParamField|Frame|Note)\b", re.MULTILINE),
    "gitbook": re.compile(r"\{% (?:hint|tabs|embed|stepper|content-ref)\b|\.gitbook/"),
    "vitepress": re.compile(r"^::: \w|<script setup|@include:", re.MULTILINE),
}


@dataclass(frozen=True)
class Glance:
    """What is known of a page without converting it."""

    address_settings: dict[str, str] = field(default_factory=dict[str, str])
    includes: tuple[str, ...] = ()
    generators: tuple[str, ...] = ()
    """The generators whose markup it uses."""


def stamp_of(path: Path) -> str:
    """Return a value that changes when the file does, or an empty string if the file cannot be examined."""
    with suppress(OSError):
        stat = path.stat()
        return f"{stat.st_mtime_ns}:{stat.st_ctime_ns}:{stat.st_size}"
    return ""


def glance_at(path: Path) -> Glance:
    return _glance(path, stamp_of(path)) if path.name.lower().endswith(partials.TEXT_SUFFIXES) else Glance()


@lru_cache(maxsize=100_000)
def _glance(path: Path, _stamp: str) -> Glance:
    try:
        text = read_text(path, LARGEST_PAGE, None) if path.is_file() else ""
    except UnreadableFile:
        return Glance()
    settings = {key: value for key, value in front_matter.simple_values(text).items() if key in _ADDRESS_KEYS}
    generators = tuple(name for name, sign in _SIGNS.items() if sign.search(text))
    return Glance(settings, tuple(partials.files_named_in(text)), generators)


@dataclass(frozen=True)
class StaticSite:
    """A folder of pages, which is published at `base_url` if that is set."""

    pages: Path
    project: Path
    """The folder with the generator's config, or else `pages`. Nothing is included from outside it."""
    generator: str = "docusaurus"
    base_url: str = ""
    page_ending: str = ""
    """What follows a page's name in its address: nothing, `/` or `.html`."""
    rewrites: tuple[tuple[str, str], ...] = ()
    """VitePress's patterns for paths, such as `en/:rest*`, each with what it becomes."""
    closed: tuple[Path, ...] = ()
    """Folders that are limited to other channels, and from which nothing is included."""
    include_folders: tuple[Path, ...] = ()
    variables: dict[str, str] = field(default_factory=dict[str, str])

    def address_of(self, file: Path) -> str:
        """Return where a file is published, or an empty string if that is not known."""
        if not (self.base_url and file.is_relative_to(self.pages)):
            return ""
        path = PurePosixPath(self._rewritten(file.relative_to(self.pages).as_posix()))
        suffix = path.suffix.lower()
        if suffix in PAGE_SUFFIXES:
            place = self._place_of_page(path, glance_at(file).address_settings)
        else:
            place = str(path.with_suffix(".html") if suffix == ".rst" else path)
        return self.base_url + quote(place.lstrip("/"), safe="/+@,", errors="replace")

    def _rewritten(self, path: str) -> str:
        for pattern, target in self.rewrites:
            found = re.fullmatch(_PARAMETER.sub(_as_group, pattern), path)
            if found:
                values = found.groupdict()
                return _PARAMETER.sub(lambda parameter, values=values: values.get(parameter[1], ""), target)
        return path

    def _place_of_page(self, path: PurePosixPath, settings: dict[str, str]) -> str:
        fixed = settings.get("permalink") or settings.get("url", "")
        if fixed.startswith("/"):
            return fixed
        folder = "".join(f"{name}/" for name in path.parent.parts)
        is_index = path.stem.lower() in (("index",) if self.generator == "vitepress" else ("index", "readme", "_index"))
        if self.generator == "docusaurus":
            return _place_in_docusaurus(path, settings, is_index)
        place = folder if is_index else f"{folder}{path.stem}{self.page_ending}"
        if self.generator in ("gitbook", "mintlify"):
            place = place.removesuffix("/")
        return place.lower().replace(" ", "-") if self.generator == "gitbook" else place

    def resolve(self, page: Path, href: str) -> str:
        """Return the address that a link in this page leads to. Without `base_url`, a relative link has none."""
        parts = urlsplit(href)
        own = self.address_of(page)
        if parts.scheme or not own:
            return href if parts.scheme else ""
        path = unquote(parts.path).removeprefix("@site/")
        file = self._linked_file(page, path) if path and not parts.netloc else None
        if file:
            address = self.address_of(file)
            return f"{address}#{parts.fragment}" if address and parts.fragment else address
        if path.lower().endswith(PAGE_SUFFIXES):
            return ""
        if path.startswith("/") and not parts.netloc:
            return urljoin(own, self._prefix_for(path) + href)
        return urljoin(own, href)

    def _linked_file(self, page: Path, path: str) -> Path | None:
        is_absolute = path.startswith("/")
        names = [path]
        if not PurePosixPath(path).suffix or path.endswith(".html"):
            stem = path.removesuffix(".html").rstrip("/")
            names += [stem + ending for ending in (".md", ".mdx", "/index.md", "/index.mdx", "/README.md")]
        folders = [self.pages, self.project] if is_absolute else [page.parent, self.pages, self.project]
        files = (Path(os.path.normpath(folder / name.lstrip("/"))) for folder in folders for name in names)
        return next((file for file in files if os.path.isfile(file)), None)

    def _prefix_for(self, path: str) -> str:
        """Return what a generator puts before a link that starts at the root, on a site that is under a path."""
        base = urlsplit(self.base_url).path
        before, first_folder, _ = base.partition(f"/{path.split('/')[1]}/")
        if first_folder:
            return before
        return base.rstrip("/") if self.generator in ("vitepress", "mintlify") else ""

    def partial(self, page: Path, name: str) -> Path | None:
        """Return the file that a page includes by this name, or None if there is none that may be included."""
        bare = re.sub(r"^(?:@site/|@/|/)", "", name)
        folders = [self.project, self.pages] if bare != name else [page.parent, *self.include_folders, self.project]
        for folder in [*folders, self.pages]:
            file = Path(os.path.realpath(folder / bare))
            is_open = file.is_relative_to(self.project.resolve()) and set(self.closed).isdisjoint(file.parents)
            if is_open and file.name.endswith(partials.TEXT_SUFFIXES) and os.path.isfile(file):
                return file
        return None

    def partials_of(self, page: Path) -> list[Path]:
        """Return the files that a page includes, and those that they include."""
        found = [page]
        for file in found:
            included = (self.partial(file, name) for name in glance_at(file).includes)
            found += [each for each in dict.fromkeys(included) if each and each not in found]
        return found[1:]


def _as_group(parameter: re.Match[str]) -> str:
    return f"(?P<{parameter[1]}>{'.*' if parameter[2] else '[^/]+'})"


def _place_in_docusaurus(path: PurePosixPath, settings: dict[str, str], is_index: bool) -> str:
    names = [*path.parent.parts, path.stem]
    if settings.get("parse_number_prefixes") != "false":
        names = [name[prefix.end() :] if (prefix := _NUMBER_PREFIX.match(name)) else name for name in names]
    folder = "/" + "".join(f"{name}/" for name in names[:-1])
    if settings.get("slug"):
        return urljoin(folder, settings["slug"])
    if is_index or path.stem.lower() == path.parent.name.lower():
        return folder
    return folder + (settings.get("id") or names[-1])
