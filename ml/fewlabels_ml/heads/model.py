"""A fitted classifier: the scores of several terms, added with weights."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fewlabels_ml.blocks import Embeddings
from fewlabels_ml.heads.attention import attended
from fewlabels_ml.heads.outputs import MULTI_LABEL, Outputs, outputs_of, summed_bald
from fewlabels_ml.heads.regression import with_intercept
from fewlabels_ml.heads.terms import Shares, Term, added_scores, described, shares_in, sketch, taught_scores
from fewlabels_ml.space.space import Points, Space
from fewlabels_ml.space.views import ROWS_AT_ONCE, Rows, encoder_of

# The prior's standard deviation of a weight: a score of one-hot targets rarely leaves the range from 0 to 1.
WEIGHT_SCALE = 0.5
OUTCOMES = ("class", "none", "unsure")
_SAMPLES = 256
# Far enough below any other to leave no chance.
_VACANT_SCORE = -100.0


class Predictions(NamedTuple):
    # [items, classes]
    probabilities: NDArray[np.float32]
    # Places in OUTCOMES.
    outcomes: NDArray[np.int8]


@dataclass(frozen=True)
class Model:
    # [inputs, classes], or with keys [keys, classes].
    weights: NDArray[np.float32]
    # Whether each class had a label, or a yes.
    taught: NDArray[np.bool_]
    # Plain JSON. Prediction reads `task`, `looks`, `inverse_temperature` and `correction`.
    recipe: dict[str, Any]
    # The labeled items' sketches, for a head that attends to them. Without them it is linear.
    keys: NDArray[np.float32] | None = None
    # R, such that R R' is the covariance of each class's weights on the sketch.
    root: NDArray[np.float16] | None = None
    # One more column of weights, once someone has answered "none of these".
    none: NDArray[np.float32] | None = None
    # The labeled points of each kernel term, by their tensor's name.
    centres: Mapping[str, NDArray[np.float16]] = field(default_factory=dict)
    # In a tree, the parents that get no chance of their own.
    vacant: NDArray[np.bool_] | None = None

    @cached_property
    def shares(self) -> Shares:
        return shares_in(self.recipe["looks"])

    @property
    def inverse_temperature(self) -> float:
        return float(self.recipe["inverse_temperature"])

    @property
    def is_multi_label(self) -> bool:
        return self.recipe.get("task") == MULTI_LABEL

    @property
    def outputs(self) -> Outputs:
        return outputs_of(self.recipe)

    def share_of(self, encoder: str) -> float:
        return sum(share for term, share in self.shares.items() if encoder_of(term.view) == encoder)

    def predict_rows(self, space: Space, rows: Rows) -> NDArray[np.float32]:
        """Probabilities, [items, classes]."""
        return self.judge_rows(space, rows).probabilities

    def predict_new(self, space: Space, embeddings: Embeddings) -> NDArray[np.float32]:
        """The same for items outside the pool."""
        return self.judge_new(space, embeddings).probabilities

    def judge_rows(self, space: Space, rows: Rows) -> Predictions:
        parts = np.split(rows, range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))
        judged = [self._judge(space.at(part), space.unlike[part]) for part in parts]
        return Predictions(*map(np.concatenate, zip(*judged, strict=True)))

    def judge_new(self, space: Space, embeddings: Embeddings) -> Predictions:
        return self._judge(space.place(embeddings), space.is_unlike(embeddings))

    def judge_with_bald(
        self, space: Space, embeddings: Embeddings
    ) -> tuple[Predictions, NDArray[np.float32]]:
        """`judge_new`, and what a label for each item would teach, in nats."""
        points = space.place(embeddings)
        inputs, scores = with_intercept(sketch(points, self.shares)), self.scores(points)
        # A model from before the covariance was stored has the prior's.
        spreads = (inputs if self.root is None else inputs @ torch.tensor(self.root).float()).norm(dim=1)
        # The same draws for every item, so that their scores can be held against one threshold.
        noise = torch.randn(_SAMPLES, scores.shape[1], generator=torch.Generator().manual_seed(0))
        sampled = scores[:, None] + WEIGHT_SCALE * spreads[:, None, None] * noise
        probabilities = self.outputs.probabilities(self.inverse_temperature * sampled)
        information = summed_bald(self.outputs, probabilities).float().numpy()
        return self._judge(points, space.is_unlike(embeddings)), information

    def scores(self, points: Points) -> Tensor:
        return self._scores(points)[0]

    @property
    def columns(self) -> Tensor:
        """The weights, with those of "none of these" last if it has any."""
        return _columns(self._parts)

    def with_columns(self, columns: Tensor, taught: NDArray[np.bool_]) -> "Model":
        """It has no posterior."""
        weights = columns.cpu().numpy()
        none = weights[:, -1].copy() if weights.shape[1] > len(taught) else None
        return Model(weights[:, : len(taught)].copy(), taught, self.recipe, none=none, vacant=self.vacant)

    def calibrated(self, space: Space, rows: Rows, classes: NDArray[Any]) -> "Model":
        """On a random sample of the pool. Its confidence changes, and no item's prediction does."""
        scores, is_none = self._scores(space.at(rows))
        correction, count = self.outputs.correction(
            self.inverse_temperature * scores, is_none, torch.from_numpy(space.unlike[rows]), classes
        )
        return replace(self, recipe=self.recipe | {"correction": correction, "spot_checks": count})

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        parts = {
            name: getattr(self, name) for name in ("weights", "taught", "keys", "root", "none", "vacant")
        }
        return {name: part for name, part in parts.items() if part is not None} | dict(self.centres)

    @cached_property
    def _parts(self) -> dict[str, Tensor]:
        return {name: torch.tensor(part) for name, part in self.to_tensors().items()}

    def _scores(self, points: Points) -> tuple[Tensor, Tensor]:
        return head_scores(points, self.shares, self._parts, self.outputs, taught_scores)

    def _judge(self, points: Points, unlike: NDArray[np.bool_]) -> Predictions:
        scores, is_none = self._scores(points)
        outcomes = outcomes_of(is_none, torch.from_numpy(unlike)).to(torch.int8)
        return Predictions(probabilities_of(scores, self.recipe).numpy(), outcomes.numpy())


