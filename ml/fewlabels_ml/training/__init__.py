"""The slow loop: one trainer, and methods that learn from a pool's pixels. See docs/guides/train.md."""

from fewlabels_ml.training.errors import TrainingFailed
from fewlabels_ml.training.examples import NO_CLASS, Examples
from fewlabels_ml.training.recipe import Recipe
from fewlabels_ml.training.trainer import Trainer

__all__ = ["NO_CLASS", "Examples", "Recipe", "Trainer", "TrainingFailed"]
