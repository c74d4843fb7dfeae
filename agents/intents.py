"""Recognises thanks, "that didn't work", a request for a person and the like, from example sentences.

The examples are in `config/languages/`, and an operator adds more under `intents`. A message has an intent if it is
made of examples and nothing else. Where there is an embedder, a short message may also be close to one in meaning.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby, product
from typing import TYPE_CHECKING, Literal, get_args

import regex

from ..config import languages
from ..config.unicode import normalised
from ..memory.language import ENGLISH, UNSPACED

if TYPE_CHECKING:
    from ..memory.knowledge.embedder import Embedder, Vectors

Intent = Literal[
    "person", "upset", "not_solved", "status", "solved", "thanks", "greeting", "department", "above", "yes", "no"
]
"""In a message with several, the earliest of these counts.

`department` is a bare word such as "Support", and `above` asks the bot to answer the message before it.
"""

SMALLTALK: tuple[Intent, ...] = ("solved", "thanks", "greeting")
NOT_SOLVED: tuple[Intent, ...] = ("not_solved", "no")

LONGEST_MESSAGE = 300  # characters; a longer message says more than any example
LONGEST_EXAMPLE = 20  # words, or characters of a script without spaces
SAME_MEANING = 0.6
MOST_UNKNOWN_WORDS = 2  # a message with more of its own has something to say, however like an example it is

_ANYTHING = "…"
_BY_MEANING: tuple[Intent, ...] = ("not_solved", "solved", "thanks")
WORD = regex.compile(rf"(?V1)[{UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+|\p{{Extended_Pictographic}}")
_QUESTION_MARK = re.compile("[?？؟¿]")
QUOTED_LINE = re.compile(r"^>.*$", re.MULTILINE)
_EMOJI_NAMES = {
    "rage": "😡", "angry": "😠", "face_with_symbols_on_mouth": "🤬", "triumph": "😤", "middle_finger": "🖕",
    "+1": "👍", "thumbsup": "👍", "-1": "👎", "thumbsdown": "👎", "pray": "🙏", "heart": "❤", "raised_hands": "🙌",
    "ok_hand": "👌", "tada": "🎉", "blush": "😊", "wave": "👋", "slightly_smiling_face": "🙂",
}  # fmt: skip

Words = tuple[str, ...]


def _words(text: str) -> Words:
    """Return a text's words and emoji in lower case. Slack sends an emoji as its name, such as `:rage:`."""
    text = re.sub(r":([\w+-]+):", lambda name: _EMOJI_NAMES.get(name[1], " "), text)
    plain = re.sub("['’`´\ufe0f]", "", normalised(text).casefold())
    return tuple(word for word, _ in groupby(WORD.findall(plain)))


def _spelled_out(example: str) -> Iterator[Words]:
    """Yield each sentence that an example stands for: `a|b c` is "a c" and "b c"."""
    choices = [word.split("|") for word in example.removesuffix(_ANYTHING).split()]
    for chosen in product(*choices):
        yield _words(" ".join(chosen))


def has_question_mark(text: str) -> bool:
    return bool(_QUESTION_MARK.search(text))


def is_question(text: str) -> bool:
    """Whether the message has a question mark, or starts or ends as a question does."""
    if has_question_mark(text):
        return True
    first = _words(text[:LONGEST_MESSAGE])
    last = _words(text[-LONGEST_MESSAGE:])
    if any(first[: len(opening)] == opening for opening in _shipped("question_openings")):
        return True
    return any(last[-len(ending) :] == ending for ending in _shipped("question_endings"))


@cache
def _shipped(name: str) -> list[Words]:
    examples = [each for language in languages.SHIPPED for each in languages.table(language, "talk").get(name, [])]
    return [words for example in examples for words in _spelled_out(example)]


class _Examples:
    """The examples of one language, ready to be looked up. An entry with no intent may stand beside any other."""

    def __init__(self, language: str, own: Mapping[str, Sequence[str]]) -> None:
        talk = languages.table(language, "talk")
        self._fillers = frozenset(_words(talk.get("fillers", "")))
        self._whole: dict[Words, Intent | None] = {}
        self._openings: dict[Words, Intent] = {}
        for example in talk.get("lead_ins", []):
            self._whole |= dict.fromkeys(map(self._without_fillers, _spelled_out(example)))
        for examples in (languages.table(language, "intents"), own):
            for intent in get_args(Intent):
                for example in examples.get(intent, ()):
                    sentences = [self._without_fillers(words) for words in _spelled_out(example)]
                    target = self._openings if example.endswith(_ANYTHING) else self._whole
                    for sentence in filter(None, sentences):
                        target[sentence] = intent
        self.vocabulary = self._fillers.union(*self._whole, *self._openings)

    def _without_fillers(self, words: Words) -> Words:
        """Drop the fillers, unless there is nothing else."""
        return tuple(word for word in words if word not in self._fillers) or words

    def intent_of(self, given: Words, fewest_words: int) -> Intent | None:
        """Split the words into as few examples as possible, and return their intent. None if some are left over."""
        if given[0] not in self.vocabulary:  # as in all but one language, for most messages
            return None
        words = self._without_fillers(given)
        if len(words) < fewest_words:
            return None
        splits: dict[int, list[Intent | None]] = {0: []}
        for start in range(len(words)):
            if start not in splits:
                continue
            for end in range(start + 1, min(start + LONGEST_EXAMPLE, len(words)) + 1):
                piece = words[start:end]
                if piece in self._openings:
                    self._keep_shorter(splits, len(words), [*splits[start], self._openings[piece]])
                elif piece in self._whole:
                    self._keep_shorter(splits, end, [*splits[start], self._whole[piece]])
        found = splits.get(len(words), [])
        return next((intent for intent in get_args(Intent) if intent in found), None)

    @staticmethod
    def _keep_shorter(splits: dict[int, list[Intent | None]], end: int, split: list[Intent | None]) -> None:
        if end not in splits or len(split) < len(splits[end]):
            splits[end] = split


