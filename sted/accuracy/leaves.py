"""An alignment as a list of graded leaves, which every accuracy score adds up."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from sted.accuracy.references import as_written
from sted.metric.align.match import Match
from sted.metric.align.tree import Node
from sted.metric.decision import Decision
from sted.metric.declared.plan import Unclipped
from sted.metric.differences import field_name
from sted.metric.rules import escape
from sted.plain import is_empty, printable
from sted.report.schema.accuracy import Counts, Mistake

RIGHT, WRONG, MISSED = Counts(right=1), Counts(wrong=1), Counts(missed=1)
INVENTED, EMPTY = Counts(invented=1), Counts(empty=1)

_REASONS = {MISSED: "not in the prediction", INVENTED: "not in the reference"}


class Place(NamedTuple):
    """Where a value is: child `at` of `container`, which is the reference's unless it lacks it.

    Attributes:
        field: Its pattern, as in rules.
        weight: The product of the weights on the way to it.
        predicted: The container and the index in the prediction.
    """

    parent: "Place | None"
    container: Node | None
    at: int
    field: str
    weight: float
    predicted: tuple[Node, int] | None

    def below(self, container: Node, at: int, predicted: tuple[Node, int] | None = None) -> "Place":
        field = f"{self.field}/{field_name(container, at)}"
        weight = self.weight * container.children[at].rule.weight
        return Place(self, container, at, field, weight, predicted)

    def steps(self) -> list[tuple[Node, int, "Place"]]:
        """Each container from the root down, with the index taken in it and where that leads."""
        if self.parent is None or self.container is None:
            return []
        return [*self.parent.steps(), (self.container, self.at, self)]


ROOT = Place(None, None, 0, "", 1.0, None)


class Leaf(NamedTuple):
    """A single value, or a container that a comparator judged whole.

    Attributes:
        left, right: The reference's node and the prediction's.
        counts: One of `RIGHT`, `WRONG`, `MISSED`, `INVENTED` and `EMPTY`.
        earned, possible: Its score and the most that it could be, before its weight.
        similarity: Before its threshold is applied.
    """

    place: Place
    left: Node | None
    right: Node | None
    counts: Counts
    earned: float = 0.0
    possible: float = 0.0
    similarity: float = 0.0
    reason: str = ""
    sure: bool = True

    def as_mistake(self) -> Mistake:
        path = predicted_path = indexed = ""
        for container, at, place in self.place.steps():
            own = place.predicted[0].place(place.predicted[1]) if place.predicted else ()
            predicted_path = "/".join([predicted_path, *map(escape, own)])
            for key in container.place(at):
                path += f"/{escape(key)}"
                indexed += f"[{key}]" if container.type == "array" else f".{key}"
        counts = self.counts
        return Mistake(
            path=path,
            predicted_path=None if counts.missed else predicted_path,
            field=self.place.field,
            indexed=indexed.removeprefix("."),
            kind="wrong" if counts.wrong else "missed" if counts.missed else "invented",
            expected=self.left and printable(as_written(self.left)),
            predicted=self.right and printable(as_written(self.right)),
            similarity=self.similarity,
            reason=self.reason,
            sure=self.sure,
        )


class FieldGrade(NamedTuple):
    """All the values of one field in one document.

    Attributes:
        score: None where all of them are empty.
        similarity: Their mean before clipping, where they are leaves.
    """

    counts: Counts
    score: float | None
    similarity: float | None


def total(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def score_of(weighted: Sequence[tuple[Leaf, float]]) -> float | None:
    """The weighted share of the leaves that is right; None if all are empty."""
    # fsum, so that no order of keys or items can move the last digit.
    earned = math.fsum([weight * leaf.earned for leaf, weight in weighted])
    possible = math.fsum([weight * leaf.possible for leaf, weight in weighted])
    return min(earned / possible, 1.0) if possible else None


def leaves_of(
    reference: Node, match: Match, is_graded: Callable[[Place], bool], place: Place = ROOT
) -> Iterator[Leaf]:
    """The graded leaves of a match.

    Args:
        reference: The node that was aligned, which for a choice is not `match.left`.
        is_graded: Whether a member that only the prediction has counts as invented.
    """
    left, right, decision = match.left, match.right, match.decision
    if reference.is_optional and is_blank(right):
        yield Leaf(place, reference, right, EMPTY)
    elif decision is None:
        yield from list(_children(match, is_graded, place)) or [Leaf(place, left, right, EMPTY)]
    elif decision.kind is None and not left.rule.comparator:
        yield from all_leaves(left, RIGHT, place)
    else:
        yield from _with_doubt(_decided(reference, match, decision, place), decision.sure)


def all_leaves(node: Node, outcome: Counts, place: Place = ROOT, reason: str = "") -> list[Leaf]:
    """The leaves of a subtree, of which the filled ones all have one outcome."""
    left, right = None if outcome is INVENTED else node, None if outcome is MISSED else node
    if node.type == "choice" and not node.is_optional:
        return all_leaves(node.children[0], outcome, place, reason)
    if node.children and node.type != "choice" and not node.rule.comparator:
        found = []
        for at, child in enumerate(node.children):
            below = place.below(node, at, (node, at) if right else None)
            found += all_leaves(child, outcome, below, reason)
        return found
    if is_blank(node):
        return [Leaf(place, left, right, EMPTY)]
    if outcome is RIGHT:
        return [Leaf(place, left, right, RIGHT, 1.0, 1.0, 1.0)]
    return [Leaf(place, left, right, outcome, 0.0, 1.0, 0.0, reason or _REASONS[outcome])]


def field_grades(leaves: Iterable[Leaf]) -> dict[tuple[str, ...], FieldGrade]:
    """Each field at every depth, by the keys that lead to it; an array's items are pooled."""
    found: dict[tuple[str, ...], list[tuple[Leaf, float]]] = defaultdict(list)
    nested = set()
    for leaf in leaves:
        steps, weight = leaf.place.steps(), 1.0
        keys = tuple([container.keys[at] for container, at, _ in steps if container.keys])
        for container, at, place in reversed(steps):
            if container.keys:
                found[keys].append((leaf, weight))
                nested.update([keys] if place is not leaf.place else [])
                keys = keys[:-1]
            weight *= container.children[at].rule.weight
    grades = {}
    for keys, weighted in found.items():
        score = similarity = score_of(weighted)
        if score is not None and keys not in nested:
            similarity = score_of([(x._replace(earned=x.similarity), w) for x, w in weighted])
        grades[keys] = FieldGrade(total(leaf.counts for leaf, _ in weighted), score, similarity)
    return grades


