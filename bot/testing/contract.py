"""The tests that every adapter must pass. They run a real bot against a simulator of the adapter's platform."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

from markdown_it import MarkdownIt

from ...adapters import Adapter, CanEdit
from ...agents import END, START, Agent, Approval, Ask, Context, Flow, ModelError, Say
from ...memory.knowledge.embedder import Embedder
from ..bot import Bot
from .kit import ScriptedModel

T = TypeVar("T")

WAIT_SECONDS = 20
LOOK_SECONDS = 0.01


@dataclass
class Post:
    """A message as the platform's users see it. The simulator changes this same object when the bot edits it."""

    id: str
    place: object
    """The simulator's own name for the channel, thread or direct message."""
    author: str
    """A person's name, or `bot`. For a private answer, the name of the person who sees it."""
    text: str = ""
    """All that a reader sees, with the sources and the status."""
    buttons: dict[str, str] = field(default_factory=dict[str, str])
    """Each button's id, by its label."""
    pings: bool = False
    """Whether the message would notify anyone."""
    mentioned: set[str] = field(default_factory=set[str])
    """Whom it would notify, each named as in the config. A simulator for an adapter that pings nobody leaves it."""


class Simulator(Protocol):
    """Plays a platform and its people. People go by plain names, such as `ana`."""

    name: str
    """The platform's name."""
    staff_channel: str
    """The id of a channel, as the config names it."""
    posts: list[Post]
    """All messages so far, oldest first."""
    private: list[Post]
    """The bot's private answers to button presses."""

    def person(self, name: str) -> str:
        """The person's id, as the config names it."""
        ...

    async def mention(self, name: str, text: str) -> object:
        """Mention the bot in a public channel. Returns the place of the thread in which the answer is due."""
        ...

    async def direct(self, name: str, text: str) -> object:
        """Send the bot a direct message, and return its place."""
        ...

    async def write(self, name: str, text: str, place: Any) -> object:
        """Write in a thread, with no mention."""
        ...

    async def deliver(self, post: Post) -> None:
        """Send the event of a person's message to the adapter once more."""
        ...

    async def press(self, name: str, post: Post, label: str, button: str | None = None) -> object:
        """Press the post's button with this label. If `button` is given, send that id, even if the button is gone."""
        ...

    async def command(self, name: str, text: str) -> str:
        """Run `/sayso TEXT`, and return the answer."""
        ...


