"""The file around a report: its styles, its script, and the policy that allows nothing else."""

import base64
import hashlib
from importlib import resources

from sted.render.blocks.markup import Content, Html, tag


def document(title: str, body: Content) -> str:
    style, script = (
        resources.files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("page.css", "page.js")
    )
    # The browser itself then refuses any request, and any script but ours.
    policy = (
        f"default-src 'none'; img-src data:; script-src {_hash(script)}; "
        f"style-src {_hash(style)}; style-src-attr 'unsafe-inline'"
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        tag("style", Html(style)),
    )
    page = tag("html", head, tag("body", body, _dialog(), tag("script", Html(script))), lang="en")
    return f"<!doctype html>\n{page}\n"


def _dialog() -> Html:
    """Where page.js shows one prompt or output."""
    buttons = [
        tag("button", "← Previous", id="previous"),
        tag("button", "Next →", id="next"),
        tag("button", "Close", id="close"),
    ]
    return tag(
        "dialog",
        tag("div.top", tag("h2", id="name", dir="auto"), tag("div", buttons)),
        tag("div", id="detail"),
        aria_labelledby="name",
    )


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