def head_scores(
    points: Points,
    shares: Shares,
    parts: Mapping[str, Tensor],
    outputs: Outputs,
    add: Callable[..., Tensor] = added_scores,
) -> tuple[Tensor, Tensor]:
    """The classes' scores, and whether no class applies. `parts` are a model's tensors."""
    weights = _columns(parts)
    if "keys" in parts:
        scores = attended(sketch(points, shares), parts["keys"], weights)
    else:
        scores = add(points, shares, weights, parts)
    return outputs.settled(without_vacant(scores, parts), parts)


def without_vacant(scores: Tensor, parts: Mapping[str, Tensor]) -> Tensor:
    if "vacant" not in parts:
        return scores
    vacant = parts["vacant"]
    return scores.masked_fill(
        torch.cat([vacant, vacant.new_zeros(scores.shape[1] - len(vacant))]), _VACANT_SCORE
    )


def _columns(parts: Mapping[str, Tensor]) -> Tensor:
    return torch.cat([parts["weights"], parts["none"][:, None]], 1) if "none" in parts else parts["weights"]


def probabilities_of(scores: Tensor, recipe: Mapping[str, Any]) -> Tensor:
    return outputs_of(recipe).calibrated(recipe["inverse_temperature"] * scores, recipe.get("correction"))


def outcomes_of(is_none: Tensor, is_unlike: Tensor) -> Tensor:
    """The head knows as little about "none of these" as about a class, far from the pool."""
    return torch.where(is_unlike, OUTCOMES.index("unsure"), is_none * OUTCOMES.index("none"))


def load_model(tensors: Mapping[str, NDArray[Any]], recipe: dict[str, Any]) -> Model:
    if "looks" not in recipe:  # stored with a single one
        looks = described({Term(recipe["view"], recipe["strength"]): 1.0})
        recipe = recipe | {"looks": looks, "inverse_temperature": recipe["sharpness"]}
    centres = {name: part for name, part in tensors.items() if ":" in name}
    return Model(
        recipe=recipe, centres=centres, **{n: part for n, part in tensors.items() if n not in centres}
    )
