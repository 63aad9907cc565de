"""Checks of two texts that need no model. They run first, since models overlook small edits."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sted.metric.decision import Decision, changed
from sted.metric.judging.contrasts import HEDGES, NEGATIONS, is_qualifier
from sted.metric.judging.overlap import Wording
from sted.metric.judging.tokens import Token
from sted.metric.words import FILLER, could_abbreviate, stem

_DETAIL_SIMILARITY = 0.1
_SMALL_EDIT_WORDS = 2
_SHORTEST_CONTENT_WORD = 4
_COORDINATORS = frozenset(["and", "or", "nor", "vs", "versus"])
_DIRECTIONS = frozenset("then before after than because caused causes".split())
_ENGLISH = frozenset(
    "of and is are was to for with that on by not has have from be it this".split()
)
_FOREIGN = frozenset(
    "el la los las del una por para con que es se y en de le les des du est et une pour avec dans "
    "au der die das und ist nicht mit für ein eine den dem im zu von wird wurde il di che è "
    "della não um uma foi os da em het een van niet och att är".split()
)


class Edit(NamedTuple):
    """The words with meaning that one text has and the other has in no inflection."""

    left: list[Token]
    right: list[Token]
    # Every token that the texts don't share, as written.
    unshared: str
    negations_differ: bool

    @property
    def is_small(self) -> bool:
        return max(len(self.left), len(self.right)) <= _SMALL_EDIT_WORDS

    @property
    def is_one_sided(self) -> bool:
        fewer, more = sorted((len(self.left), len(self.right)))
        return more > 2 * fewer + (fewer > 0)

    @property
    def is_thorough(self) -> bool:
        return not self.is_small and not self.is_one_sided


def check_figures(words: Wording) -> Decision | None:
    """A difference in numbers, units, dates, codes or symbols, if there is one."""
    if words.unit_clash:
        return changed(f"the units differ ({' / '.join(sorted(words.unit_clash))})")
    left, right = _figures(words.left_only, words.right), _figures(words.right_only, words.left)
    if left and right:
        return changed(f"the figures differ ({' / '.join(sorted((left[0].raw, right[0].raw)))})")
    # "One" and "two" are as often grammar as figures, and the judge can tell which.
    extra = [token for token in left or right if token.raw.lower() not in ("one", "two", "1")]
    if (
        extra
        and extra[0].kind == "name"
        and len(extra) < 3
        and (words.right_only if left else words.left_only)
    ):
        return None  # `CO2` may stand against `carbon dioxide`
    if extra:
        return Decision(_DETAIL_SIMILARITY, "detail", f"only one text gives {extra[0].raw}")
    return None


def check_swap(words: Wording) -> Decision | None:
    """Two parts that have traded places in otherwise equal texts, where that must matter."""
    if words.left_only or words.right_only:
        return None
    left, right = [token.text for token in words.left], [token.text for token in words.right]
    moved = [at for at, (a, b) in enumerate(zip(left, right, strict=True)) if a != b]
    if not moved:
        return None
    if len(left) == 2 and all(len(t.raw) == 3 and t.raw.isupper() for t in words.left):
        return changed("two codes have traded places")  # a route, or a pair of currencies
    start, end = moved[0], moved[-1] + 1
    span, other = left[start:end], right[start:end]
    for head in range(1, min(len(span), 5)):
        for tail in range(1, min(len(span) - head, 5)):
            between = span[head:-tail]
            if other == span[-tail:] + between + span[:head]:
                # Each where it stands second, since a sentence's first word has a capital anyway.
                ends = words.left[end - tail], words.right[end - head]
                sorts = {"name" if each.raw[0].isupper() else each.kind for each in ends}
                named = len(sorts) == 1 and "word" not in sorts
                directed = not _DIRECTIONS.isdisjoint(between)
                if _COORDINATORS.isdisjoint(between) and (named or directed):
                    shown = " / ".join(sorted(each.raw for each in ends))
                    return changed(f"two parts have traded places ({shown})")
    return None


def edit_of(words: Wording) -> Edit:
    sides = (words.left_only, words.right_only)
    negations = [sum(token.text in NEGATIONS for token in side) for side in sides]
    return Edit(
        _content(words.left_only, words.right),
        _content(words.right_only, words.left),
        " ".join(token.raw for side in sides for token in side),
        negations[0] != negations[1],
    )


def replaced_word(left: str, right: str) -> tuple[str, str] | None:
    """The one word in which two texts differ, if nothing shows them to be English."""
    one, other = (re.findall(r"\w+", text) for text in (left, right))
    if len(one) != len(other) or any(word.lower() in _ENGLISH | FILLER for word in one):
        return None
    differing = [sorted(pair, key=len) for pair in zip(one, other, strict=True) if len({*pair}) > 1]
    if len(differing) != 1:
        return None
    short, long = differing[0]
    is_word = len(short) >= _SHORTEST_CONTENT_WORD and (short + long).islower()
    return (short, long) if is_word and not could_abbreviate(short, long) else None


def names_differ(words: Wording, edit: Edit) -> bool:
    """Whether capitalised words stand against each other, and neither is a form of the other."""
    left, right = _names(words, edit)
    return bool(left and right) and not any(
        a[:4] == b[:4] or could_abbreviate(a, b) or could_abbreviate(b, a)
        for a in left
        for b in right
    )


def adds_a_name(words: Wording, edit: Edit) -> bool:
    """Whether one text alone names someone or something that the other doesn't."""
    left, right = _names(words, edit)
    return bool(left) != bool(right)


