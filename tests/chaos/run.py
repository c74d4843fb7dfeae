"""A seeded run of the real `sayso run` under crashes, faults and each control, counted from outside.

python -m tests.chaos.run [--seed N] [--kills N] [--database sqlite|postgresql] [--without SAFEGUARD]
"""

import argparse
import asyncio
import json
import random
import re
import shutil
import signal
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from tests.chaos import counting
from tests.chaos.people import Operator, Staff
from tests.chaos.plan import Plan, Size
from tests.fakes.discord import FakeDiscord
from tests.fakes.server import until
from tests.fakes.slack import FakeSlack
from tests.postgres import MISSING, PROGRAMS, Postgres
from tests.process import SAYSO, Service

FAULTY_CALLS = ("chat.postMessage", "chat.update", "conversations.history", "conversations.replies")
FAULTY_CALLS += ("create_message", "edit_message", "create_thread", "history")
SAFEGUARDS = ("reconciling", "approver-check", "fencing", "accounting", "erasing-copies")
FORGOTTEN = "traces left of a forgotten person"
WORKERS = 3
QUIET_SECONDS = 2
FIRST_SEND_SECONDS = 6  # after a failover
SECONDS_PER_KILL = 5  # about what a kill and a start take, so that people write for as long as the kills go on


class Chaos:
    def __init__(self, folder, slack, discord, size, seed):
        self.folder, self.slack, self.discord, self.size = folder, slack, discord, size
        self.random, self.dice = random.Random(seed), random.Random(seed)
        self.plan = Plan(folder, slack, discord, size, self.random)
        self.conversations, self.injected = self.plan.conversations, self.plan.injected
        self.locks = defaultdict(asyncio.Lock)

    def write_bot(self):
        slack = self.slack
        graph = {
            "nodes": [{"name": "answer", "handler": "handlers::answer"}],
            "edges": [{"from": "START", "to": "answer"}],
        }
        config = {
            "name": "chaos",
            "database": "${DATABASE_URL:-}",
            "data_dir": "${DATA:-data}",
            "graph": graph,
            "tools": ["handlers::pay", "handlers::pay_soon"],
            "staff": {"channel": slack.staff_channel, "members": [slack.person("sam"), self.discord.person("sam")]},
            "admins": [slack.person("admin")],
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

    async def open_conversations(self):
        """While the bot is up: Discord gives no way to find a first direct message that was missed."""
        for talk in self.conversations:
            talk.place = await (talk.platform.direct if talk.is_direct else talk.platform.mention)(
                talk.name, talk.texts[0]
            )
            talk.written.append(talk.texts[0].split()[1])
        await until(lambda: all(talk.platform.said(talk.place) for talk in self.conversations), 120)

    async def write(self, seconds):
        """Whether the bot is up or not. Some events come twice."""
        rounds = max(len(talk.texts) for talk in self.conversations)
        queue = [(talk, talk.texts[n]) for n in range(1, rounds) for talk in self.conversations if n < len(talk.texts)]
        for talk, text in queue:
            if not talk.is_forgotten:
                talk.written.append(text.split()[1])
                post = await talk.platform.write(talk.name, text, talk.place)
                if self.random.random() < 0.1:
                    self.injected["redelivery"] += 1
                    await talk.platform.deliver(post)
            await asyncio.sleep(seconds / len(queue))

    async def kill(self, services):
        """With two, the running one is killed or frozen, and the other takes over."""
        for number in range(self.size.kills):
            await asyncio.sleep(self.random.uniform(0.3, 3))
            if self.random.random() < 0.5:
                self.injected["dropped socket"] += 1
                await self.slack.drop_sockets(1011)
                await self.discord.drop_sockets(4000)
                await asyncio.sleep(self.random.uniform(0, 1))
            async with self.locks["services"]:
                if len(services) > 1:
                    await self.fail_over(services, freezes=number % 3 == 1)
                else:
                    await services[0].stop(signal.SIGKILL)
                    self.injected["kill -9"] += 1
                    await services[0].start()
            await self.slack.redeliver()
            if len(services) > 1:
                await asyncio.sleep(FIRST_SEND_SECONDS)

    async def fail_over(self, services, freezes):
        running = await until(lambda: next((each for each in services if each.is_running), None), 90)
        (other,) = (each for each in services if each is not running)
        async with self.locks["postgres"]:  # a bot that takes over while it is away exits
            if freezes:
                running.process.send_signal(signal.SIGSTOP)
                self.injected["running bot frozen"] += 1
                await until(lambda: other.is_running, 90)
                await asyncio.sleep(self.random.uniform(0, FIRST_SEND_SECONDS + 2))
                running.process.send_signal(signal.SIGCONT)
                await until(lambda: not running.is_running, 90)
            else:
                await running.stop(signal.SIGKILL)
                self.injected["kill -9"] += 1
                await until(lambda: other.is_running, 90)
                await running.start()
        self.injected["failover"] += 1

    async def cut_payments_off(self, workers):
        """Kill the worker that is in the middle of certain payments, before or after the money has gone."""
        while True:
            await asyncio.sleep(0.1)
            for file in self.folder.glob("cut-off-*"):
                worker = {each.process.pid: each for each in workers}.get(int(file.name.rpartition("-")[2]))
                if worker and not self.locks[worker].locked():
                    async with self.locks[worker]:
                        await worker.stop(signal.SIGKILL)
                        self.injected["payment cut off"] += 1
                        await worker.start()
                file.unlink()

    async def trouble(self, workers, postgres):
        """Each worker is killed and frozen by itself, and half-way PostgreSQL crashes."""

        async def trouble_one(worker, blows):
            for blow in blows:
                await asyncio.sleep(self.random.uniform(1, 6))
                self.injected[f"worker {blow}"] += 1
                async with self.locks[worker]:
                    await (kill(worker) if blow == "killed" else freeze(worker))

        async def kill(worker):
            await worker.stop(signal.SIGKILL)
            await worker.start()

        async def freeze(worker):
            """Sometimes long enough to lose its jobs, and sometimes not."""
            worker.process.send_signal(signal.SIGSTOP)
            await asyncio.sleep(self.random.uniform(2, 10))
            assert worker.process.returncode is None, f"{worker.log_file} ended: {worker.process.returncode}"
            worker.process.send_signal(signal.SIGCONT)

        async def crash():
            await asyncio.sleep(self.size.kills * 2)
            async with self.locks["postgres"]:
                self.injected["PostgreSQL crashed"] += 1
                await postgres.crash()
                await asyncio.sleep(3)
                await postgres.start()

        blows = (["killed", "frozen"] * self.size.kills)[: self.size.kills]
        self.random.shuffle(blows)
        await asyncio.gather(crash(), *(trouble_one(one, blows[n::WORKERS]) for n, one in enumerate(workers)))

    def is_settled(self, url):
        count = counting.count(self.plan)
        is_waiting = count["lost"] or count["cards left open"] or count["approved and not done"]
        return not (is_waiting or counting.traces_of_the_forgotten(self.plan, url))

    async def stays_settled(self, url):
        """Looks twice, since a repeat may be on its way, and so may a restore's card that staff have yet to press."""
        was_settled = self.is_settled(url)
        await asyncio.sleep(QUIET_SECONDS)
        return was_settled and self.is_settled(url)


class Supervised(Service):
    """As under systemd: one that starts while PostgreSQL is away exits, and is started again."""

    @property
    def is_running(self):
        """Whether it is the running bot, and no standby."""
        lines = re.findall(r"chaos is ready\.?|Another sayso has the database", self.log)
        return self.process.returncode is None and lines[-1:] == ["chaos is ready"]

    async def start(self):
        while True:
            try:
                return await super().start()
            except AssertionError:
                if "PostgreSQL failed" not in self.log.splitlines()[-1]:
                    raise


async def run(folder, size, seed, without=None, patience=180, postgres=None):
    """Returns the counts that must be 0, and what was injected."""
    url = postgres.empty_database() if postgres else ""
    environment = {"CHAOS_WITHOUT": without or "", "DATABASE_URL": url}
    cold = size.kills > 0  # people are to write while the bot is down, for as long as a real start takes
    async with FakeSlack() as slack, FakeDiscord() as discord, AsyncExitStack() as stack:
        chaos = Chaos(folder, slack, discord, size, seed)
        chaos.write_bot()

        async def process(name, *command, **more):
            return await stack.enter_async_context(
                Supervised(folder, (SAYSO, *command), f"{name}.log", cold, **environment | more)
            )

        if postgres:
            services = [await process(name, "run", "--standby", DATA=name) for name in ("data", "data-of-standby")]
            workers = [await process(f"worker{n}", "worker", CHAOS_CUTS_OFF="yes") for n in range(WORKERS)]
        else:
            services, workers = [await process("service", "run")], []
        await asyncio.gather(*(each.start() for each in [*services, *workers]))
        await until(lambda: any(each.is_running for each in services), 60)
        slack.dice = discord.dice = chaos.fault
        await chaos.open_conversations()
        locks = {name: chaos.locks[name] for name in ("services", "postgres", *workers)}
        operator = Operator(chaos.plan, seed, [*services, *workers], locks, environment)
        deciding = asyncio.create_task(Staff(chaos.plan, seed).work())
        killing = asyncio.create_task(chaos.kill(services))
        cutting_off = asyncio.create_task(chaos.cut_payments_off(workers))
        troubles = [chaos.trouble(workers, postgres)] if postgres else []
        writing = chaos.write(seconds=size.kills * (SECONDS_PER_KILL + (2 * FIRST_SEND_SECONDS if postgres else 0)))
        await asyncio.gather(writing, killing, operator.work(killing.done), *troubles)
        deadline = time.monotonic() + patience
        while not await chaos.stays_settled(url) and time.monotonic() < deadline and not deciding.done():
            pass
        for task in (deciding, cutting_off):
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
        plan = chaos.plan
        traces = counting.traces_of_the_forgotten(plan, url)
        await asyncio.gather(*(each.stop() for each in services))
        found = {"lost": sorted(counting.lost(plan)), "repeated": counting.repeated(plan), "traces": traces}
        found |= {"false": counting.false_statements(plan), "staff": [post.versions for post in plan.staff_posts()]}
        found |= {talk.name: talk.replies for talk in plan.conversations}
        (folder / "findings.json").write_text(json.dumps(found, indent=1))
        plan.injected["outcome unknown"] = sum("outcome unknown" in card.versions[0] for _, card in plan.cards())
        plan.injected["expiry"] = sum("Expired" in str(card.versions) for _, card in plan.cards())
        plan.injected["jobs taken over"] = sum(worker.log.count("goes to another") for worker in workers)
        plan.injected["payments"] = len(plan.ledger)
        plan.injected["people forgotten"] = sum(talk.is_forgotten for talk in plan.conversations)
        plan.injected["messages written"] = sum(len(talk.written) for talk in plan.conversations)
        return counting.count(plan) | {FORGOTTEN: len(traces)}, plan.injected


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--without", choices=SAFEGUARDS)
    parser.add_argument("--kills", type=int, default=Size.kills)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="By default one, and then the other.")
    arguments = parser.parse_args()
    if arguments.database != "postgresql":
        print("On SQLite:")
        report(arguments, None)
    if arguments.database != "sqlite":
        if not PROGRAMS:
            sys.exit(MISSING)
        print(f"On PostgreSQL, with a standby and {WORKERS} workers:")
        with Postgres() as postgres:
            report(arguments, postgres)


def report(arguments, postgres):
    folder = Path(tempfile.mkdtemp(prefix="sayso-chaos-"))
    size = Size(kills=arguments.kills)
    count, injected = asyncio.run(run(folder, size, arguments.seed, arguments.without, postgres=postgres))
    print(f"{size.messages} messages, {size.conversations} conversations, {size.approvals} approvals")
    print("With:", ", ".join(f"{number} × {what}" for what, number in injected.most_common() if number))
    print("\n".join(f"{number:5} {what}" for what, number in count.items()), flush=True)
    if any(count.values()):
        sys.exit(f"The bot's folder, its logs and findings.json are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
