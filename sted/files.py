"""Writing a file whole or not at all, and never over a file of another kind."""

import codecs
import os
import re
import uuid
from pathlib import Path

from sted.errors import InputError


def write_whole(path: str | os.PathLike[str], text: str) -> None:
    """Replace `path` with `text` in one step, so that a kill or a full disk keeps the old file."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}.tmp")
    try:
        # Model output can hold lone surrogates, which UTF-8 can't.
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror}") from error
    finally:
        if os.path.exists(draft):
            draft.unlink()


def refuse_other_kind(path: str | os.PathLike[str], kind: str, opening: bytes) -> None:
    """Refuse to replace what is at `path`, unless it is empty or starts as a file of `kind` does.

    Args:
        opening: A pattern for the file's first bytes.
    """
    if not os.path.exists(path):
        return
    if os.path.isfile(path):
        with open(path, "rb") as file:
            start = file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()
        if not start or re.match(opening, start, re.IGNORECASE):
            return
    raise InputError(f"{path} is not {kind}, and would be lost; name another file")
