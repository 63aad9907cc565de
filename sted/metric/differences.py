"""Reading the differences off an alignment."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from sted.metric.align.match import Match
from sted.metric.align.tree import Node
from sted.metric.decision import KINDS_THAT_MATTER, Decision, Kind
from sted.metric.formulas import Scores
from sted.metric.judging.keys import is_data
from sted.metric.rules import escape
from sted.metric.values.leaves import normal_form
from sted.metric.words import key_words
from sted.plain import printable

Side = Literal["left", "right"]
Verdict = Literal["identical", "equivalent", "changed", "broken"]

_MISSING = Decision(0.0, "missing", "only in the first")
_ADDED = Decision(0.0, "added", "only in the second")
_MOVED = Decision(0.0, "moved", "at another position, where order counts")
_REORDERED = Decision(1.0, "reordered", "the same items in another order")
_RESHAPED = Decision(0.0, "broken", "its values are at another depth: flattened or nested")


@dataclass(frozen=True, kw_only=True)
class Difference:
    """One place where two values differ.

    Attributes:
        path: A JSON Pointer in left; for what only right has, to the container that lacks it.
        right_path: The same in right.
        left, right: The two values; for `renamed`, the two keys.
        absent: The side that has nothing here, if one hasn't; its value is then None.
        similarity: Of this field, from 0 to 1.
        matters: False where the facts are the same.
        sure: False where `matters` is in doubt.
        probability: The judge's chance that two texts state the same facts, where it read them.
    """

    path: str
    right_path: str
    kind: Kind
    left: Any
    right: Any
    absent: Side | None
    similarity: float
    matters: bool
    reason: str
    sure: bool = True
    probability: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "left": printable(self.left), "right": printable(self.right)}


class Place(NamedTuple):
    """Where two aligned nodes are. Pointers are spelled only when asked for, as few ever are.

    Attributes:
        field: The pattern that names their field.
        above: The place of the containers in `match`, whose children they are.
        indices: Among those children, in left and in right; None on a side that has none.
    """

    field: str = ""
    above: "Place | None" = None
    match: Match | None = None
    indices: tuple[int | None, int | None] = (None, None)

    def step(self, match: Match, left: int | None, right: int | None) -> "Place":
        """The place of a child, given by its index on either side or both."""
        one = None if left is None else field_name(match.left, left)
        other = None if right is None else field_name(match.right, right)
        name = other if one is None else one if other is None else min(one, other)
        return Place(f"{self.field}/{name}", self, match, (left, right))

    def pointer(self, side: Literal[0, 1]) -> str:
        """A JSON Pointer in left (0) or right (1)."""
        if not (self.above and self.match):
            return ""
        at = self.indices[side]
        tokens = () if at is None else self.match[side].place(at)
        return "/".join([self.above.pointer(side), *map(escape, tokens)])

    def record(self) -> str | None:
        """The pointer in left to the nearest array item; None if that has no partner."""
        if not (self.above and self.match):
            return ""
        if self.match.left.type == "object":
            return self.above.record()
        return None if None in self.indices else self.pointer(0)


class Finding(NamedTuple):
    """A difference while its values are still nodes."""

    place: Place
    decision: Decision
    left: Node | str | None
    right: Node | str | None
    is_flipped: bool = False

    def flipped(self) -> "Finding":
        """The same finding, had the two sides been given the other way round."""
        decision = self.decision
        if opposite := {"missing": _ADDED, "added": _MISSING}.get(decision.kind or ""):
            decision = opposite._replace(sure=decision.sure)
        return Finding(self.place, decision, self.right, self.left, not self.is_flipped)

    def pointers(self) -> list[str]:
        return [self.place.pointer(0), self.place.pointer(1)][:: -1 if self.is_flipped else 1]

    def difference(self) -> Difference:
        left, right = (side.plain() if isinstance(side, Node) else side for side in self[2:4])
        path, right_path = self.pointers()
        assert self.decision.kind is not None
        return Difference(
            path=path,
            right_path=right_path,
            kind=self.decision.kind,
            left=left,
            right=right,
            absent="left" if self.left is None else "right" if self.right is None else None,
            similarity=self.decision.similarity,
            matters=self.decision.matters,
            reason=self.decision.reason,
            sure=self.decision.sure,
            probability=self.decision.probability,
        )


class Outcome(NamedTuple):
    """How two values relate. Every command reads its verdicts from this.

    Attributes:
        match: Their alignment; None for two copies of one value.
        fields: The patterns of the fields whose facts differ; empty if the two are the same.
        reworded: Those of the fields that are only written another way.
        conflicts: Those of `fields` in which the two contradict each other.
        surely, possibly: `fields`, with each unsure verdict counted as the same or as different.
        answers_alike: The two are the same, but for what prose adds beside its answer.
    """

    match: Match | None
    scores: Scores
    fields: Set[str] = frozenset()
    reworded: Set[str] = frozenset()
    conflicts: Set[str] = frozenset()
    surely: Set[str] = frozenset()
    possibly: Set[str] = frozenset()
    verdict: Verdict = "identical"
    answers_alike: bool = True

    @property
    def same(self) -> bool:
        return not self.fields

    @property
    def sure(self) -> bool:
        """Something surely differs, or nothing is in doubt."""
        return bool(self.surely) or not self.possibly


def outcome_of(match: Match) -> Outcome:
    """The verdict on an alignment, with the fields behind it."""
    fields, reworded, conflicts, surely, unsure = set(), set(), set(), set(), set()
    verdict: Verdict = "identical"
    answers_alike = True
    for place, decision, _, _, _ in _unsorted(match):
        if not decision.sure:
            unsure.add(place.field)
        if not decision.matters:
            reworded.add(place.field)
            continue
        fields.add(place.field)
        if decision.sure:
            surely.add(place.field)
        if decision.conflicts:
            conflicts.add(place.field)
        if verdict != "broken":
            verdict = "broken" if decision.kind == "broken" else "changed"
        answers_alike &= decision.answers_alike
    verdict = "equivalent" if reworded and not fields else verdict
    paths = fields, reworded - fields, conflicts, surely, fields | unsure
    return Outcome(match, match.scores, *paths, verdict, answers_alike)


def findings(match: Match, flipped: bool = False) -> list[Finding]:
    """Every difference under `match`, worst first; if `flipped`, from right to left."""
    found = _unsorted(match)
    found = list(map(Finding.flipped, found)) if flipped else found
    return sorted(found, key=_severity) if len(found) > 1 else found


def field_name(container: Node, at: int) -> str:
    """A child as one segment of a rule's pattern: its key, its tool, or `*`."""
    if container.type == "array":
        tool = container.children[at].tool
        return escape(tool) if tool else "*"
    return key_name(container.keys[at])


