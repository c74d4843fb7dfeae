"""Finds the site generator that a folder belongs to, and reads from its config which files it publishes."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote

from pathspec import GitIgnoreSpec
from ruamel.yaml import YAML, YAMLError

from .....config.errors import SaysoError, describe
from .....config.textfiles import MEGABYTE, UnreadableFile, read_text
from .partials import PAGE_SUFFIXES
from .site import StaticSite, glance_at

LEVELS_ABOVE = 2  # how far above the folder its config is looked for

_SCRIPT = ("js", "ts", "mjs", "mts", "cjs")
_CONFIGS = {
    "docusaurus": [f"docusaurus.config.{suffix}" for suffix in _SCRIPT],
    "mkdocs": ["mkdocs.yml", "mkdocs.yaml"],
    "mintlify": ["docs.json", "mint.json"],
    "gitbook": [".gitbook.yaml", "SUMMARY.md"],
    "vitepress": [f".vitepress/config{folder}.{suffix}" for folder in ("", "/index") for suffix in _SCRIPT],
}
_PAGE_ENDINGS = {"mkdocs": "/", "vitepress": ".html"}
_NEVER_PUBLISHED = {
    "docusaurus": ["_*", "!_index.md"],
    "mintlify": ["/snippets/", "drafts/", "*.draft.mdx", "*.draft.md"],
    "mkdocs": ["/templates/"],
}


@dataclass
class Project:
    """A site, with the rules that leave files of its folder unpublished."""

    site: StaticSite
    configs: list[Path] = field(default_factory=list[Path])
    ignored: list[str] = field(default_factory=list[str])
    """Patterns as in .gitignore, from `site.pages`."""
    listed: set[str] | None = None
    """If the site publishes only the pages in its navigation: their paths, with no suffix."""

    def unpublished(self) -> Callable[[Path], str]:
        """Return a function that says why a file is not published, and gives an empty string for one that is."""
        by_config = GitIgnoreSpec.from_lines(self.ignored)
        by_name = GitIgnoreSpec.from_lines(_NEVER_PUBLISHED.get(self.site.generator, []))

        def why(file: Path) -> str:
            if not file.is_relative_to(self.site.pages):
                return f"is outside {self.site.pages.name}/, which holds the site's pages."
            path = file.relative_to(self.site.pages).as_posix()
            is_page = file.suffix.lower() in PAGE_SUFFIXES
            if by_config.match_file(path):
                return "is left out by the site's config."
            if is_page and by_name.match_file(path):
                return "is a partial or a draft, by its name."
            if is_page and self.listed is not None and path.removesuffix(file.suffix) not in self.listed:
                return "is not in the site's navigation."
            return ""

        return why


def project_of(folder: Path, files: Sequence[Path], generator: str | None, base_url: str, top: Path | None) -> Project:
    """Read the config in or above a folder, but not above `top`. With none, the generator is told by the markup.

    Raises SaysoError if a config cannot be read, since unpublished pages could not be told then.
    """
    for name, config in _configs_near(folder, top):
        if generator in (None, name):
            site = StaticSite(config.parent, config.parent, name, base_url, _PAGE_ENDINGS.get(name, ""))
            try:
                project = _READERS[name](Project(site, [config]), config, folder)
            except (UnreadableFile, YAMLError, ValueError, RecursionError) as error:
                raise SaysoError(f"{config} cannot be read ({describe(error)[:100]}). Correct it") from None
            if project and (folder.is_relative_to(project.site.pages) or project.site.pages.is_relative_to(folder)):
                return _seen_from(folder, project)
    votes = Counter(name for file in files for name in glance_at(file).generators)
    name = generator or max(votes, key=votes.__getitem__, default="docusaurus")
    return Project(StaticSite(folder, folder, name, base_url, _PAGE_ENDINGS.get(name, "")))


def _configs_near(folder: Path, top: Path | None) -> Iterator[tuple[str, Path]]:
    for place in [folder, *folder.parents[:LEVELS_ABOVE]]:
        for name, files in _CONFIGS.items():
            yield from ((name, place / file) for file in files if os.path.isfile(place / file))
        if place == top or os.path.exists(place / ".git"):
            return


def _seen_from(folder: Path, project: Project) -> Project:
    """`base_url` is the address of the folder. For a subfolder of the pages, work out the address of them all."""
    site = project.site
    if site.base_url and folder != site.pages and folder.is_relative_to(site.pages):
        own = replace(site, base_url="/").address_of(folder / "index.md").rstrip("/")
        project.site = replace(site, base_url=site.base_url.rstrip("/").removesuffix(own) + "/")
    return project


def _text(file: Path) -> str:
    return read_text(file, 10 * MEGABYTE, None)


def _script(file: Path) -> str:
    """Return a script without the lines that are comments."""
    return re.sub(r"(?m)^[ \t]*(?://.*|/\*[\s\S]*?\*/)", "", _text(file))


def _yaml(file: Path) -> dict[str, Any]:
    return _mapping(cast(Any, YAML(typ="base")).load(_text(file)))  # it takes any tag, such as MkDocs's `!ENV`


def _mapping(value: Any) -> dict[str, Any]:
    return cast(dict[str, Any], value) if isinstance(value, dict) else {}


def _strings(value: Any) -> list[str]:
    items = cast(list[Any], value) if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]


def _texts_in(value: Any, prefix: str = "") -> dict[str, str]:
    """Return a mapping's plain values, and those of the mappings in it, by their dotted names."""
    found: dict[str, str] = {}
    for key, item in _mapping(value).items():
        if isinstance(item, str):
            found[prefix + key] = item
        elif not prefix:
            found |= _texts_in(item, f"{key}.")
    return found


