"""CIFAR-100 under its 20 superclasses: what answers that name only the superclass add."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from numpy.typing import NDArray

from benchmarks.tables import markdown_table
from fewlabels_core.taxonomy.tree import NO_PARENT, Tree
from fewlabels_ml.ranking import Labels, fit_model
from fewlabels_worker.simulation.datasets import load_dataset
from fewlabels_worker.simulation.playing import Simulation

# As the data set's authors group them (Krizhevsky, 2009).
SUPERCLASSES = {
    "aquatic mammals": "beaver dolphin otter seal whale",
    "fish": "aquarium_fish flatfish ray shark trout",
    "flowers": "orchid poppy rose sunflower tulip",
    "food containers": "bottle bowl can cup plate",
    "fruit and vegetables": "apple mushroom orange pear sweet_pepper",
    "household electrical devices": "clock keyboard lamp telephone television",
    "household furniture": "bed chair couch table wardrobe",
    "insects": "bee beetle butterfly caterpillar cockroach",
    "large carnivores": "bear leopard lion tiger wolf",
    "large man-made outdoor things": "bridge castle house road skyscraper",
    "large natural outdoor scenes": "cloud forest mountain plain sea",
    "large omnivores and herbivores": "camel cattle chimpanzee elephant kangaroo",
    "medium-sized mammals": "fox porcupine possum raccoon skunk",
    "non-insect invertebrates": "crab lobster snail spider worm",
    "people": "baby boy girl man woman",
    "reptiles": "crocodile dinosaur lizard snake turtle",
    "small mammals": "hamster mouse rabbit shrew squirrel",
    "trees": "maple_tree oak_tree palm_tree pine_tree willow_tree",
    "vehicles 1": "bicycle bus motorcycle pickup_truck train",
    "vehicles 2": "lawn_mower rocket streetcar tank tractor",
}
# So many answers name the class, and so many more only its superclass.
MIXES = ((0, 400), (100, 0), (100, 400), (300, 0), (300, 1000), (1000, 0), (1000, 2000))
SEEDS = 3
HEADER = [
    *("fine answers", "coarse answers", "model", "class right, %", "superclass right, %"),
    *("answers with a class, %", "right among those, %", "all answers right, %"),
]


def superclasses_of(class_names: list[str]) -> NDArray[np.int64]:
    places = {name: place for place, names in enumerate(SUPERCLASSES.values()) for name in names.split()}
    return np.array([places[name] for name in class_names])


def _scores(tree: Tree, own: NDArray[np.float32], truth: NDArray[np.int64]) -> list[float]:
    """The last three are of the deepest class that is sure."""
    surest, above = tree.surest(own)[0], tree.parents[truth]
    is_right, is_deep = (surest == truth) | (surest == above), tree.is_leaf[surest]
    accuracies = [np.mean(tree.likeliest(own)[0] == truth), np.mean(tree.likeliest(own, 1)[0] == above)]
    among_deep = is_right[is_deep].mean() if is_deep.any() else np.nan
    return [100 * float(each) for each in (*accuracies, is_deep.mean(), among_deep, is_right.mean())]


def class_tree_table(cifar100: Path) -> str:
    simulation = Simulation(dataset := load_dataset(cifar100))
    leaves, count = len(dataset.class_names), len(dataset.class_names) + len(SUPERCLASSES)
    tree = Tree(np.append(leaves + superclasses_of(dataset.class_names), [NO_PARENT] * len(SUPERCLASSES)))

    def scored(fine: int, coarse: int, has_tree: bool, seed: int) -> list[float]:
        rows = np.random.default_rng(seed).permutation(len(dataset.pool))[: fine + coarse]
        classes = dataset.pool.classes[rows]
        classes[fine:] = tree.parents[classes[fine:]]
        # A flat model can only take the superclasses for more classes.
        known = count if has_tree or coarse else leaves
        labels = Labels(rows, classes, known, parents=tree.parents if has_tree else None)
        model = fit_model(simulation.space, labels, seed=seed)
        assert model
        own = model.predict_new(simulation.space, dataset.test.embeddings)
        return _scores(tree, np.pad(own, ((0, 0), (0, count - known))), dataset.test.classes)

    rows = []
    for fine, coarse in MIXES:
        for has_tree in (False, True) if fine and coarse else (bool(coarse),):
            means = np.mean([scored(fine, coarse, has_tree, seed) for seed in range(SEEDS)], 0)
            cells = ("" if np.isnan(mean) else f"{mean:.1f}" for mean in means)
            rows.append([f"{fine:,}", f"{coarse:,}", "tree" if has_tree else "flat", *cells])
    return markdown_table(HEADER, rows)


def main(cifar100: Annotated[Path, typer.Argument(exists=True, help="It holds pool/ and test/.")]) -> None:
    print(class_tree_table(cifar100))


if __name__ == "__main__":
    typer.run(main)
