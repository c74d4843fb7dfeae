"""Connections to chat platforms. An adapter translates and sends; it decides nothing."""

from .adapter import Adapter
from .platforms import Discord, Slack
from .terminal import Terminal

__all__ = ["Adapter", "Discord", "Slack", "Terminal"]
