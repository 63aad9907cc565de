"""The ways in which every report shows itself."""

from abc import ABC, abstractmethod
from typing import Any

from sted.render.blocks import Block, to_html, to_markdown, to_text


class Shown(ABC):
    """A report that is drawn from its `to_dict()` alone."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @staticmethod
    @abstractmethod
    def _blocks(data: Any) -> list[Block]: ...

    def summary(self) -> str:
        """The report as the command prints it."""
        return to_text(self._blocks(self.to_dict()))

    def to_markdown(self) -> str:
        """The same, for a pull request."""
        return to_markdown(self._blocks(self.to_dict()))

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return to_html(self._blocks(self.to_dict()))


class Paged(Shown):
    """A report that also has a page of its own."""

    def to_html(self) -> str:
        """The page that `--html` writes: one file that works offline."""
        from sted.render import page

        return page.to_html(self.to_dict())
