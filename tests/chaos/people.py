"""The people in a chaos run: approvers, staff, and an operator who uses each control among the kills."""

import asyncio
import json
import random
import re
import signal
import time
from contextlib import AsyncExitStack, suppress

from tests.fakes.server import until
from tests.process import sayso

PRESS_AGAIN_SECONDS = 8
ANSWER_SECONDS = 6
PRESSES = {
    "double": [("lead", "Approve"), ("lead", "Approve"), ("chief", "Approve")],
    "conflict": [("lead", "Approve"), ("chief", "Reject")],
    "reject": [("lead", "Reject")],
    "stranger": [("stranger", "Approve"), ("lead", "Reject")],
}


class Staff:
    def __init__(self, plan, seed):
        self.plan, self.slack, self.random = plan, plan.slack, random.Random(seed)
        self._editing = asyncio.Lock()

    async def work(self):
        """Presses each open card until it is settled, as a person does whose press met a bot that was down."""
        pressed = {}
        async with asyncio.TaskGroup() as presses:
            while True:
                handovers = [(None, post) for post in self.plan.staff_posts() if "Resolve" in post.buttons]
                for order, card in self.plan.cards() + handovers:
                    version = (card.id, *card.buttons.values())
                    if card.buttons and time.monotonic() > pressed.get(version, 0):
                        pressed[version] = time.monotonic() + PRESS_AGAIN_SECONDS
                        presses.create_task(self._decide(order, card) if order else self._close_handover(card))
                await asyncio.sleep(1)

    async def _close_handover(self, card):
        buttons = dict(card.buttons)
        await asyncio.sleep(self.random.uniform(0, 3))
        label = "Hand back" if "Hand back" in buttons else "Resolve"
        if label in buttons:
            await self.slack.press("sam", card, label, buttons[label])

    async def _decide(self, order, card):
        buttons, decision, racing = dict(card.buttons), self.plan.decisions[order], []
        presses = PRESSES.get(decision, [("lead", "Approve")])
        if "Mark as done" in buttons:
            presses = [("lead", self._after_checking(order))] * 2
        elif decision == "edit" and f"amount = {order}.0" in card.text:
            return await self._edit(order, card)
        elif decision == "expire":  # about when it expires, or never
            await asyncio.sleep(self.random.uniform(3, 6))
            presses = presses * self.random.randrange(2)
        elif decision == "withdraw" and buttons:
            racing = [self._withdraw(order, buttons["Approve"].partition(":")[0])]
        presses = [(name, label) for name, label in presses if label in buttons]
        if any(name != "stranger" and label in ("Approve", "Run again") for name, label in presses):
            self.plan.approved_by_press.add(order)
        racing += [self.slack.press(name, card, label, buttons[label]) for name, label in presses]
        self.random.shuffle(racing)
        await asyncio.gather(*racing)

    def _after_checking(self, order):
        """The approver looks in the ledger, and at what the customer has been told."""
        if self.plan.ledger[order]:
            return "Mark as done"
        was_refused = any(told == order for told, *_ in self.plan.told())
        return "Cancel" if was_refused or order not in self.plan.approved_by_press else "Run again"

    async def _edit(self, order, card):
        async with self._editing:
            with suppress(ValueError, AssertionError, KeyError):  # the bot is down, or the card has closed
                await self.slack.edit("lead", card, amount=f"{order}.5")
                self.plan.injected["edit"] += 1

    async def _withdraw(self, order, approval_id):
        talk, button = self.plan.conversation_of(order), f"{approval_id}:withdraw"
        for notice in talk.platform.said(talk.place):
            if button in notice.buttons.values() and not talk.is_forgotten:
                self.plan.injected["withdrawal"] += 1
                await talk.platform.press(talk.name, notice, "Withdraw", button)


