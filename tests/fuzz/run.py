"""Fuzz one target with atheris: `python -m tests.fuzz.run reply -max_total_time=60`."""

import functools
import json
import sys
import tempfile
from pathlib import Path


def main():
    import atheris

    with atheris.instrument_imports(include=["sted"]):
        from tests.fuzz import targets
        from tests.replies import test_parse
        from tests.tables import test_tables

    name, *flags = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        target, seeds = {
            "reply": (targets.reply, [case[0] for case in test_parse.FOUND + test_parse.LENIENT]),
            "log_file": (
                functools.partial(targets.log_file, path=Path(folder, "log")),
                [*test_tables.SAVED.values(), *map(json.dumps, targets.RECORDS)],
            ),
            "damaged_records": (targets.damaged_records, []),
        }[name]
        corpus = Path(folder, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(seeds):
            (corpus / str(number)).write_bytes(seed.encode())
        atheris.Setup([sys.argv[0], str(corpus), *flags], target)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
