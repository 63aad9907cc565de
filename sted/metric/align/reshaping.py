"""Telling a flattened or nested part from one that is simply missing or added."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sted.metric.align.columns import signature
from sted.metric.align.tree import Node
from sted.metric.words import key_words


class Stray(NamedTuple):
    """A member that only one side has. Values can move within a `record`, not between two."""

    record: str
    pointer: str
    node: Node


def reshaped(missing: Mapping[int, Stray], added: Mapping[int, Stray]) -> set[int]:
    """The strays of which at least half the leaves are on the other side at another depth."""
    lefts, rights = (list(_leaves(strays)) for strays in (missing, added))
    found = set()
    for leaves, others in ((lefts, rights), (rights, lefts)):
        depths = defaultdict(set)
        for _, depth, marks in others:
            for mark in marks:
                depths[mark].add(depth)
        balance: Counter[int] = Counter()
        for owner, depth, marks in leaves:
            balance[owner] += 1 if any(depths[mark] - {depth} for mark in marks) else -1
        found |= {owner for owner, lead in balance.items() if lead >= 0}
    return found


def _leaves(strays: Mapping[int, Stray]) -> Iterator[tuple[int, int, list[tuple[object, ...]]]]:
    """Each leaf's stray and depth, and the marks by which it can be recognised elsewhere."""
    for owner, (record, pointer, top) in strays.items():
        waiting = [(tuple(pointer.split("/")[1:]), top)]
        while waiting:
            path, node = waiting.pop()
            waiting += [((*path, *node.place(at)), child) for at, child in enumerate(node.children)]
            if node.children:
                continue
            words = [word for token in path for word in key_words(token) if not word.isdigit()]
            value = signature(node)
            marks: list[tuple[object, ...]] = [
                (record, "path", *words),
                (record, value, *words[-1:]),
            ]
            if (
                node.type in ("string", "number") and len(value) > 3
            ):  # too rare to be equal by chance
                marks.append((record, value))
            yield owner, len(path), marks