class AdapterContract(ABC):
    """Subclass it as `TestSomething` with `new_adapter`, and a pytest fixture `platform` that gives a Simulator."""

    @abstractmethod
    def new_adapter(self, platform: Any) -> Adapter:
        """An adapter that connects to this simulator."""

    @asynccontextmanager
    async def _bot(self, platform: Simulator, folder: Path, node: Any, **settings: Any) -> AsyncGenerator[Adapter]:
        """Run a bot in which `lead` approves, `sam` is staff and `admin` is the admin."""
        adapter = self.new_adapter(platform)
        bot = Bot(
            node,
            adapters=[adapter],
            data_dir=folder / "data",
            gather=0,
            staff={"channel": platform.staff_channel, "members": [platform.person("sam")]},
            approvals={"approvers": [platform.person("lead")]},
            admins=[platform.person("admin")],
            embedder=_ConstantEmbedder(),
            **settings,
        )
        async with bot.running([adapter], is_service=True):
            yield adapter

    async def test_a_mention_is_answered_in_its_thread(self, platform: Simulator, tmp_path: Path) -> None:
        async with self._bot(platform, tmp_path, _echo):
            thread = await platform.mention("ana", "is 1 < 2 & 3 > 2?")
            _expect(await _replies(platform, thread), ["echo: is 1 < 2 & 3 > 2?"])

    async def test_a_direct_message_needs_no_mention(self, platform: Simulator, tmp_path: Path) -> None:
        async with self._bot(platform, tmp_path, _recall):
            await _replies(platform, await platform.direct("ana", "one"))
            _expect(await _replies(platform, await platform.direct("ana", "two"), 2), ["one", "one + two"])

    async def test_a_follow_up_keeps_its_own_threads_context(self, platform: Simulator, tmp_path: Path) -> None:
        async with self._bot(platform, tmp_path, _recall):
            first = await platform.mention("ana", "apples")
            await _replies(platform, first)
            await _replies(platform, await platform.mention("ana", "pears"))
            await platform.write("ana", "more", first)
            _expect(await _replies(platform, first, 2), ["apples", "apples + more"])

    async def test_a_message_that_arrives_twice_is_answered_once(self, platform: Simulator, tmp_path: Path) -> None:
        async with self._bot(platform, tmp_path, _echo):
            place = await platform.direct("ana", "hi")
            await platform.deliver(platform.posts[0])
            await platform.direct("ana", "the end")
            _expect(await _replies(platform, place, 2), ["echo: hi", "echo: the end"])

    async def test_quick_messages_are_answered_in_order(self, platform: Simulator, tmp_path: Path) -> None:
        async def slower_at_first(ctx: Context) -> None:
            await asyncio.sleep(0.05 if ctx.state["input"] == "0" else 0)
            await _echo(ctx)

        async with self._bot(platform, tmp_path, slower_at_first):
            places = [await platform.direct("ana", str(number)) for number in range(8)]
            _expect(await _replies(platform, places[0], 8), [f"echo: {number}" for number in range(8)])

    async def test_sources_stand_under_the_answer(self, platform: Simulator, tmp_path: Path) -> None:
        async with self._bot(platform, tmp_path, Agent(), documents=_help_folder(tmp_path)):
            thread = await platform.mention("ana", "How long do I have to return an item?")
            (reply,) = await _replies(platform, thread)
            assert "Source: returns.md" in reply.partition("within 30 days")[2], reply

    async def test_a_long_answer_keeps_its_code_whole(self, platform: Simulator, tmp_path: Path) -> None:
        rows = [f"SELECT a**2 + b**2 FROM table_{number}; # step" for number in range(700)]
        answer = "**Note**\n\n```sql\n" + "\n".join(rows) + "\n```\n\nThe end"
        async with self._bot(platform, tmp_path, lambda: {"response": answer}):
            place = await platform.direct("ana", "sql")
            await _post_with(platform, "The end", place)
        tokens = [token for text in _said(platform, place) for token in MarkdownIt().parse(text)]
        fences = [token for token in tokens if token.type == "fence"]
        _expect("".join(fence.content for fence in fences).splitlines(), rows)
        _expect({fence.info for fence in fences}, {"sql"})
        _expect(tokens[1].content, "**Note**")

    async def test_no_text_can_ping_anyone(self, platform: Simulator, tmp_path: Path) -> None:
        pings = "@everyone @here <!channel> <!here|here> <@U0LEAD> <@123> <@&700> <!subteam^S0> \x1b[2J\x07"
        async with self._bot(platform, tmp_path, _refunds([])):
            await _replies(platform, await platform.direct("ana", pings))
            await platform.direct("ana", f"refund 5 {pings}")
            card = await _card(platform, "Approve")
            await platform.press("lead", card, "Approve")
            decided = await _post_with(platform, "Approved by", card.place)
            assert "everyone" in decided.text, decided.text
            pinging = [post for post in platform.posts if post.author == "bot" and post.pings]
            only_the_approver = (card.id, {platform.person("lead")})
            _expect([post.text for post in pinging if (post.id, post.mentioned) != only_the_approver], [])

    async def test_only_an_approvers_press_counts_and_only_once(self, platform: Simulator, tmp_path: Path) -> None:
        paid: list[float] = []
        async with self._bot(platform, tmp_path, _refunds(paid)) as adapter:
            thread = await platform.mention("ana", "refund 40")
            card = await _card(platform, "Approve")
            assert platform.person("ana") in card.text, card.text
            assert "amount = 40.0" in card.text, card.text
            approve = card.buttons["Approve"]

            await platform.press("stranger", card, "Approve")
            await _told_privately(platform, "stranger", "not an approver")
            _expect(paid, [])

            await asyncio.gather(*(platform.press("lead", card, "Approve", approve) for _ in range(2)))
            await _told_privately(platform, "lead", "Approved by lead")
            await _post_with(platform, "Paid 40", thread)
            decided = await _post_with(platform, f"Approved by lead ({platform.person('lead')})", card.place)
            _expect(decided.buttons, {})
            _expect(decided is card, isinstance(adapter, CanEdit))
            _expect(paid, [40])

    async def test_a_card_still_works_after_a_restart(self, platform: Simulator, tmp_path: Path) -> None:
        paid: list[float] = []
        async with self._bot(platform, tmp_path, _refunds(paid)):
            thread = await platform.mention("ana", "refund 7")
            card = await _card(platform, "Reject")
        async with self._bot(platform, tmp_path, _refunds(paid)):
            await platform.press("lead", card, "Reject")
            await _post_with(platform, "not approved", thread)
            await _post_with(platform, "Rejected by lead", card.place)
            _expect(paid, [])

    async def test_choices_are_buttons_for_the_asker_alone(self, platform: Simulator, tmp_path: Path) -> None:
        flow = Flow().node("ask", Ask("Which?", into="size", choices=["S", "L"])).node("say", Say("Size {size}"))
        async with self._bot(platform, tmp_path, flow.edge(START, "ask").edge("ask", "say")) as adapter:
            thread = await platform.mention("ana", "a shirt")
            question = await _card(platform, "L")
            await platform.press("ben", question, "S")
            await _told_privately(platform, "ben", "person who asked")
            await platform.press("ana", question, "L")
            _expect((await _post_with(platform, "Size", thread)).text.strip(), "Size L")
            if isinstance(adapter, CanEdit):
                _expect(question.buttons, {})

    async def test_only_staff_can_claim_a_hand_over(self, platform: Simulator, tmp_path: Path) -> None:
        async with self._bot(platform, tmp_path, _echo):
            thread = await platform.mention("ana", "I want to talk to a person")
            card = await _card(platform, "Claim")
            await _post_with(platform, "passed this on", thread)
            await platform.press("stranger", card, "Claim")
            await _told_privately(platform, "stranger", "Only staff")
            await platform.press("sam", card, "Claim")
            await _post_with(platform, "Claimed by sam", card.place)
            pending = await platform.command("sam", "pending")
            assert platform.person("ana") in pending, pending

    async def test_health_is_for_admins_and_works_while_the_model_is_down(
        self, platform: Simulator, tmp_path: Path
    ) -> None:
        model = _ModelThatGoesDown()
        async with self._bot(platform, tmp_path, Agent(), llm=model, documents=_help_folder(tmp_path)):
            refusal = await platform.command("ana", "health")
            assert "Only admins" in refusal and "database" not in refusal, refusal
            healthy = await platform.command("admin", "health")
            assert "Healthy" in healthy, healthy
            for part in (platform.name, "database", "model", "index", "memory"):
                assert f"ok      {part}:" in healthy, healthy
            model.is_down = True
            degraded = await platform.command("admin", "health")
            for words in ("Degraded", "FAILING model", "ok      database"):
                assert words in degraded, degraded
            _expect(platform.posts, [])

    async def test_a_customer_sees_an_apology_and_no_traceback(self, platform: Simulator, tmp_path: Path) -> None:
        async def broken() -> None:
            raise KeyError("internal detail")

        async with self._bot(platform, tmp_path, broken):
            (reply,) = await _replies(platform, await platform.direct("ana", "hi"))
            assert "Sorry" in reply and "internal" not in reply, reply


