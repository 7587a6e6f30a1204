"""`make test-data`: downloads the real images from their public sources, and keeps a random part of each set.

A set that is there already is left alone.
"""

import random
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import datasets
from PIL import Image
from torchvision.datasets import CIFAR10, CIFAR100, EuroSAT
from torchvision.datasets.utils import download_and_extract_archive

from tests.requirements import TEST_DATA

PACS = "flwrlabs/pacs"
TRASHNET = "https://huggingface.co/datasets/garythung/trashnet/resolve/main/dataset-resized.zip"
PNGSUITE = "http://www.schaik.com/pngsuite/PngSuite-2017jul19.zip"
ORIENTATIONS = "https://github.com/recurser/exif-orientation-examples/archive/refs/heads/master.zip"


def shuffled(rows: Sequence) -> list:
    return random.Random(0).sample(rows, len(rows))


def write(folder: Path, images: Sequence[tuple[str, Path | Image.Image]]) -> None:
    """Each into the folder of its class, under a number. A file keeps its bytes."""
    for number, (label, image) in enumerate(images):
        (folder / label).mkdir(parents=True, exist_ok=True)
        if isinstance(image, Path):
            shutil.copyfile(image, folder / label / f"{number:05}{image.suffix}")
        else:
            image.save(folder / label / f"{number:05}.png")


def cifar(kind: type[CIFAR10], pool: int, downloads: Path, folder: Path) -> None:
    for part, count in (("pool", pool), ("test", 2000)):
        source = kind(downloads, train=part == "pool", download=True)
        rows = [source[row] for row in shuffled(range(len(source)))[:count]]
        write(folder / part, [(source.classes[label], image) for image, label in rows])


def eurosat(downloads: Path, folder: Path) -> None:
    source = EuroSAT(downloads, download=True)
    images = shuffled([(source.classes[label], Path(path)) for path, label in source.samples])
    write(folder / "pool", images[:6000])
    write(folder / "test", images[6000:8000])


def pacs(downloads: Path, folder: Path) -> None:
    source = datasets.load_dataset(PACS, split="train", cache_dir=str(downloads))
    names = source.features["label"].names
    for domain, count in (("photo", 700), ("sketch", 1000)):
        rows = shuffled([row for row, name in enumerate(source["domain"]) if name == domain])[:count]
        write(folder / domain, [(names[row["label"]], row["image"]) for row in source.select(rows)])


def trashnet(downloads: Path, folder: Path) -> None:
    download_and_extract_archive(TRASHNET, downloads)
    photos = shuffled(sorted(downloads.glob("dataset-resized/*/*.jpg")))[:300]
    write(folder, [(photo.parent.name, photo) for photo in photos])


def formats(downloads: Path, folder: Path) -> None:
    # PngSuite's files have names of eight characters, and those that begin with x are corrupt on purpose.
    for name, url, pattern in (
        ("pngsuite", PNGSUITE, "[a-wyz]???????.png"),
        ("exif-orientation", ORIENTATIONS, "*_[0-8].jpg"),
    ):
        download_and_extract_archive(url, downloads / name)
        (folder / name).mkdir(parents=True)
        for file in (downloads / name).rglob(pattern):
            shutil.copyfile(file, folder / name / file.name)


SETS = {
    "cifar10": lambda *folders: cifar(CIFAR10, 6000, *folders),
    "cifar100": lambda *folders: cifar(CIFAR100, 8000, *folders),
    "eurosat": eurosat,
    "formats": formats,
    "pacs": pacs,
    "trashnet": trashnet,
}


def main() -> None:
    TEST_DATA.mkdir(parents=True, exist_ok=True)
    failed = []
    for name, fetch in SETS.items():
        if (TEST_DATA / name).is_dir():
            continue
        print(f"Fetching {name} into {TEST_DATA}", flush=True)
        # Moved into place when whole, so that no test sees half a set.
        with tempfile.TemporaryDirectory(dir=TEST_DATA) as scratch:
            try:
                fetch(Path(scratch, "downloads"), Path(scratch, name))
                Path(scratch, name).rename(TEST_DATA / name)
            except Exception as error:  # each library has error types of its own
                failed.append(f"{name}: {error}")
    if failed:
        sys.exit("\n".join(["Not fetched. Try again, or see docs/internals/development.md.", *failed]))


if __name__ == "__main__":
    main()
