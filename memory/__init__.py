"""What a bot keeps: its queues, runs, approvals, history and documents. All SQL lives here."""

from .messages import Button, Message, Outgoing, ToolCall, User

__all__ = ["Button", "Message", "Outgoing", "ToolCall", "User"]
