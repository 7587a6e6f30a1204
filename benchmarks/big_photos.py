"""Embedding synthetic 12-megapixel JPEGs against small ones, and key press to paint with them."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer

from benchmarks.stand_ins import DataSets, camera_traps
from benchmarks.tables import markdown_table
from fewlabels_core.settings import load_settings
from fewlabels_ml.encoders import Encoder, load_encoder
from fewlabels_worker.embedding import embed_files
from tests.running import running_fewlabels

# Drawing a photo takes longer than embedding it, so there are few, and copies with other bytes at the end.
_BURSTS = 6


def _copies(sources: list[Path], folder: Path, count: int) -> Path:
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.jpg").write_bytes(sources[number % len(sources)].read_bytes() + b"%d" % number)
    return folder


def _straight(encoder: Encoder, folder: Path) -> float:
    readers, started = [path.read_bytes for path in sorted(folder.iterdir())[:300]], time.perf_counter()
    embed_files(encoder, readers)
    return len(readers) / (time.perf_counter() - started)


def _served(folder: Path, count: int) -> tuple[float, float]:
    """Images a second from the start of the command, and megabytes in the data folder."""
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as data, running_fewlabels(Path(data), folder, "--in-place") as server:
        path = f"/projects/{server.api.get('/projects').json()['items'][0]['id']}/status"
        while server.api.get(path).json()["embedded"] < count:
            time.sleep(0.5)
        seconds = time.perf_counter() - started
        return count / seconds, sum(
            file.stat().st_size for file in Path(data).rglob("*") if file.is_file()
        ) / 1e6


def main(data: DataSets, images: int = 1500, presses: int = 100) -> None:
    settings = load_settings()
    encoder = load_encoder(settings.encoder, settings.cache_dir)
    with tempfile.TemporaryDirectory() as scratch:
        camera_traps(data, Path(scratch, "traps"), _BURSTS)
        sources = {
            "small": sorted((data / "eurosat" / "pool").rglob("*.jpg")),
            "large": sorted(Path(scratch).rglob("*.JPG")),
        }
        small, large = (_copies(files, Path(scratch, name), images) for name, files in sources.items())
        _straight(encoder, small)
        straight = [_straight(encoder, folder) for folder in (small, large)]
        (small_rate, small_size), (large_rate, large_size) = (
            _served(folder, images) for folder in (small, large)
        )
        megabytes = [sum(file.stat().st_size for file in folder.iterdir()) / 1e6 for folder in (small, large)]
        rows = [
            [name, f"{a:.0f} images/s", f"{b:.0f} images/s", f"{b / a:.2f}"]
            for name, (a, b) in {
                "decoding and embedding": straight,
                "`fewlabels up --in-place`: starting, hashing, checking, embedding, ranking": [
                    small_rate,
                    large_rate,
                ],
            }.items()
        ]
        rows.append(["the files", *(f"{size:,.0f} MB" for size in megabytes), ""])
        rows.append(["the data folder", f"{small_size:,.0f} MB", f"{large_size:,.0f} MB", ""])
        print(
            markdown_table([f"{images:,} images", "64 pixels", "12 megapixels", "ratio"], rows),
            end="\n\n",
            flush=True,
        )
        command = [
            sys.executable,
            "-m",
            "benchmarks.key_to_paint",
            str(large),
            "--in-place",
            f"--presses={presses}",
        ]
        subprocess.run(command, check=True)


if __name__ == "__main__":
    typer.run(main)
