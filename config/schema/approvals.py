"""The `approvals` section, whose keys a node or a tool can override."""

from typing import Self

from pydantic import Field, model_validator

from .fields import Channel, Count, Duration, Many, Person, Section, Text, wrong_key


class RuleSettings(Section):
    when: Text = Field(description="An expression over the arguments, such as `amount > 500`.")
    quorum: int | None = Field(default=None, ge=0, description="How many must approve then. 0 is nobody.")
    approvers: Many[Person] = Field(default=[], description="Who must, in place of the usual approvers.")


class ApprovalSettings(Section):
    approvers: Many[Person] = Field(default=[], description="Whose press counts. Never empty.")
    channel: Channel | None = Field(default=None, description="Where cards go. By default `staff.channel`.")
    quorum: Count = Field(default=1, description="How many different people must approve.")
    rules: list[RuleSettings] = Field(default=[], description="Of those that match, the highest quorum wins.")
    timeout: Duration = Field(default=86400, description="After this a request expires.")
    remind_after: Duration | None = Field(default=None, description="Remind the channel, each time this has passed.")
    escalate_after: Duration | None = Field(default=None, description="After this, `escalate_to` may decide too.")
    escalate_to: Many[Person] = Field(default=[], description="A second group of approvers.")
    self_approval: bool = Field(default=False, description="Lets approvers decide their own requests, for a trial.")

    @model_validator(mode="after")
    def _never_everyone(self) -> Self:
        if "approvers" in self.model_fields_set and not self.approvers:
            raise wrong_key("approvers", 'name at least one approver, as in ["slack:U0123ABC"]')
        return self

    def overridden_by(self, other: "ApprovalSettings") -> Self:
        """Return a copy of these settings, with the keys that `other` sets explicitly taken from it."""
        keys = other.model_fields_set & ApprovalSettings.model_fields.keys()
        return self.model_copy(update={key: getattr(other, key) for key in keys})

    @property
    def everyone(self) -> list[str]:
        """Every person and group that these settings name."""
        return [*self.approvers, *self.escalate_to, *(person for rule in self.rules for person in rule.approvers)]
