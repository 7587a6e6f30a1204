"""Refits the head and publishes a new ranking. Runs after every burst of labels."""

from fewlabels_core.projects import get_project
from fewlabels_worker.project_state import read_state
from fewlabels_worker.rounds import has_moved_on, publish_round, run_round, version_inputs, write_version
from fewlabels_worker.run import Run
from fewlabels_worker.stored.versions import add_version, prune


def rank_pool(run: Run) -> None:
    state = run.resources.gently(read_state, run)
    assert state, "a ranking is asked for only once there is a snapshot"
    method, current = state.project.method, state.current
    # When only the leases or the strategy changed, the same seed gives the current model again.
    if current and any(
        getattr(current, name) != value for name, value in version_inputs(state, method).items()
    ):
        current = None
    seed = current.seed if current else state.project.label_revision
    ranked = run.resources.gently(run_round, run, state, method, seed)
    version = None
    if ranked.model and not current:
        version = write_version(run, state, ranked.model, method, seed, kept=False)

    with run.publish() as session:
        project = get_project(session, run.project_id, lock=True)
        overtaken = project.model_version != state.project.model_version
        if not overtaken:
            number = add_version(session, version) if version else current.number if current else None
            publish_round(session, project, ranked, number)
        if overtaken or has_moved_on(project, state):
            run.continue_later(session)
        else:
            run.finish(session)
    if overtaken and version and version.weights_key:
        run.backend.blobs.delete(version.weights_key)
    prune(run.backend, run.project_id)
