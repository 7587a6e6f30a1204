"""Linking a project to a folder, and to the same folder in a new place."""

from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.errors import Conflict, InvalidInput
from fewlabels_core.jobs import states
from fewlabels_core.jobs.kinds import IMPORT_FOLDER, FolderImport
from fewlabels_core.pool.linked.places import Folder, has_hash, real_name, stored_path
from fewlabels_core.pool.linked.watches import is_alive
from fewlabels_core.tables import Image, Job, LinkedFile, Project, Watch

_SAMPLE = 20


def link_folder(session: Session, project: Project, folder: Folder, data: Path) -> None:
    if project.is_text:
        raise InvalidInput(
            "Texts are always copied, so a text project has no folder that is indexed in place."
        )
    if folder.holds(data):
        raise InvalidInput(
            f"Nothing is written to a folder that is indexed in place, and the data folder {data} lies in "
            "it. Choose one outside with --data."
        )
    other = select(Project.name).where(Project.source == folder.uri, Project.id != project.id)
    if name := session.scalar(other):
        raise Conflict(f"The project {name!r} was loaded from {folder}. Delete that project first.")
    project.source, project.linked_folder = folder.uri, stored_path(folder.place)


def was_read_in_place(session: Session, project: Project) -> bool:
    """It is now, or it was restored where its folder is not."""
    link = select(LinkedFile.path).filter_by(project_id=project.id).limit(1)
    return bool(project.linked_folder or session.scalar(link))


def holds_the_images(session: Session, project: Project, folder: Folder) -> bool:
    """Whether most of a sample of the project's files lie there, under their paths and with their bytes."""
    own = select(LinkedFile.path, Image.sha256).join(Image).where(Image.project_id == project.id)
    sample = session.execute(own.order_by(Image.missing, Image.sha256).limit(_SAMPLE)).all()
    return 2 * sum(has_hash(folder, real_name(path), sha256) for path, sha256 in sample) > len(sample)


def request_scan(session: Session, project: Project, labels_from_folders: bool = False) -> Job:
    """Loads what is new in the project's folder, and notes what is gone."""
    if project.linked_folder is None:
        raise Conflict(
            f"This project's {project.pool.media}s are copies. It has no folder that is indexed in place."
        )
    return request_folder_import(session, project, real_name(project.linked_folder), labels_from_folders)


def request_folder_import(session: Session, project: Project, place: str, labels_from_folders: bool) -> Job:
    in_place = bool(project.linked_folder)
    params = FolderImport(folder=place, labels_from_folders=labels_from_folders, in_place=in_place)
    params.is_watched = is_alive(session.get(Watch, project.id))
    job = IMPORT_FOLDER.latest(session, project.id)
    if job and job.state in states.ACTIVE:
        if FolderImport(**job.params).model_dump() == params.model_dump():
            return job
        if job.params["folder"] != params.folder:
            states.cancel(job)
    return IMPORT_FOLDER.enqueue(session, project.id, params)
