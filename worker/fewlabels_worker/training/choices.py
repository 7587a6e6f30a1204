"""A train job's options, with what they left open filled in."""

from dataclasses import dataclass, fields
from typing import Any

import torch

from fewlabels_core.runtime.limits import free_memory
from fewlabels_ml.networks import Network, new_adapter
from fewlabels_ml.training import Examples, Recipe
from fewlabels_ml.training.augmentation import Invariances
from fewlabels_ml.training.methods import METHODS


@dataclass(frozen=True)
class Choices:
    """Plain JSON, stored with the checkpoint, so that a resumed run makes the same ones."""

    options: dict[str, Any]

    def recipe(self, seconds_used: float) -> Recipe:
        known = {field.name for field in fields(Recipe)}
        given = {name: value for name, value in self.options.items() if name in known}
        given["invariances"] = Invariances(**self.options.get("invariances", {}))
        given["free_memory"] = free_memory()
        # Preparing is part of the budget, but may not leave training without any.
        return Recipe(**given, seconds=self.seconds and max(self.seconds / 2, self.seconds - seconds_used))

    @property
    def seconds(self) -> float | None:
        minutes: float | None = self.options["minutes"]
        return minutes and 60 * minutes

    def adapter(self, examples: Examples) -> Network:
        body, seen = METHODS[self.options["method"]].body, [examples.pixels, examples.earlier]
        assert body
        embeddings = torch.cat([part for part in seen if part is not None]).numpy()
        side = self.options.get("image_size", 0)
        return new_adapter(body, embeddings, self.options["view"], side, self.options["seed"])
