"""A recipe as one run, or as a chain of runs that share its budget."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torchvision.transforms.v2.functional import resize

from fewlabels_ml.text.network import AnyNetwork
from fewlabels_ml.training import policy_search
from fewlabels_ml.training.examples import NO_CLASS, Examples
from fewlabels_ml.training.method import Supervised
from fewlabels_ml.training.recipe import Recipe
from fewlabels_ml.training.trainer import Trainer

SEARCH = "augmentation-search"
# Each stage's method, and its part of the budget.
CHAINS = {
    "pretrain-finetune-distill": (("simclr", 0.35), ("finetune", 0.15), ("distill", 0.5)),
    SEARCH: (*[("finetune", 0.1)] * 6, ("finetune", 0.4)),
}


class Pipeline:
    def __init__(
        self,
        network: AnyNetwork,
        examples: Examples,
        recipe: Recipe,
        device: str = "cpu",
        make_student: Callable[[], AnyNetwork] | None = None,
    ) -> None:
        """A chain that ends in distillation needs `make_student`."""
        self._examples, self._recipe = examples, recipe
        self._device, self._make_student = device, make_student
        self._stages = CHAINS.get(recipe.method, ((recipe.method, 1.0),))
        # Of the stages that have ended.
        self._past: dict[str, Any] = {"stages": 0, "share": 0.0, "steps": 0, "seconds": 0.0, "curve": []}
        if recipe.method == SEARCH:
            # Each stage starts from the same weights. All but the last try a policy.
            self._untrained, self._held_out = network, policy_search.held_out(examples, recipe.seed)
        self.trainer = self._start(network, examples.guesses)

    @property
    def progress(self) -> float:
        return float(self._past["share"] + self._share * self.trainer.progress)

    @property
    def is_done(self) -> bool:
        return self.trainer.progress == 1 and self._is_last_stage

    @property
    def steps(self) -> int:
        return int(self._past["steps"] + self.trainer.method.step)

    @property
    def seconds(self) -> float:
        return float(self._past["seconds"] + self.trainer.seconds)

    @property
    def curve(self) -> list[dict[str, float]]:
        own = [
            point | {"progress": self._past["share"] + self._share * point["progress"]}
            for point in self.trainer.curve
        ]
        return [*self._past["curve"], *own]

    @property
    def trials(self) -> list[policy_search.Policy]:
        """The augmentations that a search has tried, with their scores."""
        return list(self._past.get("trials", ()))

    def run(self, seconds: float) -> None:
        if self.trainer.progress == 1 and not self.is_done:
            self._next_stage()
        self.trainer.run(seconds)

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        tensors, facts = self.trainer.state()
        guesses = self.trainer.method.examples.guesses
        return tensors | ({} if guesses is None else {"guesses": guesses}), facts | {"past": self._past}

    def restore(self, tensors: Mapping[str, Tensor], facts: Mapping[str, Any]) -> None:
        self._past = facts["past"]
        if self._past["stages"]:
            self.trainer = self._start(self.trainer.method.network, tensors.get("guesses"))
        self.trainer.restore(tensors, facts)

    @property
    def _share(self) -> float:
        return float(self._stages[self._past["stages"]][1])

    def _next_stage(self) -> None:
        network, method = self.trainer.finish(), self.trainer.method
        guesses, trials = None, self.trials
        if self._recipe.method == SEARCH:
            pixels, classes = self._examples.pixels[self._held_out], self._examples.classes[self._held_out]
            assert isinstance(method, Supervised)
            trials.append(self._policy() | {"score": policy_search.score(method.predict(pixels), classes)})
        else:
            guesses = method.predict(self._examples.pixels)
        self._past = {
            "stages": self._past["stages"] + 1,
            "share": self.progress,
            "steps": self.steps,
            "seconds": self.seconds,
            "curve": self.curve,
            "trials": trials,
        }
        self.trainer = self._start(network, guesses)

    def _start(self, network: AnyNetwork, guesses: Tensor | None) -> Trainer:
        method, share = self._stages[self._past["stages"]]
        whole, pixels = self._recipe, self._examples.pixels
        recipe = replace(
            whole,
            method=method,
            seconds=whole.seconds and whole.seconds * share,
            steps=whole.steps and max(1, round(whole.steps * share)),
        )
        if method == "distill" and self._past["stages"]:
            assert self._make_student, "this chain needs a student"
            network, recipe = self._make_student(), replace(recipe, learning_rate=None)
            if (side := network.blueprint.side) != pixels.shape[-1]:
                pixels = torch.cat([resize(part, [side, side]) for part in pixels.split(256)])
        examples = replace(self._examples, pixels=pixels, guesses=guesses)
        if whole.method == SEARCH:
            network, recipe = copy.deepcopy(self._untrained), replace(recipe, **self._policy())
            if not self._is_last_stage:
                examples = replace(examples, classes=examples.classes.masked_fill(self._held_out, NO_CLASS))
        return Trainer(network, examples, recipe, self._device)

    def _policy(self) -> policy_search.Policy:
        if self._is_last_stage:
            return policy_search.best_policy(self.trials)
        return policy_search.next_policy(self.trials, self._recipe.invariances, self._recipe.seed)

    @property
    def _is_last_stage(self) -> bool:
        return bool(self._past["stages"] == len(self._stages) - 1)
