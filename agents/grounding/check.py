"""Finds what an answer asserts without grounds: figures, links, codes, and claims that something was done."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property

from ...memory.language import ENGLISH
from . import claims, references
from .claims import Claim
from .deeds import Deed
from .figures import KnownFigures, figures_in
from .references import KnownReferences

MOST_NAMED = 10
LONGEST_NAMED = 200


@dataclass(frozen=True)
class Evidence:
    """What an answer may rest on.

    `texts` are the passages, instructions, tool results and conversation. They are None for an agent with no documents,
    of whose answers only the claims are checked. `said` is what the customer and staff have written.
    """

    texts: Sequence[str] | None
    deeds: Sequence[Deed] = ()
    said: Sequence[str] = ()
    languages: Sequence[str] = (ENGLISH,)
    """The language of the answer, and then those of the documents."""
    today: date | None = None

    def unfounded_in(self, answer: str) -> list[str]:
        """Describe each thing in the answer that nothing here backs. The answer has passed if there is none."""
        found = [f'the claim "{claim.sentence}"' for claim in claims.claims_in(answer) if not self._backs(claim)]
        if self.texts is not None:
            links = references.links_in(answer)
            rest = references.without(answer, links)
            codes = references.codes_in(rest)
            figures = figures_in(references.without(rest, codes), self.languages[0])
            found += [f"the link {link}" for link in links if not self._references.has_link(link)]
            found += [f"the code {code}" for code in codes if not self._references.has_code(code)]
            found += [f"the figure {figure.written}" for figure in figures if not self._figures.has(figure)]
        return [each[:LONGEST_NAMED] for each in dict.fromkeys(found)][:MOST_NAMED]

    def _backs(self, claim: Claim) -> bool:
        if any(deed.backs(claim) for deed in self.deeds):
            return True
        # "Your order has been cancelled" may repeat what a person has said.
        repeated = (said for text in self.said for said in claims.claims_in(text))
        return not claim.is_own and any(said.kind == claim.kind for said in repeated)

    @cached_property
    def _all_texts(self) -> list[str]:
        return [*(self.texts or ()), *(fact for deed in self.deeds for fact in deed.facts)]

    @cached_property
    def _references(self) -> KnownReferences:
        return KnownReferences(self._all_texts)

    @cached_property
    def _figures(self) -> KnownFigures:
        known = KnownFigures(self._all_texts, set(self.languages))
        if self.today:
            for part in (self.today.year, self.today.month, self.today.day):
                known.add(Decimal(part), "date")
        return known
