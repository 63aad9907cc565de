"""Everyday words that set one thing against another.

These back up the judge and stand in for it under `fast`. No trade's own terms belong here.
"""

import re
from collections.abc import Iterable
from functools import cache

from sted.metric.words import stem

# Each entry is one axis: words within a group agree, and its groups exclude each other.
_AXES = """
min minimum lowest least lower floor | max maximum highest most upper ceiling | mean avg average
    | median
start begin beginning opening open first initial earliest
    | end finish closing close last final latest
first given | middle | last family
from source origin src sender | to destination target dest dst recipient receiver
in input inbound incoming import | out output outbound outgoing export
before pre prior previous prev old earlier past | after post next new later future | current
up high above over top more increase rise better
    | down low below under bottom less decrease fall worse
asc ascending | desc descending
left | right
north | south | east | west
net | gross
unit each | total | subtotal
primary main | secondary alternate backup
internal inner inside | external outer outside
public | private
parent | child
actual | estimated expected planned | requested | approved
positive good | negative bad | neutral
allow accept approve permit include enable | deny reject block forbid prohibit exclude disable
pass success succeed win | fail failure lose loss
buy purchase buyer | sell sale seller
send sent | receive
read | write
create creation | update modify | delete | expire expiry expiration | due
arrive arrival | depart departure
billing | shipping
request question | response answer
required mandatory | optional
hourly | daily | weekly | monthly | quarterly | yearly annual
width | height | depth
always | sometimes | never
and | or
must shall | may might
"""
# These exclude each other too, but one alone narrows nothing: an `id` may be an `order_id`.
_ROLES = """
order | ship dispatch | deliver | return | refund
issue | expire expiry expiration | due | paid
detect discover | resolve fix
prep prepare | cook
submit request claim | approve | paid
revenue income | profit | cost expense
book reserve | available
cause | effect
lat latitude | lon lng longitude
on | off
by | to
since | until
"""
# An English model takes any two long foreign words for synonyms, so the commonest pairs that
# key names use are listed: German, Spanish, French, Portuguese and Italian.
_FOREIGN = """
von ab beginn anfang desde inicio début debut depuis início inizio
    | bis ende hasta fin jusqu até ate fim
ankunft eingang entrada llegada arrivée arrivee entrée entree chegada arrivo
    | abfahrt abflug abreise ausgang salida départ sortie partida saída saida partenza
absender remitente origen expéditeur expediteur origine remetente origem mittente
    | empfänger empfaenger destinatario destinatário destino destinataire ziel
käufer kaeufer comprador acheteur compra achat | verkäufer verkaeufer vendedor vendeur venta vente
minimo mínimo minima mínima | maximo máximo maxima máxima
offen abierto abierta apertura ouvert ouverture aberto
    | geschlossen cerrado cerrada cierre fermé fermeture fechado
"""
_EVERY_AXIS = _AXES + _ROLES + _FOREIGN
HEDGES = frozenset(
    "probably possibly perhaps maybe likely allegedly reportedly almost nearly barely hardly "
    "partly partially mostly only rarely usually".split()
)
NEGATIONS = frozenset(
    "no not non never none neither nor without nobody nothing "
    "nicht kein keine keinen nie ohne ne pas sans jamais aucun não nao sem nunca sin ningún "
    "senza mai niet geen zonder inte ikke nie".split()
)
_NEGATING_PREFIXES = ("un", "non", "in", "im", "il", "ir", "dis", "anti", "contra", "de", "a")


def are_opposed(left: Iterable[str], right: Iterable[str]) -> bool:
    """Whether some word of one side excludes a word of the other."""
    lefts, rights = set(left), set(right)
    if any(
        form in b
        for a, b in ((lefts, rights), (rights, lefts))
        for w in a
        for form in _counterparts(w)
    ):
        return True
    firsts, seconds = ({_places(word) for word in side} for side in (lefts, rights))
    return any(
        first.isdisjoint(second) and any(a[0] == b[0] for a in first for b in second)
        for first in firsts
        for second in seconds
    )


def is_qualifier(word: str) -> bool:
    """A word that picks one of several alternatives, as `max` does in `max_price`."""
    return word in NEGATIONS or stem(word) in _positions(_AXES)


def agree(left: str, right: str) -> bool:
    """Whether two words stand on the same side of an axis, as `start` and `begin` do."""
    return not _places(left).isdisjoint(_places(right))


def _counterparts(word: str) -> list[str]:
    """`unpaid` for `paid`; `lessee` for `lessor`."""
    if len(word) <= 3:
        return []
    receiver = [f"{word[:-2]}ee"] if word.endswith(("er", "or")) and len(word) > 4 else []
    return [prefix + word for prefix in _NEGATING_PREFIXES] + receiver


def _places(word: str) -> frozenset[tuple[int, int]]:
    return frozenset(_positions(_EVERY_AXIS).get(stem(word), ()))


@cache
def _positions(axes: str) -> dict[str, set[tuple[int, int]]]:
    """For each stem, the axes that hold it and its group on each."""
    places: dict[str, set[tuple[int, int]]] = {}
    for axis, entry in enumerate(re.split(r"\n(?! )", axes.strip())):
        for side, group in enumerate(entry.split("|")):
            for member in group.split():
                places.setdefault(stem(member), set()).add((axis, side))
    return places
