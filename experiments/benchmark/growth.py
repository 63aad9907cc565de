"""How time grows with the input, and what it costs to start."""

import functools
from collections.abc import Iterator

import sted
from experiments.benchmark import workloads
from experiments.benchmark.timing import Row, cpu_seconds, python_cost


def growth() -> Iterator[Row]:
    def arrays(count: int) -> float:
        items = workloads.line_items(count)
        return cpu_seconds(functools.partial(sted.compare, items, workloads.miscounted(items)))

    def prompts(count: int) -> float:
        rows = list(workloads.order_rows(count))
        return cpu_seconds(lambda: sted.consistency(rows).to_dict())

    for name, work, size in (("objects", arrays, 200), ("prompts", prompts, 1000)):
        work(size)  # loads the libraries and the models
        small, large = work(size), work(10 * size)
        yield Row(
            f"{10 * size:,} {name}", f"{large:.2f} s, {large / small:.1f}× the time for {size:,}"
        )


def start_up() -> Iterator[Row]:
    for name, words in (
        ("import sted", ("-c", "import sted")),
        ("sted --help", ("-m", "sted", "--help")),
        ("sted compare '[1]' '[1]'", ("-m", "sted", "compare", "[1]", "[1]")),
    ):
        yield Row(f"`{name}`", f"{min(python_cost(*words).cpu for _ in range(5)):.2f} s")