@lru_cache(maxsize=65_536)
def key_name(key: str) -> str:
    """A key as one segment of a rule's pattern."""
    return "*" if len(key) > 2 and is_data(key) else escape(key)


def _walk(match: Match, place: Place, key_similarity: float, found: list[Finding]) -> None:
    left, right, decision = match.left, match.right, match.decision
    if decision:
        if key_similarity != 1:
            decision = decision._replace(similarity=decision.similarity * key_similarity)
        if decision.kind:
            found.append(Finding(place, decision, left, right))
        return
    for i, j, below, key in match.links:
        inner = place.step(match, i, j)
        if key:
            found.append(Finding(inner, key, left.keys[i], right.keys[j]))
        if below:
            _walk(below, inner, key.similarity if key and not key.matters else 1.0, found)
    if match.left_only or match.right_only:
        found += _without_partners(match, place)
    if left.type == "array" and _is_reordered(match):
        found.append(Finding(place, _REORDERED, left, right))


def _without_partners(match: Match, place: Place) -> Iterator[Finding]:
    """What only one side has. In an ordered array, an item that both have elsewhere has moved."""
    lefts, rights = match.left.children, match.right.children
    added = dict.fromkeys(match.right_only)
    twins = defaultdict(list)
    for j in reversed(match.right_only) if match.ordered and match.left_only else ():
        twins[rights[j].fingerprint].append(j)
    for i in match.left_only:
        if twins and (found := twins[lefts[i].fingerprint]):
            del added[found[-1]]
            yield Finding(place.step(match, i, found[-1]), _MOVED, lefts[i], rights[found.pop()])
        else:
            yield Finding(place.step(match, i, None), _unpaired(match, 0, i), lefts[i], None)
    for j in added:
        yield Finding(place.step(match, None, j), _unpaired(match, 1, j), None, rights[j])


