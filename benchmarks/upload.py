"""Durable upload with idle workers: the `fewlabels upload` command, from its start to its end."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image

from benchmarks.serving import wait_until_idle
from benchmarks.tables import markdown_table
from tests.running import COMMAND, Running, running_fewlabels


def write_photos(sources: list[Path], folder: Path) -> Path:
    """Real pictures enlarged to 12 megapixels, with grain so that they weigh what a camera's files do."""
    folder.mkdir()
    grain = Image.fromarray(np.random.default_rng(0).integers(256, size=(3000, 4000, 3), dtype=np.uint8))
    for number, source in enumerate(sources):
        enlarged = Image.open(source).convert("RGB").resize(grain.size, Image.Resampling.BILINEAR)
        Image.blend(enlarged, grain, 0.12).save(folder / f"{number}.jpg", quality=90)
    return folder


def _row(running: Running, case: str, folder: Path) -> list[str]:
    sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
    server = ["--url", running.url, "--token", running.token]
    started = time.perf_counter()
    output = subprocess.check_output(
        [*COMMAND, "upload", *server, "--project", case, "--create", "--json", folder]
    )
    seconds = time.perf_counter() - started
    if json.loads(output)["added"] != len(sizes):
        raise RuntimeError(f"not all of the {len(sizes)} files were added: {output.decode()}")
    rates = f"{len(sizes) / seconds:,.0f}", f"{sum(sizes) / seconds / 1e6:.0f}"
    return [case, f"{len(sizes):,}", f"{np.mean(sizes) / 1e3:,.0f} kB", *rates]


def upload_table(images: Path, photos: int = 40) -> str:
    sources = sorted(path for path in images.rglob("*") if path.is_file())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first = write_photos(sources[-1:], folder / "first")
        large = write_photos(sources[:photos], folder / "large")
        # Without an encoder the workers have nothing to do, once they have found that out.
        with running_fewlabels(folder / "data", env={"FEWLABELS_ENCODER": str(folder / "none")}) as running:
            _row(running, "warm-up", first)
            wait_until_idle(running)
            rows = [_row(running, "small images", images), _row(running, "12-megapixel JPEGs", large)]
    return markdown_table(["files", "count", "mean size", "images/s", "MB/s"], rows)


def main(
    images: Annotated[Path, typer.Argument(exists=True, help="A folder of distinct images.")],
    photos: int = 40,
) -> None:
    print(upload_table(images, photos))


if __name__ == "__main__":
    typer.run(main)
