"""Reading the differences off an alignment."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from sted.metric.align.match import Match
from sted.metric.align.reshaping import Stray, reshaped
from sted.metric.align.tree import Node
from sted.metric.decision import KINDS_THAT_MATTER, Decision, Kind
from sted.metric.judging.keys import is_data
from sted.metric.rules import escape
from sted.plain import printable

Side = Literal["left", "right"]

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

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "left": printable(self.left), "right": printable(self.right)}


class Place(NamedTuple):
    """Where two aligned nodes are: a pointer in each, and the pattern that names their field."""

    left: str = ""
    right: str = ""
    field: str = ""
    # The pointer in left to the nearest array item; None for such an item if it has no partner.
    record: str | None = ""

    def step(self, match: Match, left: int | None, right: int | None) -> "Place":
        """The place of a child, given by its index on either side or both."""
        in_left, in_right, names = self.left, self.right, []
        if left is not None:
            in_left += _pointer(match.left, left)
            names.append(field_name(match.left, left))
        if right is not None:
            in_right += _pointer(match.right, right)
            names.append(field_name(match.right, right))
        record = (
            self.record if match.left.type == "object" else in_left if len(names) == 2 else None
        )
        return Place(in_left, in_right, f"{self.field}/{min(names)}", record)


class Finding(NamedTuple):
    """A difference while its values are still nodes."""

    place: Place
    decision: Decision
    left: Node | str | None
    right: Node | str | None

    def flipped(self) -> "Finding":
        """The same finding, had the two sides been given the other way round."""
        place = self.place._replace(left=self.place.right, right=self.place.left)
        decision = self.decision
        if opposite := {"missing": _ADDED, "added": _MISSING}.get(decision.kind or ""):
            decision = opposite._replace(sure=decision.sure)
        return Finding(place, decision, self.right, self.left)

    def difference(self) -> Difference:
        left, right = (side.plain() if isinstance(side, Node) else side for side in self[2:])
        assert self.decision.kind is not None
        return Difference(
            path=self.place.left,
            right_path=self.place.right,
            kind=self.decision.kind,
            left=left,
            right=right,
            absent="left" if self.left is None else "right" if self.right is None else None,
            similarity=self.decision.similarity,
            matters=self.decision.matters,
            reason=self.decision.reason,
            sure=self.decision.sure,
        )


def findings(match: Match) -> list[Finding]:
    """Every difference under `match`, worst first."""
    found = _mark_reshaped(list(_walk(match, Place(), 1.0)))
    return sorted(found, key=_severity)


def differing_fields(match: Match) -> list[tuple[str, Decision]]:
    """The field and the decision of each of the `findings`, at a tenth of the cost."""
    found: list[tuple[str, Decision]] = []
    waiting = [(match, "")]
    while waiting:
        match, field = waiting.pop()
        left, right, _, decision, links, left_only, right_only, _, _ = match
        if decision:
            if decision.kind:
                found.append((field, decision))
            continue
        for i, j, below, key in links:
            if below or key:
                inner = f"{field}/{min(field_name(left, i), field_name(right, j))}"
                if key:
                    found.append((inner, key))
                if below:
                    waiting.append((below, inner))
        for i in left_only:
            found.append((f"{field}/{field_name(left, i)}", _unpaired(match, 0, i)))
        for j in right_only:
            found.append((f"{field}/{field_name(right, j)}", _unpaired(match, 1, j)))
        if _is_reordered(match):
            found.append((field, _REORDERED))
    return found


def is_sure(differences: Iterable[Decision | Difference]) -> bool:
    """Whether the verdict is beyond doubt: something surely differs, or nothing is in doubt."""
    found = [(each.matters, each.sure) for each in differences]
    return (True, True) in found or all(sure for _, sure in found)


def field_name(container: Node, at: int) -> str:
    """A child as one segment of a rule's pattern: its key, its tool, or `*`."""
    if container.type == "array":
        tool = container.children[at].tool
        return escape(tool) if tool else "*"
    return _key_name(container.keys[at])