def is_slight_addition(words: Wording, edit: Edit) -> bool:
    """At most two plain words more, in a text ten times as long."""
    added = edit.left + edit.right
    return (
        not (edit.left and edit.right)
        and len(added) <= min(_SMALL_EDIT_WORDS, min(len(words.left), len(words.right)) // 10)
        and not any(_is_name(t) or is_qualifier(t.text) or t.text in HEDGES for t in added)
    )


def keeps_order(words: Wording) -> bool:
    """Whether the words that carry meaning come in one order in both texts."""
    left, right = ([stem(t.text) for t in side if t.text not in FILLER] for side in words[:2])
    return left == right


def looks_foreign(words: Wording) -> bool:
    """Whether the texts seem to be in a language other than English, by their small words."""
    tokens = [token for token in (*words.left, *words.right) if token.text.isalpha()]
    # A name says nothing of the language: `Los Angeles`, `José`.
    texts = [t.text for t in tokens if t.raw.islower() or (t.opens_sentence and len(tokens) > 8)]
    if all(len(text) == 1 for text in texts):
        return False  # an option's letter, or a variable
    foreign = sum(text in _FOREIGN or not text.replace("μ", "").isascii() for text in texts)
    return foreign > sum(text in _ENGLISH for text in texts) and foreign * 10 > len(tokens)


def _figures(tokens: Sequence[Token], others: Sequence[Token]) -> list[Token]:
    present = {token.text for token in others}
    return [token for token in tokens if token.kind != "word" and token.text not in present]


def _content(tokens: Sequence[Token], others: Sequence[Token]) -> list[Token]:
    stems = {stem(token.text) for token in others} if tokens else ()
    return [token for token in tokens if token.text not in FILLER and stem(token.text) not in stems]


def _names(words: Wording, edit: Edit) -> tuple[list[str], list[str]]:
    if any(
        all(t.raw[0].isupper() for t in side if len(t.raw) > 3) and len(side) > 3
        for side in words[:2]
    ):
        return [], []  # a headline capitalises every word
    left, right = ([t.text for t in side if _is_name(t)] for side in (edit.left, edit.right))
    return left, right


def _is_name(token: Token) -> bool:
    return any(map(str.isupper, token.raw[1:])) or (
        token.raw[0].isupper() and not token.opens_sentence
    )
