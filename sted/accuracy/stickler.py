"""How stickler-eval 1.0.0 picks a field's comparator, and scores and counts an alignment."""

import math
import re
from typing import NamedTuple

from sted.accuracy import comparators
from sted.accuracy.leaves import EMPTY, RIGHT, WRONG, leaf_score, total
from sted.metric.align.match import Match
from sted.metric.align.tree import Node
from sted.metric.declared.plan import Judging
from sted.report.schema.accuracy import Counts

MATCH_THRESHOLD = 0.7
_LEAST_ROW_SCORE = 0.01

LEVENSHTEIN = comparators.LevenshteinComparator()
_EXACT = Judging(comparators.ExactComparator(), 1.0)
_EQUAL_NUMBER = Judging(comparators.NumericComparator(), 1.0)
_NEAR_NUMBER = Judging(comparators.NumericComparator(relative_tolerance=0.001), 0.95)
_SAME_DAY = Judging(comparators.DateComparator(), 0.95)
_PHONE = Judging(comparators.PhoneComparator(), 1.0)
_ANY_CASE = Judging(comparators.ExactComparator(case_sensitive=False), 1.0)
_NAME = Judging(LEVENSHTEIN, 0.85)
_ADDRESS = Judging(comparators.FuzzyComparator("token_sort_ratio"), 0.8)
_PROSE = Judging(comparators.FuzzyComparator("token_set_ratio"), 0.6, clips=False)
_ANLS = comparators.ANLSStarComparator()

_BY_TYPE = {
    "int": _EQUAL_NUMBER,
    "Decimal": _EQUAL_NUMBER,
    "float": _NEAR_NUMBER,
    "date": _SAME_DAY,
    "datetime": Judging(comparators.DateComparator(tolerance=1 / (24 * 60)), 0.95),
    "str": Judging(LEVENSHTEIN, 0.7),
}
_TEXT, _NUMBER, _DATE = ("str",), ("int", "float", "Decimal"), ("date", "datetime")
# The words of a field's name, the types that they apply to, the comparator and the hinted weight.
_BY_NAME = (
    ("phone", _TEXT, _PHONE, 1.5),
    ("zip postal postcode", _TEXT, _EXACT, 1.5),
    ("id uuid guid sku code ref isbn ssn", _TEXT + _NUMBER, _EXACT, 3.0),
    ("email url uri", _TEXT, _ANY_CASE, 1.5),
    ("amount price total subtotal cost balance fee tax salary revenue", _NUMBER, _NEAR_NUMBER, 2.5),
    ("quantity qty count units", _NUMBER, _EQUAL_NUMBER, 1.2),
    ("date dob expiry expires created updated issued due birthdate", _DATE, _SAME_DAY, 1.5),
    ("name customer vendor company contact author recipient", _TEXT, _NAME, 1.5),
    ("address addr street city location", _TEXT, _ADDRESS, 1.5),
    ("description desc summary note comment remarks memo body text", _TEXT, _PROSE, 0.3),
)
_TOKEN_BREAK = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)")


def by_type(kind: str, match_threshold: float) -> Judging:
    if kind == "dict":
        return Judging(_ANLS, match_threshold, clips=False)
    return _BY_TYPE.get(kind, _EXACT)


def by_name(name: str, kind: str) -> tuple[Judging, float] | None:
    """The comparator and weight of the first row that shares a word with the name, if it fits."""
    tokens = {
        token.lower().removesuffix(ending)
        for token in _TOKEN_BREAK.split(name)
        for ending in ("", "s", "es")
    }
    for words, kinds, judging, weight in _BY_NAME:
        if tokens.intersection(words.split()):
            return (judging, weight) if kind in kinds else None
    return None


class Headline(NamedTuple):
    """A field, or a whole document.

    Attributes:
        raw: Its similarity before clipping; None where it is absent on both sides.
        undeclared: How many predicted keys within it the model does not have.
    """

    counts: Counts
    score: float
    raw: float | None
    weight: float = 1.0
    undeclared: int = 0


