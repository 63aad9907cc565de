"""Blocks as HTML, for a page to style or for a notebook to show as it is."""

import dataclasses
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
    GroupLink,
    Heading,
    Lines,
    OnPage,
    Paragraph,
    PromptLink,
    Section,
    Share,
    Span,
    Styled,
    Table,
    Text,
    plain,
    printed,
    spans,
)

Link = FieldLink | PromptLink | GroupLink

_TAGS = {
    "strong": "b",
    "quiet": "span.quiet",
    "good": "span.good",
    "bad": "span.bad",
    "code": "code",
}


def to_html(blocks: Sequence[Block]) -> str:
    """What the text has, as a fragment for a notebook."""
    # The classes keep a notebook from typesetting `$5 to $10` as mathematics.
    return str(tag("div.tex2jax_ignore.mathjax_ignore", Writer().blocks(list(printed(blocks)))))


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

    def _block(self, block: Block) -> Content:
        match block:
            case Heading():
                return tag(f"h{self.level}", self.text(block.text))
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
            case OnPage():
                return self.blocks(block.blocks)
            case Section():
                return self._section(block)

    def _section(self, section: Section) -> Html | None:
        inside = dataclasses.replace(self, level=min(self.level + 1, 6)).blocks(section.blocks)
        if not inside:
            return None
        hint = section.hint and tag("p.hint", section.hint)
        return tag("section.card", self._block(Heading(section.title)), hint, inside)

    def _table(self, table: Table) -> Html:
        def cell(name: str, content: Content, numeric: bool, **more: str) -> Html:
            side = "right" if numeric else "left"
            return tag(name + ".number" * numeric, content, style=f"text-align:{side}", **more)

        columns = table.columns()
        head = [cell("th" if title else "td", title, numeric) for title, numeric in columns]
        body = [
            tag(
                "tr",
                [
                    cell("td", tag("div", self.text(text), _bar(text)), numeric, data_title=title)
                    for text, (title, numeric) in zip(row, columns, strict=True)
                ],
            )
            for row in table.rows
        ]
        return tag("table", tag("thead", tag("tr", head)), tag("tbody", body))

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
                return tag(_TAGS[span.style], span.text)
            case Share():
                value, bounds = span.written()
                return [tag("b", value), bounds and [" ", tag("small", f"({bounds})")]]
            case Break():
                return tag("br")
            case FieldLink():
                words = re.split(r"(?<=.)(?=[/_])", plain(span))  # where a path may wrap
                return self._link(span, tag("code", [(word, tag("wbr")) for word in words]))
            case PromptLink() | GroupLink():
                return self._link(span, tag("bdi", plain(span)))
        return span

    def _link(self, link: Link, label: Html) -> Html:
        address = self.address(link)
        return tag("a", label, href=address) if address else label


def _bar(cell: Text) -> Html | None:
    """A dot in its interval on a track from 0 to 1, which only a page's styles draw."""
    if not isinstance(cell, Share) or cell.value is None:
        return None
    low, high = cell.bounds or (0, cell.value)
    places = f"--low:{low:.1%};--high:{high:.1%};--value:{cell.value:.1%}"
    return tag("span.bar" + ".range" * bool(cell.bounds), style=places)
