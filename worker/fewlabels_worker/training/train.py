"""Makes a model version, and puts it to use if it has earned that.

Each step stores its outcome, so a job that is started again goes on from the last one.
"""

from typing import Any

import numpy as np

from fewlabels_core.errors import Conflict
from fewlabels_core.events.feed import announce
from fewlabels_core.jobs.kinds import CHANGE_ENCODERS, EMBED, Training
from fewlabels_core.jobs.states import ACTIVE
from fewlabels_core.tables import TrainedNetwork
from fewlabels_core.text.wording import worded
from fewlabels_core.training.exposure import has_seen_the_reserve
from fewlabels_core.training.gains import record_gain
from fewlabels_core.training.methods import is_quick
from fewlabels_ml.ranking import METHODS as HEADS
from fewlabels_ml.training.gpu import GpuBusy, holding_gpu
from fewlabels_ml.training.registry import needs_labels
from fewlabels_worker.models.comparing import start_comparison
from fewlabels_worker.models.project_state import ProjectState, read_state
from fewlabels_worker.models.versions import add_version
from fewlabels_worker.runtime.run import Run
from fewlabels_worker.training.candidates import make_candidate, plan_against_current, state_with_network
from fewlabels_worker.training.slow_loop import should_make_way, train_network
from fewlabels_worker.training.switching import switch_to
from fewlabels_worker.training.verdict import Verdict, judge


def train_model(run: Run[Training]) -> None:
    if (outcome := run.params.outcome) is None:
        state = _trained_state(run)
        if state is None:
            with run.publish() as session:
                return run.continue_later(session, soon=False)
        outcome = _add_candidate(run, state)
    if outcome["promoted"]:
        number = outcome["model_version"]
        return switch_to(run, number, lambda in_use: outcome | {"model_version": in_use or number})
    run.end(outcome)


def _trained_state(run: Run[Training]) -> ProjectState | None:
    """The project as the candidate's encoder sees it. None if the job has to wait."""
    method = run.params.method
    with run.backend.read() as session:
        if should_make_way(run, session):
            return None
        is_trained = session.get(TrainedNetwork, run.job_id) is not None
    if not is_trained:
        state = run.gently(read_state, run)
        if _waits_for_embedding(run, state):
            return None
        assert state
        _check_labels(method, state)
        if is_quick(method) and not run.params.backbone:
            return state
        try:
            with holding_gpu(run.resources.device, run.backend.settings.cache_dir):
                if not train_network(run, state):
                    return None
        except GpuBusy:
            return None
    return state_with_network(run, run.job_id)


def _waits_for_embedding(run: Run[Training], state: ProjectState | None) -> bool:
    """A head needs the labeled images embedded; a network learns from the whole pool."""
    method = run.params.method
    with run.backend.read() as session:
        project = run.project(session)
        embedding = EMBED.latest(session, project.id)
        is_changing = CHANGE_ENCODERS.is_under_way(session, project.id)
    items = f"{project.pool.media}s"
    if not (project.labels.labeled_count or project.labels.partial_count) and needs_labels(method):
        raise Conflict(f"There are no labels to learn from yet. Label some {items}.")
    if not project.pool.image_count:
        raise Conflict(f"There are no {items} to learn from yet.")
    if project.pool.is_regrouping or is_changing:
        return True
    is_embedding = embedding is None or embedding.state in ACTIVE
    if state and state.sees_every_answer:
        # The embedding may have ended since the state was read.
        more_is_coming = is_embedding or project.model.snapshot_id != state.snapshot_id
        is_partial = len(state.pool.numbers) < project.pool.embeddable_count
        return more_is_coming and is_partial and not is_quick(method)
    if embedding and not is_embedding and project.model.snapshot_id == (state.snapshot_id if state else None):
        raise Conflict(f"The {items} are not embedded. {embedding.error or 'Embedding was cancelled.'}")
    return True


def _check_labels(method: str, state: ProjectState) -> None:
    labels, items = state.labels.finest(), f"{state.project.pool.media}s"
    classes = len(np.unique(labels.classes, axis=0))
    if needs_labels(method) and not classes:
        raise Conflict(
            f"There are no labels to learn from yet; spot checks only measure. Label some {items}."
        )
    if needs_labels(method) and not is_quick(method) and classes < 2:
        raise Conflict(f"Too few labels: {method} needs some in at least two classes, beside spot checks.")


def _head_for(method: str, in_use: ProjectState) -> str:
    """A new network joins the head in use, unless that one was made for its own adapter."""
    if method in HEADS:
        return method
    return head if is_quick(head := in_use.project.model.method) else "head"


def _add_candidate(run: Run[Training], state: ProjectState) -> dict[str, Any]:
    in_use, promote = run.gently(read_state, run), run.params.promote
    assert in_use
    candidate = run.gently(make_candidate, run, state, in_use, _head_for(run.params.method, in_use))
    outcome: dict[str, Any] = {"labels": candidate.version.label_count, "comparison": None}
    verdict, plan = Verdict(promote == "always", "As asked."), None
    if promote == "if-better":
        if judged := run.gently(judge, candidate, in_use):
            verdict = judged
        else:
            plan = run.gently(plan_against_current, run, candidate, in_use)
    outcome |= verdict._asdict()
    with run.publish() as session:
        project = run.project(session, lock=True)
        number = outcome["model_version"] = add_version(session, candidate.version)
        if candidate.gain:
            record_gain(session.get_one(TrainedNetwork, run.job_id), candidate.gain)
        if has_seen_the_reserve(session, project, state.network_id):
            reason = worded("Images that it learned from now measure accuracy.", project.pool.media)
            outcome |= {"promoted": False, "reason": reason}
        elif plan:
            found = start_comparison(session, project, number, plan)
            outcome |= {
                "promoted": found.state == "better",
                "comparison": found.state,
                "reason": found.reason,
            }
        announce(session, project.id, "model.trained", model_version=number, job_id=run.job_id)
        run.job(session).params = run.job(session).params | {"outcome": outcome}
    return outcome
