"""A report as one page that works offline."""

from collections.abc import Mapping
from typing import Any

from sted.render.data.ab import ABData
from sted.render.data.accuracy import AccuracyData
from sted.render.data.consistency import ConsistencyData
from sted.render.data.saved import checked, kind_of
from sted.render.page.ab import ab_page
from sted.render.page.accuracy import accuracy_page
from sted.render.page.consistency import consistency_page

__all__ = ["to_html"]


def to_html(data: Mapping[str, Any]) -> str:
    """The page for a report's `to_dict()`, or for what `--json` printed.

    Raises:
        InputError: It is no such data, is damaged, or is from a newer version.
    """
    match kind_of(data):
        case "consistency":
            return consistency_page(checked(data, ConsistencyData))
        case "accuracy":
            return accuracy_page(checked(data, AccuracyData))
        case "ab":
            return ab_page(checked(data, ABData))
