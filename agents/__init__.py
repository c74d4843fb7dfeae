"""Flows, and the nodes and tools that they are made of."""

from ..memory.messages import Message, ToolCall
from .agent import Agent
from .batch import Batch
from .flow.context import Context
from .flow.edges import END, START
from .flow.errors import FlowError, NodeFailed, NotDone, OutcomeUnknown, Refused
from .flow.graph import Flow
from .flow.node import Node
from .judge import Judge
from .models.model import Answer, Model, ModelError
from .nodes import Approval, Ask, Say
from .planner import Planner
from .router import Router
from .step import Step
from .tools.calls import ToolFailed
from .tools.tool import Tool, tool

__all__ = [
    "END",
    "START",
    "Agent",
    "Answer",
    "Approval",
    "Ask",
    "Batch",
    "Context",
    "Flow",
    "FlowError",
    "Judge",
    "Message",
    "Model",
    "ModelError",
    "Node",
    "NodeFailed",
    "NotDone",
    "OutcomeUnknown",
    "Planner",
    "Refused",
    "Router",
    "Say",
    "Step",
    "Tool",
    "ToolCall",
    "ToolFailed",
    "tool",
]
