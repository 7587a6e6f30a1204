"""Classifies files that are not in the pool, while the server waits."""

from dataclasses import replace
from functools import partial

from fewlabels_core.catalog import OUTCOMES
from fewlabels_core.errors import Conflict
from fewlabels_core.jobs.kinds import Files
from fewlabels_core.tables import ModelVersion, Project
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_ml.blocks import Embeddings
from fewlabels_ml.export.head import MOST_ANCHORS
from fewlabels_worker.embedding.in_use import embedder_of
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
    pool, embeddings = embed_given(run, project, version.snapshot_id)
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


def embed_given(run: Run[Files], project: Project, snapshot_id: str) -> tuple[Pool, Embeddings]:
    """A snapshot, and the job's files as its encoder sees them."""
    embedder = embedder_of(run, project, snapshot_id)
    embedder = replace(embedder, background=background_without_removed(run, project, embedder))
    embeddings = embedder.embed([partial(run.backend.blobs.read, key) for key in run.params.keys])
    return run.kept(Pools).of(project.id, snapshot_id), embeddings
