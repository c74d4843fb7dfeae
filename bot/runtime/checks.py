"""Finds the mistakes in a bot's set-up that the schema cannot see. No check uses the network."""

import logging
from collections.abc import Iterable

from pydantic import BaseModel

from ...adapters import Adapter
from ...agents.tools.tool import ToolName
from ...config.addresses import LOCAL, platform_of
from ...config.errors import ConfigError, describe, suggest
from ...config.platforms import Platform, added_platforms
from ...memory.knowledge.embedder import embedder_for
from ...memory.records.approvals import ApprovalRequest
from ..profile import Profile

log = logging.getLogger(__name__)


def check_tool_names(profile: Profile) -> None:
    """Raise ConfigError for a tool that is named and does not exist. A server's tools are known only once it runs."""
    bot_tools = [(tool, str(profile.location / "tools")) for tool in profile.services.tools.values()]
    for tool, where in [*profile.flow.all_tools(), *bot_tools]:
        if isinstance(tool, ToolName):
            try:
                tool.resolved(profile.registry.single_tools)
            except ConfigError as error:
                raise ConfigError(error.problem, where) from None
    if profile.settings.mcp.servers:
        return
    known = [tool.name for tool in profile.settings.mcp.tools]
    for _, entry in profile.flow.descendants():
        for name in entry.options.mcp_tools or ():
            if name not in known:
                raise ConfigError(f'mcp.tools has no "{name}". {suggest(name, known)}', entry.where)


def check(profile: Profile, needs_documents: bool = True) -> None:
    """Raise ConfigError if the bot could not start. A worker does not read the documents, and needs no folder."""
    settings = profile.settings
    location = profile.location
    if settings.database:
        with (location / "database").locate_errors():
            from ...memory.database.postgres.connection import options

            options(settings.database.get_secret_value())
    if settings.rag.has_documents and needs_documents:
        with (location / "rag" / "documents").locate_errors():
            from ...memory.knowledge.ingest.sources import sources_of

            for source in sources_of(settings):
                source.check()
    with (location / "llm").locate_errors():
        for model in profile.models:
            model.check_settings()
    if settings.rag.has_documents or settings.rag.is_external:
        with (location / "rag").locate_errors():
            _check_search(profile)
    if profile.registry.servers and settings.approvals.approvers:
        with (location / "mcp" / "servers").locate_errors():
            server_name = profile.registry.servers[0].settings.name
            profile.policies.of(ApprovalRequest(action=f"tool:{server_name}", title=""))
    if not profile.services.model and any(agent.tools and not agent.model for agent in profile.agents):
        log.warning("An agent has tools and no model, so it only quotes the documents. Add llm to use them.")
    _check_staff_channel(profile)


def check_added_adapters(profile: Profile) -> None:
    """Raise ConfigError if an added platform's adapter cannot be made. The built-in ones are slow to import."""
    make_adapters(profile, added_platforms())


def make_adapters(profile: Profile, platforms: Iterable[Platform]) -> list[Adapter]:
    """Make an adapter for each of these platforms that the settings set up. Raises ConfigError for a faulty one."""
    adapters: list[Adapter] = []
    for platform in platforms:
        if platform.name in profile.settings.adapters:
            with (profile.location / "adapters" / platform.name).locate_errors():
                adapters.append(_make_adapter(platform, profile.settings.adapters[platform.name]))
    return adapters


def _make_adapter(platform: Platform, settings: BaseModel) -> Adapter:
    try:
        adapter = platform.adapter(settings)
    except ConfigError:
        raise
    except Exception as error:
        raise ConfigError(f"the {platform.name} adapter could not be made. Fix this: {describe(error)}") from None
    if not isinstance(adapter, Adapter) or getattr(adapter, "platform", None) != platform.name:
        raise ConfigError(f'{type(adapter).__name__} must subclass Adapter, and set platform = "{platform.name}".')
    return adapter


def _check_search(profile: Profile) -> None:
    """Make the embedder and a remote store, which check their own settings."""
    settings = profile.settings
    embedder_for(settings)
    if settings.rag.vector_store.type != "chroma":
        from ...memory.knowledge.stores import make_store

        make_store(settings.rag.vector_store, settings.data_dir, "", "")


def _check_staff_channel(profile: Profile) -> None:
    """Raise ConfigError if the staff channel is on a platform that has no adapter."""
    channel = profile.settings.staff.channel
    has_chat_platform = bool(set(profile.platforms) - {LOCAL})
    if channel and has_chat_platform and platform_of(channel) not in profile.platforms:
        where = str(profile.location / "staff" / "channel")
        raise ConfigError(f"staff.channel needs adapters.{platform_of(channel)}. Add it, or name another.", where)
