"""A seeded run of the real `sayso run` under crashes and faults, counted from outside.

python -m tests.chaos.run [--seed N] [--database sqlite|postgresql] [--without reconciling|approver-check|fencing]
"""

import argparse
import asyncio
import itertools
import json
import random
import re
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from tests.fakes.discord import FakeDiscord
from tests.fakes.server import until
from tests.fakes.slack import FakeSlack
from tests.postgres import MISSING, PROGRAMS, Postgres
from tests.process import SAYSO, Service

FAULTS = (429, 500, 503, "lost", "lost", "dropped")
FAULTY_CALLS = ("chat.postMessage", "chat.update", "conversations.history", "conversations.replies")
FAULTY_CALLS += ("create_message", "edit_message", "create_thread", "history")
PRESS_AGAIN_SECONDS = 8
WORKERS = 3


@dataclass
class Size:
    messages: int = 2000
    conversations: int = 100
    approvals: int = 200
    kills: int = 30
    fault_rate: float = 0.05
    faults: tuple = FAULTS


@dataclass
class Conversation:
    platform: object
    name: str
    is_direct: bool
    texts: list = field(default_factory=list)
    place: object = None


class Chaos:
    def __init__(self, folder, slack, discord, size, seed):
        self.folder, self.slack, self.discord, self.size = folder, slack, discord, size
        self.random, self.dice = random.Random(seed), random.Random(seed)
        self.injected = Counter()
        self.approved_by_press = set()
        platforms = [slack, discord]
        self.conversations = [Conversation(platforms[n % 2], f"user{n}", n % 4 > 1) for n in range(size.conversations)]
        refunds = set(self.random.sample(range(size.conversations, size.messages), size.approvals))
        for number in range(size.messages):
            self.conversations[number % size.conversations].texts.append(
                f"{'r' if number in refunds else 'm'} {number}"
            )
        self.plans = {
            str(n): self.random.choice(["double", "double", "conflict", "reject", "stranger"]) for n in sorted(refunds)
        }

    def write_bot(self):
        slack = self.slack
        graph = {
            "nodes": [{"name": "answer", "handler": "handlers::answer"}],
            "edges": [{"from": "START", "to": "answer"}],
        }
        config = {
            "name": "chaos",
            "database": "${DATABASE_URL:-}",
            "graph": graph,
            "tools": ["handlers::pay"],
            "staff": {"channel": slack.staff_channel},
        }
        config["adapters"] = {"slack": slack.settings(), "discord": self.discord.settings()}
        config["approvals"] = {"approvers": [slack.person("lead"), slack.person("chief")]}
        (self.folder / "config.yaml").write_text(json.dumps(config))
        shutil.copy(Path(__file__).with_name("handlers.py"), self.folder)
        (self.folder / "ledger").touch()

    def fault(self, call):
        if call in FAULTY_CALLS and self.dice.random() < self.size.fault_rate:
            self.injected[fault := self.dice.choice(self.size.faults)] += 1
            return fault
        return None

    @property
    def ledger(self):
        return Counter((self.folder / "ledger").read_text().split())

    def cards(self):
        found = [(re.search(r'order = "(\d+)"', post.text), post) for post in self.slack.said(self.slack.staff_place)]
        return [(match[1], post) for match, post in found if match]

    async def open_conversations(self):
        """While the bot is up: Discord gives no way to find a first direct message that was missed."""
        for talk in self.conversations:
            talk.place = await (talk.platform.direct if talk.is_direct else talk.platform.mention)(
                talk.name, talk.texts[0]
            )
        await until(lambda: all(talk.platform.said(talk.place) for talk in self.conversations), 120)

    async def write(self, seconds):
        """Whether the bot is up or not. Some events come twice."""
        rounds = max(len(talk.texts) for talk in self.conversations)
        queue = [(talk, talk.texts[n]) for n in range(1, rounds) for talk in self.conversations if n < len(talk.texts)]
        for talk, text in queue:
            post = await talk.platform.write(talk.name, text, talk.place)
            if self.random.random() < 0.1:
                self.injected["redelivery"] += 1
                await talk.platform.deliver(post)
            await asyncio.sleep(seconds / len(queue))

    async def kill(self, service):
        for _ in range(self.size.kills):
            await asyncio.sleep(self.random.uniform(0.3, 3))
            if self.random.random() < 0.5:
                self.injected["dropped socket"] += 1
                await self.slack.drop_sockets(1011)
                await self.discord.drop_sockets(4000)
                await asyncio.sleep(self.random.uniform(0, 1))
            await service.stop(signal.SIGKILL)
            self.injected["kill -9"] += 1
            await service.start()
            await self.slack.redeliver()

    async def trouble(self, workers, postgres):
        """Each worker is killed and frozen by itself, and half-way PostgreSQL crashes."""

        async def trouble_one(worker, blows):
            for blow in blows:
                await asyncio.sleep(self.random.uniform(1, 6))
                self.injected[f"worker {blow}"] += 1
                if blow == "killed":
                    await worker.stop(signal.SIGKILL)
                    await worker.start()
                else:  # sometimes long enough to lose its jobs, and sometimes not
                    worker.process.send_signal(signal.SIGSTOP)
                    await asyncio.sleep(self.random.uniform(2, 10))
                    assert worker.process.returncode is None, f"{worker.log_file} ended: {worker.process.returncode}"
                    worker.process.send_signal(signal.SIGCONT)

        async def crash():
            await asyncio.sleep(self.size.kills * 2)
            self.injected["PostgreSQL crashed"] += 1
            await postgres.crash()
            await asyncio.sleep(3)
            await postgres.start()

        blows = (["killed", "frozen"] * self.size.kills)[: self.size.kills]
        self.random.shuffle(blows)
        await asyncio.gather(crash(), *(trouble_one(one, blows[n::WORKERS]) for n, one in enumerate(workers)))

    async def decide(self):
        """Presses each open card until it is settled, as a person does whose press met a bot that was down."""
        pressed = {}
        while True:
            now, due = time.monotonic(), []
            for order, card in self.cards():
                if card.buttons and now - pressed.get(card.id, -PRESS_AGAIN_SECONDS) >= PRESS_AGAIN_SECONDS:
                    pressed[card.id] = now
                    due.append(self.press(order, card))
            await asyncio.gather(*due)
            await asyncio.sleep(1)

    async def press(self, order, card):
        if "Run again" in card.buttons:  # the approver looks in the ledger first
            presses = [("lead", "Mark as done" if self.ledger[order] else "Run again")] * 2
        else:
            presses = {
                "double": [("lead", "Approve"), ("lead", "Approve"), ("chief", "Approve")],
                "conflict": self.dice.sample([("lead", "Approve"), ("chief", "Reject")], 2),
                "reject": [("lead", "Reject")],
                "stranger": [("stranger", "Approve"), ("lead", "Reject")],
            }[self.plans[order]]
        if any(name != "stranger" and label == "Approve" for name, label in presses):
            self.approved_by_press.add(order)
        buttons = dict(card.buttons)
        await asyncio.gather(*(self.slack.press(name, card, label, buttons[label]) for name, label in presses))

    def count(self):
        lost = twice = out_of_order = 0
        said = ""
        for talk in self.conversations:
            replies = [post.text for post in talk.platform.said(talk.place)]
            answers = [int(text.split()[1]) for text in replies if text.startswith("answer ")]
            lost += len({int(text.split()[1]) for text in talk.texts} - set(answers))
            twice += sum(count - 1 for text, count in Counter(replies).items() if text.startswith(("answer ", "paid ")))
            out_of_order += sum(later < earlier for earlier, later in itertools.pairwise(answers))
            said += "\n".join([*replies, ""])
        ledger, cards = self.ledger, self.cards()
        approved = {order for order, card in cards if re.search("Approved by (lead|chief)", card.text)}
        first_cards = Counter(order for order, card in cards if card.text.startswith("Approval needed"))
        return {
            "lost": lost + len(self.plans.keys() - first_cards.keys()),
            "answered twice": twice + sum(count - 1 for count in first_cards.values()),
            "out of order": out_of_order,
            "actions without approval": len(ledger.keys() - (approved & self.approved_by_press)),
            "actions twice": sum(count - 1 for count in ledger.values()),
            "approved and not done": sum(not ledger[order] or f"paid {order}\n" not in said for order in approved),
            "cards left open": sum(bool(card.buttons) for _, card in cards),
        }

    def is_settled(self):
        count = self.count()
        return not (count["lost"] or count["cards left open"] or count["approved and not done"])


