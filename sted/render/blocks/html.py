"""Blocks as HTML, for a page to style or for a notebook to show as it is."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sted.render.blocks.markup import Content, Html, join, tag
from sted.render.blocks.parts import (
    Block,
    Branch,
    Break,
    Caution,
    Code,
    FieldLink,
    Figure,
    Figures,
    GroupLink,
    Heading,
    Lines,
    Link,
    OnPage,
    Paragraph,
    PromptLink,
    Section,
    Share,
    Shift,
    Span,
    Styled,
    Table,
    Text,
    plain,
    printed,
    spans,
)

_TAGS = {
    "strong": "b",
    "quiet": "span.quiet",
    "aside": "small",
    "good": "span.good",
    "bad": "span.bad",
    "code": "code",
}
# Where a line may break, though there is no space.
_IN_A_PATH, _IN_A_CALL = re.compile(r"(?<=.)(?=[/_])"), re.compile(r"(?<=\w\()(?=\w)")
_ROWS_AT_FIRST, _MOST_ROWS = 10, 100  # of a table that text cuts short


def to_html(blocks: Sequence[Block]) -> str:
    """What the text has, as a fragment for a notebook."""
    style = tag("style", ".sted :is(td, th):not(.number) { text-align: left }")
    body = Writer().blocks(list(printed(blocks)))
    # The last two classes keep a notebook from typesetting `$5 to $10` as mathematics.
    return str(tag("div.sted.tex2jax_ignore.mathjax_ignore", style, body))


@dataclass(frozen=True)
class Writer:
    """Writes blocks at one place of a document.

    Attributes:
        address: Where a link leads, if anywhere.
        level: That of a heading here.
    """

    address: Callable[[Link], str | None] = lambda _: None
    level: int = 4

    def blocks(self, blocks: Sequence[Block]) -> Html:
        return join(map(self._block, blocks))

    def text(self, text: Text) -> Html:
        return join(map(self._span, spans(text)))

    def heading(self, text: Text) -> Html:
        return tag(f"h{self.level}", self.text(text))

    def below(self) -> "Writer":
        """For what stands under a heading."""
        return Writer(self.address, min(self.level + 1, 6))

    def cells(self, row: Sequence[Text], columns: Sequence[tuple[str, bool]]) -> Html:
        """Each cell has its column's title, which a narrow screen shows beside it."""
        return join(
            tag("td" + ".number" * numeric, self.text(cell), _bar(cell), data_title=title)
            for cell, (title, numeric) in zip(row, columns, strict=True)
        )

    def _block(self, block: Block) -> Content:
        match block:
            case Heading():
                return self.heading(block.text)
            case Paragraph():
                return tag("p", self.text(block.text))
            case Caution():
                return tag("p.warning", tag("b", block.label()), f"{block.text}.")
            case Lines():
                return tag("div.stanza", [tag("div", self.text(line)) for line in block.lines])
            case Code():
                return tag("pre", [(line, Html("\n")) for line in block.lines])
            case Table():
                return self._table(block)
            case Branch():
                return tag("div.tree", self._branch(block))
            case Figures():
                return tag("dl.tiles", map(self._tile, block.figures))
            case OnPage():
                inside = self.blocks(block.blocks)
                folded = block.behind and inside
                return tag("details", tag("summary", block.behind), inside) if folded else inside
            case Section():
                return self._section(block)

    def _section(self, section: Section) -> Html | None:
        inside = self.below().blocks(section.blocks)
        if not inside:
            return None
        hint = section.hint and tag("p.hint", section.hint)
        return tag("section.card", self.heading(section.title), hint, inside)

    def _tile(self, figure: Figure) -> Html:
        return tag(
            "div",
            tag("dt", figure.name),
            tag("dd.value", self.text(figure.share), _bar(figure.share)),
            tag("dd.hint", figure.meaning),
        )

    def _table(self, table: Table) -> Content:
        columns, rows, first = table.columns(), table.rows, len(table.rows)
        if table.most is not None:
            rows, first = rows[:_MOST_ROWS], max(table.most, _ROWS_AT_FIRST)
        head = [
            tag(("th" if title else "td") + ".number" * numeric, title)
            for title, numeric in columns
        ]
        body = [
            tag("tr" + ".later" * (at >= first), self.cells(row, columns))
            for at, row in enumerate(rows)
        ]
        grid = tag("table", tag("thead", tag("tr", head)), tag("tbody", body))
        if len(rows) <= first:
            return grid
        more = tag("button.all", f"Show {len(rows) - first:,} more")
        rest = len(table.rows) - len(rows)
        left_out = f"{rest:,} further rows are left out; --json has all." * bool(rest)
        return tag("div", grid, tag("p.paging", more, left_out))

    def _branch(self, branch: Branch) -> Content:
        steps = [tag("li", self.text(step)) for step in branch.steps]
        branches = [tag("li", self._branch(each)) for each in branch.branches]
        return [
            plain(branch.title) and tag("p", self.text(branch.title)),
            steps and tag("ol", steps),
            branches and tag("ul", branches),
        ]

    def _span(self, span: Span) -> Content:
        match span:
            case Styled():
                return tag(_TAGS[span.style], _wrapping(span.text, _IN_A_CALL))
            case Share() | Shift():
                value, bounds = span.written()
                return [tag("b", value), bounds and [" ", tag("small", f"({bounds})")]]
            case Break():
                return tag("br")
            case FieldLink():
                return self._link(span, tag("code", _wrapping(plain(span), _IN_A_PATH)))
            case PromptLink() | GroupLink():
                return self._link(span, tag("bdi", plain(span)))
        return span

    def _link(self, link: Link, label: Html) -> Html:
        address = self.address(link)
        return tag("a", label, href=address) if address else label


def _wrapping(text: str, places: re.Pattern[str]) -> Content:
    first, *rest = places.split(text)
    return [first, [(tag("wbr"), part) for part in rest]]


def _bar(cell: Text) -> Html | None:
    """A dot in its interval on a track, or else a plain bar. Only a page's styles draw it."""
    if isinstance(cell, Shift):
        look, places = "range.shift", [0.5 + x / cell.reach / 2 for x in (*cell.bounds, cell.value)]
    elif isinstance(cell, Share) and cell.value is not None:
        look = "range" if cell.bounds else "filled"
        places = [*(cell.bounds or (0, cell.value)), cell.value]
    else:
        return None
    low, high, value = places
    return tag(f"span.bar.{look}", style=f"--low:{low:.1%};--high:{high:.1%};--at:{value:.1%}")
