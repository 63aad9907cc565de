"""Reading a grade by field and by mistake."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sted.accuracy.counts import Counts, total
from sted.accuracy.grades import Grade, Part
from sted.accuracy.references import as_written
from sted.metric.align.tree import Node
from sted.metric.differences import field_name
from sted.metric.rules import escape
from sted.plain import printable

_NON_MATCH_TYPES = {
    "wrong": "false_discovery",
    "missed": "false_negative",
    "invented": "false_alarm",
}


class LeafPlace(NamedTuple):
    """Where a value is in the reference or, if it is not there, in the prediction.

    Attributes:
        path: A JSON Pointer.
        field: A pattern, as in rules.
        indexed: As Stickler writes it, such as `items[0].sku`.
    """

    path: str = ""
    field: str = ""
    indexed: str = ""


@dataclass(frozen=True)
class Mistake:
    """One leaf that is wrong, missed or invented."""

    place: LeafPlace
    grade: Grade

    @property
    def kind(self) -> str:
        counts = self.grade.counts
        return "wrong" if counts.wrong else "missed" if counts.missed else "invented"

    def to_dict(self) -> dict[str, Any]:
        left, right = (
            node and printable(as_written(node)) for node in (self.grade.left, self.grade.right)
        )
        return {
            "path": self.place.path,
            "field": self.place.field,
            "kind": self.kind,
            "expected": left,
            "predicted": right,
            "reason": self.grade.reason,
        }

    def to_non_match(self) -> dict[str, Any]:
        plain = self.to_dict()
        return {
            "field_path": self.place.indexed,
            "non_match_type": _NON_MATCH_TYPES[self.kind],
            "ground_truth_value": plain["expected"],
            "prediction_value": plain["predicted"],
            "similarity_score": self.grade.similarity,
            "reason": self.grade.reason,
        }


class FieldResult(NamedTuple):
    """All the values of one field in one document.

    Attributes:
        score: None where all of them are empty.
        similarity: Their mean before clipping, where they are leaves.
    """

    counts: Counts
    score: float | None
    similarity: float | None


def mistakes(grade: Grade, place: LeafPlace = LeafPlace()) -> Iterator[Mistake]:  # noqa: B008
    if not grade.parts and grade.counts.errors:
        yield Mistake(place, grade)
    for part in grade.parts:
        if part.grade.counts.errors:
            step = _step(grade, part)
            yield from mistakes(part.grade, _below(place, *step) if step else place)


def leaf_counts(grade: Grade) -> dict[str, Counts]:
    """The counts of the leaves that are filled on either side, by their field's pattern."""
    found: dict[str, list[Counts]] = {}
    waiting = [("", grade)]
    while waiting:
        field, grade = waiting.pop()
        if not grade.parts and not grade.counts.empty:
            found.setdefault(field, []).append(grade.counts)
        for part in grade.parts:
            step = _step(grade, part)
            waiting.append((f"{field}/{field_name(*step)}" if step else field, part.grade))
    return {field: total(counts) for field, counts in found.items()}


def field_results(root: Grade) -> dict[tuple[str, ...], FieldResult]:
    """Each field at every depth, by the keys that lead to it; an array's items are pooled."""
    found: dict[tuple[str, ...], list[Grade]] = {}

    def walk(keys: tuple[str, ...], grade: Grade) -> None:
        for part in grade.parts:
            step, inner = _step(grade, part), keys
            if step and step[0].type == "object":
                inner = (*keys, step[0].keys[step[1]])
                found.setdefault(inner, []).append(part.grade)
            walk(inner, part.grade)

    walk((), root)
    return {keys: _pooled(grades) for keys, grades in found.items()}


def _pooled(grades: list[Grade]) -> FieldResult:
    counts = total(grade.counts for grade in grades)
    possible = sum(grade.possible for grade in grades)
    if not possible:
        return FieldResult(counts, None, None)
    score = min(sum(grade.earned for grade in grades) / possible, 1.0)
    if any(grade.parts for grade in grades):
        return FieldResult(counts, score, score)
    return FieldResult(counts, score, sum(grade.similarity for grade in grades) / possible)


def _step(grade: Grade, part: Part) -> tuple[Node, int] | None:
    """The container that holds a part, and its index there; None for the sides of a shape clash."""
    if part.left is not None and grade.left:
        return grade.left, part.left
    if part.right is not None and grade.right:
        return grade.right, part.right
    return None


def _below(place: LeafPlace, container: Node, at: int) -> LeafPlace:
    steps = container.place(at)
    if container.type == "array":
        indexed = place.indexed + "".join(f"[{step}]" for step in steps)
    else:
        indexed = ".".join([place.indexed, *steps] if place.indexed else steps)
    pointer = "/".join([place.path, *map(escape, steps)])
    return LeafPlace(pointer, f"{place.field}/{field_name(container, at)}", indexed)
