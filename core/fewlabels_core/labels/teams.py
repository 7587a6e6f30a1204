"""Whose answers count in a project, and which images test them."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from fewlabels_core.errors import InvalidInput
from fewlabels_core.jobs.kinds import RECOUNT, Person
from fewlabels_core.labels.answers import Answer, as_logged
from fewlabels_core.labels.deciding import Decider
from fewlabels_core.labels.log import Batch, append_answers, recount
from fewlabels_core.projects import get_project
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import Annotator, GoldImage, Job, Label, LabelEvent, Lease, Project

# Images resolved in one transaction, for which every label waits.
RECOUNT_CHUNK = 250


def annotator_row(session: Session, project_id: str, user_id: str) -> Annotator:
    row = session.get(Annotator, (project_id, user_id))
    if row is None:
        session.add(row := Annotator(project_id=project_id, user_id=user_id))
    return row


def set_aside(session: Session, project: Project, user_id: str, aside: bool, by: str) -> Job:
    """All their answers so far stop counting, or count again. The log keeps them either way."""
    annotator = annotator_row(session, project.id, user_id)
    annotator.set_aside_through = project.labels.label_revision if aside else 0
    job = RECOUNT.enqueue(session, project.id, Person(user_id=user_id), by)
    own = select(func.count(LabelEvent.number)).filter_by(
        project_id=project.id, user_id=user_id, source="person"
    )
    job.total = session.scalar(own)
    if aside:
        session.execute(delete(Lease).filter_by(project_id=project.id, user_id=user_id))
    # For most people that is all of it, and nothing waits for a worker.
    recount_some(session, job, user_id)
    return job


def recount_some(session: Session, job: Job, user_id: str) -> bool:
    """Resolves the images of the person's next answers again. False while more are left."""
    events = session.execute(
        select(LabelEvent.number, LabelEvent.image_id)
        .filter_by(project_id=job.project_id, user_id=user_id, source="person")
        .where(LabelEvent.number > (job.result or {}).get("through", 0))
        .order_by(LabelEvent.number)
        .limit(RECOUNT_CHUNK)
    ).all()
    if events:
        recount(session, job.project_id, (image_id for _, image_id in events))
        job.done, job.result = (job.done or 0) + len(events), {"through": events[-1].number}
        session.flush()
        session.expire_all()  # resolving went past the session
        project = get_project(session, job.project_id, lock=True)
        # The curve's early points, and the count that the next training waits to double, rested on them.
        project.model.curve, training = None, project.training
        training.trained_label_count = min(training.trained_label_count, project.labels.labeled_count)
        setup_changed(session, project)
    return len(events) < RECOUNT_CHUNK


def add_gold(session: Session, project: Project, image_ids: Sequence[str], by: str) -> int:
    """Rules that their present labels are right. Returns how many were not gold before."""
    wanted = select(Label).where(Label.project_id == project.id, Label.image_id.in_(image_ids))
    labels = {
        label.image_id: label for label in session.scalars(wanted.where(Label.kind.in_(("class", "none"))))
    }
    if unlabeled := set(image_ids) - set(labels):
        raise InvalidInput(
            f"A gold question needs a label from a person or an import, and {len(unlabeled):,} of these "
            f"have none here, such as {min(unlabeled)!r}. Nothing was changed."
        )
    known = set(session.scalars(select(GoldImage.image_id).where(GoldImage.image_id.in_(image_ids))))
    decider = Decider.of(project)
    taxonomy = decider.taxonomy
    answers = [
        Answer.saying(image_id, taxonomy.label(label.class_id, label.multi_hot), taxonomy)
        for image_id, label in labels.items()
        if image_id not in known
    ]
    if incomplete := [each.image_id for each in answers if as_logged(each, decider).kind == "partial"]:
        raise InvalidInput(
            f"A gold question needs an answer for every class, and {len(incomplete):,} of these lack "
            f"some, such as {min(incomplete)!r}. Nothing was changed."
        )
    append_answers(session, Batch(project.id, by, "person", via="vouched"), answers)
    session.add_all(GoldImage(image_id=answer.image_id, project_id=project.id) for answer in answers)
    return len(answers)


def remove_gold(session: Session, project: Project, image_ids: Sequence[str] | None) -> int:
    """All, if none are named. Their labels stay."""
    own = delete(GoldImage).filter_by(project_id=project.id).returning(GoldImage.image_id)
    return len(
        session.scalars(own if image_ids is None else own.where(GoldImage.image_id.in_(image_ids))).all()
    )
