"""What the words alone show about how two texts differ."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from sted.metric.decision import Decision, changed, reformatted
from sted.metric.judging.contrasts import HEDGES, NEGATIONS, are_opposed, is_qualifier
from sted.metric.judging.overlap import Wording, wording
from sted.metric.judging.passages import without_shared_ends
from sted.metric.judging.weighing import Signs
from sted.metric.memo import for_short_texts
from sted.metric.values.tokens import Token, tokenize
from sted.metric.words import GRAMMAR, could_abbreviate, initials_length, stem

_LABEL_WORDS = 3
_SMALL_EDIT_WORDS = 2
_NEIGHBOURS = 2
_LONGEST_ABBREVIATION = 4
_COORDINATORS = frozenset(["and", "or", "nor", "vs", "versus"])
_MOST_PAIRS_TRIED = 10_000
# The `[5]` that ends a sentence is neither a figure nor a part of the claim.
_CITATION = re.compile(r"(?<=\S[.!?])(?:\[[\w ]{1,20}\])+|(?<=[a-z]{4})(?:\[\d\d?\])+(?=\.(?: |$))")
# It may be no article, or one that matters: `vitamin a`, `An Nguyen`, `a few`.
_INNER_A = re.compile(r"(?<=\w )an?\b|\bAn? (?=[A-Z])")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_OTHER_SOURCES = Decision(0.4, "changed", "they cite other sources", sure=False, compatible=True)
_TURNS = {
    "traded": "two parts have traded places",
    "other_names": "they give other names",
    "negation": "one text has a negation that the other lacks",
    "opposites": "they have words of opposite meaning",
    "hedge": "one text has a condition or hedge that the other lacks",
}


class Edit(NamedTuple):
    """Two texts, and the tokens with meaning that each has and the other has in no inflection."""

    left_text: str
    right_text: str
    words: Wording
    left: list[Token]
    right: list[Token]
    signs: Signs

    @property
    def is_label(self) -> bool:
        return max(len(self.words.left), len(self.words.right)) <= _LABEL_WORDS

    @property
    def unshared(self) -> str:
        """Every token that the texts don't share, as written."""
        return " ".join(token.raw for token in self.words.left_only + self.words.right_only)

    @property
    def is_small(self) -> bool:
        """The texts are the same but for a few words, so those words are the difference."""
        return max(len(self.words.left_only), len(self.words.right_only)) <= _LABEL_WORDS

    @property
    def turn(self) -> str | None:
        """What in the words turns the meaning, if anything does."""
        return next((reason for name, reason in _TURNS.items() if self.signs[name]), None)

    @property
    def only_adds(self) -> bool:
        """One text has more words of its own, and none seems to replace or turn another."""
        fewer, more = sorted((len(self.left), len(self.right)))
        if fewer and (self.is_label or more < fewer + _SMALL_EDIT_WORDS):
            return False
        # `extra large` is not `large` with a detail.
        narrows = self.is_small and any(is_qualifier(t.text) for t in self.left + self.right)
        return more > fewer and not (self.turn or narrows)

    @property
    def objection(self) -> str | None:
        """A difference of a kind to which the judge is blind, if there is one."""
        if all(any(re.search(r"\d", t.raw) for t in side) for side in (self.left, self.right)):
            return "the figures differ"
        # From a bare word or figure, the judge infers nearly anything that contains it.
        kept = min(len(self.words.left), len(self.words.right))
        if len(self.left + self.right) > max(kept, _SMALL_EDIT_WORDS) and self.keeps_one_whole:
            return "one text is only a small part of the other"
        if not self.is_small:
            return None
        if self.signs["opposites"]:
            return _TURNS["opposites"]
        if self.signs["traded"] and not self.unshared:
            return _TURNS["traded"]
        # A label's capitals may be a matter of style.
        if self.signs["telling_edit"] and not (self.is_label and self.signs["other_names"]):
            return self.turn or "one text has a word that narrows its meaning"
        return None

    @property
    def keeps_one_whole(self) -> bool:
        """One text's words all stand in the other, in their order."""
        short, long = sorted((self.words.left, self.words.right), key=len)
        rest = (token.text for token in long)
        return all(token.text in rest for token in short)

    @property
    def seems_to_conflict(self) -> bool:
        """A field holds one label, and a sentence has one word in each place."""
        turns = ("traded", "opposites", "negation")
        return self.is_small and bool((self.left and self.right) or any(map(self.signs.get, turns)))


