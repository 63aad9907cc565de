"""What two texts don't share, once the conventional spellings of one word are set aside."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from sted.metric.values.measures import Respelling, unify_measures
from sted.metric.values.numbers import foreign_numbers
from sted.metric.values.tokens import Token, tokenize
from sted.metric.words import in_full, initials_length, unaccented

_ARTICLES = ("the", "a", "an")
_DEFINITION = re.compile(r" \(([A-Z]{2,8})s?\)")


class Wording(NamedTuple):
    """Two texts' tokens with one spelling for what they share, and the tokens of one side only."""

    left: list[Token]
    right: list[Token]
    left_only: list[Token]
    right_only: list[Token]
    # The same figure stands with different units.
    unit_clash: tuple[str, str] | None
    equal_measures: list[Respelling]

    @property
    def same_tokens(self) -> bool:
        return not self.unit_clash and _texts(self.left) == _texts(self.right)


@lru_cache(maxsize=4096)
def wording(left_text: str, right_text: str) -> Wording:
    """Set two normalized texts side by side."""
    left, right = (list(tokenize(_without_definitions(text))) for text in (left_text, right_text))
    equal, clash = unify_measures(left, right)
    left, right = _without_articles(left), _without_articles(right)
    left = _spelled_as_in(right, left)
    right = _spelled_as_in(left, right)
    return Wording(left, right, _only_in(left, right), _only_in(right, left), clash, equal)


def _only_in(tokens: Sequence[Token], others: Sequence[Token]) -> list[Token]:
    """The tokens left over when each of `others` cancels one that is equal to it."""
    available = Counter(_texts(others))
    left_over = []
    for token in tokens:
        available[token.text] -= 1
        if available[token.text] < 0:
            left_over.append(token)
    return left_over


def _texts(tokens: Sequence[Token]) -> list[str]:
    return [token.text for token in tokens]


def _without_definitions(text: str) -> str:
    """The `(LDM)` after `latent diffusion model` says nothing new."""

    def unless_initials(match: re.Match[str]) -> str:
        letters = match[1].lower()
        before = re.findall(r"\w+", text[max(match.start() - 200, 0) : match.start()].lower())
        counts = range(len(letters), len(letters) + 3)
        return "" if any(initials_length(letters, before[-n:]) == n for n in counts) else match[0]

    return _DEFINITION.sub(unless_initials, text)


def _without_articles(tokens: Sequence[Token]) -> list[Token]:
    """The `A` of `vitamin A` and `A minor` is no article, and may be the only fact."""
    return [
        token
        for at, token in enumerate(tokens)
        if token.text not in _ARTICLES
        or at == len(tokens) - 1
        or (token.raw == "A" and not (token.opens_sentence and len(tokens) - at > 3))
    ]


def _spelled_as_in(others: list[Token], tokens: list[Token]) -> list[Token]:
    """`colour` as `color`, `Rd` as `Road`, `José` as `Jose`, `drei` as `3`."""
    wanted = {token.text: token for token in _only_in(others, tokens)}
    own = {token.text for token in _only_in(tokens, others) if token.kind == "word"}
    has_numbers = any(token.kind == "number" for token in wanted.values())

    def respelled(token: Token) -> Token:
        spellings = list(in_full(token.raw))
        if token.raw[0].isupper():  # only in names: `año` is not `ano`
            spellings += unaccented(token.text)
        if has_numbers:
            spellings += foreign_numbers(token.text)
        return next((wanted[each] for each in spellings if each in wanted), token)

    return [respelled(token) if token.text in own and wanted else token for token in tokens]
