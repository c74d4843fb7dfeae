"""Everything that waits for a person or a time, in one table: who handles each button, and each deadline.

To add something that waits, subclass `Wait` and add it to WAITS.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import Connection

from ...adapters.adapter import Adapter, identify, look_up
from ...config.addresses import as_person_id
from ...config.errors import ConfigError
from ...memory.database import locks
from ...memory.messages import ButtonId, ButtonPress, Form, User
from ...memory.queues.inbox import UNPROMPTED, Event, add_resume
from ...memory.records import approvals, asks, handovers, runs
from ..admin.dispatch import RunningBot
from ..approvals import buttons as approval_buttons
from ..approvals import cards as approval_cards
from ..approvals import confirmations, deadlines, questions
from ..handovers import buttons as handover_buttons
from ..handovers import cards as handover_cards
from ..handovers import deadlines as handover_deadlines
from ..handovers import rating
from ..profile import Profile
from ..turns import feedback, suggestions
from . import typed_commands


@dataclass(frozen=True)
class PreparedPress:
    """A press whose person has been looked up on the platform. So have `voters`, who pressed the same card before."""

    press: ButtonPress
    voters: list[User] = field(default_factory=list[User])
    for_handover: handover_buttons.Prepared = field(default_factory=handover_buttons.Prepared)


class Wait(ABC):
    """A feature that has buttons, and perhaps deadlines. The choice in a button's id says which feature owns it."""

    form_choices: Collection[str] = ()
    """The choices that open a form."""
    masks_forms = False
    """Whether secrets are masked in all that its forms send back."""

    @abstractmethod
    def has_choice(self, choice: str) -> bool:
        """Whether a button with this choice belongs to this feature."""

    @abstractmethod
    def take_press(self, connection: Connection, profile: Profile, prepared: PreparedPress, event: Event) -> bool:
        """Act on a press, under the locks of its subject. Returns False if the button's subject does not exist."""

    async def prepare(self, bot: RunningBot, adapter: Adapter, press: ButtonPress) -> PreparedPress:
        """Do what cannot be done inside the transaction of `take_press`, such as asking the platform or a model."""
        user = await bot.profile.identify(adapter, press.user)
        return PreparedPress(press.model_copy(update={"user": user}))

    def form_for(self, connection: Connection, profile: Profile, press: ButtonPress) -> Form | None:
        """The form for one of `form_choices`. None if this person may not open it."""
        return None

    def is_due(self, connection: Connection, platforms: Collection[str]) -> bool:
        """Whether a reminder, an escalation or an expiry is due on these platforms."""
        return False

    def act_on_due(self, connection: Connection, profile: Profile, platforms: Collection[str]) -> None:
        """Carry out the reminders, escalations and expiries that are due on these platforms."""
        return


class _Approvals(Wait):
    form_choices = ("edit",)

    def has_choice(self, choice: str) -> bool:
        return choice in approval_cards.CHOICES

    async def prepare(self, bot: RunningBot, adapter: Adapter, press: ButtonPress) -> PreparedPress:
        """Look up the person who pressed, and the earlier voters. Their groups are never taken from a cache."""
        approval = await bot.database.read(approvals.find, press.button_id.subject)
        if approval is None or press.button_id.choice == "withdraw":
            return await super().prepare(bot, adapter, press)
        groups = bot.profile.policies.everyone_for(approval.request)
        user = await identify(adapter, press.user, groups, is_fresh=True)
        voters: list[User] = []
        for voter in approval.review.votes:
            if voter.id == user.id:
                voters.append(user)
            else:
                voters.append(await look_up(adapter, voter, groups))
        return PreparedPress(press.model_copy(update={"user": user}), voters)

    def take_press(self, connection: Connection, profile: Profile, prepared: PreparedPress, event: Event) -> bool:
        press = prepared.press
        approval = approvals.find(connection, press.button_id.subject)
        if approval:
            approvals.require_locks(connection, approval)
            approval_buttons.handle_press(
                connection, profile.settings, profile.policies, approval, press, event.created, prepared.voters
            )
        return approval is not None

    def form_for(self, connection: Connection, profile: Profile, press: ButtonPress) -> Form | None:
        approval = approvals.find(connection, press.button_id.subject)
        if not approval:
            return None
        return approval_buttons.form_for(profile.policies, approval, press)

    def is_due(self, connection: Connection, platforms: Collection[str]) -> bool:
        return bool(approvals.due(connection, platforms, 1))

    def act_on_due(self, connection: Connection, profile: Profile, platforms: Collection[str]) -> None:
        deadlines.act_on_due(connection, profile.policies, platforms)


class _Questions(Wait):
    """The questions and the confirmations that are put to the asker."""

    def has_choice(self, choice: str) -> bool:
        return choice.isdigit() or choice in confirmations.CHOICES

    def take_press(self, connection: Connection, profile: Profile, prepared: PreparedPress, event: Event) -> bool:
        ask = asks.find(connection, prepared.press.button_id.subject)
        if ask:
            locks.require(connection, ask.conversation, ask.asker_id)
            take = confirmations.press if prepared.press.button_id.choice in confirmations.CHOICES else questions.press
            take(connection, profile.settings.wording, ask, prepared.press, event.created)
        return ask is not None

    def is_due(self, connection: Connection, platforms: Collection[str]) -> bool:
        return bool(asks.overdue(connection, platforms))

    def act_on_due(self, connection: Connection, profile: Profile, platforms: Collection[str]) -> None:
        questions.expire(connection, profile.settings.wording, platforms)


