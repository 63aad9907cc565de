"""XML to a plain value: an element is a member, and elements that share a name are a list."""

import re
from dataclasses import dataclass
from typing import Any
from xml.parsers import expat

from sted.errors import InvalidOutput
from sted.plain import MAX_DEPTH, MAX_VALUES, to_plain

_TAG = re.compile(r"<[^\W\d][\w.:-]*+(?:[\s/>]|\Z)")


@dataclass
class _Element:
    members: dict[str, list[Any]]
    texts_from: int  # where its text starts among all the pieces of text
    own_text: bool = False


def xml_values(text: str) -> list[Any]:
    """The one value of the elements in a text, if it has any. Prose around them is left out.

    Raises:
        InvalidOutput: It is not XML, declares entities, or is past a limit.
    """
    if not (start := _TAG.search(text)):
        return []
    if "<!DOCTYPE" in text[: start.start()]:
        raise InvalidOutput("syntax", "XML with a DOCTYPE is not read")
    end = text.rfind(">") + 1
    builder = _Builder()
    parser = expat.ParserCreate()
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.text
    try:
        # Inside a root of our own, several elements may stand side by side, and no entity can be
        # declared.
        parser.Parse("<reply>" + text[start.start() : end], False)
    except (expat.ExpatError, UnicodeError) as error:
        raise InvalidOutput("syntax", f"not valid XML: {error}") from None
    if not builder.open:
        raise InvalidOutput("syntax", "not valid XML: an end tag has no start")
    if len(builder.open) > 1 or _TAG.search(text, end):
        raise InvalidOutput("cut_off", "the XML stops before its end")
    return [to_plain(_members(builder.open[0]))]


class _Builder:
    def __init__(self) -> None:
        self.open: list[_Element] = []
        self._texts: list[str] = []
        self._room = MAX_VALUES

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._room -= 1
        if len(self.open) > MAX_DEPTH or self._room < 0:
            raise InvalidOutput("too_large", "the XML is too large, or is nested too deeply")
        members = {f"@{key}": [value] for key, value in attributes.items()}
        self.open.append(_Element(members, len(self._texts)))

    def text(self, piece: str) -> None:
        self._texts.append(piece)
        self.open[-1].own_text |= not piece.isspace()

    def end(self, name: str) -> None:
        element = self.open.pop()
        # With its children's text in place, since in running text their position is the meaning.
        text = "".join(self._texts[element.texts_from :]).strip() if element.own_text else ""
        value = (
            _members(element) | ({"#text": text} if text else {})
            if element.members
            else to_plain(text) or None
        )
        if self.open:
            self.open[-1].members.setdefault(name, []).append(value)


def _members(element: _Element) -> dict[str, Any]:
    return {key: each[0] if len(each) == 1 else each for key, each in element.members.items()}
