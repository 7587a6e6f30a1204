"""A kept version for what a train job made, what it gains, and the plan for comparing it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from fewlabels_core.evaluation.reserve import IN_RESERVE, reserve_limit
from fewlabels_core.jobs.kinds import Training
from fewlabels_core.projects.framing import Framing
from fewlabels_core.tables import Image, Label, ModelVersion
from fewlabels_core.training.gains import Gain, SpotChecks
from fewlabels_ml.heads.fitting import fit
from fewlabels_ml.ranking import Model
from fewlabels_ml.statistics.comparison import Plan, plan_comparison
from fewlabels_worker.embedding.encoders import Encoders
from fewlabels_worker.embedding.reembedding import embed_missing, snapshot_of_all
from fewlabels_worker.embedding.snapshots import ABSENT
from fewlabels_worker.models.evaluation import KEPT_AUDITS, audit_predictions
from fewlabels_worker.models.gains import measure_gain
from fewlabels_worker.models.project_state import ProjectState, read_state
from fewlabels_worker.ranking.rounds import write_version
from fewlabels_worker.runtime.run import Run
from fewlabels_worker.runtime.stages import SAMPLING

# A new network is tried on this much of the pool. The rest is embedded only if it is promoted.
TRIAL_IMAGES = 20_000


@dataclass(frozen=True)
class Candidate:
    state: ProjectState
    # None if there is no label yet.
    model: Model | None
    version: ModelVersion
    # If its network is new.
    gain: Gain | None


def state_with_network(run: Run, network_id: str) -> ProjectState:
    framing = Framing.of(run.read_project().model.framing)
    encoder = run.gently(run.kept(Encoders).embedder, network_id, framing)
    for _ in embed_missing(run, encoder, _trial_images(run), SAMPLING):
        pass
    state = run.gently(read_state, run, (network_id, snapshot_of_all(run, encoder.version)))
    assert state
    return state


def make_candidate(run: Run[Training], state: ProjectState, in_use: ProjectState, method: str) -> Candidate:
    model = _fit(run, state, method, run.params.seed)
    if model and state.reporting:
        model = state.reporting.calibrate(model, state.pool.space)
    version = write_version(run, state, model, method, run.params.seed, kept=True)
    version.audit_predictions = audit_predictions(model, state.pool, state.readout) if model else None
    gain = measure_gain(state) if model and state.network_id == run.job_id else None
    if model and gain:
        gain.spot_checks = _spot_checks(run, state, model, in_use)
    return Candidate(state, model, version, gain)


def plan_against_current(run: Run, candidate: Candidate, in_use: ProjectState) -> Plan:
    new, (old, current) = candidate.state, _refitted(run, in_use, candidate.state)
    assert candidate.model
    unseen = (new.pool.keys >= reserve_limit(new.project)) & ~new.removed
    unseen &= ~new.pool.with_siblings(new.taught_rows())
    rows = np.flatnonzero(unseen & (old.pool.rows_of(new.pool.numbers) != ABSENT))
    if len(rows) > TRIAL_IMAGES:
        rows = np.random.default_rng(0).choice(rows, TRIAL_IMAGES, replace=False)
    numbers, model = new.pool.numbers[rows], current or candidate.model
    judged = (
        model.judge_rows(old.pool.space, old.pool.rows_of(numbers)),
        candidate.model.judge_rows(new.pool.space, rows),
    )
    seed = int(run.job_id[-8:], 16)
    if not new.project.is_multi_label:
        return plan_comparison(
            numbers, judged[0].probabilities.argmax(1), judged[1].probabilities.argmax(1), seed
        )
    # Each set of labels that either gives stands for a class.
    sets: dict[str, int] = {}
    before, after = (
        np.array(
            [sets.setdefault(f"{label.yes:x}", len(sets)) for label in new.readout.labels(*each)], np.int64
        )
        for each in judged
    )
    return plan_comparison(numbers, before, after, seed) | {"sets": list(sets), "watched": []}


def _refitted(run: Run, in_use: ProjectState, new: ProjectState) -> tuple[ProjectState, Model | None]:
    """The current model on the candidate's labels, so that neither has a head start."""
    old = in_use.with_answers_of(new)
    return old, _fit(run, old, old.project.model.method, old.current.seed if old.current else 0)


def _spot_checks(run: Run, new: ProjectState, model: Model, in_use: ProjectState) -> SpotChecks | None:
    rows = in_use.pool.rows_of(new.pool.numbers[new.reporting.rows])
    after = new.reporting.take(rows != ABSENT)
    if not after or (current := _refitted(run, in_use, new)[1]) is None:
        return None
    before = replace(after, rows=rows[rows != ABSENT])
    return SpotChecks(
        audited=len(after),
        correct_before=int(before.hits(current, in_use.pool.space).sum()),
        correct_after=int(after.hits(model, new.pool.space).sum()),
    )


def _fit(run: Run, state: ProjectState, method: str, seed: int) -> Model | None:
    fitted = fit(state.pool.space, state.labels, state.rejected, method, seed, run.resources.device)
    return fitted.model if fitted else None


def _trial_images(run: Run) -> NDArray[np.int64]:
    """Every answered image, the first audit images, and a random sample of the rest."""
    numbers = select(Image.number).filter_by(project_id=run.project_id)
    parts = (
        numbers.join(Label),
        numbers.where(IN_RESERVE).order_by(Image.random_key).limit(KEPT_AUDITS),
        numbers.order_by(Image.random_key.desc()).limit(TRIAL_IMAGES),
    )
    with run.backend.read() as session:
        return np.unique(np.array([n for part in parts for n in session.scalars(part)], np.int64))
