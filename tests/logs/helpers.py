import json

from sted.errors import InvalidOutput
from sted.logs.read import LogOptions, read_log
from sted.logs.reading import Reading, read_answer


def jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def document(path, value):
    path.write_text(json.dumps(value, indent=2), encoding="utf-8")
    return path


def read(source, **options):
    """The runs, and the notes as one text."""
    notes = []
    return list(read_log(source, LogOptions(**options), notes=notes)), "\n".join(notes)


def outcome(run, **reading):
    """The run's answer, or the kind of its failure after an exclamation mark."""
    try:
        return read_answer(run, Reading(**reading))
    except InvalidOutput as error:
        return f"!{error.kind}"


def outcomes(runs, **reading):
    return [outcome(run, **reading) for run in runs]


def sharing(runs):
    """For each run, the number of its (group, prompt) in order of first appearance."""
    numbers = {}
    return [numbers.setdefault((run.by, run.prompt_id), len(numbers)) for run in runs]


def calls(*pairs):
    return {"tool_calls": [{"name": name, "arguments": arguments} for name, arguments in pairs]}
