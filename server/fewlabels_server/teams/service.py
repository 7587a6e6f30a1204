from functools import partial

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.labels import teams
from fewlabels_core.labels.class_votes import Opinion, count_class_votes
from fewlabels_core.labels.votes import count_votes, standing
from fewlabels_core.projects import changing_project, get_project
from fewlabels_core.queue.checks import IS_DISPUTED
from fewlabels_core.tables import GoldImage, Image, Label, User
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.queue.schemas import Frame
from fewlabels_server.queue.service import add_texts
from fewlabels_server.schemas import Changed, Page, PageRequest
from fewlabels_server.teams.schemas import Disagreement, Disagreements, GoldQuestion, Vote
from fewlabels_server.users.service import get_user


def count_disagreements(session: Session, project_id: str) -> int:
    return session.scalar(select(func.count()).where(Label.project_id == project_id, IS_DISPUTED)) or 0


def list_disagreements(backend: Backend, project_id: str, paging: PageRequest) -> Disagreements:
    with backend.read() as session:
        view = partial(_disagreement, session, Taxonomy.of(get_project(session, project_id)))
        query = select(Label).filter_by(project_id=project_id).where(IS_DISPUTED)
        page = paging.fetch(session, query, Label.event_number, view)
        add_texts(session, page.items)
        return Disagreements(**dict(page), total=count_disagreements(session, project_id))


def _disagreement(session: Session, taxonomy: Taxonomy, label: Label) -> Disagreement:
    image, answers = session.get_one(Image, label.image_id), standing(session, label.image_id)
    if taxonomy.is_multi_label:
        counted = count_class_votes(answers, taxonomy)
        cast, disputed = counted.cast, counted.split
    else:
        cast, disputed = (
            [Opinion(vote, taxonomy.label(vote.class_id)) for vote in count_votes(answers).cast],
            0,
        )
    votes = [
        Vote(
            annotator=session.get_one(User, vote.user_id).display_name,
            class_id=None if taxonomy.is_multi_label else vote.class_id,
            class_ids=taxonomy.ids(said),
            absent_class_ids=taxonomy.all_ids(said.no & disputed),
            reliability=vote.reliability,
        )
        for vote, said in cast
    ]
    return Disagreement(
        **dict(Frame.model_validate(image)),
        class_id=label.class_id,
        class_ids=taxonomy.ids(taxonomy.label(label.class_id, label.multi_hot)),
        disputed_class_ids=taxonomy.all_ids(disputed),
        votes=votes,
    )


def set_aside(backend: Backend, caller: User, project_id: str, user_id: str, aside: bool) -> JobView:
    with backend.write(project_id) as session:
        project, user = get_project(session, project_id, lock=True), get_user(session, user_id)
        return JobView.model_validate(teams.set_aside(session, project, user.id, aside, caller.id))


def list_gold(backend: Backend, project_id: str, paging: PageRequest) -> Page[GoldQuestion]:
    with backend.read() as session:
        taxonomy = Taxonomy.of(get_project(session, project_id))

        def view(gold: GoldImage) -> GoldQuestion:
            image, label = session.get_one(Image, gold.image_id), session.get_one(Label, gold.image_id)
            class_ids = taxonomy.ids(taxonomy.label(label.class_id, label.multi_hot))
            return GoldQuestion(id=image.id, name=image.name, class_id=label.class_id, class_ids=class_ids)

        query = select(GoldImage).filter_by(project_id=project_id)
        return paging.fetch(session, query, GoldImage.image_id, view)


def add_gold(backend: Backend, caller: User, project_id: str, image_ids: list[str]) -> Changed:
    with changing_project(backend, project_id) as (session, project):
        return Changed(changed=teams.add_gold(session, project, image_ids, caller.id))


def remove_gold(backend: Backend, project_id: str, image_ids: list[str] | None) -> Changed:
    with changing_project(backend, project_id) as (session, project):
        return Changed(changed=teams.remove_gold(session, project, image_ids))
