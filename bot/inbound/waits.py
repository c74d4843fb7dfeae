"""Everything that waits for a person, in one table: who handles each button, and each deadline.

To add something that waits, subclass `Wait` and add it to WAITS.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field

from sqlalchemy import Connection

from ...adapters.adapter import Adapter, identify, look_up
from ...memory.database import Database
from ...memory.messages import ButtonId, ButtonPress, Form, User
from ...memory.queues.inbox import Event
from ...memory.records import approvals, asks, handovers, runs
from ..approvals import buttons as approval_buttons
from ..approvals import cards as approval_cards
from ..approvals import deadlines, questions
from ..handovers import buttons as handover_buttons
from ..handovers import cards as handover_cards
from ..handovers import lifecycle as handover_lifecycle
from ..profile import Profile
from ..turns import feedback


@dataclass(frozen=True)
class IdentifiedPress:
    """A press whose person has been looked up on the platform. So have `voters`, who pressed the same card before."""

    press: ButtonPress
    voters: list[User] = field(default_factory=list[User])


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
    def take_press(self, connection: Connection, profile: Profile, identified: IdentifiedPress, event: Event) -> bool:
        """Act on a press. Returns False if the button's subject does not exist."""

    async def identify(
        self, database: Database, profile: Profile, adapter: Adapter, press: ButtonPress
    ) -> IdentifiedPress:
        """Look up what `take_press` needs from the platform, which cannot be asked inside a transaction."""
        user = await profile.identify(adapter, press.user)
        return IdentifiedPress(press.model_copy(update={"user": user}))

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

    async def identify(
        self, database: Database, profile: Profile, adapter: Adapter, press: ButtonPress
    ) -> IdentifiedPress:
        """Look up the person who pressed, and the earlier voters. Their groups are never taken from a cache."""
        approval = await database.read(approvals.find, press.button_id.subject)
        if approval is None or press.button_id.choice == "withdraw":
            return await super().identify(database, profile, adapter, press)
        groups = profile.policies.everyone_for(approval.request)
        user = await identify(adapter, press.user, groups, is_fresh=True)
        voters: list[User] = []
        for voter in approval.review.votes:
            if voter.id == user.id:
                voters.append(user)
            else:
                voters.append(await look_up(adapter, voter, groups))
        return IdentifiedPress(press.model_copy(update={"user": user}), voters)

    def take_press(self, connection: Connection, profile: Profile, identified: IdentifiedPress, event: Event) -> bool:
        press = identified.press
        approval = approvals.find(connection, press.button_id.subject)
        if approval:
            approval_buttons.handle_press(
                connection, profile.settings, profile.policies, approval, press, event.created, identified.voters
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
    def has_choice(self, choice: str) -> bool:
        return choice.isdigit()

    def take_press(self, connection: Connection, profile: Profile, identified: IdentifiedPress, event: Event) -> bool:
        ask = asks.find(connection, identified.press.button_id.subject)
        if ask:
            questions.press(connection, profile.settings.wording, ask, identified.press, event.created)
        return ask is not None

    def is_due(self, connection: Connection, platforms: Collection[str]) -> bool:
        return bool(asks.overdue(connection, platforms))

    def act_on_due(self, connection: Connection, profile: Profile, platforms: Collection[str]) -> None:
        questions.expire(connection, profile.settings.wording, platforms)


class _Handovers(Wait):
    form_choices = ("reply", "save")
    masks_forms = True

    def has_choice(self, choice: str) -> bool:
        return choice in handover_cards.LABELS

    def take_press(self, connection: Connection, profile: Profile, identified: IdentifiedPress, event: Event) -> bool:
        handover = handovers.find(connection, identified.press.button_id.subject)
        if handover:
            handover_buttons.handle_press(
                connection, profile.settings, profile.team, handover, identified.press, event.id
            )
        return handover is not None

    def form_for(self, connection: Connection, profile: Profile, press: ButtonPress) -> Form | None:
        handover = handovers.find(connection, press.button_id.subject)
        if not handover:
            return None
        return handover_buttons.form_for(handover, press, profile.team)

    def is_due(self, connection: Connection, platforms: Collection[str]) -> bool:
        return bool(handovers.due(connection, platforms))

    def act_on_due(self, connection: Connection, profile: Profile, platforms: Collection[str]) -> None:
        handover_lifecycle.act_on_due(connection, profile.settings, platforms)


class _Feedback(Wait):
    def has_choice(self, choice: str) -> bool:
        return choice in feedback.CHOICES

    def take_press(self, connection: Connection, profile: Profile, identified: IdentifiedPress, event: Event) -> bool:
        run = runs.find(connection, id=identified.press.button_id.subject)
        if run:
            feedback.handle_press(connection, profile.settings, run, identified.press)
        return run is not None


WAITS: tuple[Wait, ...] = (_Approvals(), _Questions(), _Handovers(), _Feedback())


def owner_of(button: ButtonId) -> Wait | None:
    """The feature that handles this button, or None if no feature does."""
    return next((wait for wait in WAITS if wait.has_choice(button.choice)), None)


def is_anything_due(connection: Connection, platforms: Collection[str]) -> bool:
    return any(wait.is_due(connection, platforms) for wait in WAITS)


def act_on_all_due(connection: Connection, profile: Profile, platforms: Collection[str]) -> None:
    for wait in WAITS:
        wait.act_on_due(connection, profile, platforms)
