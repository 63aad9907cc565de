"""Refusing the variants that are wrong on their face.

These checks read spelling, types and figures alone. Whether a rewording keeps its meaning is its
writer's word: a model that checked it would favour the metrics built on models like it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from . import places

UNCHANGED = "unchanged"
NO_SUCH_PLACE = "no such place"
WRONG_TYPE = "wrong type"
COLLISION = "collides with a sibling"

Objections = Iterator[tuple[str, str]]


def objections(
    document: Any,
    *,
    synonyms: Mapping[str, Any],
    rewordings: Mapping[str, Any],
    changes: Mapping[str, Any],
) -> dict[tuple[str, str], str]:
    """Why each unusable variant is unusable, by its kind (an argument's name) and its place."""
    found = {
        "synonyms": _against_synonyms(document, synonyms),
        "rewordings": _against_rewordings(document, rewordings),
        "changes": _against_changes(document, changes, rewordings),
    }
    return {(kind, place): reason for kind, each in found.items() for place, reason in each}


def _against_synonyms(document: Any, synonyms: Mapping[str, Any]) -> Objections:
    keys = places.keys(document)
    # Any subset of the synonyms may be applied, so a sibling's old and new names are both taken.
    taken = defaultdict(set)
    for place, key in keys.items():
        taken[places.parent_of(place)].add(_letters(key))
    for place, synonym in synonyms.items():
        if place not in keys:
            yield place, NO_SUCH_PLACE
        elif not _is_text(synonym):
            yield place, WRONG_TYPE
        elif _letters(synonym) == _letters(keys[place]):
            yield place, UNCHANGED
        elif _letters(synonym) in taken[places.parent_of(place)]:
            yield place, COLLISION
        else:
            taken[places.parent_of(place)].add(_letters(synonym))


def _against_rewordings(document: Any, rewordings: Mapping[str, Any]) -> Objections:
    leaves = places.leaves(document)
    for place, rewording in rewordings.items():
        if place not in leaves:
            yield place, NO_SUCH_PLACE
        elif not (_is_text(leaves[place]) and _is_text(rewording)):
            yield place, WRONG_TYPE
        elif _letters(rewording) == _letters(leaves[place]):
            yield place, UNCHANGED
        elif _figures(rewording) != _figures(leaves[place]):
            yield place, "alters a figure"


def _against_changes(
    document: Any, changes: Mapping[str, Any], rewordings: Mapping[str, Any]
) -> Objections:
    parts = dict(places.walk(document))
    for place, change in changes.items():
        if place not in parts or isinstance(parts[place], dict | list):
            yield place, NO_SUCH_PLACE
            continue
        old, holder = parts[place], parts[places.parent_of(place)]
        siblings = holder if isinstance(holder, list) else []
        if _type(change) is None or (old is not None and _type(change) != _type(old)):
            yield place, WRONG_TYPE
        elif _alike(change, old):
            yield place, UNCHANGED
        elif place in rewordings and _alike(change, rewordings[place]):
            yield place, "same as the rewording"
        elif isinstance(change, str) and any(_alike(change, item) for item in siblings):
            # Two such changes could swap two items, which leaves an unordered list as it was.
            yield place, COLLISION


def _type(value: Any) -> str | None:
    names = {str: "string", bool: "boolean", int: "number", float: "number", type(None): "null"}
    return names.get(type(value))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _letters(text: str) -> str:
    """What is left without case, spaces and punctuation, which make no synonym or rewording."""
    return re.sub(r"[\W_]+", "", text.casefold()) or text


def _figures(text: str) -> set[str]:
    return set(re.findall(r"\d+(?:[.,]\d+)*", text))


def _alike(left: Any, right: Any) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        # Inner punctuation stays: a sign or a decimal point is a real change.
        return left.casefold().rstrip(". ").split() == right.casefold().rstrip(". ").split()
    return bool(left == right)
