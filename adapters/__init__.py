"""Connections to chat platforms. An adapter translates and sends; it decides nothing.

adapter.py          the Adapter interface: what every adapter must do, and the optional abilities
slack/              Slack
discord/            Discord
local.py            the platform inside this process, for the terminal, tests and the playground
terminal.py         shows messages in a terminal
webhook.py          posts alerts to the operator's address
signed_webhooks.py  posts events to the operator's other systems
exports.py          opens an export of old chats
splitting.py        cuts long messages to a platform's limit
downloads.py        fetches an attached file from the platform's own host
addressing.py       tells whether a message speaks to another person
background.py       tasks that nobody waits for

docs/platforms.md explains how to add a platform. All that it takes is exported here.
"""

from ..config.platforms import Finding, LinkedMessage, Platform, register
from ..config.schema.fields import Secret, Section
from ..memory.messages import (
    Attachment,
    ButtonPress,
    Deletion,
    Destination,
    Edit,
    Form,
    Incoming,
    Outgoing,
    SolvedThread,
    User,
)
from .adapter import (
    Adapter,
    CanCheck,
    CanEdit,
    CanFetchFiles,
    CanFindPosts,
    CanLocate,
    CanLogIn,
    CanLookUpPeople,
    CanReadHistory,
    CanShowWorking,
    CanSplit,
    CanUpload,
    Receiver,
    TryLater,
    Undeliverable,
)
from .discord import Discord
from .slack import Slack
from .splitting import split_message
from .terminal import Terminal

__all__ = [
    "Adapter",
    "Attachment",
    "ButtonPress",
    "CanCheck",
    "CanEdit",
    "CanFetchFiles",
    "CanFindPosts",
    "CanLocate",
    "CanLogIn",
    "CanLookUpPeople",
    "CanReadHistory",
    "CanShowWorking",
    "CanSplit",
    "CanUpload",
    "Deletion",
    "Destination",
    "Discord",
    "Edit",
    "Finding",
    "Form",
    "Incoming",
    "LinkedMessage",
    "Outgoing",
    "Platform",
    "Receiver",
    "Secret",
    "Section",
    "Slack",
    "SolvedThread",
    "Terminal",
    "TryLater",
    "Undeliverable",
    "User",
    "register",
    "split_message",
]
