"""Chooses the DocumentSource for each entry of `rag.documents`."""

from ....config.errors import ConfigError
from ....config.schema.settings import Settings
from .folder_source import FolderSource
from .site_source import SiteSource
from .source import DocumentSource

SOURCES: dict[str, type[DocumentSource]] = {"": FolderSource, "http": SiteSource, "https": SiteSource}
"""By the scheme of the entry's `path`, which for a folder is empty."""


def sources_of(settings: Settings) -> list[DocumentSource]:
    """Make a DocumentSource for each entry of `rag.documents`. Raises ConfigError for an unknown scheme."""
    for entry in settings.rag.documents:
        if entry.scheme not in SOURCES:
            known = ", ".join(f"{scheme}://" for scheme in SOURCES if scheme)
            raise ConfigError(f"rag.documents: sayso cannot read {entry.scheme}://. Give a folder, or one of: {known}.")
    return [SOURCES[entry.scheme](entry, settings) for entry in settings.rag.documents]
