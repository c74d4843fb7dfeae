"""What a chaos run is going to do, and the record of what it has done, from which it is counted."""

import re
from collections import Counter
from dataclasses import dataclass, field

FAULTS = (429, 500, 503, "lost", "lost", "dropped")
DISTURBANCES = ("backup", "pause", "takeover", "block", "forget", "reload", "restore")
DECISIONS = ("double", "double", "conflict", "reject", "stranger", "withdraw", "edit", "expire", "fail")


@dataclass
class Size:
    messages: int = 2000
    conversations: int = 100
    approvals: int = 200
    kills: int = 30
    fault_rate: float = 0.05
    faults: tuple = FAULTS
    disturbances: tuple = DISTURBANCES
    decisions: tuple = DECISIONS


@dataclass
class Conversation:
    """`written` are the numbers of the messages that have been sent, and `word` is in each of them."""

    platform: object
    name: str
    is_direct: bool
    texts: list = field(default_factory=list)
    written: list = field(default_factory=list)
    place: object = None
    is_forgotten: bool = False

    @property
    def word(self):
        return f"secret{self.name}"

    @property
    def replies(self):
        return [post.text for post in self.platform.said(self.place)]

    @property
    def answers(self):
        return [text.split()[1] for text in self.replies if text.startswith("answer ")]


class Plan:
    def __init__(self, folder, slack, discord, size, random):
        self.folder, self.slack, self.discord, self.size = folder, slack, discord, size
        platforms = [slack, discord]
        self.conversations = [Conversation(platforms[n % 2], f"user{n}x", n % 4 > 1) for n in range(size.conversations)]
        refunds = random.sample(range(size.conversations, size.messages), size.approvals)
        self.decisions = {str(n): size.decisions[at % len(size.decisions)] for at, n in enumerate(refunds)}
        for number in range(size.messages):
            talk = self.conversations[number % size.conversations]
            kind = {None: "m", "expire": "e", "fail": "f"}.get(self.decisions.get(str(number)), "r")
            talk.texts.append(f"{kind} {number} {talk.word}")
        self.injected = Counter()
        self.approved_by_press = set()
        self.ignored = set()
        """Messages that were unanswered while their author was blocked."""
        self.in_a_restored_backup = set()
        """Messages whose turn may have been unfinished in a backup that was then restored. Those may be repeated."""
        self.open_at_a_restore = set()

    def conversation_of(self, order):
        return self.conversations[int(order) % self.size.conversations]

    @property
    def payments(self):
        return [line.split() for line in (self.folder / "ledger").read_text().splitlines()]

    @property
    def ledger(self):
        return Counter(order for order, _ in self.payments)

    def staff_posts(self):
        return [post for post in self.slack.posts if post.author == "bot" and post.place[0] == "C0STAFF"]

    def cards(self):
        """By their first version, since an erased card no longer names its order."""
        found = [(re.search(r'order = "(\d+)"', post.versions[0]), post) for post in self.staff_posts()]
        return [(match[1], post) for match, post in found if match]

    def told(self):
        """What customers were told, or staff in their place, of each order: `paid` or `not paid`, and any amount."""
        texts = [text for talk in self.conversations for text in talk.replies]
        texts += [post.versions[0].partition("would have told the customer: ")[2] for post in self.staff_posts()]
        for text in texts:
            if match := re.match(r"(paid|not paid) (\d+)(?:: amount ([\d.]+))?", text):
                yield match[2], match[1], match[3]
            elif match := re.match(r"This has been done.*\(amount ((\d+)\.\d+)\)", text):
                yield match[2], "paid", match[1]

    def unfinished(self):
        """The messages that have had no answer, or no word of their payment."""
        settled = {order for order, *_ in self.told()}
        answered = {number for talk in self.conversations for number in talk.answers}
        written = {number for talk in self.conversations for number in talk.written}
        return {number for number in written if number not in (settled if number in self.decisions else answered)}
