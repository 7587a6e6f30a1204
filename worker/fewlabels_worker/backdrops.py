"""Keeps the backdrop of a project that uses tiles."""

from sqlalchemy import select

from fewlabels_core.blobs import project_folder
from fewlabels_core.framing import Framing
from fewlabels_core.projects import get_project
from fewlabels_core.tables import Image, Project, new_id
from fewlabels_worker.embedding import Embedder, backdrop_of, backdrop_size
from fewlabels_worker.originals import readers_of, with_files
from fewlabels_worker.run import Run
from fewlabels_worker.stored.tensors import write_torch

# A new backdrop means embedding again, so a pool that is still arriving gets only a few.
_GROWTH = 4


def needs_a_backdrop(project: Project, embedder: Embedder) -> bool:
    framing = Framing.of(project.framing)
    if framing.tiles == 1 or project.network_id:
        return False
    version, images = project.framing.get("backdrop_of", (None, 0))
    had, full = images if version == embedder.encoder.version else 0, backdrop_size(framing)
    return had < full and project.pool_size - project.missing_count >= max(1, min(full, _GROWTH * had))


def make_backdrop(run: Run, then: Project, embedder: Embedder) -> None:
    framing = embedder.framing
    with run.backend.read() as session:
        own = select(Image).where(Image.project_id == then.id, Image.state != "removed", ~Image.missing)
        sample = session.scalars(own.order_by(Image.sha256).limit(backdrop_size(framing))).all()
    images, backdrop = with_files(
        run,
        sample,
        lambda some: (
            backdrop_of(embedder.encoder, readers_of(run, some, embedder.source_side), framing)
            if some
            else {}
        ),
    )
    if not images:
        return
    key = f"{project_folder(then.id)}/backdrops/{new_id()}.safetensors"
    write_torch(run.backend.blobs, key, backdrop)
    with run.publish() as session:
        if (project := get_project(session, then.id, lock=True)).framing == then.framing:
            project.framing = then.framing | {
                "backdrop": key,
                "backdrop_of": [embedder.encoder.version, len(sample)],
            }
