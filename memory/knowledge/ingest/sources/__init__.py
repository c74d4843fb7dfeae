"""Where documents come from. A new source is a DocumentSource, and a line in `SOURCES`.

base.py                the DocumentSource seam
folder.py              the files in a folder
git.py                 the files in a git repository
site.py                the pages of a web site
sitemaps.py            finds and reads a site's lists of its pages
crawling.py            finds a site's pages by their links
site_client.py         fetches from one site, as its robots.txt allows
zendesk.py             the articles in Zendesk Guide
notion.py              pages in Notion
notion_blocks.py       writes Notion's blocks as Markdown
confluence.py          the pages of a space in Confluence
confluence_storage.py  writes Confluence's storage format as Markdown
fetching.py            HTTP within a size limit, which waits when it is asked to
"""

from .....config.errors import ConfigError
from .....config.schema.settings import Settings
from .base import DocumentSource
from .confluence import ConfluenceSource
from .folder import FolderSource
from .git import GitSource
from .notion import NotionSource
from .site import SiteSource
from .zendesk import ZendeskSource

SOURCES: dict[str, type[DocumentSource]] = {
    "": FolderSource,
    **dict.fromkeys(["http", "https"], SiteSource),
    **dict.fromkeys(["git+https", "git+http", "git+ssh", "git+file"], GitSource),
    "zendesk": ZendeskSource,
    "notion": NotionSource,
    "confluence": ConfluenceSource,
}
"""By the scheme of the entry's `path`, which for a folder is empty."""


def sources_of(settings: Settings) -> list[DocumentSource]:
    """Make a DocumentSource for each entry of `rag.documents`. Raises ConfigError for one that no source takes."""
    for entry in settings.rag.documents:
        if entry.scheme not in SOURCES:
            known = ", ".join(f"{scheme}://" for scheme in SOURCES if scheme)
            raise ConfigError(f"rag.documents: sayso cannot read {entry.scheme}://. Give a folder, or one of: {known}.")
        unused = entry.model_fields_set - {"location", "channels", "exclude", *SOURCES[entry.scheme].keys}
        if unused:
            raise ConfigError(f"rag.documents: {entry.location} has no use for {min(unused)}. Remove that key.")
    return [SOURCES[entry.scheme](entry, settings) for entry in settings.rag.documents]
