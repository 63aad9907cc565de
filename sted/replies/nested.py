"""Looking into records that may have any shape."""

from typing import Any


def dig(value: Any, *path: str | int) -> Any:
    """What lies at `path` in nested dicts and lists, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def first(value: Any, *names: str) -> Any:
    """The first of an object's members by these names that is neither null nor empty text."""
    if isinstance(value, dict):
        for name in names:
            if (found := value.get(name)) is not None and found != "":
                return found
    return None


def word(value: Any, *names: str) -> str | None:
    """The same, if it is text."""
    found = first(value, *names)
    return found if isinstance(found, str) else None


def listed(value: Any) -> list[Any]:
    """The value if it is a list, else an empty one."""
    return value if isinstance(value, list) else []


def members(value: Any) -> dict[str, Any]:
    """The value if it is an object, else an empty one."""
    return value if isinstance(value, dict) else {}