@for_short_texts
def edit_of(left_text: str, right_text: str) -> Edit | Decision:
    """The edit between two normalized texts, or a decision where their words leave no doubt."""
    texts = without_shared_ends(left_text, right_text)
    left_text, right_text = (_CITATION.sub("", text) for text in texts)
    words = wording(left_text, right_text)
    if words.same_tokens and _CITATION.findall(texts[0]) != _CITATION.findall(texts[1]):
        return _OTHER_SOURCES
    if words.same_tokens and _respelled(left_text, right_text):
        return reformatted("the same words, but for articles or a usual spelling")
    if words.unit_clash:
        return changed(f"the units differ ({' / '.join(sorted(words.unit_clash))})")
    if clash := _clashing_figures(words):
        return changed(f"the figures differ ({' / '.join(sorted(clash))})")
    left, right = _content(words.left_only, words.right), _content(words.right_only, words.left)
    shortened = _shortenings(left, words.right, right) | _shortenings(right, words.left, left)
    left, right = ([t for t in side if t.text not in shortened] for side in (left, right))
    signs = _signs(words, left, right) | {"shortening": float(bool(shortened) and not left + right)}
    return Edit(left_text, right_text, words, left, right, signs)


def _signs(words: Wording, left: list[Token], right: list[Token]) -> Signs:
    own = [[token.text for token in side] for side in (words.left_only, words.right_only)]
    negations = [sum(word in NEGATIONS for word in side) for side in own]
    hedged = [not HEDGES.isdisjoint(side) for side in own]
    named = _names(words)
    names = [not named.isdisjoint(side) for side in (left, right)]
    fewer, more = sorted((len(left), len(right)))
    is_small = more <= _SMALL_EDIT_WORDS
    signs: dict[str, float] = {
        "negation": negations[0] != negations[1],
        "hedge": hedged[0] != hedged[1],
        "opposites": _has_opposites(words),
        "added_name": names[0] != names[1],
        "other_names": all(names),
        "figure": any(map(_is_figure, left + right)),
        "traded": is_small and _have_traded(words),
        "replaced_words": math.log1p(fewer),
    }
    # In a thorough rewording a telling word may have a counterpart anywhere. In a small edit it
    # is the whole of the difference, and just what the judge overlooks.
    narrows = signs["figure"] or signs["hedge"] or any(is_qualifier(t.text) for t in left + right)
    telling = signs["opposites"] or signs["other_names"] or (narrows and not fewer)
    signs["telling_edit"] = (is_small and telling) or (signs["figure"] and not fewer)
    signs["slight_addition"] = (
        is_small
        and more
        and not (fewer or telling or any(names) or signs["traded"] or signs["negation"])
    )
    return {name: float(value) for name, value in signs.items()}


def _has_opposites(words: Wording) -> bool:
    """Words that exclude each other and speak of one thing, as a shared neighbour shows."""
    sides = []
    for tokens, own in ((words.left, words.left_only), (words.right, words.right_only)):
        texts, wanted = ["", *(token.text for token in tokens), ""], {token.text for token in own}
        beside = defaultdict(set)
        for at, text in enumerate(texts):
            if text in wanted:
                for near in texts[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]:
                    if near != text and near not in GRAMMAR:
                        beside[stem(near)].add(text)
        sides.append(beside)
    left, right = sides
    return any(are_opposed(left[near], right[near]) for near in left.keys() & right.keys())


def _respelled(left: str, right: str) -> bool:
    """Whether texts with the same tokens differ only in what `wording` rightly sets aside."""
    if len(_INNER_A.findall(left)) != len(_INNER_A.findall(right)):
        return False
    # If the tokens were equal to begin with, the texts differ in what tokens don't show.
    return [token.text for token in tokenize(left)] != [token.text for token in tokenize(right)]