@cache
def _shipped_examples(language: str) -> _Examples:
    return _Examples(language, {})


@dataclass(frozen=True)
class Recognised:
    """A message's intent, and the language of the examples that it is made of. That is empty if it could be any."""

    intent: Intent | None = None
    language: str = ""


class Intents:
    """Recognises intents by the shipped examples and by `own`, which has further examples under each intent."""

    def __init__(self, own: Mapping[str, Sequence[str]] | None = None) -> None:
        self._own = {intent: examples for intent, examples in (own or {}).items() if examples}
        self._vectors: dict[str, Vectors] = {}

    @cached_property
    def _examples(self) -> dict[str, _Examples]:
        if self._own:
            return {language: _Examples(language, self._own) for language in languages.SHIPPED}
        return {language: _shipped_examples(language) for language in languages.SHIPPED}

    def by_words(self, text: str) -> Recognised:
        """Recognise a message that is made of examples. One with no words at all counts as a greeting.

        What it quotes or forwards is not the customer's own words, and is left out.
        """
        text, quotations = QUOTED_LINE.subn("", text)
        whole = Recognised()
        if len(text) <= LONGEST_MESSAGE:
            words = _words(text)
            whole = self._recognised(words) if words else Recognised("greeting")
        if quotations and whole.intent != "person":  # the quotation is what it is about
            whole = Recognised()
        if whole.intent == "person":
            return whole
        # A request for a person counts even among other sentences, as long as it is more than "and a person".
        for sentence in re.split(r"[.!?,\n。！？、]| (?:and|so)(?= [iI] )", text[-4 * LONGEST_MESSAGE :]):
            words = _words(sentence)
            part = self._recognised(words, fewest_words=2) if len(words) > 2 else Recognised()
            if part.intent == "person":
                return part
        if whole.intent in ("solved", "thanks") and has_question_mark(text):  # as in "does that work? thanks"
            return Recognised()
        return whole

    def _recognised(self, words: Words, fewest_words: int = 1) -> Recognised:
        found: dict[str, Intent | None] = {
            language: examples.intent_of(words, fewest_words) for language, examples in self._examples.items()
        }
        matching = [language for language, intent in found.items() if intent]
        if not matching:
            return Recognised()
        is_clear = len(matching) == 1 and "".join(words).isalpha()
        return Recognised(found[matching[0]], matching[0] if is_clear else "")

    async def recognise(self, text: str, embedder: "Embedder | None") -> Recognised:
        """Recognise a message by its words, or failing that by its meaning."""
        recognised = self.by_words(text)
        if recognised.intent is None and embedder and self._may_be_a_remark(text):
            with suppress(Exception):  # it is then taken as a question, and health tells of the embedder
                return Recognised(await self._by_meaning(text, embedder))
        return recognised

    def _may_be_a_remark(self, text: str) -> bool:
        """Whether a message is short, asks nothing, and is mostly in the words of the English examples."""
        if len(text) > LONGEST_MESSAGE or is_question(text) or QUOTED_LINE.search(text):
            return False
        words = _words(text)
        unknown = sum(word not in self._examples[ENGLISH].vocabulary for word in words)
        return unknown <= min(MOST_UNKNOWN_WORDS, len(words) // 3)

    @cached_property
    def _compared(self) -> list[tuple[Intent | None, str]]:
        """The sentences that a message is compared with. Those with no intent are near misses."""
        shipped = languages.table(ENGLISH, "by_meaning")
        sentences: list[tuple[Intent | None, str]] = [(None, sentence) for sentence in shipped["none"]]
        for intent in _BY_MEANING:
            for sentence in [*shipped[intent], *self._own.get(intent, ())]:
                sentences.append((intent, sentence))
        return sentences

    async def _by_meaning(self, text: str, embedder: "Embedder") -> Intent | None:
        if embedder.name not in self._vectors:
            self._vectors[embedder.name] = await embedder.embed([sentence for _, sentence in self._compared])
        similarities = self._vectors[embedder.name] @ await embedder.embed_question(text)
        nearest = int(similarities.argmax())
        intent = self._compared[nearest][0] if similarities[nearest] >= SAME_MEANING else None
        doubts = languages.table(ENGLISH, "by_meaning")["doubts"].split()
        if intent in SMALLTALK and not set(_words(text)).isdisjoint(doubts):
            return None
        return intent
