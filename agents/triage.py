"""Works out what a message needs from staff: a person, one of the hand-over rules, or nothing.

The shipped patterns and examples are in `config/languages/`. An operator adds examples under `staff.rules`.
"""

import asyncio
import re
import statistics
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal

from cachetools import LRUCache

from ..config import languages
from ..config.schema.staff import BUILT_IN_RULES, RuleSettings
from ..config.unicode import normalised
from ..memory.language import ENGLISH
from .intents import QUOTED_LINE

if TYPE_CHECKING:
    from ..memory.knowledge.embedder import Embedder, Vectors

PERSON = "person"
PROBLEM = "problem"
CHATTER = "chatter"
OFF_TOPIC = "off topic"

# These are similarities on a scale where 0 is an unrelated sentence, and 1 the same one.
SAME_MEANING = 0.53
OWN_EXAMPLE = 0.45  # an operator writes few examples, so each has to reach further
LIKE_A_PROBLEM = 0.33
LIKE_CHATTER = 0.5
SAME_TOPIC = 0.23  # talk can be about anything, so it is enough that nothing else is nearer
READ_CHARACTERS = 600  # from each end of a message; its middle is usually a pasted log
MOST_EMBEDDED = 4  # sentences, half from each end
LONGEST_CHATTER = 100

_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_DENIAL = re.compile(r"^(?:(?:i|we)(?: am| are| will|m|re)? not|(?:i|we) wont) ")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")

_embedded = LRUCache[object, Any](8)  # the examples take a second to embed, so their vectors outlast a reload


@dataclass(frozen=True)
class Triaged:
    """What a message needs. `rule` is the name of the rule in `staff.rules` that it fits, if any.

    The topic `chatter` is social talk, and `off topic` is only more like talk than like anything else.
    """

    wants_person: bool = False
    rule: str = ""
    topic: Literal["problem", "chatter", "off topic", "other"] = "other"

    def is_chatter(self, is_uninvited: bool) -> bool:
        """Whether the message is no business of support. One that was put to the bot gets the benefit of the doubt."""
        return self.topic == CHATTER or (is_uninvited and self.topic == OFF_TOPIC)


@dataclass(frozen=True)
class _Kind:
    """A kind of sentence, with the ways to recognise it. `unless` rules a sentence out, except by `own` examples."""

    pattern: re.Pattern[str] | None = None
    unless: re.Pattern[str] | None = None
    examples: Sequence[str] = ()
    own: Sequence[str] = ()

    def is_ruled_out(self, sentence: str) -> bool:
        return bool(self.unless and self.unless.search(sentence))

    def is_denied(self, sentence: str) -> bool:
        """Whether the writer says that they do not do something, where no example does. An embedder hardly notices."""
        return bool(_DENIAL.search(sentence)) and not any(_DENIAL.search(_plain(example)) for example in self.own)

    def fits_words(self, sentence: str) -> bool:
        if any(_holds_words(sentence, example) for example in self.own):
            return True
        return bool(self.pattern and self.pattern.search(sentence)) and not self.is_ruled_out(sentence)


def _plain(text: str) -> str:
    return " ".join(re.sub("['’`´*_]", "", normalised(text).casefold()).split())


def _without_typos(sentence: str) -> str:
    """Correct the words that are nearly one of those that a request for a person hangs on."""
    return re.sub(r"[a-z]{4,12}", lambda word: _corrected(word[0]), sentence)


@lru_cache(10_000)
def _corrected(word: str) -> str:
    often_mistyped: str = languages.triage()["often_mistyped"]
    return next(iter(get_close_matches(word, often_mistyped.split(), 1, 0.8)), word)


def _holds_words(sentence: str, example: str) -> bool:
    wanted = _plain(example).strip(".!? ")
    return bool(wanted and re.search(rf"(?<![a-z0-9]){re.escape(wanted)}(?![a-z0-9])", sentence))


def _sentences(text: str) -> list[str]:
    """Return the sentences at both ends of a message, without what it quotes and its code blocks."""
    own = QUOTED_LINE.sub("", _CODE_BLOCK.sub("\n", text))
    if len(own) > 2 * READ_CHARACTERS:
        own = f"{own[:READ_CHARACTERS]}\n{own[-READ_CHARACTERS:]}"
    return [sentence.strip() for sentence in _SENTENCE_END.split(own) if sentence.strip()]


def _compiled(patterns: Sequence[str]) -> re.Pattern[str] | None:
    """Join patterns into one, with each `{NAME}` replaced from the table `words`."""
    joined = "|".join(f"(?:{pattern})" for pattern in patterns)
    for name, words in languages.triage()["words"].items():
        joined = joined.replace(f"{{{name}}}", words)
    return re.compile(joined) if patterns else None


@cache
def _shipped(name: str) -> _Kind:
    english: dict[str, Any] = languages.triage().get(name, {})
    others = [languages.table(language, "triage").get(name) for language in languages.SHIPPED]
    patterns = [*english.get("patterns", []), *filter(None, others)]
    unless = [english["unless"]] if "unless" in english else []
    return _Kind(_compiled(patterns), _compiled(unless), english.get("examples", ()))


def fits(kind: Literal["problem", "inquiry", "objection", "outage_notice", "promise", "offer"], text: str) -> bool:
    """Whether a sentence of the text matches the patterns of this table in `triage.toml`."""
    return any(_shipped(kind).fits_words(_plain(sentence)) for sentence in _sentences(text))


