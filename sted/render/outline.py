"""What a report says, by the question that it answers, and the order in which text gives it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sted.render.blocks import Block, Caution, Heading, Lines, Table, Text
from sted.render.blocks.parts import printed

_FIRST_SCREEN = 12  # lines of groups and warnings that leave room for the next step below


@dataclass(frozen=True, kw_only=True)
class Outline:
    """A report of one group, or of before and after.

    Attributes:
        size: What was measured, such as `12 prompts, 10 runs each`.
        finding: Sentences, the headline first.
        what, where: What is wrong, and in which fields, steps and prompts.
        worst: The first few of what a page lists whole, for text.
        next_steps: What to do, in a few lines, which text has below the finding.
        suggestions: What to do at more length, which text ends with.
        options: What else might help.
    """

    size: str
    finding: Sequence[Text]
    warnings: Sequence[str]
    what: Sequence[Block]
    where: Sequence[Block]
    worst: Sequence[Block] = ()
    next_steps: Sequence[Block]
    suggestions: Sequence[Block] = ()
    options: Sequence[Block] = ()


@dataclass(frozen=True, kw_only=True)
class Overview:
    """A report's groups compared, if it has several.

    Attributes:
        names: Each group's, in the report's order; `shared` is what they have in common.
        warnings: Each group's.
        weakest: The position of the group to look at first.
    """

    shared: str
    names: Sequence[str]
    warnings: Sequence[Sequence[str]]
    finding: Sequence[Text]
    sections: Sequence[Block]
    weakest: int

    def subject(self) -> str:
        return titled(self.shared, f"{len(self.names):,} groups")

    def cautions(self) -> list[Caution]:
        """Each warning once, with the groups that it is about."""
        warned = defaultdict(list)
        for name, warnings in zip(self.names, self.warnings, strict=True):
            for warning in warnings:
                warned[warning].append(name)
        return [
            Caution(warning, "all groups" if len(some) == len(self.names) else "; ".join(some))
            for warning, some in warned.items()
        ]


def titled(name: str, size: str) -> str:
    return f"{name}: {size}" if name else size


def cautions(*warnings: Sequence[str]) -> list[Caution]:
    return [Caution(each) for each in dict.fromkeys(each for some in warnings for each in some)]


def one_in_order(name: str, outline: Outline, warnings: Sequence[str] = ()) -> list[Block]:
    """The finding and the next step come first. `warnings` are those of the whole log."""
    return [
        Heading(titled(name, outline.size)),
        Lines(outline.finding),
        *cautions(warnings, outline.warnings),
        *outline.next_steps,
        *_details(outline),
    ]


def groups_in_order(overview: Overview, weakest: Outline, warnings: Sequence[str]) -> list[Block]:
    """The groups compared, and the weakest in detail."""
    if len(overview.names) == 1:
        return one_in_order(overview.shared, weakest, warnings)
    about_groups = [each for each in overview.cautions() if each.text not in warnings]
    compared = [*overview.sections, *about_groups]
    name = overview.names[overview.weakest]
    title = f"{titled(name, weakest.size)} (--html details every group)"
    opening = [Heading(title), Lines(weakest.finding), *weakest.next_steps]
    rows = sum(len(each.rows) if isinstance(each, Table) else 2 for each in printed(compared))
    if rows <= _FIRST_SCREEN:
        body = [*compared, *opening, *_details(weakest)]
    else:
        body = [*opening, *compared, Lines([f"More on {name}:"]), *_details(weakest)]
    return [Heading(overview.subject()), Lines(overview.finding), *cautions(warnings), *body]


def _details(outline: Outline) -> list[Block]:
    return [*outline.what, *outline.where, *outline.worst, *outline.options, *outline.suggestions]
