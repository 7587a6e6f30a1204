"""What is reported of a pool with near-copies, against the true accuracy on images that are new."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from numpy.typing import NDArray
from PIL import Image, ImageEnhance

from benchmarks.stand_ins import DataSets, embedded, jpeg
from benchmarks.tables import markdown_table
from fewlabels_core.evaluation.reserve import RESERVE_SHARE
from fewlabels_ml.export.unseen import NEAR_COPY
from fewlabels_ml.ranking import Labels, fit_model
from fewlabels_ml.space.space import Look, Space, build_space
from fewlabels_worker.models.new_images import accuracy_on_new_images
from fewlabels_worker.simulation.datasets import labeled_files
from tests.audits import audit_sample

CLASSES, LABELED_SHARE = 25, 0.5


class Images(NamedTuple):
    embeddings: NDArray[np.float16]
    classes: NDArray[np.int64]

    @classmethod
    def of(cls, pictures: list[bytes], classes: list[str], names: list[str]) -> "Images":
        return cls(embedded(pictures), np.array([names.index(name) for name in classes]))


def _frame(path: Path, random: np.random.Generator) -> bytes:
    """The same scene, a little moved and in other light."""
    scene, (left, top) = Image.open(path).convert("RGB"), random.uniform(0, 0.04, 2)
    view = tuple(float(scene.width * edge) for edge in (left, top, left + 0.96, top + 0.96))
    moved = scene.resize((128, 128), Image.Resampling.BICUBIC, (view[0], view[1], view[2], view[3]))
    return jpeg(ImageEnhance.Brightness(moved).enhance(random.uniform(0.9, 1.1)))


def _bursts(data: Path, scenes: int, random: np.random.Generator) -> tuple[Images, Images, NDArray[np.int64]]:
    """The pool, as many new scenes, and the scene of each of the pool's frames."""
    files = labeled_files(data / "cifar100" / "pool")
    names = sorted({file.class_name for file in files})[:CLASSES]
    chosen = [file for file in files if file.class_name in names]
    scene_of = np.arange(scenes).repeat(random.integers(2, 7, scenes))
    pool, new = (
        Images.of([_frame(file.path, random) for file in some], [file.class_name for file in some], names)
        for some in ([chosen[at] for at in scene_of], chosen[scenes : 2 * scenes])
    )
    return pool, new, scene_of


def _brain_slices(data: Path) -> tuple[Images, Images]:
    splits = [labeled_files(data / "brainmri" / split) for split in ("pool", "test")]
    names = sorted({file.class_name for file in splits[0]})
    pool, test = (
        Images.of([file.path.read_bytes() for file in some], [file.class_name for file in some], names)
        for some in splits
    )
    return pool, test


def _without_copies(space: Space, test: Images) -> Images:
    """A test set can hold near-copies of its pool too, and those are not new."""
    view = space.graph.basis.finest_view
    nearest = space.nearest(space.place(test.embeddings)(Look(view, 0.0)), view, 1)
    is_new = nearest.similarities[:, 0].numpy() < NEAR_COPY
    return Images(test.embeddings[is_new], test.classes[is_new])


def _row(space: Space, pool: Images, new: Images, groups: NDArray[np.int64] | None, draws: int) -> list[str]:
    random, found, size = np.random.default_rng(1), [], len(pool.classes)
    for _ in range(draws):
        keys = random.random(size) if groups is None else random.random(size)[groups]
        taught, checked = np.flatnonzero(keys >= 1 - LABELED_SHARE), np.flatnonzero(keys < RESERVE_SHARE)
        own_groups = None if groups is None else groups[taught]
        labels = Labels(taught, pool.classes[taught], int(pool.classes.max()) + 1, own_groups)
        model = fit_model(space, labels)
        assert model
        sample = audit_sample(checked, pool.classes, keys[checked])
        in_pool = sample.accuracy(sample.said_by(model, space))
        said = accuracy_on_new_images(model, space, pool.embeddings, sample, labels, taught[:0])
        assert said
        truth = np.mean(model.predict_new(space, new.embeddings).argmax(1) == new.classes)
        holds = said["low"] <= truth <= said["high"]
        found.append((in_pool["estimate"], said["estimate"], truth, said["high"] - said["low"], holds))
    *figures, held = 100 * np.mean(found, 0)
    return [*(f"{figure:.1f}" for figure in figures), f"{held:.0f}%"]


def main(data: DataSets, scenes: int = 300, draws: int = 10) -> None:
    pool, new, scene_of = _bursts(data, scenes, np.random.default_rng(0))
    space, name = build_space(pool.embeddings), f"{len(scene_of):,} frames"
    rows = [
        [f"{name}, {how}", *_row(space, pool, new, groups, draws)]
        for how, groups in (("not grouped", None), ("grouped", scene_of))
    ]
    if (data / "brainmri").is_dir():
        pool, test = _brain_slices(data)
        space = build_space(pool.embeddings)
        rows.append(["brainmri, not grouped", *_row(space, pool, _without_copies(space, test), None, draws)])
    reported = ["reported for the pool", "reported for new images", "true, on new images"]
    print(markdown_table(["pool", *reported, "interval's width", "intervals that hold it"], rows))


if __name__ == "__main__":
    typer.run(main)
