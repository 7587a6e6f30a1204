"""A model with as much of its space as it needs. It does what `Model.judge_new` does, without the pool."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fewlabels_ml.blocks import MAIN
from fewlabels_ml.heads.model import Model, head_scores, outcomes_of, probabilities_of
from fewlabels_ml.heads.outputs import MULTI_LABEL, outputs_of
from fewlabels_ml.heads.terms import Term, described, shares_in
from fewlabels_ml.space.formats import stacked_projection
from fewlabels_ml.space.graph import NEIGHBOURS
from fewlabels_ml.space.novelty import is_unlike
from fewlabels_ml.space.space import Look, Space, borrowed, spread_for
from fewlabels_ml.space.views import Rows, encoder_of, projected

# A new item borrows from its neighbours, so points of the pool travel with the model: up to 2 kB each.
MOST_ANCHORS = 20_000


class PortableHead(nn.Module):
    """A view's tensors are named `part:view`. `facts` is plain JSON."""

    def __init__(self, tensors: Mapping[str, Tensor], facts: dict[str, Any] | None) -> None:
        super().__init__()
        if facts is None:
            tensors, facts = _from_one_look(tensors)
        self.facts = facts
        self.shares = shares_in(facts["looks"])
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor)

    @property
    def is_multi_label(self) -> bool:
        return self.facts.get("task") == MULTI_LABEL

    @property
    def encoders(self) -> set[str]:
        return {MAIN, *(encoder_of(term.view) for term in self.shares)}

    @property
    def pool_items(self) -> int:
        """Of how many of the pool's items it holds a vector."""
        return max(
            (
                len(part)
                for name, part in self.named_buffers()
                if name.startswith(("own:", "centres:", "keys"))
            ),
            default=0,
        )

    def forward(self, embeddings: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Probabilities and outcomes, from each encoder's embeddings."""
        tensors = dict(self.named_buffers())

        @cache
        def points(look: Look) -> Tensor:
            parts = {
                n.partition(":")[0]: part for n, part in tensors.items() if n.partition(":")[2] == look.view
            }
            own = projected(embeddings[encoder_of(look.view)], parts)
            if not look.strength:
                return own
            near = ((own * parts["steps"]) @ parts["own"].float().T).topk(min(NEIGHBOURS, len(parts["own"])))
            around = parts["spread"][near.indices].float() * parts["steps"]
            return borrowed(own, near.values, around, self.facts["spread"], look.strength)

        scores, is_none = head_scores(points, self.shares, tensors, outputs_of(self.facts))
        unlike = is_unlike(embeddings[MAIN], tensors) if "limits" in tensors else torch.zeros_like(is_none)
        return probabilities_of(scores, self.facts), outcomes_of(is_none, unlike)


def portable_head(model: Model, space: Space, left_out: Rows, anchors: int = MOST_ANCHORS) -> PortableHead:
    """`left_out` are rows that will measure it, and so must be as new to it as any other item."""
    rows = np.setdiff1d(np.arange(len(space)), left_out)
    if len(rows) > anchors:
        rows = np.random.default_rng(0).choice(rows, anchors, replace=False)
    arrays = {name: part for name, part in model.to_tensors().items() if name != "root"}
    arrays |= vars(space.graph.novelty) if space.graph.novelty else {}
    for view, strength, _ in model.shares:
        parts = vars(space.graph.basis.projections[view])
        if strength:
            parts = parts | {"own": space.own[view][rows], "spread": space.spread[view][rows]}
        arrays |= {f"{name}:{view}": part for name, part in parts.items()}
    facts = {
        name: model.recipe[name]
        for name in ("task", "looks", "inverse_temperature", "correction")
        if name in model.recipe
    }
    tensors = {name: torch.tensor(array) for name, array in arrays.items()}
    return PortableHead(tensors, facts | {"spread": spread_for(len(space))})


def _from_one_look(stored: Mapping[str, Tensor]) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """As in an exported model of format 1."""
    projection = stacked_projection(stored["centre"].numpy(), stored["axes"].numpy())
    parts = {name: torch.tensor(part) for name, part in projection.items()}
    parts |= {"own": stored["anchors"], "spread": stored["spread_anchors"]}
    tensors = {name: stored[name] for name in ("weights", "taught", "keys") if name in stored}
    facts = {
        "looks": described({Term("object", float(stored["strength"])): 1.0}),
        "inverse_temperature": float(stored["sharpness"]),
        "spread": float(stored["spread"]),
    }
    return tensors | {f"{name}:object": part for name, part in parts.items()}, facts
