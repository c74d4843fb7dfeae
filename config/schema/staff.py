"""The sections of the support desk: `staff`, `channels` and `access`."""

from datetime import datetime, time, timedelta
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from .fields import Channel, Duration, Many, Person, Secret, Section, wrong_key

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


def _clock_time(value: Any) -> Any:
    if not isinstance(value, str | time):  # pydantic would read 9 as nine seconds
        raise ValueError("expected a time such as 09:00")
    return value.zfill(5) if isinstance(value, str) else value


def _web_address(secret: SecretStr) -> SecretStr:
    if not secret.get_secret_value().startswith(("http://", "https://")):
        raise ValueError("expected a full address, starting with https://")
    return secret


ClockTime = Annotated[time, BeforeValidator(_clock_time)]


class OfficeHours(Section):
    timezone: ZoneInfo = Field(description="The time zone, such as `Europe/Berlin`.")
    days: Many[Day] = Field(
        default=["mon", "tue", "wed", "thu", "fri"],
        min_length=1,
        description="The days on which the working hours begin.",
    )
    opens: ClockTime = Field(default=time(9), description="When the working hours begin, in that time zone.")
    closes: ClockTime = Field(
        default=time(17), description="When they end. A time that is not after `opens` means the next day."
    )

    def next_opening(self, now: datetime) -> datetime | None:
        """Return when the office next opens, or None while it is open."""
        today = now.astimezone(self.timezone).date()
        for day in (today + timedelta(days) for days in range(-1, 8)):
            opens = datetime.combine(day, self.opens, self.timezone)
            closing_day = day + timedelta(days=1) if self.closes <= self.opens else day
            closes = datetime.combine(closing_day, self.closes, self.timezone)
            if get_args(Day)[day.weekday()] in self.days and now < closes:
                return opens if now < opens else None
        return None


class StaffSettings(Section):
    channel: Channel | None = Field(default=None, description="The channel for hand-overs and alerts. Keep it private.")
    members: Many[Person] = Field(
        default=[],
        description="The support staff. The bot stops answering in a conversation when one of them writes there.",
    )
    idle: Duration = Field(
        default=4 * 3600,
        description="The bot answers in that conversation again when staff have done nothing for this long.",
    )
    remind_after: Duration = Field(
        default=1800, description="Staff are reminded of a hand-over that nobody has answered for this long."
    )
    escalate_after: Duration | None = Field(
        default=None, description="`escalate_to` is alerted to a hand-over that nobody has answered for this long."
    )
    escalate_to: Many[Person] = Field(default=[], description="The people who are alerted after `escalate_after`.")
    hours: OfficeHours | None = Field(
        default=None, description="The working hours. Outside them, customers are told when staff are back."
    )
    webhook: Annotated[Secret, AfterValidator(_web_address)] | None = Field(
        default=None, description="A URL to which alerts are also posted, as JSON."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.members and not self.channel:
            raise wrong_key("members", "staff need a channel for their cards. Add staff.channel")
        if bool(self.escalate_after) != bool(self.escalate_to):
            key = "escalate_to" if self.escalate_to else "escalate_after"
            raise wrong_key(key, "give both escalate_after and escalate_to")
        return self


class ChannelSettings(Section):
    answer: Literal["mention", "questions", "never"] = Field(default="mention", description="What the bot answers.")
    instructions: str = Field(
        default="", description="Text that is added to each agent's instructions in this channel."
    )
    draft: bool | None = Field(
        default=None, description="Whether staff approve each answer here. By default the top-level `draft` decides."
    )


class AccessSettings(Section):
    discord_servers: Many[Annotated[str, Field(pattern=r"^(discord:)?\d+$")]] = Field(
        default=[],
        description=(
            "The ids of the servers in which the bot answers. By default it answers in all that it has joined."
        ),
    )
    direct_messages: bool | Many[Person] = Field(
        default=True,
        description=(
            "Who may send the bot direct messages: `true` for anyone, `false` for nobody, or a list of people."
        ),
    )
