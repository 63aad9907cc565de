"""The table to sort and search, and the outputs behind each row, within a bound on their size."""

import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sted.render import phrases
from sted.render.blocks import visible
from sted.render.page.markup import Html, scrolling, section, tag
from sted.render.page.outputs import Line
from sted.render.selections import cut

Data = Mapping[str, Any]

_ROWS_SHARE = 0.55  # of the room; the outputs get the rest
_MOST_DETAIL_BYTES = 300_000


@dataclass(frozen=True, kw_only=True)
class Panel:
    """One output, beside the others."""

    title: str
    hint: str = ""
    lines: Sequence[Line]
    new_row: bool = False


@dataclass(frozen=True, kw_only=True)
class Detail:
    """What a click on a row shows."""

    text: str = ""
    warnings: Sequence[str] = ()
    panels: Sequence[Panel] = ()


@dataclass(frozen=True, kw_only=True)
class Listing:
    """A table of `items`, the ones most worth keeping first.

    Attributes:
        name: Sets it apart from the page's other listings.
        headers: The first column names the item. A header that starts with `>` marks numbers.
        row: An item's cells, and then more text that is searched and shown under its name.
    """

    name: str
    noun: str
    headers: Sequence[str]
    items: Sequence[Any]
    row: Callable[[Any], list[str]]
    detail: Callable[[Any], Detail]

    def section(self, title: str, hint: str) -> Html:
        """The empty table, which page.js fills."""
        head = [
            tag(f"th{'.number' * h.startswith('>')}", tag("button", h.lstrip(">")), scope="col")
            for h in self.headers
        ]
        search = f"Search {self.headers[0]}s, fields and values"
        return section(
            title,
            hint,
            tag(
                "div.listing",
                tag("p.warning", hidden=""),
                tag("input", type="search", placeholder=search, aria_label=search),
                scrolling(tag("table", tag("thead", tag("tr", head)), tag("tbody"))),
                tag("p.paging", tag("span", role="status"), tag("button.more", "Show more")),
                tag("noscript", "This table needs JavaScript."),
                data_listing=self.name,
            ),
        )

    def link(self, at: int, label: str) -> Html:
        """A button that opens item number `at`."""
        text = phrases.shorten(label, 48)
        return tag("button.link", text, data_listing=self.name, data_row=at)


def pack(listings: Sequence[Listing], room: int) -> str:
    """The listings as JSON of about `room` bytes at most, which says what it leaves out."""
    rows, used = _fill(listings, _row, int(room * _ROWS_SHARE), [len(x.items) for x in listings])
    details, _ = _fill(listings, _detail, room - used, [len(each) for each in rows])
    packed = [
        f'"{listing.name}":{{"noun":"{listing.noun}",'
        f'"leftOut":{_json(_left_out(listing, len(some), len(more)))},'
        f'"rows":[{",".join(some)}],"details":[{",".join(more)}]}}'
        for listing, some, more in zip(listings, rows, details, strict=True)
    ]
    return f"{{{','.join(packed)}}}"


def _fill(
    listings: Sequence[Listing], write: Callable[[Listing, Any], str], room: int, most: list[int]
) -> tuple[list[list[str]], int]:
    """Take an item of each listing in turn, until the room is used."""
    kept: list[list[str]] = [[] for _ in listings]
    used = 0
    for rank, at in itertools.product(range(max(most, default=0)), range(len(listings))):
        if rank < most[at]:
            text = write(listings[at], listings[at].items[rank])
            if used + (size := len(text.encode()) + 1) > room:
                break
            used += size
            kept[at].append(text)
    return kept, used


def _row(listing: Listing, item: Any) -> str:
    return _json([visible(phrases.shorten(cell, 160)) for cell in listing.row(item)])


def _detail(listing: Listing, item: Any) -> str:
    detail = listing.detail(item)
    text = cut(detail.text, 3000)
    warnings = [visible(phrases.shorten(each, 600)) for each in detail.warnings]
    panels: list[list[Any]] = []
    size = 0
    for panel in detail.panels:
        lines = [line if line.mark else line[:2] for line in panel.lines]
        if len(panels) > 1 and size > _MOST_DETAIL_BYTES:
            rest = phrases.count(len(detail.panels) - len(panels), "more output")
            warnings.append(f"Left out for size: {rest}.")
            break
        panels.append([visible(panel.title), visible(panel.hint), lines, panel.new_row])
        size += len(_json(lines).encode())
    return _json(["\n".join(map(visible, text.split("\n"))), warnings, panels])


def _left_out(listing: Listing, rows: int, details: int) -> str:
    total = len(listing.items)
    if details == total:
        return ""
    listed = f"lists the first {rows:,} and " * (rows < total)
    return (
        f"To stay small, this page {listed}holds the outputs of the first {details:,} of "
        f"{phrases.count(total, listing.noun)}, in the table's opening order. "
        "The figures count them all, and --json has more."
    )


def _json(value: Any) -> str:
    # Without a `<`, no text can end the script element or open a comment in it.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