def _clashing_figures(words: Wording) -> tuple[str, str] | None:
    """Two figures in one place, between the same words, that the other text has nowhere."""
    slots = []
    for tokens, others in ((words.left, words.right), (words.right, words.left)):
        present = {token.text for token in others}
        texts = ["", *(token.text for token in tokens), ""]
        slots.append(
            {
                (texts[at], token.kind, texts[at + 2]): token.raw
                for at, token in enumerate(tokens)
                if token.kind != "word" and token.text not in present
            }
        )
    return next(((raw, slots[1][slot]) for slot, raw in slots[0].items() if slot in slots[1]), None)


def _content(tokens: Sequence[Token], others: Sequence[Token]) -> list[Token]:
    stems = {stem(token.text) for token in others} if tokens else ()
    return [
        token for token in tokens if token.text not in GRAMMAR and stem(token.text) not in stems
    ]


def _shortenings(own: list[Token], others: list[Token], their_own: list[Token]) -> set[str]:
    """The words on both sides of a likely abbreviation: `NYC`, `Intl.`. It is only a guess."""
    if len(own) * len(others) > _MOST_PAIRS_TRIED:
        return set()
    found, texts = set(), [token.text for token in others]
    for token in own:
        if (letters := token.raw.removesuffix("s")).isupper():
            for at in range(len(texts)):
                spelled = texts[at : at + initials_length(letters.lower(), texts[at : at + 12])]
                if any(full.text in spelled for full in their_own):
                    found |= {token.text, *spelled}
        if token.raw[0].isupper() and token.dotted and len(token.raw) <= _LONGEST_ABBREVIATION:
            for full in their_own:
                if could_abbreviate(token.text, full.text):
                    found |= {token.text, full.text}
    return found


def _have_traded(words: Wording) -> bool:
    """Whether two parts have taken each other's place, other than in a list or a passive."""
    left, right = _parts(words.left), _parts(words.right)
    if left != right and sorted(left) == sorted(right) and _UNSPACED.search("".join(left)):
        return True  # without spaces, there is no telling where a name ends
    if ("by" in left) != ("by" in right):
        return False
    once = Counter(left) + Counter(right)
    here, there = ({part: at for at, part in enumerate(side)} for side in (left, right))
    movable = [p for p in here if p in there and once[p] == 2 and p and p not in GRAMMAR]
    # What stands, on the right, after and before each part.
    heirs = {(step, right[there[p] + step]): p for p in movable for step in (-1, 1)}

    def successors(part: str) -> set[str | None]:
        return {heirs.get((step, left[here[part] + step])) for step in (-1, 1)}

    for one in movable:
        for other in successors(one):
            if other and here[other] > here[one] + 1 and there[other] < there[one]:
                between = left[here[one] + 1 : here[other]]
                listed = len(between) <= 2 and not _COORDINATORS.isdisjoint(between)
                if one in successors(other) and not listed:
                    return True
    return False


def _parts(tokens: list[Token]) -> list[str]:
    """The words, with each name as one part and an empty part at each end."""
    parts = [""]
    for is_named, run in groupby(tokens, lambda t: t.kind != "word" or t.raw[0].isupper()):
        texts = [token.text for token in run]
        parts += [" ".join(texts)] if is_named else texts
    return [*parts, ""]


def _names(words: Wording) -> set[Token]:
    """A capital shows a name, unless it only opens a sentence or the text is a headline."""
    sides = words.left, words.right
    if any(
        len(side) > _LABEL_WORDS and all(t.raw[0].isupper() for t in side if len(t.raw) > 3)
        for side in sides
    ):
        return set()
    return {
        token
        for side in sides
        for token, following in zip_longest(side, side[1:])
        if token.kind == "word"
        and not token.raw.islower()
        and token.raw.lower() != token.raw.upper()
        and (
            not (token.opens_sentence and token.raw.istitle())
            or (following and following.raw.istitle())
        )
    }


def _is_figure(token: Token) -> bool:
    """`One` and `two` are as often grammar as figures."""
    return token.kind != "word" and token.raw.lower() not in ("one", "two")
