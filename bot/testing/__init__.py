"""The testing kit, which ships with sayso.

kit.py        Chat and ScriptedModel, for testing a bot
contract.py   AdapterContract, the tests that every adapter must pass
"""

from ...memory.messages import ToolCall, User
from .contract import AdapterContract, Post, Simulator
from .kit import Chat, Reply, ScriptedModel

__all__ = ["AdapterContract", "Chat", "Post", "Reply", "ScriptedModel", "Simulator", "ToolCall", "User"]
