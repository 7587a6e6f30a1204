"""Synthetic camera-trap photos and inspection images, put together from the public data sets."""

import hashlib
import io
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageDraw, ImageEnhance

from fewlabels_core.settings import load_settings
from fewlabels_worker.simulation.cache import EmbeddingCache

app = typer.Typer(help="Writes a synthetic pool, with its true classes in a CSV file beside it.")
SPECIES = ("bird", "cat", "deer", "horse")
TWELVE_MEGAPIXELS = 4000, 3000
# An animal's side, as a part of the frame's height.
ANIMAL_SIDE = 0.08
_GROUND = ("Forest", "HerbaceousVegetation", "Pasture")
_CAMERAS, _BURST = 6, 4

Size = tuple[int, int]


def jpeg(picture: Image.Image, taken: datetime | None = None) -> bytes:
    exif = Image.Exif()
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken.strftime("%Y:%m:%d %H:%M:%S")
    picture.save(stream := io.BytesIO(), "JPEG", quality=90, exif=exif)
    return stream.getvalue()


def embedded(files: Sequence[bytes]) -> NDArray[np.float16]:
    readers = [(hashlib.sha256(data).hexdigest(), io.BytesIO(data).getvalue) for data in files]
    return EmbeddingCache(load_settings()).embed(readers)


def with_noise(picture: Image.Image, random: np.random.Generator, level: int) -> Image.Image:
    """A sensor's, which is what makes a camera's JPEG large."""
    pixels = np.asarray(picture).astype(np.int16)
    noise = random.integers(-level, level + 1, pixels.shape[:2], np.int16)
    return Image.fromarray((pixels.T + noise.T).T.clip(0, 255).astype(np.uint8))


class Traps:
    """Each camera looks at its own patchwork of EuroSAT's vegetation. The animals are CIFAR-10's."""

    def __init__(self, data: Path, size: Size, seed: int = 0, split: str = "pool") -> None:
        self.random, self._size = np.random.default_rng(seed), size
        self._animals = {name: sorted((data / "cifar10" / split / name).iterdir()) for name in SPECIES}
        ground = [path for name in _GROUND for path in sorted((data / "eurosat" / "pool" / name).iterdir())]
        self._scenes = []
        for patches in np.random.default_rng(0).choice(len(ground), (_CAMERAS, 6, 8)):
            rows = [np.hstack([np.asarray(Image.open(ground[at])) for at in row]) for row in patches]
            self._scenes.append(Image.fromarray(np.vstack(rows)))

    def animal(self, species: str) -> Image.Image:
        side, files = round(ANIMAL_SIDE * self._size[1]), self._animals[species]
        return Image.open(files[self.random.integers(len(files))]).resize(
            (side, side), Image.Resampling.BICUBIC
        )

    def frame(self, camera: int, animal: Image.Image | None, place: Sequence[float]) -> Image.Image:
        """`place` goes from 0, touching the left or top edge, to 1. The view and the light vary."""
        scene, (left, top) = self._scenes[camera % _CAMERAS], self.random.uniform(0, 16, 2).tolist()
        view = left, top, left + scene.width - 16, top + scene.height - 16
        lit = ImageEnhance.Brightness(scene).enhance(self.random.uniform(0.8, 1.4))
        frame = lit.resize(self._size, Image.Resampling.BILINEAR, view)
        if animal:
            x, y = (round(part * (side - animal.width)) for part, side in zip(place, self._size, strict=True))
            frame.paste(animal, (x, y))
        return frame


class Parts:
    """Grey, evenly lit surfaces from EuroSAT's fields. A defect is a scratch or a pit."""

    SIDE = 256

    def __init__(self, data: Path, seed: int = 0) -> None:
        self.random = np.random.default_rng(seed)
        self._surfaces = [
            path for name in _GROUND for path in sorted((data / "eurosat" / "pool" / name).iterdir())
        ]

    def part(self, has_defect: bool) -> Image.Image:
        random, side = self.random, self.SIDE
        surface = Image.open(self._surfaces[random.integers(len(self._surfaces))]).convert("L")
        part = surface.rotate(90 * int(random.integers(4))).resize((side, side), Image.Resampling.BICUBIC)
        if has_defect:
            (x, y), (dx, dy) = (
                random.uniform(0.1 * side, 0.9 * side, 2),
                random.uniform(-0.15, 0.15, 2) * side,
            )
            if random.random() < 0.5:
                ImageDraw.Draw(part).line((x - dx, y - dy, x + dx, y + dy), int(random.integers(150, 220)), 2)
            else:
                ImageDraw.Draw(part).circle((x, y), random.uniform(3, 7), int(random.integers(0, 30)))
        return with_noise(part, random, 4)


DataSets = Annotated[Path, typer.Argument(exists=True, help="Holds eurosat/ and cifar10/.")]


@app.command()
def camera_traps(data: DataSets, folder: Path, bursts: int = 100, empty: float = 0.85) -> None:
    """Bursts of 12-megapixel JPEGs in a folder for each camera. Later species are rarer."""
    traps, truth = Traps(data, TWELVE_MEGAPIXELS), {}
    shares = 0.5 ** np.arange(len(SPECIES))
    for burst in range(bursts):
        species = (
            "empty" if traps.random.random() < empty else traps.random.choice(SPECIES, p=shares / sum(shares))
        )
        animal, place = None if species == "empty" else traps.animal(species), traps.random.random(2)
        for shot in range(_BURST):
            name = f"camera-{burst % _CAMERAS + 1}/IMG_{_BURST * burst + shot:06}.JPG"
            frame = traps.frame(burst, animal, (place + 0.03 * shot).clip(0, 1).tolist())
            taken = datetime(2026, 5, 1) + timedelta(minutes=17 * burst, seconds=shot)
            _write(folder / name, jpeg(with_noise(frame, traps.random, 8), taken))
            truth[name] = species
    _write_truth(folder, truth)


@app.command()
def inspection(data: DataSets, folder: Path, images: int = 3000, defective: float = 0.01) -> None:
    parts, truth = Parts(data), {}
    for number in range(images):
        name = f"line-{number % 3 + 1}/{number:06}.jpg"
        truth[name] = "defect" if parts.random.random() < defective else "good"
        _write(folder / name, jpeg(parts.part(truth[name] == "defect")))
    _write_truth(folder, truth)


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _write_truth(folder: Path, truth: dict[str, str]) -> None:
    rows = "".join(f"{name},{label}\n" for name, label in truth.items())
    folder.with_name(f"{folder.name}-truth.csv").write_text(f"file_name,label\n{rows}")


if __name__ == "__main__":
    app()
