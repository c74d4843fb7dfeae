"""Finds what an answer asserts without grounds: figures, links, codes, and claims that something was done."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property

from ...memory.language import ENGLISH, language_of
from ..intents import WORD
from . import claims, references
from .claims import Claim
from .deeds import Deed
from .figures import figures_in
from .known_figures import NO_UNIT, KnownFigures
from .references import KnownReferences

MOST_NAMED = 10
LONGEST_NAMED = 200
WORDS_OF_A_QUOTATION = 5  # fewer would also hold back a fair use, such as the name of a plan


def _phrases(text: str) -> set[tuple[str, ...]]:
    """Return each run of words that is long enough to be a quotation."""
    words = WORD.findall(text.casefold())
    return set(zip(*(words[start:] for start in range(WORDS_OF_A_QUOTATION)), strict=False))


@dataclass(frozen=True)
class Evidence:
    """What an answer may rest on.

    `pages` are the passages and the instructions. They are None for an agent with no documents, of whose answers only
    the claims are checked. `data` are the tools' results and the conversation, and `said` is the part of that which
    people have written.
    """

    pages: Sequence[str] | None
    data: Sequence[str] = ()
    deeds: Sequence[Deed] = ()
    said: Sequence[str] = ()
    languages: Sequence[str] = (ENGLISH,)
    """The languages of the customer and of the documents."""
    today: date | None = None
    internal: str = ""
    """A text that the model may use, and must not quote."""

    def unfounded_in(self, answer: str) -> list[str]:
        """Describe each thing in the answer that nothing here backs. The answer has passed if there is none."""
        found = [f'the claim "{claim.sentence}"' for claim in claims.claims_in(answer) if not self._backs(claim)]
        if self.internal and _phrases(answer) & self._internal_phrases:
            found.append("the quotation from our notes on the account, which the customer must not read")
        if self.pages is not None:
            links = references.links_in(answer)
            rest = references.without(answer, links)
            codes = references.codes_in(rest)
            figures = figures_in(references.without(rest, codes), language_of(answer))
            found += [f"the link {link}" for link in links if not self._references.has_link(link)]
            found += [f"the code {code}" for code in codes if not self._references.has_code(code)]
            found += [f"the figure {figure.written}" for figure in figures if not self._figures.has(figure)]
        return [each[:LONGEST_NAMED] for each in dict.fromkeys(found)][:MOST_NAMED]

    def read_now(self) -> None:
        """Do the slow reading of the texts, which is otherwise left until an answer needs it."""
        if self.pages is not None:
            _ = self._figures, self._references

    def _backs(self, claim: Claim) -> bool:
        if any(deed.backs(claim) for deed in self.deeds):
            return True
        # "Your order has been cancelled" may repeat what a person has said.
        return not claim.is_own and any(claims.reports(text, claim) for text in self.said)

    @cached_property
    def _internal_phrases(self) -> set[tuple[str, ...]]:
        return _phrases(self.internal).difference(*map(_phrases, self.said))

    @cached_property
    def _all_data(self) -> list[str]:
        return [*self.data, *(fact for deed in self.deeds for fact in deed.facts)]

    @cached_property
    def _references(self) -> KnownReferences:
        return KnownReferences([*(self.pages or ()), *self._all_data])

    @cached_property
    def _figures(self) -> KnownFigures:
        known = KnownFigures(self._all_data, self.pages or (), set(self.languages))
        if self.today:
            for part in (self.today.year, self.today.month, self.today.day):
                known.add(Decimal(part), NO_UNIT)
        return known
