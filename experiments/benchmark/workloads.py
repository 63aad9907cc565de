"""Seeded inputs for the benchmarks."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from experiments.variations.documents import load_documents
from experiments.variations.places import with_values

DOCUMENTS = Path(__file__).parents[2] / "datasets" / "variations" / "documents.jsonl"

_PARTS = "bolt nut washer hinge bracket valve gasket spring bearing clamp".split()
_METALS = "steel brass copper zinc nylon".split()
_NOTES = (
    "The parcel left the warehouse today.",
    "Today the parcel was sent out from the warehouse.",
    "The parcel has not left the warehouse.",
)


def papers_workload(prompts: int = 200, runs: int = 10) -> dict[str, list[Any]]:
    """The variation study's documents (42 fields on average), a few values varied in each run."""
    dice, documents = random.Random(0), load_documents(DOCUMENTS)
    log = {}
    for number in range(prompts):
        base = documents[number % len(documents)]
        log[f"p{number}"] = [
            with_values(
                base.document,
                {at: new for at, new in base.rewordings.items() if dice.random() < 0.1}
                | {at: new for at, new in base.changes.items() if dice.random() < 0.02},
            )
            for _ in range(runs)
        ]
    return log


def line_items(count: int) -> list[dict[str, Any]]:
    dice = random.Random(0)
    return [
        {
            "sku": f"SKU-{number:05}",
            "description": f"{dice.choice(_METALS)} {dice.choice(_PARTS)} {dice.randint(4, 40)} mm",
            "quantity": dice.randint(1, 99),
            "unit_price": round(dice.uniform(1, 500), 2),
        }
        for number in range(count)
    ]


def miscounted(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The items shuffled, each with a wrong quantity."""
    wrong = [item | {"quantity": item["quantity"] + 1} for item in items]
    return random.Random(1).sample(wrong, len(wrong))


def order_rows(prompts: int, runs: int = 10) -> Iterator[dict[str, Any]]:
    """A log of small records in which most prompts have two or three distinct answers."""
    for at in range(prompts * runs):
        prompt, run = divmod(at, runs)
        luck = hash((prompt, run, 7)) % 100  # the same in every process
        output = {
            "order": f"ORD-{prompt:07}",
            "total": prompt % 977 + (luck < 5),
            "status": "shipped",
            "items": [_PARTS[prompt % 10], _PARTS[prompt // 10 % 10]],
            "note": _NOTES[(luck > 80) + (luck > 96)],
        }
        yield {"prompt_id": f"p{prompt}", "output": "Sorry, no." if luck == 50 else output}


def write_rows(rows: Iterator[dict[str, Any]], path: Path) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
