"""The sections of the support desk: `staff` with its rules and hours, `channels`, `access` and `webhooks`."""

import base64
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal, Self, cast, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from ..addresses import is_group
from ..errors import suggest
from .fields import Channel, Duration, Many, Person, Secret, Section, Text, wrong_key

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
WebAddress = Annotated[Secret, AfterValidator(_web_address)]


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
            opens, closes = self._on(day)
            if get_args(Day)[day.weekday()] in self.days and now < closes:
                return opens if now < opens else None
        return None

    def after(self, start: float, seconds: float) -> float:
        """Return the Unix time at which so many seconds of working hours have passed since `start`."""
        day = datetime.fromtimestamp(start, self.timezone).date() - timedelta(days=1)
        while True:
            if get_args(Day)[day.weekday()] in self.days:
                opens, closes = (moment.timestamp() for moment in self._on(day))
                begins = max(start, opens)
                if begins + seconds < closes:
                    return begins + seconds
                seconds -= max(closes - begins, 0)
            day += timedelta(days=1)

    def _on(self, day: date) -> tuple[datetime, datetime]:
        """Return when the working hours that begin on this day open and close."""
        closing_day = day + timedelta(days=1) if self.closes <= self.opens else day
        opens = datetime.combine(day, self.opens, self.timezone)
        return opens, datetime.combine(closing_day, self.closes, self.timezone)


class RuleSettings(Section):
    action: Literal["urgent", "hand_over", "offer", "none"] = Field(
        default="hand_over",
        description="Hand over as urgent, hand over, offer a person, or do nothing. A built-in rule keeps its own.",
    )
    examples: Many[Text] = Field(default=[], description="Sentences that the rule is for.")
    unless: Many[Text] = Field(default=[], description="Similar sentences that it is not for.")


NOT_HELPFUL = "not_helpful"
SECOND_FAILURE = "second_failure"
BUILT_IN_RULES = {
    "security": "urgent",
    "outage": "urgent",
    "cancellation": "urgent",
    NOT_HELPFUL: "offer",
    SECOND_FAILURE: "offer",
}
"""The action of each rule that needs no examples. The last two go by what has happened, and not by what was said."""


def _with_built_in_rules(given: Any) -> Any:
    """Complete `staff.rules` with the built-in ones. A bare word is a rule's action, and a list is its examples."""
    if not isinstance(given, dict):
        return given
    rules: dict[str, Any] = dict.fromkeys(BUILT_IN_RULES) | cast(dict[str, Any], given)
    for name, rule in rules.items():
        if isinstance(rule, str | bool):
            rule = {"action": "none" if rule in (False, "off") else rule}
        elif isinstance(rule, list):
            rule = {"examples": cast(list[Any], rule)}
        if name in BUILT_IN_RULES and isinstance(rule, dict | None):
            rule = {"action": BUILT_IN_RULES[name]} | cast(dict[str, Any], rule or {})
        rules[name] = rule
    return rules


def _checked_rules(rules: dict[str, RuleSettings]) -> dict[str, RuleSettings]:
    """Refuse a rule that could never apply, and put the strongest action first."""
    for name, rule in rules.items():
        if name in ("person", "problem", "chatter", "off topic"):
            raise wrong_key(name, "sayso uses this name itself. Choose another")
        if name in (NOT_HELPFUL, SECOND_FAILURE) and rule.examples:
            raise wrong_key(name, "this rule takes no examples. Give it only an action")
        if name not in BUILT_IN_RULES and not rule.examples:
            raise wrong_key(name, f"a rule of your own needs examples. {suggest(name, BUILT_IN_RULES)}")
    actions = get_args(RuleSettings.model_fields["action"].annotation)
    return dict(sorted(rules.items(), key=lambda item: actions.index(item[1].action)))


Rules = Annotated[dict[str, RuleSettings], BeforeValidator(_with_built_in_rules), AfterValidator(_checked_rules)]


class StaffSettings(Section):
    channel: Channel | None = Field(default=None, description="The channel for hand-overs and alerts. Keep it private.")
    members: Many[Person] = Field(
        default=[],
        description="The support staff. The bot stops answering in a conversation when one of them writes there.",
    )
    idle: Duration = Field(
        default=4 * 3600,
        description="When staff have done nothing for this long, the bot answers there again. The owner is told.",
    )
    remind_after: Duration = Field(
        default=1800, description="While a customer waits, staff are reminded this often, within `hours`."
    )
    remind_urgent_after: Duration = Field(default=600, description="The same for an urgent hand-over, if it is sooner.")
    escalate_after: Duration | None = Field(
        default=None, description="`escalate_to` is mentioned when a customer has waited this long, within `hours`."
    )
    escalate_to: Many[Person] = Field(default=[], description="The people who are mentioned after `escalate_after`.")
    hours: OfficeHours | None = Field(
        default=None, description="The working hours. Outside them, customers are told when staff are back."
    )
    unanswered_after: Duration = Field(
        default=900, description="With `answer: questions`, what the bot cannot answer goes to staff after this long."
    )
    close_after: Duration = Field(
        default=3 * 86400, description="A hand-over that has waited on the customer for this long closes."
    )
    ask_rating: bool = Field(default=True, description="After **Resolve**, the customer is asked for a rating.")
    weekly_report: Day | Literal[False] = Field(
        default="mon", description="The day on which the [report](reports.md) is posted, or `false` for never."
    )
    rules: Rules = Field(
        default={}, validate_default=True, description="The [rules](desk.md#rules) that fetch a person, by name."
    )
    webhook: WebAddress | None = Field(default=None, description="A URL to which alerts are also posted, as JSON.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.members and not self.channel:
            raise wrong_key("members", "staff need a channel for their cards. Add staff.channel")
        if bool(self.escalate_after) != bool(self.escalate_to):
            key = "escalate_to" if self.escalate_to else "escalate_after"
            raise wrong_key(key, "give both escalate_after and escalate_to")
        return self


class Account(Section):
    name: Text = Field(description="The company's name.")
    owner: Person | None = Field(default=None, description="The member of staff who gets its hand-overs first.")
    notes: str = Field(default="", description="What staff and the model should know about it.")

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        return {"name": text}

    @model_validator(mode="after")
    def _owner_is_one_person(self) -> Self:
        if self.owner and is_group(self.owner):
            raise wrong_key("owner", "name one person, and not a group")
        return self


class WebhookSettings(Section):
    url: WebAddress = Field(description="Where the events are posted.")
    secret: Secret = Field(description="The key that signs them, of at least 16 characters.")
    events: Many[Literal["handover", "approval", "gap"]] = Field(
        default=["handover", "approval", "gap"], min_length=1, description="The subjects whose events are posted."
    )

    @property
    def key(self) -> bytes:
        """The bytes to sign with. In Standard Webhooks' own form, a secret is base64 after `whsec_`."""
        secret = self.secret.get_secret_value()
        if secret.startswith("whsec_"):
            return base64.b64decode(secret.removeprefix("whsec_") + "==")
        return secret.encode()

    @model_validator(mode="after")
    def _secret_can_sign(self) -> Self:
        with suppress(ValueError):
            if len(self.key) >= 16:
                return self
        raise wrong_key("secret", "this is too short, or is not base64 after whsec_. Use `openssl rand -hex 24`")


class ChannelSettings(Section):
    account: Account | None = Field(default=None, description="The company that the channel belongs to.")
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
