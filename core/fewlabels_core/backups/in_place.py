"""What becomes of restored images whose files were elsewhere, or lost."""

from collections.abc import Container

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.blobs import original_key
from fewlabels_core.jobs import states
from fewlabels_core.linked.files import readable, real_path, settle
from fewlabels_core.linked.folders import holds_the_images
from fewlabels_core.tables import Image, Job, Project

_AT_ONCE = 500


def adopt_copies(session: Session, stored: Container[str]) -> list[str]:
    """The storage has the `stored` keys whole. Returns what the operator should know.

    A project whose folder is not on this machine lets go of it, if it can do without. It keeps the paths, by
    which the folder is known again.
    """
    notes = []
    for project in session.scalars(select(Project).where(~Project.deleted)).all():
        own = select(Image.id, Image.sha256).filter_by(project_id=project.id)
        if (folder := project.linked_folder) and not holds_the_images(session, project, real_path(folder)):
            present = session.execute(own.filter_by(missing=False)).all()
            if present and all(original_key(sha256) in stored for _, sha256 in present):
                _let_go(session, project)
                notes.append(f"{project.name!r} now uses the restored images, and not {readable(folder)}.")
            elif present:
                notes.append(
                    f"The images of {project.name!r} are not in {readable(folder)}. If they are elsewhere, "
                    "name the folder with `fewlabels relink`."
                )
        lost = session.execute(own.filter_by(missing=True)).all()
        back = [image_id for image_id, sha256 in lost if original_key(sha256) in stored]
        for start in range(0, len(back), _AT_ONCE):
            settle(session, project, back[start : start + _AT_ONCE], copied=True)
    return notes


def _let_go(session: Session, project: Project) -> None:
    project.linked_folder = None
    scans = select(Job).filter_by(project_id=project.id, kind="import-folder")
    for job in session.scalars(scans.where(Job.state.in_(states.ACTIVE))).all():
        states.cancel(job)
