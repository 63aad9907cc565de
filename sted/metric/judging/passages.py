"""Cutting two texts down to the passages in which they differ."""

import re
from collections import Counter

from rapidfuzz.distance import Postfix, Prefix

from sted.metric.judging.tokens import tokenize
from sted.metric.memo import for_short_texts

# Not after an initial or a short capitalised word such as `Dr.` or `St.`
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<!\b[A-Z][a-z]{2}\.)(?<!\bvs\.)(?<!\b[ei]\.[ge]\.)"
    r"(?<!\b[ap]\.m\.)\s(?=[^a-z])|(?<=[。！？])"
)
_MOST_WORDS = 60
_MOST_CHARACTERS = 500
_CONTEXT = 5000


def without_shared_ends(left: str, right: str) -> tuple[str, str]:
    """Two long texts, less the start and end that they share beyond a wide margin."""
    start = max(Prefix.similarity(left, right) - _CONTEXT, 0)
    end = max(Postfix.similarity(left[start + _CONTEXT :], right[start + _CONTEXT :]) - _CONTEXT, 0)
    return left[start : len(left) - end], right[start : len(right) - end]


@for_short_texts
def differing_passages(left: str, right: str) -> tuple[list[str], list[str]]:
    """Each text's passages that the other does not hold too."""
    lefts, rights = passages(left), passages(right)
    return _without(lefts, rights), _without(rights, lefts)


def passages(text: str) -> list[str]:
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
    return [passage.strip() for passage in found if passage.strip()]


def fits_one_reading(parts: list[str]) -> bool:
    """Whether the judge can take these passages together as one premise."""
    return len(parts) == 1 or sum(len(part.split()) for part in parts) <= 2 * _MOST_WORDS


def _without(parts: list[str], others: list[str]) -> list[str]:
    available = Counter(map(_form, others))
    return [part for part in parts if not available[_form(part)]]


def _form(passage: str) -> tuple[str, ...]:
    return tuple(token.text for token in tokenize(passage))