class Supervised(Service):
    """As under systemd: one that starts while PostgreSQL is away exits, and is started again."""

    async def start(self):
        while True:
            try:
                return await super().start()
            except AssertionError:
                if "PostgreSQL failed" not in self.log.splitlines()[-1]:
                    raise


async def run(folder, size, seed, without=None, patience=180, postgres=None):
    """Returns the counts that must be 0, and what was injected."""
    environment = {"CHAOS_WITHOUT": without or "", "DATABASE_URL": postgres.empty_database() if postgres else ""}
    async with FakeSlack() as slack, FakeDiscord() as discord, AsyncExitStack() as stack:
        chaos = Chaos(folder, slack, discord, size, seed)
        chaos.write_bot()
        commands = {"service": "run"} | {f"worker{n}": "worker" for n in range(WORKERS if postgres else 0)}
        service, *workers = [
            await stack.enter_async_context(Supervised(folder, (SAYSO, command), f"{name}.log", **environment))
            for name, command in commands.items()
        ]
        await asyncio.gather(*(process.start() for process in [service, *workers]))
        slack.dice = discord.dice = chaos.fault
        await chaos.open_conversations()
        deciding = asyncio.create_task(chaos.decide())
        troubles = [chaos.trouble(workers, postgres)] if postgres else []
        await asyncio.gather(chaos.write(seconds=size.kills * 4), chaos.kill(service), *troubles)
        deadline = time.monotonic() + patience
        while not chaos.is_settled() and time.monotonic() < deadline:
            await asyncio.sleep(1)
        await asyncio.sleep(2)  # for a repeat that is still on its way
        deciding.cancel()
        with suppress(asyncio.CancelledError):
            await deciding
        await service.stop()
        chaos.injected["outcome unknown"] = sum("outcome unknown" in card.text for _, card in chaos.cards())
        chaos.injected["jobs taken over"] = sum(worker.log.count("goes to another") for worker in workers)
        chaos.injected["payments"] = len(chaos.ledger)
        return chaos.count(), chaos.injected


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--without", choices=["reconciling", "approver-check", "fencing"])
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="By default one, and then the other.")
    arguments = parser.parse_args()
    if arguments.database != "postgresql":
        print("On SQLite:")
        report(arguments, None)
    if arguments.database != "sqlite":
        if not PROGRAMS:
            sys.exit(MISSING)
        print(f"On PostgreSQL, with {WORKERS} workers:")
        with Postgres() as postgres:
            report(arguments, postgres)


def report(arguments, postgres):
    folder = Path(tempfile.mkdtemp(prefix="sayso-chaos-"))
    count, injected = asyncio.run(run(folder, size := Size(), arguments.seed, arguments.without, postgres=postgres))
    print(f"{size.messages} messages, {size.conversations} conversations, {size.approvals} approvals")
    print("With:", ", ".join(f"{number} × {what}" for what, number in injected.most_common() if number))
    print("\n".join(f"{number:5} {what}" for what, number in count.items()), flush=True)
    if any(count.values()):
        sys.exit(f"The bot's folder and logs are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
