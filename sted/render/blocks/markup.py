"""HTML in which every string is text, unless `tag` made it."""

import html
from collections.abc import Iterable

from sted.render.blocks.escapes import visible

_VOID = ("br", "input", "link", "meta", "wbr")


class Html(str):
    """Markup that `tag` has built, and so doesn't escape again."""


Content = str | None | Iterable["Content"]


def tag(name: str, /, *children: Content, **attributes: str | float | None) -> Html:
    """`tag("p.note", "text", aria_label="x")`. A child may be a list, or None for nothing."""
    name, *classes = name.split(".")
    given = {"class": " ".join(classes) or None, **attributes}
    written = "".join(
        f' {key.replace("_", "-")}="{_escape(str(value))}"'
        for key, value in given.items()
        if value is not None
    )
    end = "" if name in _VOID else f"</{name}>"
    return Html(f"<{name}{written}>{join(children)}{end}")


def join(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return Html(_escape(content))
    return Html("".join(map(join, content or ())))


def _escape(text: str) -> str:
    return html.escape(visible(text))