class Operator:
    """`locks` has one for each process and for PostgreSQL. Whoever holds it may stop that."""

    def __init__(self, plan, seed, processes, locks, environment):
        self.plan, self.slack, self.random = plan, plan.slack, random.Random(seed)
        self._processes, self._locks, self._environment = processes, locks, environment
        self._backups, self._unfinished_in_backup = 0, set()

    async def work(self, is_over):
        """Each disturbance once, with the backup first, and then in any order until the kills are over."""
        kinds = list(self.plan.size.disturbances)
        while kinds:
            await asyncio.sleep(self.random.uniform(0, min(self.plan.size.kills / 4, 8)))
            kind = kinds.pop(0)
            await getattr(self, f"_{kind}")()
            self.plan.injected[kind] += 1
            if not (kinds or is_over()):
                kinds = self.random.sample(self.plan.size.disturbances, len(self.plan.size.disturbances))

    async def _command(self, text, expected, platform=None, name="admin"):
        """Again and again, until the bot is up and has answered."""
        while True:
            with suppress(TimeoutError):
                answer = await asyncio.wait_for((platform or self.slack).command(name, text), ANSWER_SECONDS)
                if re.search(expected, answer):
                    return
                await asyncio.sleep(1)

    def _someone(self, is_fit=lambda talk: True):
        return self.random.choice([talk for talk in self.plan.conversations if not talk.is_forgotten and is_fit(talk)])

    async def _pause(self):
        """After the first payment: an early pause can send every customer to staff, so that nobody is ever paid."""
        with suppress(TimeoutError):
            await until(lambda: self.plan.payments, 30)
        await self._command("pause", "Paused")
        await asyncio.sleep(self.random.uniform(0.5, 3))
        await self._command("resume", "Resumed|no such pause")

    async def _takeover(self):
        talk = self._someone(lambda talk: not talk.is_direct)
        await talk.platform.write("sam", "Let me look into this.", talk.place)

    async def _block(self):
        talk = self._someone()
        person = talk.platform.person(talk.name)
        await self._command(f"block {person}", person)
        await asyncio.sleep(self.random.uniform(0.5, 3))
        await self._command(f"unblock {person}", "no longer blocked|was not blocked")
        self.plan.ignored |= set(talk.written) - set(talk.answers)

    async def _forget(self):
        """By their own wish or an admin's. They write no more after that."""
        if sum(talk.is_forgotten for talk in self.plan.conversations) > len(self.plan.conversations) / 5:
            return
        waiting = {
            self.plan.conversation_of(order).name for order in self.plan.unfinished() & self.plan.decisions.keys()
        }
        has_open = any(talk.name in waiting and not talk.is_forgotten for talk in self.plan.conversations)
        talk = self._someone(lambda talk: talk.name in waiting or not has_open)
        talk.is_forgotten = True
        await asyncio.sleep(0.2)  # for a message or a press that is on its way
        if talk.platform is self.slack and self.random.random() < 0.5:
            await self._command("forget me", "Erased|Nothing was stored", name=talk.name)
        else:
            await self._command(f"forget {talk.platform.person(talk.name)}", "Erased|Nothing was stored")

    async def _reload(self):
        file = self.plan.folder / "config.yaml"
        config = json.loads(file.read_text())
        config["approvals"]["approvers"].reverse()
        file.with_suffix(".new").write_text(json.dumps(config))
        file.with_suffix(".new").rename(file)
        await self._command("reload", "Reloaded")

    async def _backup(self):
        """Into the data folder, so that forgetting has to reach it."""
        self._backups += 1
        before = {number for talk in self.plan.conversations for number in talk.written} - self.plan.unfinished()
        async with self._locks["postgres"]:
            made = await sayso(self.plan.folder, "backup", f"data/backup{self._backups}", **self._environment)
        assert made.status == 0, made.err
        self._unfinished_in_backup = {number for talk in self.plan.conversations for number in talk.written} - before

    async def _restore(self):
        async with AsyncExitStack() as stack:
            for lock in self._locks.values():
                await stack.enter_async_context(lock)
            await asyncio.gather(*(process.stop(signal.SIGKILL) for process in self._processes))
            self.plan.in_a_restored_backup |= self._unfinished_in_backup
            self.plan.open_at_a_restore |= self.plan.unfinished()
            arguments = (self.plan.folder, "restore", f"data/backup{self._backups}")
            while (restored := await sayso(*arguments, **self._environment)).status:
                assert "Workers are running" in restored.err, restored.err  # until their heartbeats have run out
                await asyncio.sleep(0.5)
            await asyncio.gather(*(process.start() for process in self._processes))
        await self.slack.redeliver()
        await self._command("resume", "Resumed|no such pause")
