"""The learning curve: models fitted on the first labels, all scored on the same audit images."""

from typing import Any

from fewlabels_core.projects import get_project
from fewlabels_ml.ranking import Labels, fit_model
from fewlabels_worker.evaluation import evaluate
from fewlabels_worker.project_state import ProjectState, read_state
from fewlabels_worker.rounds import curve_is_outdated
from fewlabels_worker.run import Run

MAX_POINTS = 8
_FEWEST_LABELS = 2
_STEP = 0.6


def draw_curve(run: Run) -> None:
    state = run.resources.gently(read_state, run)
    assert state, "a curve is asked for only after a ranking"
    points = run.resources.gently(_points, state, run.resources.device)
    with run.publish() as session:
        project = get_project(session, run.project_id, lock=True)
        project.curve = {
            "points": points,
            "labels": len(state.labels.rows),
            "audited": len(state.reporting),
            "pool_size": state.project.image_count,
        }
        if project.evaluation and curve_is_outdated(project.curve, project.evaluation):
            run.continue_later(session, soon=False)
        else:
            run.finish(session)


def _points(state: ProjectState, device: str) -> list[dict[str, Any]]:
    labels, features = state.labels, state.pool.features
    # The last point is the current model's own estimate, so the curve stops short of it.
    sizes = {int(len(labels.rows) * _STEP**step) for step in range(1, MAX_POINTS + 1)}
    points = []
    for size in sorted(size for size in sizes if size >= _FEWEST_LABELS and state.reporting):
        first = Labels(labels.rows[:size], labels.classes[:size], labels.class_count)
        model = fit_model(features, first, state.project.method, device=device)
        assert model
        score = evaluate(model, features, state.reporting, state.class_ids)
        points.append({"labels": size} | {key: score[key] for key in ("estimate", "low", "high")})
    return points
