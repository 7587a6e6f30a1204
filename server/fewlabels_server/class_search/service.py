from functools import cache

from fastapi import UploadFile
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.classes.explanations import examples_of
from fewlabels_core.errors import Conflict, InvalidInput
from fewlabels_core.jobs.kinds import MATCH_EXAMPLES
from fewlabels_core.projects import changing_project, get_project
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import Label, LabelEvent, Project, User
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_server.class_search.schemas import RECENT, ClassSearch
from fewlabels_server.models.predicting import result_for_files


def describe(backend: Backend, project_id: str) -> ClassSearch:
    with backend.read() as session:
        return _view(session, get_project(session, project_id))


def change(backend: Backend, project_id: str, class_id: str | None) -> ClassSearch:
    with changing_project(backend, project_id) as (session, project):
        if class_id is not None and class_id not in [named.id for named in project.classes]:
            raise InvalidInput(f"class_id: this project has no class with the id {class_id!r}.")
        if class_id != (project.queue.class_search or {}).get("class_id"):
            search = {"class_id": class_id, "after_event": project.labels.label_revision}
            project.queue.class_search = search | {"leads": []} if class_id else None
            setup_changed(session, project)
        return _view(session, project)


async def add_examples(
    backend: Backend, caller: User, project_id: str, files: list[UploadFile]
) -> ClassSearch:
    found = await result_for_files(backend, caller, project_id, MATCH_EXAMPLES, _require_a_search, files)
    return await run_in_threadpool(_follow, backend, project_id, found["numbers"])


def _require_a_search(project: Project) -> None:
    if project.queue.class_search is None:
        raise Conflict("Say first which class to look for.")


def _follow(backend: Backend, project_id: str, leads: list[int]) -> ClassSearch:
    with backend.write(project_id) as session:
        _require_a_search(project := get_project(session, project_id, lock=True))
        project.queue.class_search = (project.queue.class_search or {}) | {"leads": leads}
        setup_changed(session, project)
        return _view(session, project)


def _view(session: Session, project: Project) -> ClassSearch:
    if (search := project.queue.class_search) is None:
        return ClassSearch(class_id=None, has_seed=False, asked=0, found=0, found_recently=0)
    [named] = [named for named in project.classes if named.id == search["class_id"]]
    decided = (LabelEvent.project_id == Label.project_id) & (LabelEvent.number == Label.event_number)
    answers = (
        select(Label.class_id, Label.multi_hot)
        .join(LabelEvent, decided)
        .where(LabelEvent.picked_by == "sought")
    )
    answers = answers.where(Label.project_id == project.id, Label.event_number > search["after_event"])
    label_of, given = cache(Taxonomy.of(project).label), session.execute(answers.order_by(Label.event_number))
    hits = [bool(label_of(*label).yes >> named.position & 1) for label in given]
    return ClassSearch(
        class_id=named.id,
        has_seed=bool(named.label_count or examples_of(session, [named])[named.id] or search["leads"]),
        asked=len(hits),
        found=sum(hits),
        found_recently=sum(hits[-RECENT:]),
    )
