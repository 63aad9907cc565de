"""Do the answers ignore the prompt? Then runs of different prompts agree as those of one do.

Outputs are compared by their gist: what they say beyond echoing their input.
"""

import itertools
import re
import zlib
from collections import Counter
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from sted.agreement.agents.tools import hands_over
from sted.agreement.tables import Gists, ScoredGroup
from sted.agreement.text_sample import luck
from sted.logs.run import Run
from sted.metric.align.tree import Node
from sted.metric.free_text import is_prose
from sted.metric.words import key_words
from sted.plain import is_empty

FEWEST_PROMPTS = 5  # fewer may well share their answer
_NEARLY_ALL = 0.85  # which one answer to 13 of 14 prompts reaches, and to 9 of 10 does not
_MOST_RUNS = 100_000
_LONG_LIST = 4  # leaves; past it a list is taken whole, which is quicker
_REFUSAL = re.compile(
    r"(?:(?:i.m |i am )?sorry|i apologi[sz]e|unfortunately|as an ai)?\W*(?:but )?"
    r"i(?: can.?t| cannot| won.t|(?: am|.m) (?:unable|not able)) .{0,150}"
)
_NUMBERED = re.compile(r"[\w#-]*\d[\w-]*")
_REFUSED = "a refusal"  # which says the same in any words


class Sameness(NamedTuple):
    """How often two valid runs have one gist.

    Attributes:
        within, across: Runs of one prompt, and of two.
        n_sharing: The prompts that mostly give the commonest gist.
        is_blank: That gist is to say, or do, nothing.
        is_right: References or rewards bear it out.
        has_rare_class: Another gist is the usual one of several prompts, as a rare label is.
    """

    within: float
    across: float
    n_prompts: int
    n_sharing: int
    is_blank: bool
    is_right: bool
    has_rare_class: bool

    @property
    def ignores_prompt(self) -> bool:
        if self.is_right or self.n_prompts < (2 if self.is_blank else FEWEST_PROMPTS):
            return False
        # The second is for a few stock answers that are drawn at random.
        is_chance = self.across > 0.2 and self.within - self.across < 0.1 * (1 - self.across)
        is_constant = self.across >= _NEARLY_ALL and (self.is_blank or not self.has_rare_class)
        return is_constant or (is_chance and self.n_prompts >= 2 * FEWEST_PROMPTS)


def sameness(group: ScoredGroup, figure: str) -> Sameness | None:
    """For `agreement`, `value_agreement` or `actions`; None without two prompts that have runs."""
    every = [x.gists.get(figure, {}) for tables in group.tables() for x in tables.prompts]
    prompts = [(gists, sum(gists.values())) for gists in every if gists]
    if (n := len(prompts)) < 2:
        return None
    shares: Counter[int] = Counter()
    own, within = 0.0, 0.0
    for gists, runs in prompts:
        squares = sum([count * count for count in gists.values()])
        own += squares / runs**2
        within += (squares - runs) / (runs * (runs - 1)) if runs > 1 else 1
        for gist, count in gists.items():
            shares[gist] += count / runs  # type: ignore[assignment]
    commonest = max(shares, key=lambda gist: (round(shares[gist], 9), gist))
    usual = [next((gist for gist, n in x.items() if 2 * n > sum(x.values())), -1) for x in every]
    sharing = np.array(usual) == commonest
    others = Counter(gist for gist in usual if gist not in (commonest, -1, _digest(None)))
    accuracy = group.figures["accuracy"][sharing & (group.figures["n_graded"] > 0)]
    return Sameness(
        within=within / n,
        across=(sum([share**2 for share in shares.values()]) - own) / (n * (n - 1)),
        n_prompts=n,
        n_sharing=int(sharing.sum()),
        is_blank=commonest == _digest(None),
        is_right=bool(accuracy.size and accuracy.mean() >= _NEARLY_ALL),
        has_rare_class=max(others.values(), default=0) >= FEWEST_PROMPTS,
    )


