"""The accuracy of suggestions from the class names alone, on a data set's test images."""

import time
from pathlib import Path

import numpy as np
import typer

from fewlabels_core.settings import load_settings
from fewlabels_ml.devices import choose_device
from fewlabels_ml.encoders.siglip import Siglip
from fewlabels_worker.embedding import embed_files
from fewlabels_worker.simulation.datasets import labeled_files


def main(dataset: Path) -> None:
    settings, files = load_settings(), labeled_files(dataset / "test")
    siglip = Siglip(settings.text_encoder, settings.cache_dir, str(choose_device(settings.device)))
    names = sorted({file.class_name for file in files})
    started = time.perf_counter()
    embeddings = embed_files(siglip.image_encoder(), [file.path.read_bytes for file in files])
    pace = len(files) / (time.perf_counter() - started)
    guesses, _ = siglip.zero_shot(embeddings, siglip.describe(names))
    accuracy = np.mean(guesses == [names.index(file.class_name) for file in files])
    print(f"{dataset.name}: {accuracy:.1%} of {len(files):,} test images right, at {pace:.0f} images/s.")


if __name__ == "__main__":
    typer.run(main)