def leaf_score(reference: Node, decision: Decision) -> float:
    """The similarity, or 0 for a mistake unless the field keeps its near misses."""
    clipped = decision.matters and not isinstance(reference.rule.comparator, Unclipped)
    return 0.0 if clipped else decision.similarity


def is_blank(node: Node) -> bool:
    """`is_empty` for a tree, in which a field that may be left out is empty too."""
    if node.is_leaf:
        return is_empty(node.value)
    return node.is_optional or all(map(is_blank, node.children))


def _children(match: Match, is_graded: Callable[[Place], bool], place: Place) -> Iterator[Leaf]:
    left, right, doubted = match.left, match.right, dict(match.doubted)

    def missed(i: int, reason: str = "") -> list[Leaf]:
        return all_leaves(left.children[i], MISSED, place.below(left, i), reason)

    def invented(j: int, reason: str = "") -> list[Leaf]:
        below = place.below(right, j, (right, j))
        counts = not right.keys or is_graded(below)
        return all_leaves(right.children[j], INVENTED, below, reason) if counts else []

    for i, j, inner, key in match.all_links:
        if key and key.matters:
            yield from missed(i, key.reason) + invented(j, key.reason)
            continue
        child, below = left.children[i], place.below(left, i, (right, j))
        found = (
            leaves_of(child, inner, is_graded, below) if inner else all_leaves(child, RIGHT, below)
        )
        if key and not key.sure:  # a wrong value is a mistake under either key
            found = [leaf if leaf.counts.errors else leaf._replace(sure=False) for leaf in found]
        yield from found
    for i in match.left_only:
        yield from _with_doubt(missed(i), i not in doubted)
    for j in match.right_only:
        yield from _with_doubt(invented(j), j not in doubted.values())


def _decided(reference: Node, match: Match, decision: Decision, place: Place) -> list[Leaf]:
    left, right, by_comparator = match.left, match.right, match.left.rule.comparator
    blanks = is_blank(left), is_blank(right)
    says_nothing = not (decision.matters or by_comparator) and decision.similarity > 0
    if all(blanks) or (any(blanks) and says_nothing):
        return [Leaf(place, left, right, EMPTY)]
    if any(blanks):
        found = all_leaves(right, INVENTED, place) if blanks[0] else all_leaves(left, MISSED, place)
        return [x._replace(left=left, right=right) if x.place is place else x for x in found]
    if not (by_comparator or (left.is_leaf and right.is_leaf)):
        return _other_shape(left, right, place, decision.reason)
    score = leaf_score(left, decision) if by_comparator else float(not decision.matters)
    shown, counts = (reference, WRONG) if decision.matters else (left, RIGHT)
    return [Leaf(place, shown, right, counts, score, 1.0, decision.similarity, decision.reason)]


def _other_shape(left: Node, right: Node, place: Place, reason: str) -> list[Leaf]:
    """One side is missed and the other invented. Together they cost as much as the larger."""
    sides = all_leaves(left, MISSED, place, reason), all_leaves(right, INVENTED, place, reason)
    sizes = [math.fsum([leaf.place.weight * leaf.possible for leaf in side]) for side in sides]
    share = max(sizes) / sum(sizes) if any(sizes) else 1.0
    return [leaf._replace(possible=share * leaf.possible) for side in sides for leaf in side]


def _with_doubt(leaves: list[Leaf], sure: bool) -> list[Leaf]:
    return leaves if sure else [leaf._replace(sure=False) for leaf in leaves]
