import base64
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict, InvalidInput
from fewlabels_core.jobs.kinds import PREVIEW, PROMOTE, TRAIN, Seed, Training
from fewlabels_core.jobs.states import ACTIVE
from fewlabels_core.projects import changing_project, get_project, reading_project
from fewlabels_core.tables import Job, Project, TrainedNetwork, User
from fewlabels_core.training import methods
from fewlabels_core.training.methods import FAMILIES, METHODS_FOR, TrainingMethod
from fewlabels_core.training.policy import PAUSED, next_training
from fewlabels_core.training.promotion import usable_version
from fewlabels_core.training.readiness import waits_for
from fewlabels_server.jobs.awaiting import awaited_result
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.training.gains import list_gains
from fewlabels_server.training.schemas import TrainingView, TrainRequest

# These teach a network the labels, so training by itself waits for more.
_LIKE_AUTOMATIC = ("transfer", "semi-supervised", "distillation")


def train(backend: Backend, caller: User, project_id: str, body: TrainRequest) -> JobView:
    options = body.model_dump(exclude_none=True)
    with changing_project(backend, project_id, alone=True) as (session, project):
        media = project.pool.media
        methods.check_method(body.method, project.is_multi_label, media)
        _check_options(body.method, METHODS_FOR[media][body.method], options)
        for name in filter(None, (body.backbone, body.student)):
            methods.check_backbone(name, backend.settings, media)
        if body.start_from:
            options["network_id"] = _network_of(session, project, body.start_from)
        for source_id in body.from_projects or ():
            _check_source(session, project, source_id)
        if FAMILIES[body.method] in _LIKE_AUTOMATIC:
            project.training.trained_label_count = project.labels.labeled_count
        return JobView.model_validate(TRAIN.enqueue(session, project.id, Training(**options), caller.id))


def _check_source(session: Session, project: Project, source_id: str) -> None:
    source = session.get(Project, source_id)
    if source is None or source is project or source.deleted:
        raise InvalidInput(f"from_projects: there is no other project with the id {source_id!r}.")
    if source.pool.media != project.pool.media:
        raise InvalidInput(
            f"from_projects: {source.name!r} holds {source.pool.media}s, not {project.pool.media}s."
        )


def _check_options(method: str, about: TrainingMethod, options: dict[str, Any]) -> None:
    allowed = (*methods.COMMON_OPTIONS, *about.options)
    if unused := [name for name in options if name not in allowed]:
        raise InvalidInput(f"{unused[0]}: {method} has no such option. It takes {', '.join(allowed[1:])}.")
    if "start_from" in options and (fixed := options.keys() & {"backbone", "pretrained", "image_size"}):
        raise InvalidInput(f"{min(fixed)}: the model named in start_from decides this.")
    if methods.is_quick(method) and "image_size" in options and "backbone" not in options:
        raise InvalidInput(f"image_size: {method} takes it only together with a backbone.")
    if "from_projects" in allowed and "from_projects" not in options:
        raise InvalidInput(f"from_projects: {method} learns from other projects' labels. Name at least one.")
    if about.is_student and options.get("teacher") == "none":
        raise InvalidInput(f"teacher: {method} needs one.")


def _network_of(session: Session, project: Project, number: int) -> str:
    network_id = usable_version(session, project, number).network_id
    network = session.get(TrainedNetwork, network_id) if network_id else None
    if network is None or METHODS_FOR[project.pool.media][network.method].trains_adapter:
        raise Conflict(f"Model {number} has no trained network to start from. Choose a backbone instead.")
    return network.id


def describe(backend: Backend, project_id: str) -> TrainingView:
    with reading_project(backend, project_id) as (session, project):
        coming = next_training(session, project)
        return TrainingView(
            default_method=methods.DEFAULT_METHODS[project.pool.media],
            backbones=methods.registered_backbones(backend.settings, project.pool.media),
            automatic_runs=project.training.auto_train_runs,
            automatic_seconds=project.training.auto_train_seconds,
            next_at_labels=coming.at_labels,
            why_none=coming.why_none,
            labels=project.labels.labeled_count,
            waits_for=waits_for(session, project),
            jobs=[JobView.model_validate(job) for job in _unfinished(session, project)],
            gains=list_gains(session, project),
        )


def _unfinished(session: Session, project: Project) -> list[Job]:
    """A run that was paused is not among them: it waits to be resumed."""
    own = select(Job).where(Job.project_id == project.id, Job.kind.in_([TRAIN.name, PROMOTE.name]))
    if active := list(session.scalars(own.where(Job.state.in_(ACTIVE)).order_by(Job.id))):
        return active
    last = session.scalar(own.order_by(Job.touched_at.desc()).limit(1))
    return [last] if last and last.state != "done" and last.error_code != PAUSED else []


async def preview(backend: Backend, caller: User, project_id: str, seed: int) -> bytes:
    def prepare(_job_id: str) -> Seed:
        with backend.read() as session:
            if (project := get_project(session, project_id)).is_text:
                raise Conflict("The preview shows distorted images, and this project holds texts.")
            if not project.pool.image_count:
                raise Conflict("This project has no images to preview yet.")
        return Seed(seed=seed)

    return base64.b64decode((await awaited_result(backend, PREVIEW, project_id, caller.id, prepare))["jpeg"])
