"""Field accuracy against Stickler, caches warm."""

import contextlib
import gc
import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pydantic import BaseModel

import sted
from experiments.benchmark.timing import Row

_ROUNDS = 5


class Item(BaseModel):
    sku: str
    description: str
    quantity: int
    unit_price: float


class Order(BaseModel):
    line_items: list[Item]


class Record(BaseModel):
    invoice_id: str
    vendor_name: str
    invoice_date: str
    total_amount: float
    paid: bool


def accuracy() -> Iterator[Row]:
    """Median CPU time a pair. Each pair is new, so that no memo of ours counts."""
    import stickler

    cases = (("a 5-field record", _records, 2000), ("200 line items", _orders, 1))
    for name, make, count in cases:
        random_, rounds = random.Random(0), []
        for _ in range(_ROUNDS):
            pairs = [make(random_) for _ in range(count + 1)]
            specs = [library.eval_for(type(pairs[0][0])) for library in (sted, stickler)]
            with contextlib.redirect_stdout(sys.stderr):  # Stickler prints warnings
                rounds.append([_seconds(spec.evaluate, pairs) for spec in specs])
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        measured = f"{ours * 1000:.2f} ms, {theirs / ours:.1f}× as fast as Stickler"
        yield Row(f"accuracy, {name}", measured)


def _seconds(evaluate: Callable[[Any, Any], Any], pairs: Sequence[tuple[Any, Any]]) -> float:
    evaluate(*pairs[0])  # loads what is loaded on first use
    gc.collect()
    start = time.process_time()
    for pair in pairs[1:]:
        evaluate(*pair)
    return (time.process_time() - start) / (len(pairs) - 1)


def _records(random_: random.Random) -> tuple[Record, Record]:
    """A record, and a copy in which one field of the five is wrong."""
    one, other = (
        {
            "invoice_id": f"INV-{random_.randrange(10**6)}",
            "vendor_name": random_.choice(["Acme Corporation", "Globex", "Initech Ltd"]),
            "invoice_date": f"2026-{random_.randint(1, 12):02}-{random_.randint(1, 28):02}",
            "total_amount": random_.randrange(10**6) / 100,
            "paid": paid,
        }
        for paid in (True, False)
    )
    wrong = random_.choice(list(one))
    return Record.model_validate(one), Record.model_validate(one | {wrong: other[wrong]})


def _orders(random_: random.Random) -> tuple[Order, Order]:
    """200 rows, and the same shuffled, with a wrong price or quantity in a tenth of them."""
    rows = [
        Item(
            sku=f"SKU-{number}",
            description=f"{('Steel bolts', 'Hex nuts', 'Washers')[at % 3]}, box of {at + 1}",
            quantity=random_.randint(1, 50),
            unit_price=random_.randrange(100, 10_000) / 100,
        )
        for at, number in enumerate(random_.sample(range(10**6), 200))
    ]
    copies = [row.model_copy() for row in rows]
    for row in random_.sample(copies, 20):
        name = random_.choice(["quantity", "unit_price"])
        setattr(row, name, getattr(row, name) + 1)
    random_.shuffle(copies)
    return Order(line_items=rows), Order(line_items=copies)
