"""The Slack adapter."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from cachetools import TTLCache
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult

from ...config.errors import SaysoError
from ...config.textfiles import UnreadableFile
from ...memory.messages import Attachment, ButtonPress, Destination, Incoming, Outgoing, User
from ..adapter import (
    CLOCK_SKEW_SECONDS,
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
    Undeliverable,
    clock_offset_of,
)
from ..background import Background
from ..downloads import download
from . import SlackSettings, blocks, contents, events
from .api import Api, BadBlocks
from .connection import SocketConnection
from .people import People

MARKER = "sayso_message"  # the type of the metadata that holds a post's key, by which `find` recognises it
WORKING_EMOJI = "eyes"
WORKING_PER_MINUTE = 20  # Slack's limit for removing a reaction. Past it, the eyes would stay on a message.
FILE_HOSTS = ("https://files.slack.com", "https://files.slack-gov.com")
OLDEST_THREAD_SECONDS = 7 * 86400  # how far back a channel is read for threads that have new replies

log = logging.getLogger(__name__)
_sdk_log = logging.getLogger("slack_bolt")
_sdk_log.setLevel(logging.ERROR)  # below this it advises on OAuth, and prints whole payloads


class SlackAdapter(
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
):
    """Receives Slack's events over Socket Mode, and posts through its Web API."""

    platform = "slack"
    answers_privately_without_press = True
    seconds_between_edits = 1.5  # 40 of the 50 updates a minute that a workspace is allowed

    def __init__(self, settings: SlackSettings) -> None:
        self._settings = settings
        self._api = Api(settings)
        self._people = People(self._api)
        self._background = Background()
        self._shown_working = TTLCache[str, None, float](WORKING_PER_MINUTE, 60)
        self._connection: SocketConnection | None = None
        self._clock_offset = 0.0

    async def log_in(self) -> None:
        self._api.open()
        self._identity = await self._api.verify_token("bot_token", "auth_test")
        self._clock_offset = clock_offset_of(self._identity.headers.get("Date"))

    def clock_offset(self) -> float:
        return self._clock_offset

    async def start(self, receiver: Receiver) -> None:
        await self.log_in()
        app_token = self._settings.app_token.get_secret_value()
        self._connection = SocketConnection(
            self._api, self._app(receiver), app_token, lambda: receiver.on_reconnect(self.platform)
        )
        await self._connection.open()
        self._background.start(self._connection.keep_open())
        log.info("Slack: connected to %s as @%s", self._identity.get("team"), self._identity.get("user"))

    def _app(self, receiver: Receiver) -> AsyncApp:
        """Make the Bolt app that passes each payload to the receiver."""

        async def authorize() -> AuthorizeResult:
            return AuthorizeResult(
                enterprise_id=self._identity.get("enterprise_id"),
                team_id=self._identity.get("team_id"),
                bot_id=self._identity.get("bot_id"),
                bot_user_id=self._identity["user_id"],
                bot_token=self._settings.bot_token.get_secret_value(),
            )

        async def listen(body: dict[str, Any], ack: Any, respond: Any) -> Any:
            if "command" in body:
                self._background.start(self._answer_command(receiver, body, respond))
            elif body.get("type") == "block_actions":
                await self._take_press(receiver, events.press_from(body), body.get("trigger_id"))
            elif body.get("type") == "view_submission":
                await receiver.receive(events.submission_from(body))
            else:
                payload = body.get("event", {})
                edit = events.edit_from(payload, self._identity["user_id"], self._workspace)
                for event in (edit, events.deletion_from(payload) or self._message_from(payload)):
                    if event:
                        await receiver.receive(event)
            return await ack()

        # A middleware sees every payload, and Bolt acknowledges only when it has returned without an error.
        app: Any = AsyncApp(
            name="slack_bolt.app",  # Bolt sets the level of the logger of this name
            client=self._api.client,
            authorize=authorize,
            process_before_response=True,
            logger=_sdk_log,
        )
        app.use(listen)
        return app

    def _message_from(self, event: dict[str, Any]) -> Incoming | None:
        return events.message_from(event, self._identity["user_id"], self._workspace)

    @property
    def _workspace(self) -> str:
        return self._identity.get("url") or "https://slack.com/"

    async def _take_press(self, receiver: Receiver, press: ButtonPress, trigger: str | None) -> None:
        """Open the form that a press asks for, or else pass the press to the receiver."""
        form = await receiver.form_for(press)
        if form:
            with suppress(SaysoError):  # the press is then stored as usual, and its person is told to try again
                view = blocks.modal(form) | {"private_metadata": json.dumps({"place": press.place})}
                return await self._api.call("views_open", trigger_id=trigger, view=view)
        await receiver.receive(press)

    async def _answer_command(self, receiver: Receiver, body: dict[str, Any], respond: Any) -> None:
        user = User(id=f"slack:{body['user_id']}", name=body.get("user_name", ""))
        text = await receiver.command(user, contents.command_as_typed(body["text"]))
        for part in blocks.split(Outgoing(text=text, verbatim=True)):
            await respond(response_type="ephemeral", **blocks.content(part))

    async def stop(self) -> None:
        await self._background.stop()
        if self._connection:
            await self._connection.close()
        await self._api.close()

    async def is_listening(self) -> bool:
        return self._connection is not None and await self._connection.is_open()

    async def check(self) -> str:
        if not await self.is_listening():
            raise SaysoError(self._connection.problem if self._connection else "not connected")
        await self._api.call("auth_test")
        return f"connected to {self._identity.get('team')}"

    async def identify(self, user: User, groups: Collection[str], is_fresh: bool = False) -> User:
        return await self._people.identify(user, groups, is_fresh)

    async def look_up(self, user: User, groups: Collection[str]) -> User:
        return await self.identify(user, groups, is_fresh=True)

    async def locate(self, to: str) -> Destination:
        name, thread = events.channel_and_thread(to)
        if name.startswith(("U", "W")):
            opened = await self._api.call("conversations_open", users=name)
            direct = events.place_of(opened["channel"]["id"], None)
            return Destination(conversation=direct, place=direct, audience=None, person=to)
        channel = events.place_of(name, None)
        if name.startswith("D"):
            about = await self._api.call("conversations_info", channel=name)
            return Destination(
                conversation=channel, place=to, audience=None, person=f"slack:{about['channel']['user']}"
            )
        link = events.link_to(self._workspace, name, thread) if thread else ""
        return Destination(conversation=to, place=to, audience=channel, link=link)

    async def places_to_read(self, known: Sequence[str], since: float) -> AsyncGenerator[str]:
        for place in known:
            yield place
        channels = [events.channel_and_thread(place)[0] for place in known]
        with suppress(Undeliverable):  # an app without the scopes to list its channels still has those it knows
            kinds = "public_channel,private_channel,mpim,im"
            listed = self._api.pages("users_conversations", "channels", types=kinds, exclude_archived=True)
            channels += [channel["id"] async for channel in listed]
        for channel in dict.fromkeys(channels):
            yield events.place_of(channel, None)

    async def threads_with_news(self, place: str, since: float) -> list[str]:
        channel, thread = events.channel_and_thread(place)
        if thread or channel.startswith("D"):
            return []
        roots = await self._api.history(place, since - OLDEST_THREAD_SECONDS)
        return [events.place_of(channel, root["ts"]) for root in roots if float(root.get("latest_reply", 0)) > since]

    async def messages_since(self, place: str, since: float) -> list[Incoming]:
        channel, _ = events.channel_and_thread(place)
        found = [
            self._message_from({"type": "message", **item, "channel": channel})
            for item in await self._api.history(place, since)
        ]
        return [message for message in found if message]

    async def thread_of(self, message: Incoming) -> list[Incoming]:
        channel, thread = events.channel_and_thread(message.place)
        found: list[Incoming | None] = []
        for item in await self._api.history(message.place, 0):
            event = {"type": "message", **item, "channel": channel}
            found.append(self._message_from(event))
            if item["ts"] == thread:
                found.append(events.post_of_an_app(event, self._identity["user_id"], self._workspace))
        return [line for line in found if line]

    async def fetch(self, attachment: Attachment, limit: int) -> bytes:
        if not attachment.url:  # in a channel that is shared with another organisation, an event has only the id
            attachment = contents.attachment_from((await self._api.call("files_info", file=attachment.id))["file"])
        headers = {"Authorization": f"Bearer {self._settings.bot_token.get_secret_value()}"}
        data = await download(attachment.url, [*FILE_HOSTS, self._settings.base_url], limit, headers)
        if data[:100].lower().startswith(b"<!doctype html") and "htm" not in attachment.name + attachment.media_type:
            raise UnreadableFile("came as Slack's login page. The app may lack files:read, so run `sayso doctor`.")
        return data

    def split(self, message: Outgoing) -> list[Outgoing]:
        return blocks.split(message)

    async def post(self, place: str, part: Outgoing, key: str) -> str:
        channel, thread = events.channel_and_thread(place)
        posted = await self._send(
            "chat_postMessage",
            part,
            channel=channel,
            thread_ts=thread,
            metadata={"event_type": MARKER, "event_payload": {"key": key}},
            unfurl_links=False,  # Slack would fetch a link that a model wrote, with whatever it holds
            unfurl_media=False,
        )
        return posted["ts"]

    async def _send(self, method: str, part: Outgoing, **arguments: Any) -> Any:
        """Post or update a message. If Slack refuses its blocks, try ever plainer forms of it."""
        *forms, plainest = blocks.forms_of(part)
        for form in forms:
            try:
                return await self._api.call(method, **arguments, **form)
            except BadBlocks as error:
                log.warning("%s Sending it in a plainer form.", error)
        return await self._api.call(method, **arguments, **plainest)

    async def find(self, place: str, part: Outgoing, key: str, after: str | None, since: float) -> str | None:
        oldest = float(after or 0) or since - CLOCK_SKEW_SECONDS
        for message in await self._api.history(place, oldest):
            if message.get("metadata", {}).get("event_payload", {}).get("key") == key:
                return message["ts"]
        return None

    async def edit(self, place: str, message_id: str, part: Outgoing) -> None:
        channel, _ = events.channel_and_thread(place)
        await self._send("chat_update", part, channel=channel, ts=message_id)

    async def remove(self, place: str, message_id: str) -> None:
        if message_id.startswith("F"):  # an upload is known only by its file's id
            await self._api.call("files_delete", file=message_id)
        else:
            await self._api.call("chat_delete", channel=events.channel_and_thread(place)[0], ts=message_id)

    async def upload(self, place: str, name: str, data: bytes, key: str) -> str:
        channel, thread = events.channel_and_thread(place)
        uploaded = await self._api.call("files_upload_v2", channel=channel, thread_ts=thread, filename=name, file=data)
        return uploaded["files"][0]["id"]

    async def answer_privately(self, press: ButtonPress, text: str) -> None:
        channel, thread = events.channel_and_thread(press.place)
        user = press.user.id.removeprefix("slack:")
        for part in blocks.split(Outgoing(text=text, verbatim=True)):
            await self._send("chat_postEphemeral", part, channel=channel, thread_ts=thread, user=user)

    @asynccontextmanager
    async def working(self, message: Incoming) -> AsyncGenerator[None]:
        channel, timestamp = events.channel_and_thread(message.id)
        reaction = {"channel": channel, "timestamp": timestamp, "name": WORKING_EMOJI}
        done = asyncio.Event()

        async def react() -> None:
            with suppress(Undeliverable):  # after a restart it is there already
                await self._api.call("reactions_add", **reaction)
            await done.wait()
            await self._api.call("reactions_remove", **reaction)

        if len(self._shown_working) < WORKING_PER_MINUTE:
            self._shown_working[message.id] = None
            self._background.start(react(), quietly=True)
        try:
            yield
        finally:
            done.set()
