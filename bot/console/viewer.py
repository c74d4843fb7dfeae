"""What a person who is logged in may see. Staff who are not admins see what they could see in the chat."""

from dataclasses import dataclass
from functools import cached_property

from ...config.addresses import channel_of
from ...memory.messages import User
from ...memory.records.approvals import ApprovalRecord
from ..profile import Profile

CLOSED_CHANNEL = "Conversations in channels that have documents of their own are only for admins."


@dataclass(frozen=True)
class Viewer:
    profile: Profile
    user: User
    is_admin: bool

    @cached_property
    def closed_channels(self) -> set[str]:
        """The channels whose answers may quote documents that this person could not ask about.

        Staff are in the staff channel, and in the channels of accounts.
        """
        settings = self.profile.settings
        limited = {channel for each in settings.rag.documents for channel in each.channels}
        closed = {each for each in limited if each != settings.staff.channel and not settings.account_of(each)}
        return set() if self.is_admin else closed

    @property
    def left_out(self) -> str:
        """What to say under a list of conversations, if some are not for this person."""
        return CLOSED_CHANNEL if self.closed_channels else ""

    def may_read(self, conversation: str) -> bool:
        return not any(f"{conversation}:".startswith(f"{channel}:") for channel in self.closed_channels)

    def may_read_request(self, request: ApprovalRecord) -> bool:
        """Whether they may see a request at all. Its arguments can quote documents, as a draft's do."""
        return self.may_read(request.conversation) or self.may_read_card(request)

    def may_read_card(self, request: ApprovalRecord) -> bool:
        """Whether they may see a request's internal notes, and who pressed what."""
        is_approver = self.user.is_among(self.profile.policies.everyone_named())
        return self.is_admin or is_approver or channel_of(request.place) == self.profile.settings.staff.channel
