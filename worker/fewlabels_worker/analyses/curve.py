"""The learning curve: models fitted on the first labels, all scored on the same audit images."""

from typing import Any

from fewlabels_core.tables import TrainedNetwork
from fewlabels_ml.devices import graph_device
from fewlabels_ml.heads.fitting import fit
from fewlabels_ml.ranking import Model
from fewlabels_worker.models.evaluation import evaluate
from fewlabels_worker.models.project_state import ProjectState, read_state
from fewlabels_worker.ranking.rounds import curve_is_outdated
from fewlabels_worker.runtime.run import Run

MAX_POINTS = 8
_FEWEST_LABELS = 2
_STEP = 0.6


def draw_curve(run: Run) -> None:
    state = run.gently(read_state, run)
    assert state, "a curve is asked for only after a ranking"
    with run.backend.read() as session:
        network = session.get(TrainedNetwork, state.network_id) if state.network_id else None
    # A network's features already hold the labels that it was trained on.
    fewest = max(_FEWEST_LABELS, network.label_count if network else 0)
    points = run.gently(_points, state, fewest, run.resources.device)
    with run.publish() as session:
        project = run.project(session, lock=True)
        if project.model.network_id != state.network_id:
            return run.continue_later(session)
        project.model.curve = {
            "points": points,
            "labels": len(state.labels.rows),
            "audited": len(state.reporting),
            "through": state.reported_through,
            "grouping": state.project.pool.grouped_revision,
        }
        if project.model.evaluation and curve_is_outdated(project.model.curve, project.model.evaluation):
            run.continue_later(session, soon=False)
        else:
            run.finish(session)


def _points(state: ProjectState, fewest: int, device: str) -> list[dict[str, Any]]:
    labels, space = state.labels, state.pool.space
    # The last point is the current model's own estimate, so the curve stops short of it.
    sizes = {int(len(labels.rows) * _STEP**step) for step in range(1, MAX_POINTS + 1)}
    points = []
    for size in sorted(size for size in sizes if size >= fewest and state.reporting):
        score = evaluate(early_model(state, size, device), space, state.reporting)
        points.append({"labels": size} | {key: score[key] for key in ("estimate", "low", "high")})
    return points


def early_model(state: ProjectState, size: int, device: str = "cpu") -> Model:
    """Fitted on the first labels, and on as large a part of the answers "none of these"."""
    first, method = state.labels.take(slice(size)), state.project.model.method
    rejected = state.rejected[: len(state.rejected) * size // len(state.labels.rows)]
    fitted = fit(state.pool.space, first, rejected, method, 0, graph_device(device))
    assert fitted
    return fitted.model
