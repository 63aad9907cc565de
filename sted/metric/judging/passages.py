"""Cutting two texts down to the claims that the judge must read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from sted.metric.values.tokens import tokenize
from sted.metric.words import GRAMMAR, stem

# Not after an initial, a short capitalised word such as `Dr.`, or the day in `14. März`.
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<!\b[A-Z][a-z]{2}\.)(?<!\bvs\.)(?<!\b[ei]\.[ge]\.)"
    r"(?<!\b[ap]\.m\.)(?<!\b\d\.)(?<!\b[0-3]\d\.)\s(?=[^a-z])|(?<=[。！？।])"
)
_MOST_CHARACTERS = 500  # of a passage
_SHORT_PREMISE, _LONGEST_PREMISE = 200, 900  # characters
_MOST_NEAREST = 3
_MARGIN = 5000
_WORDS_BEFORE, _WORDS_AFTER = 8, 5  # of shared wording, kept around a difference


class Claim(NamedTuple):
    """A passage of one text, and what the other text has to support it.

    Attributes:
        premise: The nearest passages.
        wider: More of the other text, for when those fail; empty if there is no more.
    """

    hypothesis: str
    premise: str
    wider: str = ""


def without_shared_ends(left: str, right: str) -> tuple[str, str]:
    """Two long texts, less the start and end that they share beyond a wide margin."""
    start = max(Prefix.similarity(left, right) - _MARGIN, 0)
    end = max(Postfix.similarity(left[start + _MARGIN :], right[start + _MARGIN :]) - _MARGIN, 0)
    return left[start : len(left) - end], right[start : len(right) - end]


def differing_passages(left: str, right: str) -> tuple[list[str], list[str]]:
    """Each text's passages that the other does not hold too."""
    lefts, rights = _passages(left), _passages(right)
    return _without(lefts, rights), _without(rights, lefts)


def claims_of(text: str, other: str) -> list[Claim]:
    """What `text` says that `other` doesn't say in the same words; the likeliest to fail first."""
    own, theirs = differing_passages(text, other)
    evidence = {passage: _stems(passage) for passage in _passages(other)}
    known = frozenset().union(*evidence.values())
    own.sort(key=lambda passage: -len(_stems(passage) - known))
    return [_claim(hypothesis, evidence, theirs) for hypothesis in own]


def _claim(hypothesis: str, evidence: dict[str, frozenset[str]], unshared: list[str]) -> Claim:
    def joined(chosen: Sequence[str]) -> str:
        return " ".join(passage for passage in evidence if passage in chosen)

    stems = _stems(hypothesis)
    ranked = sorted(unshared or evidence, key=lambda passage: -len(evidence[passage] & stems))
    chosen = ranked[:] if unshared and len(joined(ranked)) <= _SHORT_PREMISE else ranked[:1]
    missing = stems.difference(*(evidence[passage] for passage in chosen))
    while missing and evidence and len(chosen) < _MOST_NEAREST:
        best = max([*ranked, *evidence], key=lambda passage: len(evidence[passage] & missing))
        if missing.isdisjoint(evidence[best]) or len(joined([*chosen, best])) > _LONGEST_PREMISE:
            break
        chosen.append(best)
        missing -= evidence[best]

    wider = chosen[:]
    for passage in ranked if unshared else ():
        if passage not in wider and sum(map(len, wider)) + len(passage) <= _LONGEST_PREMISE:
            wider.append(passage)
    if len(wider) > len(chosen):
        return Claim(hypothesis, joined(chosen), joined(wider))
    return Claim(*_near_the_difference(hypothesis, joined(chosen)))


def _near_the_difference(left: str, right: str) -> tuple[str, str]:
    """Long shared wording costs time, and hides a small change from the judge."""
    one, other = left.split(), right.split()
    start = Prefix.similarity(one, other)
    end = Postfix.similarity(one[start:], other[start:])
    start, end = max(start - _WORDS_BEFORE, 0), max(end - _WORDS_AFTER, 0)
    return " ".join(one[start : len(one) - end]), " ".join(other[start : len(other) - end])


def _passages(text: str) -> list[str]:
    """Sentences; one too long for a model is cut at a clause's end or, failing that, a space."""
    found = []
    for sentence in _SENTENCE_END.split(text):
        start = 0
        while len(sentence) - start > _MOST_CHARACTERS:
            window = sentence[start : start + _MOST_CHARACTERS]
            cuts = (window.rfind(mark, _MOST_CHARACTERS // 3) for mark in ("; ", ", ", " "))
            length = next((cut + 1 for cut in cuts if cut > 0), len(window))
            found.append(window[:length])
            start += length
        found.append(sentence[start:])
    stripped = (passage.strip().removeprefix("- ") for passage in found)
    return [passage for passage in stripped if passage]


def _without(parts: list[str], others: list[str]) -> list[str]:
    shared = {other.rstrip(".") for other in others}
    return [part for part in parts if part.rstrip(".") not in shared]


def _stems(passage: str) -> frozenset[str]:
    """Cut short, which does for the endings of other languages."""
    return frozenset(
        stem(token.text)[:6] if token.kind == "word" else token.text
        for token in tokenize(passage)
        if token.text not in GRAMMAR
    )
