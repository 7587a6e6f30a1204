"""Makes a model version on request, and puts it to use if it has earned that."""

from scipy.special import bdtr

from fewlabels_core.errors import Conflict
from fewlabels_core.jobs.states import ACTIVE, latest_job
from fewlabels_core.projects import get_project, request_ranking
from fewlabels_ml.ranking import Model, fit_model
from fewlabels_worker.project_state import ProjectState, read_state
from fewlabels_worker.rounds import has_moved_on, publish_round, run_round, write_version
from fewlabels_worker.run import Run
from fewlabels_worker.stored.versions import add_version

SIGNIFICANCE = 0.05


def train_model(run: Run) -> None:
    state = run.resources.gently(read_state, run)
    if state is None or not state.sees_every_answer:
        return _wait_for_embedding(run, state)
    method, seed = run.params["method"], run.params["seed"]
    ranked = run.resources.gently(run_round, run, state, method, seed)
    if ranked.model is None:
        raise Conflict("There are no labels to learn from yet; audit labels only measure. Label some images.")
    promote, why = run.resources.gently(_decide, run, state, ranked.model)
    version = write_version(run, state, ranked.model, method, seed, kept=True)

    with run.publish() as session:
        project = get_project(session, run.project_id, lock=True)
        number = add_version(session, version)
        if promote:
            project.method = method
            publish_round(session, project, ranked, number)
            if has_moved_on(project, state):
                request_ranking(session, project)
        run.finish(
            session,
            {"model_version": number, "labels": version.label_count, "promoted": promote, "reason": why},
        )


def _wait_for_embedding(run: Run, state: ProjectState | None) -> None:
    with run.publish() as session:
        project = get_project(session, run.project_id)
        if not project.labeled_count:
            raise Conflict("There are no labels to learn from yet. Label some images.")
        embedding = latest_job(session, "embed", project.id)
        newer_snapshot = project.snapshot_id != (state.project.snapshot_id if state else None)
        if not newer_snapshot and embedding and embedding.state not in ACTIVE:
            raise Conflict(
                f"The labeled images are not embedded. {embedding.error or 'Embedding was cancelled.'}"
            )
        run.continue_later(session, soon=False)


def _decide(run: Run, state: ProjectState, candidate: Model) -> tuple[bool, str]:
    if run.params["promote"] != "if-better":
        return run.params["promote"] == "always", "As asked."
    if state.current is None or state.current.method == run.params["method"]:
        return True, "It is the method in use, fitted on the latest labels."
    if not state.choosing:
        return (
            False,
            "No held-out labels can tell it from the current model yet; promote it to use it anyway.",
        )
    # Refitted, so that both have seen the same labels and features.
    current = fit_model(state.pool.features, state.labels, state.current.method, device=run.resources.device)
    assert current
    new, old = (state.choosing.hits(model, state.pool.features) for model in (candidate, current))
    wins, losses = int((new & ~old).sum()), int((old & ~new).sum())
    # The sign test: how often a fair coin would lose as seldom as the candidate did.
    better = bool(bdtr(losses, wins + losses, 0.5) <= SIGNIFICANCE)
    return (
        better,
        f"Of {len(state.choosing)} held-out images it alone got {wins} right, the current model {losses}.",
    )
