"""Starts the default recipe by itself, when that is likely to pay."""

from itertools import takewhile
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.jobs import states
from fewlabels_core.jobs.kinds import TRAIN, Training
from fewlabels_core.projects import select_living
from fewlabels_core.projects.framing import Framing
from fewlabels_core.tables import (
    ModelVersion,
    Project,
    ProjectLabels,
    ProjectModel,
    ProjectPool,
    ProjectTraining,
    TrainedNetwork,
)
from fewlabels_core.training.gains import gain_of
from fewlabels_core.training.methods import DEFAULT_METHODS, own_text_backbone
from fewlabels_core.training.readiness import waits_for

FEWEST_IMAGES, FEWEST_LABELS, FEWEST_PER_CLASS, GROWTH = 200, 40, 4, 2
# The network learns from guesses about unlabeled images, so it needs enough of those.
UNLABELED_PER_CLASS, UNLABELED_PER_LABEL = 10, 1
# The picked labels are the pool's hard ones. A model that gets hardly any of them wrong has little to gain.
LEAST_ERROR = 0.02
_MOST_DOUBLINGS = 3
PAUSED = "paused"


class NextTraining(NamedTuple):
    """One of the two is None."""

    at_labels: int | None = None
    why_none: str | None = None


def next_training(session: Session, project: Project) -> NextTraining:
    # A network sees the whole region at once, and so misses what tiles are there for.
    if Framing.of(project.model.framing).tiles > 1:
        return NextTraining(why_none="None while tiles are on")
    # Whoever chose only encoders that need no download gets none unasked.
    if project.is_text and not own_text_backbone(project):
        return NextTraining(why_none="None while the project has no pretrained encoder")
    media = project.pool.media
    if project.pool.image_count < FEWEST_IMAGES:
        return NextTraining(why_none=f"Once the pool has {FEWEST_IMAGES} {media}s")
    if project.queue.certificate_id or project.labels.certified_count:
        return NextTraining(why_none="None: the pool is being finished")
    classes, labeled = len(project.classes), project.labels.labeled_count
    grown = GROWTH ** (1 + _fruitless_trainings(session, project)) * project.training.trained_label_count
    due = max(FEWEST_LABELS, FEWEST_PER_CLASS * classes, grown)
    then = max(due, labeled)
    if project.pool.size - then < max(UNLABELED_PER_CLASS * classes, UNLABELED_PER_LABEL * then):
        return NextTraining(why_none=f"None: too few {media}s will be unlabeled to learn from")
    in_use = session.get(ModelVersion, (project.id, project.model.model_version or 0))
    error = in_use.recipe.get("left_out_error") if in_use else None
    if labeled >= due and error is not None and error < LEAST_ERROR:
        return NextTraining(why_none="None while the model gets nearly every label right")
    return NextTraining(due)


def _fruitless_trainings(session: Session, project: Project) -> int:
    """How many of the latest in a row earned nothing, among those that the labels could judge."""
    latest = select(TrainedNetwork).filter_by(project_id=project.id).order_by(TrainedNetwork.id.desc())
    gains = [gain for gain in map(gain_of, session.scalars(latest.limit(10))) if gain and gain.is_telling]
    return min(_MOST_DOUBLINGS, len(list(takewhile(lambda gain: not gain.is_earned, gains))))


def start_due_trainings(session: Session) -> None:
    likely = select_living(Project).where(
        ProjectTraining.auto_train,
        ProjectModel.model_version.is_not(None),
        ProjectModel.embedded_count == ProjectPool.embeddable_count,
        ProjectPool.grouped_revision == ProjectPool.grouping_revision,
        ProjectPool.image_count >= FEWEST_IMAGES,
        ProjectLabels.labeled_count >= FEWEST_LABELS,
        ProjectLabels.labeled_count >= GROWTH * ProjectTraining.trained_label_count,
    )
    for project in session.scalars(likely.join(ProjectTraining)).all():
        due = next_training(session, project).at_labels
        labeled, training = project.labels.labeled_count, project.training
        if due and labeled >= due and not waits_for(session, project):
            training.trained_label_count = labeled
            training.auto_train_runs += 1
            method = DEFAULT_METHODS[project.pool.media]
            options = {"method": method, "minutes": training.auto_train_minutes, "automatic": True}
            params = Training.model_validate(options | {"promote": "if-better", "seed": 0})
            TRAIN.enqueue(session, project.id, params)


def pause(session: Session, project: Project) -> None:
    for job in TRAIN.active(session, project.id):
        if job.params.get("automatic"):
            states.cancel(job)
            job.error_code = PAUSED


def resume(session: Session, project: Project) -> None:
    job = TRAIN.latest(session, project.id)
    if job and job.state == "cancelled" and job.error_code == PAUSED:
        states.restart(session, job)
