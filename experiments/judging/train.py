"""Training a judge's adapter. Run `python -m experiments.judging.train FOLDER small`."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import torch
from rapidfuzz.distance import Postfix, Prefix
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch.nn import functional

from experiments.judging.examples import Example, real_examples, written_examples
from experiments.judging.network import Network
from sted.metric.values.tokens import normalize
from sted.models.judge import ADAPTERS
from sted.models.names import TUNED_JUDGES
from sted.models.pairs import encode
from sted.models.tokens import uncut

SHAPES = {
    "small": {"frozen_layers": 2, "rank": 12, "matrices": 6},
    "large": {"frozen_layers": 12},
    "multilingual": {"frozen_layers": 4},
}
_TOKENS_PER_BATCH, _PAIRS_PER_BATCH, _WINDOW = 1400, 24, 512
_TARGETS = {"same": (1.0, 0.0, 0.0), "detail": (0.0, 1.0, 0.0), "conflict": (0.0, 0.0, 1.0)}
# A second reader gives about a third of the borderline pairs another label.
_BORDERLINE = {
    "same": (0.68, 0.3, 0.02),
    "detail": (0.24, 0.68, 0.08),
    "conflict": (0.02, 0.3, 0.68),
}
_EDIT_WEIGHT = 0.5  # edited pairs are many, and real conflicts few
_POINTER_WEIGHT = 0.3


class Row(NamedTuple):
    """An encoded example, with the tokens at which the model should point: 0 for no conflict."""

    tokens: list[tuple[int, int]]
    example: Example
    places: range


def passes(
    judge: str, data: Path, network: Network, rng: random.Random
) -> Iterator[tuple[list[Row], float]]:
    """The rows and the learning rate of each pass. Each judge gets what an hour of CPU allows."""
    real, written = (
        [each for each in read(data) if each.split == "train"]
        for read in (real_examples, written_examples)
    )
    corrections = [each for each in written if each.source == "corrections"]
    written = [each for each in written if each.source != "corrections"]
    own_real, own_written = (
        [each for each in some if each.english != (judge == "multilingual")]
        for some in (real, written)
    )

    def rows(examples: list[Example], most_tokens: int = _WINDOW) -> list[Row]:
        """Long pairs are thinned, so that none costs more than `most_tokens` on average."""
        found = encoded(examples, network, rng)
        return [row for row in found if rng.random() * len(row.tokens) < most_tokens]

    again = [e for e in own_written if e.kind != "prose" or not e.english or rng.random() < 0.4]
    if judge == "small":
        # A pair is read twice, but an edit only once, as it is soon learnt by heart.
        edited = [each for each in own_real if each.unedited]
        unedited = [each for each in own_real if not each.unedited]
        rng.shuffle(edited)
        yield rows(unedited + edited[0::2] + own_written + corrections), 1.2e-3
        yield rows(unedited + edited[1::2] + own_written + 2 * corrections), 8e-4
    elif judge == "large":
        # The written pairs are short and quick, and teach the words that real runs seldom change.
        yield rows(own_written), 6e-4
        yield rows(own_real + again, 120), 6e-4
        yield rows(2 * corrections + rng.sample(own_real + again, 1000), 120), 2.5e-4
    else:
        english = [each for each in written if each.english]
        yield rows(own_written + rng.sample(english, 2500)), 8e-4
        yield rows(own_real + again, 300), 6e-4
        english += [each for each in real if each.english]
        yield rows(own_real + own_written + rng.sample(english, 2000)), 6e-4


def encoded(examples: Sequence[Example], network: Network, rng: random.Random | None) -> list[Row]:
    """The examples that fit the window. With `rng`, some lose their prompt or gain a plain key."""
    tokenizer = uncut(Tokenizer.from_file(network.tokenizer_file))
    rows = []
    for example in examples:
        key, prompt = example.key, example.prompt
        if rng and rng.random() < (0.2 if example.same_answer is not None else 0.7):
            prompt = ""
        if rng and not key and rng.random() < 0.3:
            key = rng.choice(["answer", "reply", "text", "response", "output"])
        pair = replace(example, key=key, prompt=prompt).pair
        if len(tokens := encode(pair, tokenizer)) > _WINDOW:
            continue
        anywhere = range(int(example.label == "conflict"), len(tokens))
        places = range(1) if example.label in ("same", "detail") else anywhere
        if example.unedited:
            side = "right" if pair.right == normalize(example.right) else "left"
            before = encode(pair._replace(**{side: normalize(example.unedited)}), tokenizer)
            old, new = ([token for token, _ in each] for each in (before, tokens))
            start = Prefix.similarity(old, new)
            places = range(start, max(len(new) - Postfix.similarity(old, new), start + 1))
        rows.append(Row(tokens, example, places))
    return rows


def batches(rows: Sequence[Row]) -> list[list[Row]]:
    """Rows of about one length, so that little work goes into padding."""
    found: list[list[Row]] = [[]]
    for row in sorted(rows, key=lambda row: len(row.tokens)):
        if len(found[-1]) >= min(_PAIRS_PER_BATCH, _TOKENS_PER_BATCH // len(row.tokens)):
            found.append([])
        found[-1].append(row)
    return found


def fit(network: Network, rows: list[Row], rate: float, rng: random.Random) -> None:
    """One pass over the rows, by AdamW with a linear warm-up and decay."""
    steps = batches(rng.sample(rows, len(rows)))
    rng.shuffle(steps)
    roles = [tensor for name, tensor in network.adapter.items() if name.endswith("roles")]
    others = [tensor for name, tensor in network.adapter.items() if not name.endswith("roles")]
    groups = [{"params": others, "lr": rate}, {"params": roles, "lr": 2 * rate}]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    warm_up = 1 + len(steps) // 20
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warm_up, (len(steps) - step) / len(steps))
    )
    total, count = 0.0, 0
    for step, batch in enumerate(steps, start=1):
        loss = _loss(*network.logits([row.tokens for row in batch]), batch)
        # Halfway between a sum and a mean, so that a batch of few long pairs still counts.
        (loss / (len(batch) * _PAIRS_PER_BATCH) ** 0.5).backward()
        torch.nn.utils.clip_grad_norm_(network.adapter.values(), 2.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        total, count = total + loss.item(), count + len(batch)
        if step % 50 == 0 or step == len(steps):
            click.echo(f"step {step} of {len(steps)}: loss {total / count:.3f}", err=True)
            total, count = 0.0, 0


def _loss(logits: torch.Tensor, pointers: torch.Tensor, batch: Sequence[Row]) -> torch.Tensor:
    losses = []
    for row, pointer, (_, example, places) in zip(logits, pointers, batch, strict=True):
        losses.append(-_POINTER_WEIGHT * pointer.log_softmax(0)[places].logsumexp(0))
        logs = row[:3].log_softmax(0) * (_EDIT_WEIGHT if example.unedited else 1)
        if example.label == "changed":
            losses.append(-logs[1:].logsumexp(0))
        else:
            target = (_BORDERLINE if example.borderline else _TARGETS)[example.label]
            losses.append(-logs @ torch.tensor(target))
        if (same_answer := example.same_answer) is not None:
            answer = torch.tensor(float(same_answer))
            losses.append(functional.binary_cross_entropy_with_logits(row[3], answer))
    return torch.stack(losses).sum()


def save(network: Network, path: Path) -> None:
    save_file({name: each.detach().half() for name, each in network.adapter.items()}, path)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("judge", type=click.Choice(list(TUNED_JUDGES)))
@click.option("--output", type=click.Path(path_type=Path), help="In place of the shipped adapter.")
def main(folder: Path, judge: str, output: Path | None) -> None:
    """Train JUDGE on the labelled pairs, whose outside texts lie in FOLDER."""
    torch.manual_seed(0)
    # A third faster on a CPU that has bfloat16; others keep to 32 bits.
    torch.backends.mkldnn.matmul.fp32_precision = "bf16"  # type: ignore[attr-defined]
    network, rng = Network(TUNED_JUDGES[judge], **SHAPES[judge]), random.Random(0)
    for rows, rate in passes(judge, folder, network, rng):
        tokens = sum(len(row.tokens) for row in rows)
        click.echo(f"{len(rows):,} pairs, {tokens:,} tokens", err=True)
        fit(network, rows, rate, rng)
        save(network, output or ADAPTERS / f"{judge}.safetensors")


if __name__ == "__main__":
    main()
