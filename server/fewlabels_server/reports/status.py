"""Where a project stands, and why its queue has the order that it has."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.certificates.certificates import decisions_left, is_certifying
from fewlabels_core.jobs.kinds import EMBED, RANK, REPAIR
from fewlabels_core.jobs.workers import live_workers, served_queues
from fewlabels_core.pool.linked.places import is_unplugged, stored_folder
from fewlabels_core.pool.linked.watches import is_alive
from fewlabels_core.projects import reading_project
from fewlabels_core.tables import Damage, FeatureSnapshot, Project, User, Watch
from fewlabels_server.access import cause_for
from fewlabels_server.reports.schemas import Order, Status

_LISTED_LOSSES = 5


def project_status(backend: Backend, caller: User, project_id: str) -> Status:
    with reading_project(backend, project_id) as (session, project):
        workers = live_workers(session, backend.settings)
        stale = _is_stale(session, project)
        order, notice = _order(session, caller, project, served_queues(workers))
        damage, left = _damage(session, project), decisions_left(session, project)
        certifying, watch = is_certifying(session, project), session.get(Watch, project.id)
    return Status(
        images=project.pool.size,
        embedded=max(0, project.model.embedded_count - project.pool.removed_count),
        done=project.labels.done_count,
        by_people=project.labels.by_people_count,
        imported=project.labels.imported_count,
        labeled=project.labels.labeled_count,
        none_of_these=project.labels.none_count,
        skipped=project.labels.skipped_count,
        partial=project.labels.partial_count,
        machine_labeled=project.labels.certified_count,
        removed=project.pool.removed_count,
        remaining=project.open_count,
        certifying=certifying,
        decisions_left=left,
        missing_files=project.pool.missing_count,
        damage=damage,
        groups=project.pool.group_count,
        grouped=project.pool.grouped_count,
        dominant_class_id=project.queue.dominant_class_id,
        sought_class_id=project.queue.class_search["class_id"] if project.queue.class_search else None,
        model_version=project.model.model_version,
        model_stale=stale,
        order=order,
        notice=notice or _about_files(backend, caller, project, watch),
        device=next((worker.device for worker in workers if worker.device), None),
    )


def _damage(session: Session, project: Project) -> list[str]:
    own = select(Damage.loss).filter_by(project_id=project.id).order_by(Damage.key)
    losses = session.scalars(own).all()
    told = [loss for loss in losses if loss][:_LISTED_LOSSES]
    if None not in losses:
        return told
    job = REPAIR.latest(session, project.id)
    if job and job.state in ("failed", "cancelled"):
        return ["A stored file is damaged, and its repair has stopped. An admin finds why under Jobs.", *told]
    return ["A stored file is damaged, and is being made again. Labeling goes on meanwhile.", *told]


def _about_files(backend: Backend, caller: User, project: Project, watch: Watch | None) -> str | None:
    if watch and caller.role == "admin" and (watch.problem or not is_alive(watch)):
        cause = watch.problem if is_alive(watch) else "Nothing is watching its folder any more."
        return f"No new {project.pool.media}s come in. {cause}"
    folder = project.linked_folder if project.pool.image_count else None
    if folder and is_unplugged(stored_folder(backend.settings, folder)):
        return "The folder with this project's images is gone. Labels are kept; an admin can relink it."
    if waiting := len(project.pool.without_vector):
        return (
            f"{project.pool.media.title()}s without a vector: {waiting:,}. "
            "The model leaves them out until an admin uploads theirs."
        )
    return None


def _is_stale(session: Session, project: Project) -> bool:
    if project.queue.ranked_label_revision < project.labels.label_revision or project.pool.is_regrouping:
        return True
    # While a pool is being embedded its features keep changing, and that alone leaves no label behind.
    if not 0 < project.pool.embeddable_count == project.model.embedded_count:
        return False
    snapshot = session.get(FeatureSnapshot, project.model.snapshot_id) if project.model.snapshot_id else None
    whole = snapshot is not None and (snapshot.row_count, snapshot.encoder_version) == (
        project.model.embedded_count,
        project.model.encoder_version,
    )
    return not whole or project.queue.ranked_setup_revision < project.queue.setup_revision


def _order(session: Session, caller: User, project: Project, served: set[str]) -> tuple[Order, str | None]:
    ranked = project.queue.ranked_setup_revision > 0
    usual: Order = "random" if project.queue.strategy == "random" else "ranked"
    unembedded = project.model.embedded_count < project.pool.embeddable_count
    if "rank" not in served or (unembedded and "embed" not in served):
        then = "follow the last ranking, then come at random" if ranked else "come in random order"
        return "no-worker", f"No worker is running, so {project.pool.media}s {then}. Your labels are saved."
    if (job := EMBED.latest(session, project.id)) and (unembedded or job.error):
        error = job.error and cause_for(caller, job.error)
        if job.error_code == "no-encoder":
            return "no-encoder", error if caller.role == "admin" else f"No model could be loaded. {error}"
        if error or job.state == "cancelled":
            cause = f"failed: {error}" if error else "was cancelled."
            return usual if ranked else "embedding", f"Embedding {cause} An admin can start it again."
    if (job := RANK.latest(session, project.id)) and job.error:
        error = cause_for(caller, job.error)
        return (
            "random",
            f"Ranking failed, so {project.pool.media}s come at random once the last one runs out: {error}",
        )
    if project.pool.image_count and not ranked:
        return "embedding", "The model is taking its first look at the pool. Until then the order is random."
    return usual, None
