"""Classifies files that are not in the pool, while the server waits."""

from dataclasses import replace
from functools import partial

from fewlabels_core.catalog import OUTCOMES
from fewlabels_core.errors import Conflict, Unavailable
from fewlabels_core.jobs.kinds import EMBED, Files
from fewlabels_core.projects.framing import Framing
from fewlabels_core.tables import FeatureSnapshot, ModelVersion, Project
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_ml.blocks import Embeddings
from fewlabels_ml.export.head import MOST_ANCHORS
from fewlabels_worker.embedding.encoders import Encoders
from fewlabels_worker.embedding.snapshots import Pool, Pools
from fewlabels_worker.embedding.tile_backgrounds import background_without_removed
from fewlabels_worker.models.versions import read_model
from fewlabels_worker.models.without_removed import without_removed
from fewlabels_worker.runtime.run import Run


def predict_files(run: Run[Files]) -> None:
    with run.backend.read() as session:
        project = run.project(session)
        if project.model.model_version is None:
            raise Conflict("This project has no model any more: its labels were undone.")
        version = session.get_one(ModelVersion, (project.id, project.model.model_version))
        readout = Readout.of(project, version)
    pool, embeddings = embed_given(run, project, version.network_id, version.snapshot_id)
    model = read_model(run.backend.blobs, version)
    judged, bald = model.judge_with_bald(pool.space, embeddings)
    # As an export would answer. That of a larger pool holds only a sample, and the request would wait long.
    if project.pool.removed_count and project.pool.size <= MOST_ANCHORS:
        left = without_removed(run, project, model, version.snapshot_id)
        judged = left.model.judge_new(left.space, embeddings)
    result = {
        "model_version": version.number,
        "predictions": [told._asdict() for told in readout.told(*judged)],
        "outcomes": [OUTCOMES[place] for place in judged.outcomes],
    }
    run.end(result | {"bald": bald.tolist()})


def embed_given(
    run: Run[Files], project: Project, network_id: str | None, snapshot_id: str
) -> tuple[Pool, Embeddings]:
    """A snapshot, and the job's files as its encoder sees them."""
    with run.backend.read() as session:
        snapshot = session.get_one(FeatureSnapshot, snapshot_id)
    embedder = run.kept(Encoders).embedder(
        network_id, Framing.of(project.model.framing), snapshot.encoder_version
    )
    if snapshot.encoder_version != embedder.version:
        with run.publish() as session:
            EMBED.ensure(session, project.id)
        raise Unavailable("The encoder has changed, and the pool is being embedded again. Try again shortly.")
    embedder = replace(embedder, background=background_without_removed(run, project, embedder))
    embeddings = embedder.embed([partial(run.backend.blobs.read, key) for key in run.params.keys])
    return run.kept(Pools).of(project.id, snapshot.id), embeddings
