"""Small word-list analyses, so that the pipeline runs with no model. Replace them with your own."""

import re
from collections import Counter

TOPICS = {"delivery": {"shipping", "delivery", "arrived", "parcel"}, "price": {"price", "cheap", "expensive"}}
PLEASED = {"lovely", "great", "good", "fast", "love", "perfect"}
DISPLEASED = {"slow", "broken", "late", "bad", "expensive", "wrong"}


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def split(state: dict) -> None:
    state["comments"] = [part.strip() for part in re.split(r"[.!?\n]+", state["input"]) if part.strip()]
    state["findings"] = []


def measure_size(state: dict) -> None:
    state["findings"].append(f"{len(state['comments'])} comments")


def find_topics(state: dict) -> None:
    found = [topic for topic, signs in TOPICS.items() if signs & words(state["input"])]
    state["findings"].append(f"topics: {', '.join(found) or 'none'}")


def rate_mood(state: dict) -> None:
    balance = len(words(state["item"]) & PLEASED) - len(words(state["item"]) & DISPLEASED)
    state["result"] = "pleased" if balance > 0 else "displeased" if balance < 0 else "neutral"


def write_report(state: dict) -> None:
    moods = [f"{count} {mood}" for mood, count in Counter(state["moods"]).most_common()]
    state["report"] = "; ".join(state["findings"] + moods)
