"""Taking images out of a pool, and putting them back. Their files and their history stay."""

from collections.abc import Sequence

from sqlalchemy import delete
from sqlalchemy.orm import Session

from fewlabels_core.errors import InvalidInput
from fewlabels_core.evaluation.reserve import RESERVE_SHARE
from fewlabels_core.events.feed import announce_images
from fewlabels_core.labels.deciding import Decider
from fewlabels_core.labels.image_log import ask_for_logs
from fewlabels_core.labels.resolution import resolve
from fewlabels_core.pool.linked.files import count_missing
from fewlabels_core.projects import get_project
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import Job, Lease, Project


def set_removed(session: Session, project: Project, image_ids: Sequence[str], removed: bool) -> int:
    """How many changed. The transaction must hold the project's lock, and roll back on an error."""
    wanted = list(dict.fromkeys(image_ids))
    logs = ask_for_logs(session, project.id, wanted)()
    if unknown := [image_id for image_id in wanted if image_id not in logs]:
        raise InvalidInput(f"This project has no image {unknown[0]!r}. Nothing was changed.")
    images = [log.image for log in logs.values() if (log.image.state == "removed") != removed]
    if changed := len(images):
        numbers = [image.number for image in images]
        announce_images(session, project.id, "images.removed" if removed else "images.restored", numbers)
        resolve(session, project.id, Decider.of(project), [logs[image.id] for image in images], removed)
        session.execute(delete(Lease).where(Lease.image_id.in_(image_ids), Lease.project_id == project.id))
        session.refresh(project)  # resolving went past the session
        sign = 1 if removed else -1
        project.pool.removed_count += sign * changed
        project.pool.reporting_count -= sign * sum(image.random_key < RESERVE_SHARE for image in images)
        project.pool.removal_revision += 1
        count_missing(session, project)
        setup_changed(session, project)
    return changed


def with_sources(session: Session, project: Project) -> list[Project]:
    """It, the project that it began from, and so on: those whose images its model can have vectors of."""
    source = session.get(Project, origin["project_id"]) if (origin := project.model.warm_start) else None
    return [project, *(with_sources(session, source) if source else ())]


def removals(session: Session, project: Project) -> str:
    """Changes whenever one of those projects removes or restores an image. Empty while none is removed."""
    projects = with_sources(session, project)
    if not any(one.pool.removed_count for one in projects):
        return ""
    return "-".join(str(one.pool.removal_revision) for one in projects)


def predates_a_removal(session: Session, job: Job) -> bool:
    """Whether an export may hold an image that is removed now. It notes `removals` when it begins."""
    return removals(session, get_project(session, job.project_id)) not in ("", job.params.get("removals"))