def _expect(found: object, wanted: object) -> None:
    """An assertion with a message, since pytest explains a failed one only in a test's own file."""
    assert found == wanted, f"expected {wanted!r}, and found {found!r}"


async def _until(platform: Simulator, what: str, find: Callable[[], Sequence[T]]) -> Sequence[T]:
    """Wait until `find` returns something. Failing that, say what the bot has posted instead."""
    for _ in range(round(WAIT_SECONDS / LOOK_SECONDS)):
        found = find()
        if found:
            return found
        await asyncio.sleep(LOOK_SECONDS)
    shown = [(post.place, post.author, post.text[:200]) for post in platform.posts + platform.private]
    raise AssertionError(f"waited in vain for {what}. The platform has: {shown}")


def _said(platform: Simulator, place: object) -> list[str]:
    return [post.text.strip() for post in platform.posts if post.author == "bot" and post.place == place]


async def _replies(platform: Simulator, place: object, count: int = 1) -> list[str]:
    """The texts of the bot's messages in a place, once there are `count` of them."""
    await _until(platform, f"{count} replies in {place}", lambda: _said(platform, place)[count - 1 :])
    return _said(platform, place)


async def _post_with(platform: Simulator, words: str, place: object) -> Post:
    def find() -> list[Post]:
        return [post for post in platform.posts if (post.author, post.place) == ("bot", place) and words in post.text]

    return (await _until(platform, f'"{words}" in {place}', find))[-1]


async def _card(platform: Simulator, label: str) -> Post:
    def find() -> list[Post]:
        return [post for post in platform.posts if label in post.buttons]

    return (await _until(platform, f'a button "{label}"', find))[-1]


async def _told_privately(platform: Simulator, name: str, words: str) -> None:
    def find() -> list[Post]:
        return [post for post in platform.private if post.author == name and words in post.text]

    await _until(platform, f'"{words}" in a private answer to {name}', find)


async def _echo(ctx: Context) -> None:
    ctx.state["response"] = f"echo: {ctx.state['input']}"


async def _recall(ctx: Context) -> None:
    earlier = [message.text for message in ctx.history if message.role == "user"]
    ctx.state["response"] = " + ".join([*earlier, ctx.state["input"]])


def _refunds(paid: list[float]) -> Flow:
    """`refund AMOUNT [NOTE]` waits for approval, and then adds the amount to `paid`. Anything else is echoed."""

    async def triage(ctx: Context) -> str | None:
        word, _, rest = ctx.state["input"].partition(" ")
        if word != "refund":
            return await _echo(ctx)
        amount, _, note = rest.partition(" ")
        ctx.state.update(amount=float(amount), note=note)
        return "refund"

    async def pay(ctx: Context) -> None:
        paid.append(ctx.state["amount"])
        ctx.state["response"] = f"Paid {ctx.state['amount']:g}"

    flow = Flow().node("triage", triage).node("review", Approval("Refund {amount}? {note}")).node("pay", pay)
    return (
        flow.edge(START, "triage")
        .edge("triage", END)
        .edge("triage", "review", "refund")
        .edge("review", "pay", "approve")
    )


def _help_folder(parent: Path) -> Path:
    folder = parent / "help"
    folder.mkdir()
    (folder / "returns.md").write_text("# Returns\n\nYou can return an item within 30 days of delivery.\n")
    return folder


class _ConstantEmbedder(Embedder):
    """Makes every question fit the one document, so that no model has to be downloaded."""

    name = "constant"

    async def vectors(self, texts: list[str]) -> Sequence[Sequence[float]]:
        return [[1.0, 0.0] for _ in texts]


class _ModelThatGoesDown(ScriptedModel):
    is_down = False

    async def check(self) -> None:
        if self.is_down:
            raise ModelError("it cannot be reached.")
