"""The platform that lives in this process, which the terminal, the testing kit and `invoke` share."""

import logging
from collections.abc import Collection

from ..config.addresses import LOCAL, PLAYGROUND
from ..memory.messages import ButtonPress, Incoming, Outgoing, User, new_id, ordered_id
from .adapter import Adapter, CanCheck, CanEdit, CanLookUpPeople, Receiver

log = logging.getLogger(__name__)


def local_user(name: str | User) -> User:
    """Make a user from a name: `ana` becomes `local:ana`. A full id, such as `slack:U0LEAD`, is taken as it is."""
    if isinstance(name, User):
        return name
    user_id = name if ":" in name else f"{LOCAL}:{name}"
    return User(id=user_id, name=name.rpartition(":")[2])


def local_message(text: str, user: str | User, conversation: str, platform: str = LOCAL) -> Incoming:
    place = f"{platform}:{conversation}"
    message_id = f"{LOCAL}:{ordered_id()}"
    return Incoming(audience=place, id=message_id, conversation=place, place=place, user=local_user(user), text=text)


def local_press(button: str, user: str | User, place: str) -> ButtonPress:
    return ButtonPress(id=f"{LOCAL}:{new_id()}", place=place, user=local_user(user), button=button)


class LocalAdapter(Adapter, CanCheck, CanEdit, CanLookUpPeople):
    """The adapter of the local platform. It shows nothing, unless a subclass overrides the `show` methods."""

    platform = LOCAL
    answers_privately_without_press = True

    def show(self, place: str, message: Outgoing, key: str) -> None:
        pass

    def show_edit(self, place: str, message_id: str, message: Outgoing) -> None:
        pass

    def show_privately(self, press: ButtonPress, text: str) -> None:
        pass

    async def start(self, receiver: Receiver) -> None:
        pass

    async def stop(self) -> None:
        pass

    async def check(self) -> str:
        return "in this process"

    async def look_up(self, user: User, groups: Collection[str]) -> User:
        if not user.name:
            return user.model_copy(update={"name": user.id.rpartition(":")[2]})
        return user  # whoever plays a local person also gives them their groups

    async def post(self, place: str, part: Outgoing, key: str) -> str:
        self.show(place, part, key)
        return key

    async def edit(self, place: str, message_id: str, part: Outgoing) -> None:
        self.show_edit(place, message_id, part)

    async def remove(self, place: str, message_id: str) -> None:
        pass

    async def answer_privately(self, press: ButtonPress, text: str) -> None:
        self.show_privately(press, text)


class PlaygroundAdapter(LocalAdapter):
    """The adapter of the playground. It shows nothing, because the console reads its messages from the outbox."""

    platform = PLAYGROUND


class LoggingAdapter(LocalAdapter):
    """A local adapter that logs each message. It is for `invoke`, whose result is only the state."""

    def show(self, place: str, message: Outgoing, key: str) -> None:
        sources = f" Sources: {'; '.join(map(str, message.sources))}" if message.sources else ""
        log.info("%s: %r%s", "Card" if message.verbatim else "Said", message.text, sources)
