"""How many of a pool's texts get the right suggestion from the class names alone."""

from pathlib import Path
from typing import Any

import numpy as np
import typer
from numpy.typing import NDArray

from benchmarks.tables import markdown_table
from benchmarks.text_runs import SCHEDULES
from fewlabels_core.settings import SENTENCE, load_settings
from fewlabels_ml.text.loading import load_text_encoder
from fewlabels_ml.text.zero_shot import as_words, zero_shot
from fewlabels_worker.simulation.datasets import load_pool


def percent_right(guesses: NDArray[np.int64], truth: NDArray[Any]) -> str:
    """With several labels a text, a guess is right if it is one of them."""
    is_right = truth[np.arange(len(truth)), guesses] if truth.ndim == 2 else guesses == truth
    return f"{100 * is_right.mean():.1f}"


def main(data: Path) -> None:
    settings, rows = load_settings(), []
    encoder = load_text_encoder(settings.sentence_encoder, settings.cache_dir, settings.device)
    for name in SCHEDULES:
        dataset = load_pool(data / name, None, [SENTENCE])
        pool, names = dataset.pool, encoder.embed(list(map(as_words, dataset.class_names)))
        nearest = (pool.embeddings[:, 0] @ names[:, 0].T.astype(np.float32)).argmax(1)
        guesses, confidences = zero_shot(encoder, dataset.class_names, pool.embeddings)
        right = [percent_right(each, pool.classes) for each in (nearest, guesses)]
        rows.append([name, str(len(names)), *right, f"{100 * confidences.mean():.0f}"])
    print(markdown_table(["pool", "classes", "the nearest name", "fewlabels", "its mean confidence"], rows))


if __name__ == "__main__":
    typer.run(main)
