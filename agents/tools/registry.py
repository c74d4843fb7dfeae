"""All the tools of the `mcp` section. A node gets them only by `uses_mcp` or `mcp_tools`."""

import asyncio

from ...config.errors import ConfigError
from ...config.loading.loader import ConfigLocation
from ...config.schema.mcp import McpSettings
from .builtin import configured_tool
from .mcp import McpServer
from .tool import Tool


class ToolRegistry:
    """Holds the tools of `mcp.tools` in `single_tools`, and the connections to `mcp.servers` in `servers`."""

    def __init__(self, settings: McpSettings, location: ConfigLocation, has_approvers: bool) -> None:
        self.single_tools: dict[str, Tool] = {}
        self.servers: list[McpServer] = []
        self._has_approvers = has_approvers
        if not settings.enabled:
            return
        for index, single in enumerate(settings.tools):
            with (location / "tools" / index).locate_errors():
                self.single_tools[single.name] = configured_tool(single)
        for index, server in enumerate(settings.servers):
            if not (has_approvers or server.read_only):
                raise ConfigError(
                    f"the tools of {server.name} need approval, and there are no approvers. Add approvals, or list "
                    "the harmless ones under read_only.",
                    str(location / "servers" / index),
                )
            self.servers.append(McpServer(server, location.folder))

    def tools(self) -> dict[str, Tool]:
        """Return the tools on offer, by name.

        With no approvers, a server's tools that need approval could never run, so they are left out.
        """
        tools = dict(self.single_tools)
        for server in self.servers:
            tools |= {
                name: tool for name, tool in server.tools(tools).items() if self._has_approvers or not tool.policy
            }
        return tools

    async def open(self) -> None:
        await asyncio.gather(*(server.open() for server in self.servers))

    async def check(self) -> str:
        """Test each server's connection, and return a line that says how many tools each has."""
        return ", ".join(await asyncio.gather(*(server.check() for server in self.servers)))

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self.servers))
