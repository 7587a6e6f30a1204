"""What the model in use says of the whole pool, and what the labels say of each other."""

import copy
import time
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import select

from fewlabels_core.analyses import NOTHING, POOL_PREDICTIONS, stamp_of
from fewlabels_core.catalog import AS_CLASS, UNSURE
from fewlabels_core.certificates.planning import Outlook
from fewlabels_core.evaluation.accuracy import independence
from fewlabels_core.evaluation.reserve import reserve_limit
from fewlabels_core.projects.damage import report_damage
from fewlabels_core.storage.arrays import Arrays
from fewlabels_core.storage.integrity import DamagedFile
from fewlabels_core.tables import ModelVersion
from fewlabels_ml.analysis.exploring import alike_groups
from fewlabels_ml.analysis.mistakes import find_suspects, held_out_suspects
from fewlabels_ml.blocks import TRAINED
from fewlabels_ml.heads.model import Model
from fewlabels_worker.analyses.curve import early_model
from fewlabels_worker.analyses.drift import drift_in
from fewlabels_worker.models.pool_predictions import Predicted, predict_pool
from fewlabels_worker.models.project_state import ProjectState, read_state
from fewlabels_worker.ranking.suggestions import headless_outcomes, zero_shot_guesses
from fewlabels_worker.runtime.analyses import publish_analysis
from fewlabels_worker.runtime.run import Run

_FEWEST_FOR_A_TREND = 10


def analyse_pool(run: Run) -> None:
    started = time.monotonic()
    state = run.gently(read_state, run)
    assert state, "pool predictions are asked for only after a ranking"
    arrays, facts = run.gently(_analyse, run, state)
    publish_analysis(
        run, POOL_PREDICTIONS, str(stamp_of(state.project, POOL_PREDICTIONS)), arrays, facts, started
    )


def _analyse(run: Run, state: ProjectState) -> tuple[Arrays, dict[str, Any]]:
    project, pool = state.project, state.pool
    # Its last entry serves the index NOTHING.
    positions = np.array([*(named.position for named in project.classes), NOTHING], np.int16)
    classes, confidence = np.full(len(pool.numbers), NOTHING), np.zeros(len(pool.numbers), np.float32)
    facts: dict[str, Any] = {"model_version": project.model.model_version, "doubts": None, "trend": None}
    outcomes, more = headless_outcomes(state), Arrays()
    if guesses := zero_shot_guesses(run, state):
        classes, confidence = positions[guesses[0]], guesses[1].astype(np.float32)
        facts["model_version"] = None
    elif state.current:
        predicted = predict_pool(run, state, state.current)
        (classes, confidence, outcomes), more = predicted[:3], _of_each_class(state, predicted)
        may_label = outcomes != UNSURE if project.is_multi_label else outcomes == AS_CLASS
        coverable = predicted.level_confidence[:, state.open & (classes != NOTHING) & may_label]
        *facts["doubts_by_level"], facts["doubts"] = map(Outlook.of, 1 - coverable.astype(np.float64))
    groups = np.full(len(pool.numbers), NOTHING, np.int32)
    groups[state.rejected] = alike_groups(pool.space, state.rejected)
    arrays: Arrays = {
        "classes": pool.by_number(classes.astype(np.int16), NOTHING),
        "confidence": pool.by_number(confidence.astype(np.float16), 0),
        "outcomes": pool.by_number(outcomes, AS_CLASS),
        "reserve": pool.by_number(pool.keys < reserve_limit(project), False),
        "none_groups": pool.by_number(groups, NOTHING),
    } | more

    plain = _without_trained_network(run, state)
    is_tested = len(plain.labels.rows) and (len(plain.held_out.rows) or plain.reporting)
    model = early_model(plain, len(plain.labels.rows)) if is_tested else None
    # The reserve's labels are judged apart, so that they decide nothing about those that teach.
    suspects = find_suspects(plain.pool.space, plain.labels)
    if model and len(plain.held_out.rows):
        suspects = suspects.joined(held_out_suspects(model, plain.pool.space, plain.held_out))
    arrays["suspects"] = plain.pool.numbers[suspects.rows]
    arrays["suspect_classes"], arrays["suspect_confidence"] = positions[suspects.classes], suspects.confidence
    return arrays, facts | {
        "trend": _trend(plain, model),
        "drift": drift_in(run, plain),
        "label_revision": project.labels.label_revision,
    }


def _of_each_class(state: ProjectState, predicted: Predicted) -> Arrays:
    """What a tree, or several labels, need beside the one class. Their last axis is the image's number."""
    if len(predicted.chances):
        return {"chances": np.stack([state.pool.by_number(each, 0) for each in predicted.chances])}
    if state.readout.taxonomy.is_flat:
        return {}
    return {"levels": np.stack([state.pool.by_number(each, NOTHING) for each in predicted.level_classes])}


def _without_trained_network(run: Run, state: ProjectState) -> ProjectState:
    """A trained network's views hold the labels that it saw, so no label can be left out of them."""
    if state.network_id is None:
        return state
    if TRAINED in state.pool.space.encoders:
        pool = copy.copy(state.pool)
        pool.space = pool.space.without(TRAINED)
        return replace(state, pool=pool)
    # In stored embeddings of two blocks it stands in for the encoder, whose own are in an earlier snapshot.
    earlier = select(ModelVersion.snapshot_id).filter_by(
        project_id=run.project_id, network_id=None, kept=True
    )
    with run.backend.read() as session:
        snapshot_id = session.scalar(earlier.order_by(ModelVersion.number.desc()).limit(1))
    try:
        return (read_state(run, (None, snapshot_id)) if snapshot_id else None) or state
    except DamagedFile as damaged:
        if report_damage(run.backend, damaged.key) is None:
            raise
        return state


def _trend(state: ProjectState, model: Model | None) -> dict[str, float] | None:
    """A head on all the labels against one on their first half, on the same spot checks."""
    labels, space = state.labels, state.pool.space
    if model is None or len(labels.rows) < _FEWEST_FOR_A_TREND or not state.reporting:
        return None
    before, after = (
        state.reporting.hits(each, space) for each in (early_model(state, len(labels.rows) // 2), model)
    )
    gained, lost = int((after & ~before).sum()), int((before & ~after).sum())
    counts = {"labels": len(labels.rows), "audited": len(after), "gained": gained, "lost": lost}
    return counts | {"worth": independence(state.reporting.keys)}
