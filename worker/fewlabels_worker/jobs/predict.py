"""Classifies files that are not in the pool, while the server waits."""

from functools import partial

from fewlabels_core.errors import Conflict, Unavailable
from fewlabels_core.jobs.states import ensure_job
from fewlabels_core.projects import get_project
from fewlabels_core.tables import FeatureSnapshot, ModelVersion
from fewlabels_worker.embedding import embed_files
from fewlabels_worker.run import Run
from fewlabels_worker.stored.versions import read_model


def predict_files(run: Run) -> None:
    blobs = run.backend.blobs
    with run.backend.read() as session:
        project = get_project(session, run.project_id)
        if project.model_version is None:
            raise Conflict("This project has no model any more: its labels were undone.")
        version = session.get_one(ModelVersion, (project.id, project.model_version))
        snapshot = session.get_one(FeatureSnapshot, version.snapshot_id)
        classes = [label_class.name for label_class in project.outputs_of(version)]
    encoder = run.resources.encoder_of(version.network_id)
    if snapshot.encoder_version != encoder.version:
        with run.publish() as session:
            ensure_job(session, "embed", project.id)
        raise Unavailable("The encoder has changed, and the pool is being embedded again. Try again shortly.")

    embeddings = embed_files(encoder, [partial(blobs.read, key) for key in run.params["keys"]])
    model = read_model(blobs, version)
    probabilities = model.predict_new(run.resources.pool(project.id, snapshot.id).features, embeddings)
    with run.publish() as session:
        result = {
            "model_version": version.number,
            "classes": classes,
            "probabilities": probabilities.tolist(),
        }
        run.finish(session, result)
