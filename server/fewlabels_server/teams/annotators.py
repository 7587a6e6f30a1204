"""Each person's output, speed and agreement in a project."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session, aliased

from fewlabels_core.backend import Backend
from fewlabels_core.jobs.kinds import RECOUNT
from fewlabels_core.projects import reading_project
from fewlabels_core.queue.checks import IS_AWAITED
from fewlabels_core.tables import Annotator, GoldImage, Label, LabelEvent, Membership, User
from fewlabels_server.access import role_in
from fewlabels_server.schemas import PageRequest
from fewlabels_server.teams.schemas import Annotators, AnnotatorView
from fewlabels_server.teams.service import count_disagreements

_LATEST_ANSWERS = 500
_BREAK_SECONDS = 60
_FEWEST_FOR_A_PACE = 5


def list_annotators(backend: Backend, project_id: str, paging: PageRequest) -> Annotators:
    with reading_project(backend, project_id) as (session, project):
        is_member = exists().where(Membership.project_id == project.id, Membership.user_id == User.id)
        has_answered = exists().where(
            LabelEvent.project_id == project.id, LabelEvent.user_id == User.id, LabelEvent.source == "person"
        )
        people = select(User).where(is_member | has_answered)
        page = paging.fetch(session, people, User.id, lambda user: _view(session, project.id, user))
        awaited = select(func.count()).where(
            Label.project_id == project.id, IS_AWAITED, Label.opinions < project.labels.overlap_people
        )
        return Annotators(
            **dict(page),
            disagreements=count_disagreements(session, project.id),
            awaiting_overlap=session.execute(awaited).scalar_one() if project.labels.overlap_share else 0,
            gold_questions=session.execute(
                select(func.count()).where(GoldImage.project_id == project.id)
            ).scalar_one(),
            stale=project.labels.weighed_revision < project.labels.team_revision
            or bool(RECOUNT.active(session, project.id)),
        )


def _view(session: Session, project_id: str, user: User) -> AnnotatorView:
    undoing = aliased(LabelEvent)
    own = (
        LabelEvent.project_id == project_id,
        LabelEvent.user_id == user.id,
        LabelEvent.source == "person",
        LabelEvent.kind != "retract",
        LabelEvent.picked_by.is_distinct_from("vouched"),
        ~exists().where(undoing.image_id == LabelEvent.image_id, undoing.retracts == LabelEvent.number),
    )
    by_kind = select(LabelEvent.kind, func.count()).where(*own).group_by(LabelEvent.kind)
    kinds = Counter(dict(session.execute(by_kind).all()))
    latest = select(LabelEvent.created_at, LabelEvent.batch_id).where(*own).order_by(LabelEvent.number.desc())
    moments = session.execute(latest.limit(_LATEST_ANSWERS)).all()
    row = session.get(Annotator, (project_id, user.id)) or Annotator()
    aside = LabelEvent.kind != "skip", LabelEvent.number <= (row.set_aside_through or 0)
    return AnnotatorView(
        id=user.id,
        name=user.name,
        display_name=user.display_name,
        role=role_in(session, user, project_id),
        answers=kinds["class"] + kinds["none"] + kinds["partial"],
        skips=kinds["skip"],
        seconds_per_answer=seconds_per_answer(moments[::-1]),
        last_answer_at=moments[0].created_at if moments else None,
        reliability=row.reliability,
        set_aside=bool(row.set_aside_through),
        answers_set_aside=session.execute(select(func.count()).where(*own, *aside)).scalar_one(),
        **{name: getattr(row, name) or 0 for name in ("compared", "agreed", "gold_asked", "gold_right")},
    )


def seconds_per_answer(moments: Sequence[tuple[datetime, str]]) -> float | None:
    """From each answer's time and batch, oldest first. A batch took the time since the one before."""
    sizes, ends = Counter(batch for _, batch in moments), {batch: moment for moment, batch in moments}
    spans = [((ends[batch] - ends[before]).total_seconds(), sizes[batch]) for before, batch in pairwise(ends)]
    worked = [(seconds, size) for seconds, size in spans if seconds < _BREAK_SECONDS]
    answers = sum(size for _, size in worked)
    return sum(seconds for seconds, _ in worked) / answers if answers >= _FEWEST_FOR_A_PACE else None