def asks_for_a_person(text: str) -> bool:
    """Whether the words alone say so, even with a typing mistake."""
    return any(_shipped(PERSON).fits_words(_without_typos(_plain(sentence))) for sentence in _sentences(text))


class Triage:
    """Sorts messages by their words, and where there is an embedder also by their meaning.

    `rules` are tried in order. `person` has an operator's further ways to ask for a person.
    """

    def __init__(self, rules: Mapping[str, RuleSettings], person: Sequence[str] = ()) -> None:
        self._rules = rules
        self._person = person
        self._embedding = asyncio.Lock()

    @cached_property
    def _kinds(self) -> dict[str, _Kind]:
        own = {name: rule.examples for name, rule in self._rules.items() if rule.action != "none"}
        kinds: dict[str, _Kind] = {}
        for name, examples in {PERSON: self._person, **own, PROBLEM: ()}.items():
            shipped = _shipped(name) if name in (PERSON, PROBLEM, *BUILT_IN_RULES) else _Kind()
            kinds[name] = _Kind(shipped.pattern, shipped.unless, shipped.examples, examples)
        return kinds

    @cached_property
    def _ordinary(self) -> list[str]:
        """Sentences that need nobody. A message that is nearer to one of them than to an example does not fit it."""
        return [*languages.triage()["ordinary"], *(each for rule in self._rules.values() for each in rule.unless)]

    async def of(self, text: str, language: str, embedder: "Embedder | None") -> Triaged:
        sentences = _sentences(text)
        plain = [_plain(sentence) for sentence in sentences]
        excluded = {name for name, rule in self._rules.items() if _holds_any(plain, rule.unless)}
        found = {name for name, kind in self._kinds.items() if any(map(kind.fits_words, plain))}
        if asks_for_a_person(text):
            found.add(PERSON)
        if sentences and embedder and embedder.understands(language or ENGLISH):
            with suppress(Exception):  # the words have to do, and health tells of the embedder
                found |= await self._by_meaning(sentences, embedder)
        rule = next((name for name in self._rules if name in found - excluded), "")
        if found & {PROBLEM, "outage", "security"}:
            return Triaged(PERSON in found, rule, PROBLEM)
        if found == {CHATTER}:
            return Triaged(topic=CHATTER)
        return Triaged(PERSON in found, rule, OFF_TOPIC if found == {OFF_TOPIC} else "other")

    async def _by_meaning(self, sentences: Sequence[str], embedder: "Embedder") -> set[str]:
        if len(sentences) > MOST_EMBEDDED:
            sentences = [*sentences[: MOST_EMBEDDED // 2], *sentences[-MOST_EMBEDDED // 2 :]]
        found: set[str] = set()
        is_chatter = is_off_topic = sum(map(len, sentences)) <= LONGEST_CHATTER
        for sentence in sentences:
            nearness = await self._nearness(sentence, embedder)
            talk = max(nearness[CHATTER], nearness["trivia"])
            rival = max(nearness["ordinary"], talk)
            for name, kind in self._kinds.items():
                needed = max(SAME_MEANING, rival)
                if name == PROBLEM:  # it is an ordinary thing to write, and so is compared with what is no problem
                    needed = max(LIKE_A_PROBLEM, nearness["business"], talk) if " " in sentence else 1
                is_like_shipped = nearness[f"shipped {name}"] > needed and not kind.is_ruled_out(_plain(sentence))
                is_like_own = nearness[f"own {name}"] > max(OWN_EXAMPLE, rival) and not kind.is_denied(_plain(sentence))
                if is_like_shipped or is_like_own:
                    found.add(name)
            is_chatter &= nearness[CHATTER] >= max(LIKE_CHATTER, *nearness.values())
            is_off_topic &= talk >= max(SAME_TOPIC, *nearness.values())
        if is_off_topic:
            found.add(CHATTER if is_chatter else OFF_TOPIC)
        return found

    @cached_property
    def _groups(self) -> dict[str, Sequence[str]]:
        """The groups of sentences that a message is compared with."""
        chatter = languages.triage()[CHATTER]
        groups: dict[str, Sequence[str]] = {"ordinary": self._ordinary, CHATTER: chatter["examples"]}
        groups |= {"trivia": chatter["trivia"], "business": chatter["business"]}
        for name, kind in self._kinds.items():
            groups |= {f"shipped {name}": kind.examples, f"own {name}": kind.own}
        return groups

    async def _nearness(self, sentence: str, embedder: "Embedder") -> dict[str, float]:
        """Return, for each group, the sentence's similarity to the nearest of that group.

        Embedders differ in how near they put unrelated sentences, so the median similarity is taken as 0.
        """
        vectors = await self._vectors_of_examples(embedder)
        similarities: list[float] = (vectors @ await embedder.embed_question(sentence)).tolist()
        unrelated = statistics.median(similarities)
        nearness: dict[str, float] = {}
        start = 0
        for name, group in self._groups.items():
            nearest = max(similarities[start : start + len(group)], default=unrelated)
            nearness[name] = (nearest - unrelated) / max(1 - unrelated, 0.01)
            start += len(group)
        return nearness

    async def _vectors_of_examples(self, embedder: "Embedder") -> "Vectors":
        examples = tuple(each for group in self._groups.values() for each in group)
        key = (type(embedder).vectors, embedder.name, examples)
        if key not in _embedded:
            async with self._embedding:
                if key not in _embedded:
                    _embedded[key] = await embedder.embed(examples)
        return _embedded[key]


def _holds_any(sentences: Sequence[str], examples: Sequence[str]) -> bool:
    return any(_holds_words(sentence, example) for sentence in sentences for example in examples)
