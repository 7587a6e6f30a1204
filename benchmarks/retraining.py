"""The default recipe through the real jobs: 40 labels from the queue, a train job, then its comparison."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.installed import installed
from benchmarks.tables import markdown_table
from fewlabels_core.tables import Comparison, ModelVersion, TrainedNetwork
from fewlabels_core.training.methods import DEFAULT_METHOD, DEFAULT_MINUTES

LABELS, BATCH = 40, 10
HEADER = (
    "seed",
    "fast loop",
    "candidate",
    "steps",
    "whole job",
    "verdict",
    "right: candidate, current",
    "asked",
    "in use after",
)


def _row(dataset: Path, seed: int, minutes: float, rotation: str) -> list[str]:
    with installed(dataset, invariances={"rotation": rotation}) as pool:
        for _ in range(LABELS // BATCH):
            pool.label(BATCH)
        before = pool.test_accuracy()
        number, seconds = pool.train(method=DEFAULT_METHOD, minutes=minutes, seed=seed, promote="if-better")
        candidate, labels = pool.test_accuracy(number), LABELS
        while True:
            with pool.backend.read() as session:
                comparison = session.get_one(Comparison, (pool.id, number))
                network_id = session.get_one(ModelVersion, (pool.id, number)).network_id
                steps = session.get_one(TrainedNetwork, network_id).recipe["steps"]
            if comparison.state != "undecided":
                break
            pool.label(2 * BATCH)
            labels += 2 * BATCH
        row = [seed, f"{before:.1f}", f"{candidate:.1f}", steps, f"{seconds:.0f} s", comparison.state]
        row += [f"{comparison.wins}, {comparison.losses}", comparison.answered]
        row.append(f"{pool.test_accuracy():.1f} at {labels} labels")
    print(row, file=sys.stderr)
    return [str(cell) for cell in row]


def main(
    dataset: Annotated[Path, typer.Argument(exists=True, help="Holds pool/<class>/ and test/<class>/.")],
    minutes: float = DEFAULT_MINUTES,
    rotation: Annotated[str, typer.Option(help="The project's setting.")] = "slight",
    seeds: int = 3,
) -> None:
    print(markdown_table(HEADER, [_row(dataset, seed, minutes, rotation) for seed in range(seeds)]))


if __name__ == "__main__":
    typer.run(main)
