"""Whether two keys name the same field."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

import numpy as np

from sted.metric.decision import Decision, KeyQuestion, Support
from sted.metric.judging.contrasts import agree, are_opposed, is_qualifier
from sted.metric.judging.evidence import both_ways, cosines
from sted.metric.values.units import same_quantity
from sted.metric.words import (
    could_abbreviate,
    initials_length,
    is_latin,
    key_words,
    stem,
    unaccented,
)
from sted.models.embedders import Embedder
from sted.models.judge import Judge

RESTYLED = Decision(0.99, "renamed", "the same key in another style")
SYNONYM = Decision(0.97, "renamed", "a key of the same meaning")
UNRELATED = Decision(0.0, "changed", "a key of another meaning")

# Words that say how a field is stored, not which field it is.
_PACKAGING = frozenset("a an the of is has value val text str string list array info data".split())
_INTERCHANGEABLE = ({"at", "on"}, {"id", "no", "nr", "num", "number"})
_DIRECTED = frozenset(["to", "per", "from", "by", "over", "vs"])
_DATA_KEY = re.compile(r"[\W\d_]*|[A-Z]|\S*\d{3}\S*|\S+@\S+|\S*://\S*|[^a-z]*\d[^a-z]*")
# Cosine can't tell `city`/`location` from `min`/`max`. The judge can, once the keys are put into
# a sentence: synonyms entail each other, and look-alikes contradict. A shared word makes the judge
# lenient (`opened_at`, `reviewed_at`), so the other words are judged alone too, to a higher bar.
_PROBE = "The {} is 42."
_WEIGHT_OF_PROBE = 0.6
_HOPELESS_LOG_ODDS = -2.0
_SHARED_WORD_LOG_ODDS = 2.0
# The judge also leans to "the same" for words that it doesn't know (`iban`, `company`), so a
# cosine too low for one topic counts against it: doubly if a key is short enough for an acronym.
_ON_TOPIC_COSINE, _OFF_TOPIC_WEIGHT, _LONGEST_ACRONYM = 0.4, 10.0, 4
# One bar for each level of `Support`.
_LEAST_LOG_ODDS = (3.5, 2.0, 0.5, -1.5)
_LEAST_COSINE = (0.8, 0.6, 0.6, 0.6)


@lru_cache(maxsize=65_536)
def is_data(key: str) -> bool:
    """An id, date, address or option letter used as a key; it matches only itself."""
    return len(key) > 100 or bool(_DATA_KEY.fullmatch(key) and (key.isascii() or not key.isalpha()))


@lru_cache(maxsize=65_536)
def style_free(key: str) -> str:
    """A form that `userName`, `user_name` and `username` share."""
    if is_data(key):
        return key
    return "".join(f"<{word}>" if word.isdigit() else word for word in key_words(key))


@lru_cache(maxsize=65_536)
def compare_keys(left: str, right: str, support: Support) -> Decision | KeyQuestion:
    """Decide two keys by their words, or say what the models must be asked."""
    left, right = sorted((left, right))
    if is_data(left) or is_data(right):
        return UNRELATED
    first, second = key_words(left), key_words(right)
    one, other = _unshared(first, second)
    if not one and not other:
        shared = [stem(word) for word in first if word in second]
        reordered = shared != [stem(word) for word in second if word in first]
        return UNRELATED if reordered and _DIRECTED.intersection(first) else SYNONYM
    if any(word.isdigit() or not is_latin(word) for word in (*one, *other)):
        return KeyQuestion(left, right, support) if _only_letters(one, other) else UNRELATED
    if not one or not other:
        # `name` may become `product_name`, but `price` is not `max_price`.
        if any(is_qualifier(word) and word not in ("total", "in", "to") for word in one or other):
            return UNRELATED
        return SYNONYM if support else KeyQuestion(left, right, support)
    if are_opposed(one, other):
        return UNRELATED
    if support and len(one) == len(other) == 1 < len(first) == len(second) and agree(*one, *other):
        return SYNONYM
    if len(first) > 1 and len(second) > 1 and one == [first[-1]] and other == [second[-1]]:
        units = [word.upper() if len(word) == 3 else word for word in (*one, *other)]
        if False in (_same_unit(*one, *other), _same_unit(*units)):
            return UNRELATED
    if len(one) < len(first) and len(other) < len(second):
        # `home_address` and `work_address` hold the same kind of value, however distinctive.
        support = min(support, Support.PLAIN)
    return KeyQuestion(left, right, support)


def decide_keys(
    questions: Sequence[KeyQuestion], embedder: Embedder, judge: Judge | None
) -> list[Decision]:
    """Answer by the judge or else by cosine. The less the values prove, the higher the bar."""
    phrases = [(phrase(question.left), phrase(question.right)) for question in questions]
    model = judge or embedder
    readable = [at for at, pair in enumerate(phrases) if _reads_difference(model, *pair)]
    asked = [phrases[at] for at in readable]
    if judge:
        evidence = _log_odds(asked, judge, embedder)
        bars = _LEAST_LOG_ODDS
    else:
        # Of the words that differ: a shared word makes any two keys look alike.
        evidence = cosines([_differing_words(*pair) for pair in asked], embedder)
        bars = _LEAST_COSINE
    decisions = [UNRELATED] * len(questions)
    for at, amount in zip(readable, evidence, strict=True):
        if amount >= bars[questions[at].support]:
            decisions[at] = SYNONYM
    return decisions


def phrase(key: str) -> str:
    return " ".join(key_words(key))


def _unshared(left: Sequence[str], right: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each key's words that the other lacks in any spelling."""
    one, other = (
        [word for word in words if word not in _PACKAGING] or list(words) for words in (left, right)
    )
    for _ in range(2):
        for word in list(one):
            if twin := next((each for each in other if _same_word(word, each)), None):
                one.remove(word)
                other.remove(twin)
        for word in list(one):
            for at in range(len(right)):
                spelled = right[at : at + initials_length(word, right[at:])]
                if (
                    word in one
                    and not is_qualifier(word)
                    and any(each in other for each in spelled)
                ):
                    one.remove(word)
                    other = [each for each in other if each not in spelled]
        one, other, left, right = other, one, right, left
    return one, other