class _Times(Wait):
    """The runs that wait until a time. They have no buttons."""

    def has_choice(self, choice: str) -> bool:
        return False

    def take_press(self, connection: Connection, profile: Profile, prepared: PreparedPress, event: Event) -> bool:
        return False

    def is_due(self, connection: Connection, platforms: Collection[str]) -> bool:
        return bool(runs.due_to_wake(connection, platforms, 1))

    def act_on_due(self, connection: Connection, profile: Profile, platforms: Collection[str]) -> None:
        for run in runs.due_to_wake(connection, platforms, deadlines.AT_A_TIME):
            runs.note(connection, run.id, wake_at=None)
            add_resume(connection, run.conversation, run.id, **{UNPROMPTED: True})


class _Handovers(Wait):
    form_choices = handover_cards.WITH_A_FORM
    masks_forms = True

    def has_choice(self, choice: str) -> bool:
        return choice in handover_cards.LABELS

    async def prepare(self, bot: RunningBot, adapter: Adapter, press: ButtonPress) -> PreparedPress:
        """Also look up the person to whom the hand-over is assigned, or write the reply that is to be suggested."""
        press = (await super().prepare(bot, adapter, press)).press
        handover = await bot.database.read(handovers.find, press.button_id.subject)
        assignee = suggestion = None
        if handover and handover_buttons.may_press(handover, press, bot.profile.team):
            if press.button_id.choice == "suggest":
                suggestion = await suggestions.suggest(bot.database, bot.profile, handover)
            elif press.button_id.choice == "assign" and press.values:
                with suppress(ConfigError):  # the press is then refused
                    person = User(id=as_person_id(press.values.get("owner", ""), press.user.id))
                    assignee = await look_up(adapter, person, bot.profile.team)
        return PreparedPress(press, for_handover=handover_buttons.Prepared(assignee, suggestion))

    def take_press(self, connection: Connection, profile: Profile, prepared: PreparedPress, event: Event) -> bool:
        handover = handovers.find(connection, prepared.press.button_id.subject)
        if handover:
            locks.require(connection, handover.conversation, handover.customer.id)
            handover_buttons.handle_press(
                connection, profile.settings, profile.team, handover, prepared.press, event.id, prepared.for_handover
            )
        return handover is not None

    def form_for(self, connection: Connection, profile: Profile, press: ButtonPress) -> Form | None:
        handover = handovers.find(connection, press.button_id.subject)
        if not handover:
            return None
        return handover_buttons.form_for(connection, handover, press, profile.team)

    def is_due(self, connection: Connection, platforms: Collection[str]) -> bool:
        return handover_deadlines.is_due(connection, platforms)

    def act_on_due(self, connection: Connection, profile: Profile, platforms: Collection[str]) -> None:
        handover_deadlines.act_on_due(connection, profile.settings, platforms)


class _Ratings(Wait):
    def has_choice(self, choice: str) -> bool:
        return choice in rating.CHOICES

    def take_press(self, connection: Connection, profile: Profile, prepared: PreparedPress, event: Event) -> bool:
        handover = handovers.find(connection, prepared.press.button_id.subject)
        if handover:
            locks.require(connection, handover.conversation, handover.customer.id)
            rating.handle_press(connection, profile.settings, profile.team, handover, prepared.press)
        return handover is not None


class _Commands(Wait):
    def has_choice(self, choice: str) -> bool:
        return choice in typed_commands.CHOICES

    async def prepare(self, bot: RunningBot, adapter: Adapter, press: ButtonPress) -> PreparedPress:
        await typed_commands.take_press(bot, adapter, press)  # a command has transactions of its own
        return PreparedPress(press)

    def take_press(self, connection: Connection, profile: Profile, prepared: PreparedPress, event: Event) -> bool:
        return True


class _Feedback(Wait):
    def has_choice(self, choice: str) -> bool:
        return choice in feedback.CHOICES

    def take_press(self, connection: Connection, profile: Profile, prepared: PreparedPress, event: Event) -> bool:
        run = runs.find(connection, id=prepared.press.button_id.subject)
        if run:
            locks.require(connection, run.conversation, run.user.id)
            feedback.handle_press(connection, profile.settings, profile.team, run, prepared.press, event.id)
        return run is not None


WAITS: tuple[Wait, ...] = (
    _Approvals(),
    _Questions(),
    _Times(),
    _Handovers(),
    _Ratings(),
    _Commands(),
    _Feedback(),
)


def owner_of(button: ButtonId) -> Wait | None:
    """The feature that handles this button, or None if no feature does."""
    return next((wait for wait in WAITS if wait.has_choice(button.choice)), None)


def is_anything_due(connection: Connection, platforms: Collection[str]) -> bool:
    return any(wait.is_due(connection, platforms) for wait in WAITS)


def act_on_all_due(connection: Connection, profile: Profile, platforms: Collection[str]) -> None:
    for wait in WAITS:
        wait.act_on_due(connection, profile, platforms)
