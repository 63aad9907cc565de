"""A reply that is written in YAML or XML: finding it, and telling that it is one."""

import re
from typing import Any

from sted.errors import InvalidOutput
from sted.replies.strict_json import same_json
from sted.replies.text.thinking import without_thinking

# An indented fence is inside a value.
_FENCE = re.compile(r"^(?:`{3,}+|~{3,}+)[ \t]*+([\w+-]*+)[ \t\r]*+$", re.MULTILINE)
_LANGUAGES = {"yaml": "yaml", "yml": "yaml", "xml": "xml", "html": "xml"}
_KEY_LINE = re.compile(r"^[ \t]*+(?:- )?[\w.-]++:(?: |\r?$)", re.MULTILINE)
_ELEMENT = re.compile(r"<([^\W\d][\w.:-]{0,60})[\s>]")


def parse_markup(text: str, syntax: str) -> Any:
    """The value of a reply in "yaml" or "xml": bare, fenced, or after a thinking block."""
    if not (text := without_thinking(text, leading=True)):
        raise InvalidOutput("empty", "the reply is empty")
    if syntax == "yaml":
        from sted.replies.text.yaml_text import yaml_values as values_in
    else:
        from sted.replies.text.xml_text import xml_values as values_in

    # In XML that stands bare, a fence is part of some element's text.
    blocks = [] if syntax == "xml" and text[0] == "<" else _fenced(text)
    named = [block for language, block in blocks if _LANGUAGES.get(language) == syntax]
    unnamed = [block for language, block in blocks if language in ("", "json")]
    values = [value for block in named or unnamed or [text] for value in values_in(block)]
    if not values:
        reason = f"the reply holds no {syntax.upper()}; --text scores plain-text answers"
        raise InvalidOutput("no_json", reason)
    if not all(same_json(value, values[0]) for value in values):
        raise InvalidOutput("ambiguous", f"the reply holds two different {syntax.upper()} answers")
    return values[0]


def likely_syntax(text: str, key_lines: int = 2) -> str | None:
    """Which of the two a reply seems to be in, from its fence, its tags or its lines of keys."""
    head = text[:2000]
    if fenced := next(filter(None, map(_LANGUAGES.get, _FENCE.findall(head))), None):
        return fenced
    if (element := _ELEMENT.search(head)) and text.rstrip("`\n ").endswith(f"</{element[1]}>"):
        return "xml"
    return "yaml" if len(_KEY_LINE.findall(head)) >= key_lines else None


def _fenced(text: str) -> list[tuple[str, str]]:
    """Each fenced block, after its language."""
    _, *parts = _FENCE.split(text)
    if len(parts) % 4:
        raise InvalidOutput("cut_off", "the reply stops inside a code fence")
    return [(parts[at].lower(), parts[at + 1].strip("\r\n")) for at in range(0, len(parts), 4)]
