"""The samples of an Inspect `.eval` log, which is a ZIP archive."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from sted.errors import InputError
from sted.extras import require
from sted.logs.bad_lines import BadLines
from sted.replies.strict_json import decode_row

MAX_MEMBER = 500_000_000  # bytes of one sample, unpacked

_SAMPLE = re.compile(r"samples/(.*)_epoch_([0-9]{1,9})\.json")


def inspect_archive_rows(name: str, stream: IO[bytes], bad: BadLines) -> Iterator[tuple[str, Any]]:
    """For each sample, the log as Inspect writes it in JSON, holding that sample alone."""
    if not stream.seekable():
        stream = io.BytesIO(stream.read())
    try:
        archive = zipfile.ZipFile(stream)
        members = {member.filename: member for member in archive.infolist()}
        header = members.get("header.json") or members.get("_journal/start.json")
        if header is None:
            raise InputError(
                f"{name}: a ZIP archive, but not an Inspect log; save a spreadsheet as CSV"
            )
        if any(member.file_size > MAX_MEMBER for member in members.values()):
            raise InputError(f"{name}: it unpacks to a file over the limit of {MAX_MEMBER:,} bytes")
        if any(member.compress_type > zipfile.ZIP_DEFLATED for member in members.values()):
            yield from _through_inspect(name, stream)
            return
        log = {"status": "started"} | decode_row(archive.read(header).decode())
        samples = [found for found in map(_SAMPLE.fullmatch, members) if found]
        for sample in sorted(samples, key=lambda found: (len(found[1]), found[1], int(found[2]))):
            where = f"{name}:{sample[0]}"
            try:
                row = log | {"samples": [decode_row(archive.read(sample[0]).decode())]}
            except ValueError as error:
                bad.add(where, f"not valid JSON: {error}")
            else:
                yield where, row
    except InputError:
        raise
    except (zipfile.BadZipFile, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name}: a damaged ZIP archive or Inspect log: {error}") from None


def _through_inspect(name: str, stream: IO[bytes]) -> Iterator[tuple[str, Any]]:
    """Newer logs are packed with Zstandard, which Python's own `zipfile` can't read."""
    stream.seek(0)
    read_eval_log = require("inspect_ai.log", "inspect").read_eval_log
    try:
        log = read_eval_log(stream, format="eval")
    except Exception as error:  # its reader lets its decompressor's and its models' errors through
        raise InputError(f"{name}: Inspect can't read it: {str(error)[:200]}") from None
    header = log.model_dump(mode="json", include={"status", "eval", "plan"})
    for sample in log.samples or []:
        where = f"{name}:samples/{sample.id}_epoch_{sample.epoch}.json"
        yield where, header | {"samples": [sample.model_dump(mode="json", exclude={"events"})]}