def headline(reference: Node, match: Match | None) -> tuple[Headline, dict[str, Headline]]:
    """The document's scores and each top-level field's; no match is an unreadable prediction."""
    left = match.left if match else reference
    if left.type != "object" or (match and match.decision and left.rule.comparator):
        return (_paired(match) if match else _one_sided(left, None)), {}
    if match is None or (match.decision and match.decision.kind):
        members = zip(left.keys, left.children, strict=True)
        fields = {key: _one_sided(child, None) for key, child in members}
        return Headline(total(each.counts for each in fields.values()), 0.0, 0.0), fields
    fields, undeclared = _fields(match)
    counts = total([*(each.counts for each in fields.values()), Counts(invented=undeclared)])
    return Headline(counts, *_means(fields)), fields


def _fields(match: Match) -> tuple[dict[str, Headline], int]:
    left, right = match.left, match.right
    fields, undeclared = {}, 0
    for i, _, below, _ in match.all_links:
        fields[left.keys[i]] = _paired(below) if below else _identical(left.children[i])
    for i in match.left_only:
        fields[left.keys[i]] = _one_sided(left.children[i], None)
    for j in match.right_only:
        if right.children[j].rule.threshold is None:
            undeclared += 1
        else:
            fields[right.keys[j]] = _one_sided(None, right.children[j])
    return fields, undeclared + sum(each.undeclared for each in fields.values())


def _means(fields: dict[str, Headline]) -> tuple[float, float]:
    """The overall score, which counts absent fields as right, and the raw one, which skips them."""
    scores = [(each.weight, each.score) for each in fields.values()]
    raws = [(each.weight, each.raw) for each in fields.values() if each.raw is not None]
    return _mean(scores), _mean(raws)


def _mean(weighted: list[tuple[float, float]]) -> float:
    whole = math.fsum(weight for weight, _ in weighted)
    return math.fsum(weight * value for weight, value in weighted) / whole if whole else 1.0


def _paired(match: Match) -> Headline:
    left, right, weight = match.left, match.right, match.left.rule.weight
    if _is_absent(left) or _is_absent(right):
        return _one_sided(left, right)
    if match.decision:
        counts, score = WRONG if match.decision.matters else RIGHT, leaf_score(left, match.decision)
        return Headline(counts, score, match.decision.similarity, weight)
    if left.type == "array":
        return _list(match)
    fields, undeclared = _fields(match)
    overall, raw = _means(fields)
    return Headline(_verdict(left, raw), raw, overall, weight, undeclared)


def _list(match: Match) -> Headline:
    items = []
    for i, _, below, _ in match.all_links:
        if below and not below.decision and below.left.type == "object":
            overall, raw = _means(_fields(below)[0])
            overall = overall if overall >= _LEAST_ROW_SCORE else 0.0
            items.append(Headline(_verdict(below.left, raw), overall, overall))
        else:
            items.append(_paired(below) if below else _identical(match.left.children[i]))
    spare = Counts(missed=len(match.left_only), invented=len(match.right_only))
    size = len(items) + max(spare) or 1
    return Headline(
        total([spare, *(item.counts for item in items)]),
        math.fsum(item.score for item in items) / size,
        math.fsum(1.0 if item.raw is None else item.raw for item in items) / size,
        match.left.rule.weight,
    )


def _verdict(node: Node, raw: float) -> Counts:
    threshold = MATCH_THRESHOLD if node.rule.threshold is None else node.rule.threshold
    return RIGHT if raw >= threshold else WRONG


def _identical(node: Node) -> Headline:
    if _is_absent(node):
        return _one_sided(node, node)
    return Headline(Counts(right=_elements(node)), 1.0, 1.0, node.rule.weight)


def _one_sided(left: Node | None, right: Node | None) -> Headline:
    node = left or right
    assert node is not None
    if left and not _is_absent(left):
        return Headline(Counts(missed=_elements(left)), 0.0, 0.0, node.rule.weight)
    if right and not _is_absent(right):
        return Headline(Counts(invented=_elements(right)), 0.0, 0.0, node.rule.weight)
    return Headline(EMPTY, 1.0, None, node.rule.weight)


def _elements(node: Node) -> int:
    return len(node.children) if node.type == "array" and not node.rule.comparator else 1


def _is_absent(node: Node) -> bool:
    """Narrower than empty: to Stickler, a space or an object of nulls is a value."""
    if node.is_leaf:
        return node.value is None or node.value == ""
    return node.is_optional or not node.children