def _same_word(left: str, right: str) -> bool:
    if _singular(left) == _singular(right) or right in unaccented(left):
        return True
    if any(left in group and right in group for group in _INTERCHANGEABLE):
        return True
    if is_qualifier(left) and is_qualifier(right):
        return agree(left, right) and (stem(left) == stem(right) or right.startswith(left))
    # Whole words such as `cost` and `count` are often the start of longer ones, so stay short.
    vowels = sum(letter in "aeiou" for letter in left[1:])
    if not could_abbreviate(left, right) or len(left) < 2 or len(left) > 4:
        return False
    return vowels == 0 or (right.startswith(left) and len(left) > 2 and len(right) > len(left) + 2)


def _singular(word: str) -> str:
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")


def _same_unit(left: str, right: str) -> bool | None:
    return same_quantity(Decimal(1), left, Decimal(1), right)


def _only_letters(*sides: list[str]) -> bool:
    return not any(word.isdigit() for side in sides for word in side)


def _reads_difference(model: Judge | Embedder, left: str, right: str) -> bool:
    return (
        model.reads(left)
        and model.reads(right)
        and (is_latin(left + right) or not model.english_only)
    )


def _log_odds(pairs: list[tuple[str, str]], judge: Judge, embedder: Embedder) -> np.ndarray:
    """The judge's evidence that two keys mean the same."""
    odds = both_ways([(_PROBE.format(left), _PROBE.format(right)) for left, right in pairs], judge)
    off_topic = _OFF_TOPIC_WEIGHT * np.maximum(_ON_TOPIC_COSINE - cosines(pairs, embedder), 0)
    off_topic *= [2 if min(map(len, pair)) <= _LONGEST_ACRONYM else 1 for pair in pairs]
    hopeful = np.flatnonzero(odds - off_topic > _HOPELESS_LOG_ODDS).tolist()
    cores = [_differing_words(*pairs[at]) for at in hopeful]
    for at, core, alone in zip(hopeful, cores, both_ways(cores, judge), strict=True):
        odds[at] = _WEIGHT_OF_PROBE * odds[at] + (1 - _WEIGHT_OF_PROBE) * alone
        if set(pairs[at][0].split()) - _PACKAGING - set(core[0].split()):
            odds[at] -= _SHARED_WORD_LOG_ODDS
    return odds - off_topic


def _differing_words(left: str, right: str) -> tuple[str, str]:
    """What each phrase has alone; both whole if one holds all of the other."""
    one, other = _unshared(left.split(), right.split())
    return (" ".join(one), " ".join(other)) if one and other else (left, right)
