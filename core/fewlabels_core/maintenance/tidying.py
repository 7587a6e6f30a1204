"""Deletes what interrupted work left behind."""

from datetime import timedelta

from sqlalchemy import delete, select

from fewlabels_core.backend import Backend
from fewlabels_core.certificates.certificates import cover_key, granted_key
from fewlabels_core.jobs.kinds import HELP_EMBED
from fewlabels_core.jobs.states import ACTIVE
from fewlabels_core.projects.encoders import fitted_files, parts_in, vector_files
from fewlabels_core.storage import job_folder, project_folder
from fewlabels_core.storage.keys import INPUTS, PROJECTS
from fewlabels_core.tables import (
    Certificate,
    EmbeddingShard,
    Job,
    ModelVersion,
    PinnedExport,
    Project,
    ProjectModel,
    TextTable,
    now,
)


def tidy(backend: Backend) -> None:
    backend.blobs.clear_scratch()
    _forget_ended_jobs(backend)
    _delete_unnamed_files(backend)


def _forget_ended_jobs(backend: Backend) -> None:
    with backend.write() as session:
        passing = (Job.queue == "infer") | (Job.kind == HELP_EMBED.name) & Job.state.not_in(ACTIVE)
        session.execute(delete(Job).where(passing, Job.created_at < now() - timedelta(hours=1)))
        active = set(session.scalars(select(Job.id).where(Job.state.in_(ACTIVE))))
    for job_id in set(backend.blobs.old_names(INPUTS)) - active:
        backend.blobs.delete(job_folder(job_id))


def _delete_unnamed_files(backend: Backend) -> None:
    """Embeddings and weights whose worker died before it had added their row, and replaced files."""
    old = [stored.key for stored in backend.blobs.listing(PROJECTS) if stored.is_old]
    with backend.read() as session:
        named = {*session.scalars(select(EmbeddingShard.blob_key).union_all(select(PinnedExport.blob_key)))}
        named.update(session.scalars(select(TextTable.blob_key)))
        named.update(session.scalars(select(ModelVersion.weights_key).where(ModelVersion.weights_key > "")))
        for version in session.scalars(select(EmbeddingShard.encoder_version).distinct()):
            named |= vector_files(parts_in(version)) | fitted_files(parts_in(version))
        for framing, vectors in session.execute(select(ProjectModel.framing, ProjectModel.vectors)):
            named |= vector_files(framing.get("encoders", ())) | ({vectors["key"]} if vectors else set())
        for framing, wanted in session.execute(select(ProjectModel.framing, ProjectModel.next_encoders)):
            named |= fitted_files([*framing.get("encoders", ()), *(wanted or ())])
        for certificate in session.scalars(select(Certificate)):
            named |= {cover_key(certificate), granted_key(certificate)}
        # Only known projects: a database that was set up afresh must not cost anyone their files.
        ids = session.scalars(select(Project.id)).all()
    folders = {
        f"{project_folder(project_id)}/{kind}"
        for project_id in ids
        for kind in ("embeddings", "encoders", "models", "vectors", "certificates", "pinned", "tables")
    }
    backend.blobs.delete_files(key for key in old if key.rpartition("/")[0] in folders and key not in named)