def is_checked(prompt_id: str, n_runs: int) -> bool:
    """A very large log shows its sameness as well in a draw of its prompts."""
    return n_runs <= _MOST_RUNS or luck(prompt_id) * n_runs < _MOST_RUNS


def output_gists(copies: Mapping[Node, int], typical: Node, run: Run) -> Gists:
    """Those of a prompt's outputs, and that of its most typical one without the free text."""
    known: dict[Node, Hashable] = {}
    whole = counted([(gist_of(tree, run, known), n) for tree, n in copies.items()])
    values = {node: None if gist and is_prose(node) else gist for node, gist in known.items()}
    return {"agreement": whole, "value_agreement": {_digest(_gist(typical, run, values)): 1}}


def counted(gists: list[tuple[Hashable, int]]) -> dict[int, int]:
    """The number of runs with each gist, by its digest."""
    found: dict[int, int] = {}
    for gist, runs in gists:
        digest = _digest(gist)
        found[digest] = found.get(digest, 0) + runs
    return found


def gist_of(tree: Node, run: Run, known: dict[Node, Hashable] | None = None) -> Hashable:
    """None if it says nothing. An output that is all echo, with nothing blank, is its answer."""
    gist = _gist(tree, run, {} if known is None else known)
    if gist is None:
        return None if _has_blank(tree) else tree.fingerprint
    # One number of the prompt, with every other field blank, names the input and says no more.
    if tree.type == "object" and len(gist) == 1 and len(tree.keys) > 2:  # type: ignore[arg-type]
        said = [child for child in tree.children if not is_empty(child.plain())]
        if len(said) == 1 and _NUMBERED.fullmatch(str(said[0].value)) and _is_quoted(said[0], run):
            return None
    return gist


def call_gist(tool: str, tree: Node | None, run: Run) -> Hashable:
    """To hand a task over says the same, whatever the note that goes with it."""
    if hands_over(tool):
        return tool
    # Arguments that the log lacks may well be the prompt's own.
    return _gist(tree, run, {}, is_call=True) if tree else (tool, run.prompt_id)


def _gist(node: Node, run: Run, known: dict[Node, Hashable], is_call: bool = False) -> Hashable:
    """`known` holds the gists of leaves, most of which a prompt's runs share."""
    if node.is_leaf:
        value = node.value
        # An id in a call names what is acted on, which is no mere echo.
        if not is_call and _echoes_id(node, run):
            value = None
        elif isinstance(value, str):
            asked = run.prompt or run.prompt_id
            value = (value.replace(asked, "") if " " in asked else value).strip(" .!\n\t").lower()
            value = _REFUSED if _REFUSAL.fullmatch(value) else value
        return known.setdefault(node, None if value == "" else value)
    if node.type == "array" and node.size > _LONG_LIST:
        return node.fingerprint
    parts = [known[x] if x in known else _gist(x, run, known, is_call) for x in node.children]
    if node.type == "object":
        return tuple([x for x in zip(node.keys, parts, strict=True) if x[1] is not None]) or None
    return tuple([part for part in parts if part is not None]) or None


def _echoes_id(leaf: Node, run: Run) -> bool:
    words = key_words(leaf.key)
    if words[-1:] != ("id",):
        return leaf.value == run.prompt_id and not run.prompt_id.isdecimal()
    return words == ("id",) or _is_quoted(leaf, run)


def _is_quoted(leaf: Node, run: Run) -> bool:
    """Whether a value stands in the prompt or its id, as a whole word."""
    asked = f" {run.prompt_id} {run.prompt or ''} "
    around = itertools.pairwise(asked.split(str(leaf.value) or None))
    return any(not (left[-1:].isalnum() or right[:1].isalnum()) for left, right in around)


def _has_blank(node: Node) -> bool:
    return any(map(_has_blank, node.children)) if node.children else is_empty(node.value)


def _digest(gist: Hashable) -> int:
    return zlib.crc32(ascii(gist).encode())
