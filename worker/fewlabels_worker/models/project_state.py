"""Reads a project at one moment, and turns it into the arrays that ml takes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from fewlabels_core.analyses import names_teach
from fewlabels_core.certificates.certificates import drawn_numbers, has_machine_label
from fewlabels_core.evaluation.reserve import reserve_limit
from fewlabels_core.labels.spot_checks import spot_checks
from fewlabels_core.pool.missing import missing_numbers
from fewlabels_core.tables import Image, Lease, ModelVersion, Project, now
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_core.training.exposure import learned_by
from fewlabels_core.training.promotion import compared_numbers
from fewlabels_ml.ranking import Labels
from fewlabels_worker.embedding.snapshots import ABSENT, Groups, Pool, Pools
from fewlabels_worker.models.evaluation import AuditSample
from fewlabels_worker.models.standing import NO_CLASS, StandingAnswers
from fewlabels_worker.models.warm_start import Guesses, name_guesses, warm_start_guesses
from fewlabels_worker.runtime.run import Run

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class ProjectState:
    project: Project
    current: ModelVersion | None
    # What the rows and features come from: the encoder in use, or a candidate's.
    network_id: str | None
    snapshot_id: str
    pool: Pool
    groups: Groups
    class_ids: list[str]
    # For a model that is fitted now.
    readout: Readout
    # Never holds a reserve image.
    labels: Labels
    # By row.
    warm_start: Guesses | None
    rejected: Rows
    pending: Rows
    available: NDArray[np.bool_]
    # Each by row. Open images have no answer and no machine label.
    open: NDArray[np.bool_]
    leased: NDArray[np.bool_]
    # Or without a file.
    removed: NDArray[np.bool_]
    reporting: AuditSample
    # That is a sample of the images whose number is below this.
    reported_through: int
    # The reserve's labels, whoever gave them. They are for review alone.
    held_out: Labels
    # False while some answered image is not in the snapshot yet.
    sees_every_answer: bool

    def taught_rows(self) -> NDArray[np.bool_]:
        taught = np.zeros(len(self.pool.numbers), np.bool_)
        taught[self.labels.rows] = taught[self.rejected] = True
        return taught

    def with_answers_of(self, other: "ProjectState") -> "ProjectState":
        """For fitting a head on these features, with the labels that the other has."""
        rows, rejected = (
            self.pool.rows_of(other.pool.numbers[r]) for r in (other.labels.rows, other.rejected)
        )
        own = self.labels
        labels = replace(
            other.labels,
            rows=rows,
            warm_start=own.warm_start,
            name_guesses=own.name_guesses,
            memorized=own.memorized,
        )
        return replace(self, labels=labels.take(rows != ABSENT), rejected=rejected[rejected != ABSENT])


def read_state(run: Run, source: tuple[str | None, str] | None = None) -> ProjectState | None:
    """None before the first snapshot. `source` is a network and a snapshot other than those in use."""
    with run.backend.read() as session:
        project = run.project(session)
        network_id, snapshot_id = source or (project.model.network_id, project.model.snapshot_id)
        if snapshot_id is None:
            return None
        current = session.get(ModelVersion, (project.id, project.model.model_version or 0))
        class_ids = [named.id for named in project.classes]
        readout = Readout.newest(Taxonomy.of(project))
        answers = run.kept(StandingAnswers).of(session, project, readout)
        leases = (
            select(Image.number).join(Lease).where(Lease.project_id == project.id, Lease.expires_at > now())
        ).where(Image.state != "answered")
        leased = session.scalars(leases).all()
        compared = compared_numbers(session, project)
        drawn = drawn_numbers(session, project)
        removed = session.scalars(
            select(Image.number).filter_by(project_id=project.id, state="removed")
        ).all()
        missing = [*missing_numbers(session, project), *project.pool.without_vector]
        groups = run.kept(Pools).groups(session, project)
        guesses = None if project.is_multi_label else warm_start_guesses(run.backend, session, project)
        by_name = name_guesses(run.backend, session, project) if names_teach(project) else None
        is_certified = has_machine_label(run.backend, session, project)
        reporting = spot_checks(session, project)
        learned = learned_by(session, project, network_id)

    pool = run.kept(Pools).of(project.id, snapshot_id).grouped(groups)
    # What is left of it is a uniform sample of the snapshot's images.
    checked = pool.rows_of([check.number for check in reporting.answers])
    sample = AuditSample(checked, reporting.answers, pool.keys[checked], readout).take(checked != ABSENT)
    parents = None if project.is_multi_label or readout.taxonomy.is_flat else readout.parents
    outside_reserve = pool.keys >= reserve_limit(project)
    rows, coded = pool.rows_of(answers.numbers), answers.codes
    teaches = (rows != ABSENT) & outside_reserve[rows]
    is_held_out = (rows != ABSENT) & ~outside_reserve[rows] & (coded >= 0)
    pending = pool.rows_of(leased)
    pending = pending[(pending != ABSENT) & outside_reserve[pending]]
    if pool.groups is not None:
        pending = pending[np.unique(pool.groups[pending], return_index=True)[1]]
    is_removed, is_answered = (
        pool.marked([*removed, *missing]),
        pool.marked(answers.numbers[~answers.is_partial]),
    )
    is_open = ~(is_answered | is_removed | is_certified[pool.numbers])
    # A ranked image comes with the current model's suggestion, which would sway a comparison or an audit.
    available = outside_reserve & is_open & ~pool.with_siblings(pool.marked([*leased, *compared, *drawn]))
    # To learn an image's label is to learn its near-copies' too.
    memorized = np.flatnonzero(pool.with_siblings(pool.marked(learned))) if len(learned) else learned
    has_class, guesses = teaches & (coded >= 0), guesses.take(pool.numbers) if guesses else None
    labels = Labels(
        rows[has_class],
        answers.classes(has_class),
        len(class_ids),
        None if pool.groups is None else pool.groups[rows[has_class]],
        guesses.classes if guesses else None,
        memorized,
        parents,
        by_name.classes[pool.numbers] if by_name else None,
    )
    return ProjectState(
        project=project,
        current=current,
        network_id=network_id,
        snapshot_id=snapshot_id,
        pool=pool,
        groups=groups,
        class_ids=class_ids,
        readout=readout,
        labels=labels,
        warm_start=guesses,
        rejected=rows[teaches & (coded == NO_CLASS)],
        pending=pending,
        available=available,
        open=is_open,
        leased=pool.marked(leased),
        removed=is_removed,
        reporting=sample,
        reported_through=reporting.through,
        held_out=Labels(rows[is_held_out], answers.classes(is_held_out), len(class_ids), parents=parents),
        sees_every_answer=bool(np.isin(answers.numbers, missing)[rows == ABSENT].all()),
    )