def _inside(project: Project, folder: str) -> Path:
    path = Path(os.path.normpath(project.site.project / folder))
    return path if path.is_relative_to(project.site.project) else project.site.project


def _script_setting(script: str, name: str) -> list[str]:
    """Return the strings that a JavaScript config gives a key, without running it."""
    given = re.search(rf"""\b{name}\s*:\s*(\[[^\]]*\]|["'`][^"'`]*["'`])""", script)
    return re.findall(r"""["'`]([^"'`]*)["'`]""", given[1]) if given else []


def _from_root(globs: Iterable[str]) -> list[str]:
    """Write a script's globs as .gitignore patterns."""
    patterns: list[str] = []
    for glob in globs:
        before, choices, after = re.split(r"\{(.*?)\}", glob, maxsplit=1) if "}" in glob else (glob, "", "")
        patterns += [f"/{before.removeprefix('./')}{choice}{after}" for choice in choices.split(",")]
    return patterns


def _docusaurus(project: Project, config: Path, folder: Path) -> Project:
    script = _script(config)
    options = script[max(script.find("docs: {"), 0) :].partition("blog:")[0]
    pages = folder
    base_url = project.site.base_url
    named = _inside(project, next(iter(_script_setting(options, "path")), "docs"))
    if named.is_dir() and (folder == config.parent or folder.is_relative_to(named)):
        pages = named
    route = next(iter(_script_setting(options, "routeBasePath")), "docs").strip("/")
    if base_url and route and pages != folder == config.parent and not base_url.endswith(f"/{route}/"):
        base_url += f"{route}/"
    project.site = replace(project.site, pages=pages, base_url=base_url)
    project.ignored = _from_root(_script_setting(options, "exclude"))
    return project


def _mkdocs(project: Project, config: Path, folder: Path) -> Project:
    settings = _yaml(config)
    options: dict[str, Any] = {}
    for section in (settings.get("plugins"), settings.get("markdown_extensions")):
        for entry in cast(list[Any], section) if isinstance(section, list) else [section]:
            options |= _mapping(entry)
    bases = _strings(_mapping(options.get("pymdownx.snippets")).get("base_path"))
    pages = _inside(project, str(settings.get("docs_dir", "docs")))
    project.site = replace(
        project.site,
        pages=pages if pages.is_dir() else folder,
        page_ending=".html" if str(settings.get("use_directory_urls")).lower() == "false" else "/",
        include_folders=tuple(_inside(project, base) for base in bases),
        variables=_texts_in(settings.get("extra")),
    )
    lines = [*_strings(settings.get("exclude_docs")), *_strings(settings.get("draft_docs"))]
    project.ignored = [re.sub(r"\s+#.*", "", line).strip() for line in "\n".join(lines).splitlines()]
    project.ignored += _strings(_mapping(options.get("exclude")).get("glob"))
    return project