def _unpaired(match: Match, side: Literal[0, 1], at: int) -> Decision:
    decision = _ADDED if side else _MISSING
    is_doubted = any(pair[side] == at for pair in match.doubted)
    return decision._replace(sure=False) if is_doubted else decision


def _is_reordered(match: Match) -> bool:
    alike = [(i, j) for i, j, below, _ in match.links if not below or below.scores.score]
    order = [j for _, j in sorted([*match.twins, *alike])]
    return order != sorted(order)


def _severity(finding: Finding) -> tuple[Any, ...]:
    decision = finding.decision
    rank = KINDS_THAT_MATTER.index(decision.kind) if decision.kind in KINDS_THAT_MATTER else 0
    left, right = finding.pointers()
    return not decision.matters, decision.similarity, rank, _in_reading_order(left), right


@lru_cache(maxsize=4096)
def _in_reading_order(pointer: str) -> list[tuple[int, int, str]]:
    return [
        (0, int(part), "") if part.isdecimal() and len(part) < 9 else (1, 0, part)
        for part in pointer.split("/")
    ]


def _unsorted(match: Match) -> list[Finding]:
    """The findings, of which one that is missing here and added at another depth is `broken`."""
    found: list[Finding] = []
    _walk(match, Place(), 1.0, found)
    if len(found) > 1 and {"missing", "added"} <= {each.decision.kind for each in found}:
        lefts, rights = _lone_leaves(found, 0), _lone_leaves(found, 1)
        for at in _at_another_depth(lefts, rights) | _at_another_depth(rights, lefts):
            found[at] = found[at]._replace(decision=_RESHAPED)
    return found


class _LoneLeaf(NamedTuple):
    """A leaf that only one side has, with the features by which it is recognised elsewhere."""

    finding: int
    depth: int
    features: list[tuple[str, ...]]


def _lone_leaves(found: list[Finding], side: Literal[0, 1]) -> list[_LoneLeaf]:
    leaves = []
    for at, (place, decision, *nodes, _) in enumerate(found):
        # Values can move within a record, but not between two.
        if decision is not (_MISSING, _ADDED)[side] or (record := place.record()) is None:
            continue
        waiting: list[Any] = [(place.pointer(side).split("/")[1:], nodes[side])]
        for path, node in waiting:  # which grows
            waiting += [([*path, *node.place(n)], child) for n, child in enumerate(node.children)]
            if node.children:
                continue
            words = [word for token in path for word in key_words(token) if not word.isdigit()]
            value = normal_form(node).form
            features = [(record, "path", *words), (record, value, *words[-1:])]
            if node.type in ("string", "number") and len(value) > 3:  # seldom equal by chance
                features.append((record, value))
            leaves.append(_LoneLeaf(at, len(path), features))
    return leaves


def _at_another_depth(leaves: list[_LoneLeaf], others: list[_LoneLeaf]) -> set[int]:
    """The findings of which at least half the leaves are among `others` at another depth."""
    depths = defaultdict(set)
    for _, depth, features in others:
        for feature in features:
            depths[feature].add(depth)
    balance: Counter[int] = Counter()
    for at, depth, features in leaves:
        balance[at] += 1 if any(depths[feature] - {depth} for feature in features) else -1
    return {at for at, lead in balance.items() if lead >= 0}
