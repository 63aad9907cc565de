"""What two texts don't share, once different spellings of one thing are set aside."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from sted.metric.judging.measures import Respelling, unify_measures
from sted.metric.judging.tokens import Token, tokenize
from sted.metric.values.numbers import foreign_numbers
from sted.metric.values.standards import same_by_standard
from sted.metric.words import could_abbreviate, initials_length, surely_abbreviates, unaccented

_ARTICLES = ("the", "a", "an")
_MOST_PAIRS_TRIED = 2500
_MOST_PLACES_TRIED = 100_000
_BRITISH = re.compile(r"(?<=\w{3})(?:our|(?<=\w{4})is(?=e|ing|ation)|(?<=t)re(?=s?$)|ogue$|ence$)")
_AMERICAN = {"our": "or", "is": "iz", "re": "er", "ogue": "og", "ence": "ense"}
_SHORT_FORMS = {"N": "north", "S": "south", "E": "east", "W": "west"} | {
    name[:3].title(): name
    for name in "monday tuesday wednesday thursday friday saturday sunday january february march "
    "april june july august september october november december".split()
}

Words = dict[str, Token]  # those of one side only, by their text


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


@lru_cache(maxsize=16_384)
def wording(left_text: str, right_text: str) -> Wording:
    """Set two normalized texts side by side."""
    left, right = list(tokenize(left_text)), list(tokenize(right_text))
    equal, clash = unify_measures(left, right)
    left, right = _without_articles(left), _without_articles(right)
    _drop_definitions(left)
    _drop_definitions(right)
    for _ in range(2):
        unshared = _unshared_words(left, right)
        for unify in (_unify_spellings, _unify_compounds, _unify_initials, _unify_abbreviations):
            if not unshared:
                break
            before = left + right
            unify(left, right, unshared)
            if left + right != before:
                unshared = _unshared_words(left, right)
        left, right = right, left
    return Wording(left, right, only_in(left, right), only_in(right, left), clash, equal)


def only_in(tokens: Sequence[Token], others: Sequence[Token]) -> list[Token]:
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


def _without_articles(tokens: Sequence[Token]) -> list[Token]:
    """The `A` of `vitamin A` and `A minor` is no article, and may be the only fact."""
    return [
        token
        for at, token in enumerate(tokens)
        if token.text not in _ARTICLES
        or at == len(tokens) - 1
        or (token.raw == "A" and not (token.opens_sentence and len(tokens) - at > 3))
    ]


def _unshared_words(tokens: list[Token], others: list[Token]) -> Words:
    return {token.text: token for token in only_in(tokens, others) if token.kind == "word"}


def _unify_spellings(tokens: list[Token], others: list[Token], unshared: Words) -> None:
    """`colour` and `color`, `W` and `West`, `José` and `Jose`, `drei` and `3`."""
    wanted = {token.text: token for token in only_in(others, tokens)}
    has_numbers = any(token.kind == "number" for token in wanted.values())
    for at, token in enumerate(tokens):
        if token.text not in unshared:
            continue
        spellings = [_american(token.text), _SHORT_FORMS.get(token.raw)]
        if token.raw[0].isupper():  # only in names: `año` is not `ano`
            spellings += unaccented(token.text)
        if has_numbers:
            spellings += foreign_numbers(token.text)
        tokens[at] = next((wanted[each] for each in spellings if each in wanted), token)


@lru_cache(maxsize=65_536)
def _american(word: str) -> str:
    return _BRITISH.sub(lambda match: _AMERICAN[match[0]], word)


def _unify_compounds(joined: list[Token], split: list[Token], wanted: Words) -> None:
    """`e-mail` and `email`."""
    for at in reversed(range(len(split) - 1)):
        parts = split[at : at + 2]
        if len(parts) == 2 and (whole := wanted.get(parts[0].text + parts[1].text)):
            split[at : at + 2] = [whole]


def _drop_definitions(tokens: list[Token]) -> None:
    """The `(LDM)` after `latent diffusion model` says nothing new."""
    for at in reversed(range(2, len(tokens))):
        acronym = tokens[at].raw.removesuffix("s")
        if acronym.isupper() and 2 <= len(acronym) <= min(at, 8):
            before = _texts(tokens[at - len(acronym) : at])
            if initials_length(acronym.lower(), before) == len(acronym):
                del tokens[at]


def _unify_initials(short: list[Token], long: list[Token], shorts: Words) -> None:
    """`NYC` and `New York City`; `USA` and `United States`."""
    for word, token in shorts.items() if len(shorts) * len(long) <= _MOST_PLACES_TRIED else ():
        acronym = token.raw.removesuffix("s")
        is_no_word = acronym.isupper() or re.fullmatch("[^aeiouy]{3,}", acronym)  # `bpm`
        if not (is_no_word and 2 <= len(acronym) <= 8):
            continue
        words = _texts(long)
        for at in range(len(long)):
            length = initials_length(word[: len(acronym)], words[at : at + 12])
            if length := length or _standard_name_length(acronym, long[at : at + 3]):
                long[at : at + length] = [token]
                break


def _standard_name_length(code: str, tokens: list[Token]) -> int:
    """How many of `tokens`, from the first, are the name of the country or state `code`."""
    names = [token.raw for token in takewhile(lambda token: token.raw.istitle(), tokens)]
    counts = range(len(names) if len(code) < 4 and code.isupper() else 0, 0, -1)
    return next((n for n in counts if same_by_standard(code, " ".join(names[:n]))), 0)


def _unify_abbreviations(short: list[Token], long: list[Token], shorts: Words) -> None:
    """`Rd` or `N.` in the place of `Road` or `North`, beside a word that the texts share."""
    longs = _unshared_words(long, short)
    if len(shorts) * len(longs) > _MOST_PAIRS_TRIED or len(short) < 2:
        return
    for at, token in enumerate(short):
        if token.text not in shorts:
            continue
        # A full stop at the end of a text may only close the sentence.
        marked = token.dotted and (
            at < len(short) - 1 or (token.raw.istitle() and len(token.raw) < 5)
        )
        mid_sentence = at < len(short) - 1 and not short[at + 1].raw[0].isupper()
        for word, full in longs.items():
            if word[0] != token.text[0]:
                continue
            shortened = (len(token.text) < 6 and could_abbreviate(token.text, word)) or (
                mid_sentence and word.startswith(token.text)
            )
            street = token.text.endswith("str") and word == f"{token.text}asse"  # `Hauptstr.`
            if surely_abbreviates(token.text, word) or (marked and shortened) or street:
                short[at] = full
                break