def _mintlify(project: Project, config: Path, _folder: Path) -> Project | None:
    text = _text(config)
    if '"navigation"' not in text:  # another file of that name
        return None
    settings = _mapping(json.loads(text))
    project.site = replace(project.site, variables=_texts_in(settings.get("variables")))
    ignore_file = config.parent / ".mintignore"
    project.configs.append(ignore_file)
    project.ignored = _text(ignore_file).splitlines() if ignore_file.is_file() else []
    if _mapping(settings.get("seo")).get("indexing") != "all":
        project.listed = set(_navigation(project, config, settings.get("navigation")))
    return project


def _navigation(project: Project, file: Path, entry: Any) -> Iterator[str]:
    """Yield the pages in Mintlify's navigation, without those of hidden groups."""
    if isinstance(entry, str):
        yield re.sub(r"\.mdx?$", "", entry.strip("/"))
    elif isinstance(entry, list):
        for item in cast(list[Any], entry):
            yield from _navigation(project, file, item)
    elif "$ref" in _mapping(entry):
        other = _inside(project, str(file.parent / entry["$ref"]))
        project.configs.append(other)
        yield from _navigation(project, other, json.loads(_text(other)))
    elif not _mapping(entry).get("hidden"):
        nested = [value for key, value in _mapping(entry).items() if key == "root" or not isinstance(value, str)]
        yield from _navigation(project, file, nested)


def _gitbook(project: Project, config: Path, _folder: Path) -> Project | None:
    settings = _yaml(config) if config.suffix == ".yaml" else {}
    pages = _inside(project, str(settings.get("root", ".")))
    summary = _inside(project, str(pages / str(_mapping(settings.get("structure")).get("summary", "SUMMARY.md"))))
    project.site = replace(project.site, pages=pages)
    if summary.is_file():
        text = re.sub(r"(?s)<!--.*?-->", "", _text(summary))
        listed = re.findall(r"(?m)^\s*[-*+] +\[.*\]\(<?(?:\./)?([^)>]+?)\.md\b", text)
        if not (listed or settings):  # a summary of something else
            return None
        project.configs.append(summary)
        project.listed = {"README", *map(unquote, listed)}
    variables = pages / ".gitbook" / "vars.yaml"
    if variables.is_file():
        project.configs.append(variables)
        project.site = replace(project.site, variables=_texts_in(_yaml(variables), "space.vars."))
    return project


def _vitepress(project: Project, config: Path, _folder: Path) -> Project:
    script = _script(config)
    rewrites = re.search(r"\brewrites\s*:\s*\{([^{}]*)\}", script)
    root = next(place for place in config.parents if place.name == ".vitepress").parent
    project.site = replace(project.site, project=root)
    project.site = replace(
        project.site,
        pages=_inside(project, next(iter(_script_setting(script, "srcDir")), ".")),
        page_ending="" if re.search(r"cleanUrls\s*:\s*true", script) else ".html",
        rewrites=tuple(re.findall(r"""["']([^"']+)["']\s*:\s*["']([^"']+)["']""", rewrites[1] if rewrites else "")),
    )
    project.ignored = _from_root(_script_setting(script, "srcExclude"))
    return project


_READERS: dict[str, Callable[[Project, Path, Path], Project | None]] = {
    "docusaurus": _docusaurus,
    "mkdocs": _mkdocs,
    "mintlify": _mintlify,
    "gitbook": _gitbook,
    "vitepress": _vitepress,
}
