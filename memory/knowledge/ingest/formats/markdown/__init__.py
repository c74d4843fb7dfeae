"""Reads Markdown and MDX as the published page shows it. The steps run in this order:

source.py      sets code aside, removes comments, and puts partials and variables in place
containers.py  rewrites each generator's boxes and tabs as tags
tags.py        pairs the tags, and has each pair written by components.py
components.py  writes an HTML element or a JSX component as plain Markdown
inline.py      links, images, heading ids, icons and entities
syntax.py      the patterns for tags and expressions, which these steps share
"""

from ...document import Document, Part, Reading, Withheld
from ...static_sites import front_matter
from ...static_sites.front_matter import FrontMatter
from . import containers, inline, tags
from .source import Source


def read(data: bytes, reading: Reading) -> Document:
    metadata, text = published_front_matter(reading.text(data), reading)
    site = reading.site
    if site and site.generator in ("gitbook", "mintlify"):  # they show it under the title
        text = f"{metadata.values.get('description', '')}\n\n{text}"
    generator = site.generator if site and site.base_url and not metadata.link else ""
    return Document([Part(converted(text, reading, metadata))], metadata.title, metadata.link, generator)


def converted(text: str, reading: Reading, metadata: FrontMatter | None = None) -> str:
    """Return Markdown with no comment, tag or generator's markup in it, and its code as it was."""
    source = Source(reading, metadata or FrontMatter({}))
    text = containers.as_tags(source.prepared(text), reading)
    text = inline.converted(tags.converted(text, source), reading)
    return source.with_code(text)


def published_front_matter(text: str, reading: Reading) -> tuple[FrontMatter, str]:
    """Return a page's front matter and its text. Raises Withheld if the front matter keeps the page from readers."""
    metadata, text = front_matter.split(text)
    if metadata.is_draft:
        raise Withheld("is marked as a draft.")
    if metadata.restriction and not reading.is_internal:
        raise Withheld(f"is marked as {metadata.restriction}.")
    return metadata, text