@lru_cache(maxsize=65_536)
def _key_name(key: str) -> str:
    return "*" if len(key) > 2 and is_data(key) else escape(key)


def moved_items(match: Match) -> list[tuple[int, int]]:
    """Items of ordered arrays that both sides hold, in positions that can't be aligned."""
    if not (match.ordered and match.left_only and match.right_only):
        return []
    spare = defaultdict(list)
    for j in reversed(match.right_only):
        spare[match.right.children[j].fingerprint].append(j)
    twins = [(i, spare[match.left.children[i].fingerprint]) for i in match.left_only]
    return [(i, found.pop()) for i, found in twins if found]


def _walk(match: Match, place: Place, key_similarity: float) -> Iterator[Finding]:
    left, right, decision = match.left, match.right, match.decision
    if decision:
        if decision.kind:
            similarity = decision.similarity * key_similarity
            yield Finding(place, decision._replace(similarity=similarity), left, right)
        return
    for i, j, below, key in match.links:
        if below or key:
            inner = place.step(match, i, j)
            if key:
                yield Finding(inner, key, left.keys[i], right.keys[j])
            if below:
                yield from _walk(below, inner, key.similarity if key and not key.matters else 1.0)

    moved = dict(moved_items(match))
    for i, j in moved.items():
        yield Finding(place.step(match, i, j), _MOVED, left.children[i], right.children[j])
    for i in match.left_only:
        if i not in moved:
            yield Finding(
                place.step(match, i, None), _unpaired(match, 0, i), left.children[i], None
            )
    for j in sorted(set(match.right_only).difference(moved.values())):
        yield Finding(place.step(match, None, j), _unpaired(match, 1, j), None, right.children[j])
    if _is_reordered(match):
        yield Finding(place, _REORDERED, left, right)


def _unpaired(match: Match, side: Literal[0, 1], at: int) -> Decision:
    decision = _ADDED if side else _MISSING
    if match.doubted and any(pair[side] == at for pair in match.doubted):
        return decision._replace(sure=False)
    return decision


def _is_reordered(match: Match) -> bool:
    if match.left.type != "array" or len(match.links) < 2:
        return False
    order = [j for _, j, below, _ in match.links if not below or below.scores.score]
    return order != sorted(order)


def _pointer(container: Node, at: int) -> str:
    if container.places is not None:
        return "".join([f"/{escape(token)}" for token in container.places[at]])
    return f"/{escape(container.keys[at]) if container.keys else at}"


def _severity(finding: Finding) -> tuple[Any, ...]:
    decision = finding.decision
    rank = KINDS_THAT_MATTER.index(decision.kind) if decision.kind in KINDS_THAT_MATTER else 0
    path = _in_reading_order(finding.place.left)
    return not decision.matters, decision.similarity, rank, path, finding.place.right


@lru_cache(maxsize=4096)
def _in_reading_order(pointer: str) -> list[tuple[int, int, str]]:
    return [
        (0, int(part), "") if part.isdecimal() and len(part) < 9 else (1, 0, part)
        for part in pointer.split("/")
    ]


def _mark_reshaped(found: list[Finding]) -> list[Finding]:
    """A field that is missing here and added at another depth was flattened or nested."""
    missing: dict[int, Stray] = {}
    added: dict[int, Stray] = {}
    for at, (place, decision, left, right) in enumerate(found):
        if place.record is not None and decision is _MISSING and isinstance(left, Node):
            missing[at] = Stray(place.record, place.left, left)
        elif place.record is not None and decision is _ADDED and isinstance(right, Node):
            added[at] = Stray(place.record, place.right, right)
    for at in reshaped(missing, added) if missing and added else ():
        found[at] = found[at]._replace(decision=_RESHAPED)
    return found
