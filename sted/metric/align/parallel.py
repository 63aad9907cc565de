"""Lists side by side whose positions belong together, as `item_ids` and `new_item_ids` do."""

from itertools import permutations

from sted.metric.align.assign import Pairs, pin
from sted.metric.align.match import Draft, DraftLink
from sted.metric.align.tree import Node, is_series
from sted.metric.decision import Decision
from sted.metric.values.leaves import normal_form
from sted.metric.words import key_words

_MOST_LISTS = 20
# Words that tell the two ends of a mapping apart.
_ROLES = frozenset(
    "old new from to source target src dst origin destination before after original replacement "
    "previous current start end input output left right key value question answer x y".split()
)
# The items of these are usually described, one by one, by a list beside them.
_DESCRIBED = frozenset("column header token".split())
# Numbers that make up one value, and so belong to no list beside them.
_ONE_VALUE = frozenset(
    "bbox box bounds center centre color colour coordinates coords dimensions embedding location "
    "point position range rgb shape size span vector version".split()
)


def line_up(left: Node, right: Node, links: list[DraftLink], pairs: Pairs) -> list[DraftLink]:
    """The links of two objects, with new drafts for the lists that may only move together.

    A list that has moved without its partner is `moved`. One of numbers may move with its labels.
    """
    differing = {
        i: (at, x) for at, (i, _, x, _) in enumerate(links) if x and x.left.type == "array"
    }
    lists = [
        (i, j)
        for i, j in (pairs if differing else ())
        if left.children[i].type == "array"
        and _are_plain_lists(left.children[i], right.children[j])
    ]
    for (i, j), (k, m) in permutations(lists[:_MOST_LISTS], 2):
        at, own = differing.get(i, (0, None))
        if not own or None in (evidence := (_are_linked(left, i, k), _are_linked(right, j, m))):
            continue
        old, new = _forms(own.left), _forms(own.right)
        old_partners, new_partners = _forms(left.children[k]), _forms(right.children[m])
        if old == new or (sorted(old), sorted(old_partners)) != (sorted(new), sorted(new_partners)):
            continue
        before, after = zip(old, old_partners, strict=True), zip(new, new_partners, strict=True)
        if (sorted(before) == sorted(after)) != own.ordered:
            continue
        draft = Draft(own.left, own.right, own.rule)
        if own.ordered:
            draft.twins = sorted(pin(old, new)[0])
        else:
            reason = f"its items no longer line up with those of {min(left.keys[k], right.keys[m])}"
            draft.decision = Decision(0.0, "moved", reason, all(evidence))
        links[at] = i, j, draft, links[at][3]
    return links


def _forms(items: Node) -> list[str]:
    return [normal_form(item).form for item in items.children]


def _are_plain_lists(left: Node, right: Node) -> bool:
    """Lists of single values, of one length, of whose order no rule speaks."""
    return (
        right.type == "array"
        and len(left.children) == len(right.children) > 1
        and left.rule.ordered is right.rule.ordered is None
        and all(is_series(each.children) for each in (left, right) if each.ordered)
        and not (left.rule.comparator or right.rule.comparator)
        and all(item.is_leaf for item in (*left.children, *right.children))
    )


def _are_linked(holder: Node, first: int, second: int) -> bool | None:
    """True if two lists surely belong together, False if they may, and None if nothing says so."""
    one, other = holder.children[first], holder.children[second]
    if len(one.children) != len(other.children) or (one.ordered and other.ordered):
        return None  # numbers beside numbers keep their order anyway
    ours, theirs = key_words(holder.keys[first]), key_words(holder.keys[second])
    differing = {word.removesuffix("s") for word in set(ours) ^ set(theirs)}
    if differing and differing <= _ROLES:
        return True
    # `item_names` and `item_colours` describe the same things, and two lists of ids may.
    are_alike = min(len(ours), len(theirs)) > 1 and (
        ours[:-1] == theirs[:-1] or ours[-1] == theirs[-1] == "ids"
    )
    are_measured = (one.ordered or other.ordered) and _ONE_VALUE.isdisjoint(
        ours if one.ordered else theirs
    )
    return False if are_alike or are_measured or differing & _DESCRIBED else None
