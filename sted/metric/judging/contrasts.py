"""Everyday words that set one thing against another, which a judge often overlooks.

They are evidence, and decide nothing alone. No trade's own terms belong here.
"""

import re
from collections.abc import Iterable
from functools import cache

from sted.metric.words import stem

# Each entry is one axis: words within a group agree, and its groups exclude each other.
_AXES = """
all every each entire whole both alle todos todas tous toutes tutti tutte все
    | most majority mainly mostly largely | many numerous
    | some several certain partly partially einige algunos algunas certains alcuni alguns algumas
    некоторые | few handful minority | none
always constantly invariably | usually generally typically normally | often frequently
    | sometimes occasionally | rarely seldom | never
must shall required mandatory obliged compulsory need
    muss müssen debe deben deberá deberán doit doivent devez deve devono devem moet moeten
    obligatorio obligatoire obbligatorio obrigatório должен должны обязаны 须
    | should ought advised recommended encouraged expected
    | may might can could allowed permitted optional able
    darf dürfen kann können puede pueden podrá podrán peut peuvent pouvez può possono pode podem
    mag mogen kunnen может могут 可
will definitely certainly guaranteed known proves confirmed
    | probably likely should expected believed thought suggests
    | may might could possibly possible perhaps
slightly slight mild minor somewhat little | moderate moderately fairly
    | very extra marked severe major much sharply greatly strongly extremely
and both | or either
is are | was were | will
min minimum lowest least | max maximum highest most | mean avg average | median
start begin opening open first initial earliest | end finish closing close last final latest
from source origin sender | to destination target recipient receiver
in input inbound incoming import | out output outbound outgoing export
before pre prior previous old earlier past ahead | after post next new later future following
    | current during
up high higher above over top more increase rise better
    | down low lower below under bottom less fewer decrease fall worse
hourly hour | daily day | weekly week | monthly month | quarterly quarter | yearly annual year
left | right
north | south | east | west
net | gross
unit | total | subtotal
internal inner inside | external outer outside
actual | estimated planned | requested | approved
"""
# These exclude each other too, but one alone narrows nothing: an `id` may be an `order_id`.
_ROLES = """
order | ship dispatch | deliver | return | refund
create creation | update modify | delete | expire expiry expiration | due | paid
detect discover | resolve fix
buy purchase buyer | sell sale seller
revenue income | profit | cost expense
on | off
by | to
since | until
"""
_EVERY_AXIS = _AXES + _ROLES
HEDGES = frozenset(
    "probably possibly perhaps maybe likely allegedly reportedly apparently almost nearly barely "
    "hardly partly partially mostly only rarely usually sometimes may might could unless except if "
    "but however although though until formerly former".split()
)
NEGATIONS = frozenset(
    "no not non never none neither nor without nobody nothing cannot unable "
    "nicht kein keine keinen nie ohne pas sans jamais aucun não nao sem nunca sin ningún "
    "senza mai niet geen zonder inte ikke не нет без 不 没 未 无".split()
)
_NEGATING_PREFIXES = ("un", "non", "in", "im", "il", "ir", "dis", "anti", "de", "a")


def are_opposed(left: Iterable[str], right: Iterable[str]) -> bool:
    """Whether the two sides stand apart on some axis, or one negates a word of the other."""
    lefts, rights = set(left), set(right)
    for words, others in ((lefts, rights), (rights, lefts)):
        if any(form in others for word in words for form in _counterparts(word)):
            return True
    first, second = _places(lefts), _places(rights)
    return any(first[axis].isdisjoint(second[axis]) for axis in first.keys() & second.keys())


def is_qualifier(word: str) -> bool:
    """A word that picks one of several alternatives, as `max` does in `max_price`."""
    return word in NEGATIONS or stem(word) in _positions(_AXES)


def _counterparts(word: str) -> list[str]:
    """`unpaid` for `paid`; `lessee` for `lessor`."""
    if len(word) <= 3:
        return []
    receiver = [f"{word[:-2]}ee"] if word.endswith(("er", "or")) and len(word) > 4 else []
    return [prefix + word for prefix in _NEGATING_PREFIXES] + receiver


def _places(words: Iterable[str]) -> dict[int, set[int]]:
    """For each axis that the words touch, their groups on it."""
    places: dict[int, set[int]] = {}
    for word in words:
        for axis, group in _positions(_EVERY_AXIS).get(stem(word), ()):
            places.setdefault(axis, set()).add(group)
    return places


@cache
def _positions(axes: str) -> dict[str, set[tuple[int, int]]]:
    """For each stem, the axes that hold it and its group on each."""
    places: dict[str, set[tuple[int, int]]] = {}
    for axis, entry in enumerate(re.split(r"\n(?! )", axes.strip())):
        for side, group in enumerate(entry.split("|")):
            for member in group.split():
                places.setdefault(stem(member), set()).add((axis, side))
    return places
