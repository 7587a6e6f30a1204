"""Runs one ranking round for a project and publishes what comes of it."""

import math
import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from fewlabels_core.jobs.kinds import DRAW_CURVE
from fewlabels_core.tables import Image, ModelVersion, Project, QueueEntry
from fewlabels_core.taxonomy.readout import is_multi_label
from fewlabels_ml.ranking import Fit, Model, Pick, fit, rank_round
from fewlabels_worker.models.evaluation import evaluate
from fewlabels_worker.models.project_state import ProjectState
from fewlabels_worker.models.versions import write_weights
from fewlabels_worker.ranking.rare_classes import class_search_in, dominant_class
from fewlabels_worker.ranking.suggestions import Suggested, suggestions_for
from fewlabels_worker.runtime.run import Run

# A round's time grows with the length of its queue.
SHORTEST_QUEUE, LONGEST_QUEUE = 40, 500
# Each batch has a cost of its own, so a busy team's long queue is made of longer batches.
SHORTEST_BATCH, MOST_BATCHES = 10, 8
# The learning curve is drawn again when its labels or audits have changed by this share.
CURVE_CHANGE = 0.1


@dataclass(frozen=True)
class Ranked:
    state: ProjectState
    model: Model | None
    picks: list[Pick]
    # One for each pick.
    suggestions: list[Suggested]
    evaluation: dict[str, Any] | None
    dominant_class_id: str | None


class Fitted(NamedTuple):
    state: ProjectState
    method: str
    seed: int
    fit: Fit | None
    # Calibrated on the spot checks.
    model: Model | None


def run_round(run: Run, state: ProjectState, method: str, seed: int) -> Ranked:
    return pick_round(run, fit_round(run, state, method, seed))


def fit_round(run: Run, state: ProjectState, method: str, seed: int) -> Fitted:
    fitted = fit(state.pool.space, state.labels, state.rejected, method, seed, run.resources.device)
    model = fitted.model if fitted else None
    if model and state.reporting:
        model = state.reporting.calibrate(model, state.pool.space)
    return Fitted(state, method, seed, fitted, model)


def pick_round(run: Run, fitted: Fitted, wanted: tuple[NDArray[np.bool_], int] | None = None) -> Ranked:
    """`wanted` narrows it to some rows, and to a number of picks."""
    state, model = fitted.state, fitted.model
    available, length = wanted or (state.available, _queue_length(state))
    outcome = rank_round(
        state.pool.space,
        state.labels,
        available=available,
        pending=state.pending,
        rejected=state.rejected,
        strategy=state.project.queue.strategy,
        length=length,
        batch_size=max(SHORTEST_BATCH, math.ceil(length / MOST_BATCHES)),
        seed=fitted.seed,
        method=fitted.method,
        device=run.resources.device,
        groups=state.pool.groups,
        search=class_search_in(run, state),
        fitted=fitted.fit,
    )
    evaluation = None
    if model and state.reporting:
        evaluation = evaluate(model, state.pool.space, state.reporting)
        evaluation |= {
            "labels": len(state.labels.rows),
            "through": state.reported_through,
            "grouping": state.project.pool.grouped_revision,
        }
    suggestions = suggestions_for(run, state, model, outcome.picks)
    return Ranked(state, model, outcome.picks, suggestions, evaluation, dominant_class(state, model))


def _queue_length(state: ProjectState) -> int:
    """Enough to last until the next round, judging by what is leased and what was answered since the last."""
    answered = state.project.labels.label_revision - state.current.label_revision if state.current else 0
    return min(LONGEST_QUEUE, SHORTEST_QUEUE + len(state.pending) + 2 * max(0, answered - 1))


def _version_inputs(state: ProjectState, method: str) -> dict[str, Any]:
    """What a model version is made from, apart from its seed."""
    return {
        "method": method,
        "class_count": len(state.class_ids),
        "retired_positions": [named.position for named in state.project.all_classes if named.retired],
        "label_revision": state.project.labels.label_revision,
        "label_count": len(state.labels.rows),
        "snapshot_id": state.snapshot_id,
        "network_id": state.network_id,
    }


def _tree_of(state: ProjectState) -> dict[str, int]:
    """A checksum for the recipe, since moving a class changes what the labels teach."""
    return {} if state.readout.taxonomy.is_flat else {"tree": zlib.crc32(state.readout.parents.tobytes())}


def is_fitted_on(version: ModelVersion, state: ProjectState, method: str) -> bool:
    """If so, its seed gives the same model again. That of a version with a single view no longer does."""
    inputs = _version_inputs(state, method).items()
    if is_multi_label(version) != state.project.is_multi_label:
        return False
    if version.recipe.get("tree") != _tree_of(state).get("tree"):
        return False
    return "view" not in version.recipe and all(getattr(version, name) == value for name, value in inputs)


def write_version(
    run: Run, state: ProjectState, model: Model | None, method: str, seed: int, kept: bool
) -> ModelVersion:
    """Stores the weights and returns the row for the caller to add."""
    return ModelVersion(
        project_id=run.project_id,
        recipe=model.recipe | _tree_of(state) if model else {},
        seed=seed,
        weights_key=write_weights(run.backend.blobs, run.project_id, model) if model else None,
        kept=kept,
        **_version_inputs(state, method),
    )


def publish_round(session: Session, project: Project, ranked: Ranked, model_version: int | None) -> None:
    """The queue, the model behind its suggestions and that model's accuracy change together."""
    state = ranked.state
    _replace_queue(session, ranked)
    project.model.model_version = model_version
    project.queue.ranked_setup_revision = state.project.queue.setup_revision
    if state.sees_every_answer:
        project.queue.ranked_label_revision = state.project.labels.label_revision
    project.queue.dominant_class_id = ranked.dominant_class_id
    # Until the groups are settled, a spot check may be a sibling of a training image.
    if state.project.pool.grouped_revision < project.pool.grouping_revision:
        return
    project.model.evaluation = ranked.evaluation
    if ranked.evaluation and curve_is_outdated(project.model.curve, ranked.evaluation):
        DRAW_CURVE.ensure(session, project.id)


def has_moved_on(project: Project, state: ProjectState) -> bool:
    """Whether the project has changed since it was read."""
    then = state.project
    has_new_labels = project.labels.label_revision != then.labels.label_revision
    return has_new_labels or project.queue.setup_revision != then.queue.setup_revision


def curve_is_outdated(curve: dict[str, Any] | None, evaluation: dict[str, Any]) -> bool:
    if curve is None or any(curve.get(key, 0) != evaluation.get(key, 0) for key in ("through", "grouping")):
        return True
    return any(
        abs(evaluation[key] - curve[key]) >= CURVE_CHANGE * curve[key] for key in ("labels", "audited")
    )


def _replace_queue(session: Session, ranked: Ranked) -> None:
    state, project_id = ranked.state, ranked.state.project.id
    session.execute(delete(QueueEntry).filter_by(project_id=project_id))
    if not ranked.picks:
        return
    numbers = state.pool.numbers[[pick.row for pick in ranked.picks]].tolist()
    found = select(Image.number, Image.id).where(Image.project_id == project_id, Image.number.in_(numbers))
    image_ids = dict(session.execute(found).all())
    entries = [
        {
            "project_id": project_id,
            "rank": rank,
            "image_id": image_ids[number],
            "score": pick.score,
            "picked_by": pick.reason,
            **suggested._asdict(),
        }
        for rank, (number, pick, suggested) in enumerate(
            zip(numbers, ranked.picks, ranked.suggestions, strict=True)
        )
    ]
    session.execute(insert(QueueEntry), entries)
