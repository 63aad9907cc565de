"""Lists what users may rely on. Run as a module, it rewrites `surface.txt`."""

import dataclasses
import importlib
import inspect
import json
import tempfile
from pathlib import Path

from click.testing import CliRunner

import sted
from sted.agreement.measure import Options
from sted.cli import main

LISTING = Path(__file__).with_name("surface.txt")
MODULES = [
    "sted",
    "sted.comparators",
    "sted.integrations.inspect",
    "sted.integrations.strands",
    "sted.plots",
    "sted.review",
    "sted.semantic_json_tree_consistency",
    "sted.structural_consistency_analyzer",
    "sted.testing",
]
# Objects whose keys come from the user's data.
OPEN = {"by", "support", "invalid", "invalid_examples", "pass_k", "wrong_fields"}
OPEN |= {"changed_fields", "differences", "pass_at_k", "shares", "voting"}
VALUES = {"left", "right", "output", "expected", "predicted"}


def parameters(function):
    signature = inspect.signature(function)
    kept = [each for name, each in signature.parameters.items() if name not in ("self", "cls")]
    bare = [each.replace(annotation=each.empty) for each in kept]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty))


def is_ours(thing):
    return getattr(thing, "__module__", "").split(".")[0] == "sted"


def members(name, kind):
    if dataclasses.is_dataclass(kind):
        yield from (f"{name}.{f.name}" for f in dataclasses.fields(kind) if f.name[0] != "_")
    owners = [owner for owner in kind.__mro__ if is_ours(owner)]
    for member in {member for owner in owners for member in vars(owner)}:
        found = getattr(kind, member, None)
        if member == "__init__" and not (dataclasses.is_dataclass(kind) or kind is sted.EvalResult):
            yield f"{name}{parameters(found)}"
        elif member[0] != "_" and inspect.isroutine(found) and is_ours(found):
            yield f"{name}.{member}{parameters(found)}"
        elif member[0] != "_" and inspect.isdatadescriptor(found):
            yield f"{name}.{member}"


def python_names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            thing, whole = getattr(module, name), f"{module.__name__}.{name}"
            yield whole + (parameters(thing) if inspect.isfunction(thing) else "")
            if inspect.isclass(thing):
                yield from members(whole, thing)
    result = sted.evaluate([1], [2])
    yield from (f"sted.EvalResult.{name}" for name in vars(result) if name[0] != "_")
    yield from (f"**options: {name}" for name in Options.__annotations__)


def flags():
    for name, command in main.commands.items():
        yield f"sted {name}"
        yield from (
            f"sted {name} {flag}"
            for option in command.params
            for flag in option.opts
            if flag[0] == "-"
        )


def keys(value, path):
    if isinstance(value, list):
        yield from (key for item in value for key in keys(item, f"{path}[]"))
    elif isinstance(value, dict):
        for key, child in value.items():
            inner = f"{path}.{'*' if key.startswith('/') else key}"
            yield inner
            is_value = key in VALUES or (key in ("before", "after") and "drift" in path)
            is_open = key in OPEN and isinstance(child, dict)
            if not (is_value or is_open or (key in ("before", "after") and path.endswith("json"))):
                yield from keys(child, inner)


def json_keys():
    with tempfile.TemporaryDirectory() as folder:
        before, after, runs = (
            str(Path(folder, name)) for name in ("a.jsonl", "b.jsonl", "r.jsonl")
        )
        for path, totals in ((before, [[1, 1, 1], [1, 2, 3]]), (after, [[2, 2, 2], [1, 1, 2]])):
            rows = [
                {"prompt_id": f"p{at}", "output": {"n": n}, "expected": {"n": 1}}
                for at, each in enumerate(totals)
                for n in each
            ]
            Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
        for words in (
            ["compare", "[1]", "[2]", "--lexical"],
            ["consistency", before, "--lexical"],
            ["accuracy", before, "--lexical"],
            ["ab", before, after, "--lexical"],
            ["plan", before, "--lexical"],
            [
                "sample",
                str(Path(__file__).parents[2] / "datasets/demo/prompts.jsonl"),
                "--model",
                "openai:m",
                "-o",
                runs,
                "--dry-run",
            ],
        ):
            result = CliRunner().invoke(main, [*words, "--json"], catch_exceptions=False)
            yield from keys(json.loads(result.stdout), f"sted {words[0]} --json")


def surface():
    return sorted({*python_names(), *flags(), *json_keys()})


if __name__ == "__main__":
    LISTING.write_text("".join(f"{line}\n" for line in surface()))
