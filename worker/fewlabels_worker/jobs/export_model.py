"""Writes a version as ONNX and safetensors, and measures the ONNX file for its model card."""

from typing import Any

import numpy as np

from fewlabels_core.accuracy import estimate_accuracy
from fewlabels_core.blobs import job_folder
from fewlabels_core.errors import Conflict
from fewlabels_core.onnx_model import OnnxClassifier
from fewlabels_core.projects import get_project
from fewlabels_core.tables import FeatureSnapshot, ModelVersion, TrainedNetwork
from fewlabels_ml.export import make_standalone, save_onnx, save_safetensors
from fewlabels_ml.networks import Network, load_backbone
from fewlabels_worker.evaluation import SKIPPED, AuditSample, audit_predictions
from fewlabels_worker.model_card import model_card
from fewlabels_worker.originals import images_by_number, readers_of
from fewlabels_worker.project_state import read_state
from fewlabels_worker.run import Run
from fewlabels_worker.stored.networks import read_network
from fewlabels_worker.stored.versions import read_model

FILES = ONNX, SAFETENSORS, CARD = "model.onnx", "model.safetensors", "README.md"
MOST_AUDITS = 500


def export_model(run: Run) -> None:
    result, predictions = run.resources.gently(_write_files, run)
    with run.publish() as session:
        session.get_one(ModelVersion, (run.project_id, run.params["number"])).audit_predictions = predictions
        run.finish(session, result)


def _write_files(run: Run) -> tuple[dict[str, Any], dict[str, str]]:
    blobs, folder = run.backend.blobs, job_folder(run.job_id)
    with run.backend.read() as session:
        project = get_project(session, run.project_id)
        version = session.get_one(ModelVersion, (project.id, run.params["number"]))
        trained = session.get(TrainedNetwork, version.network_id) if version.network_id else None
        snapshot = session.get_one(FeatureSnapshot, version.snapshot_id)
        classes = [named.name for named in project.outputs_of(version)]
    state, model = read_state(run, (version.network_id, snapshot.id)), read_model(blobs, version)
    assert state
    audits = AuditSample(state.reporting.rows[:MOST_AUDITS], state.reporting.truth[:MOST_AUDITS])
    network = read_network(run.backend, trained.id) if trained else _encoder_network(run, snapshot)
    standalone = make_standalone(network, model, state.pool.features, left_out=audits.rows)
    with blobs.writing(f"{folder}/{SAFETENSORS}") as path:
        save_safetensors(standalone, classes, path)
    with blobs.writing(f"{folder}/{ONNX}") as path:
        save_onnx(standalone, classes, path)
    run.check_claim()

    result: dict[str, Any] = {"model_version": version.number, "files": list(FILES), "accuracy": None}
    if len(audits):
        exported, skipped = (
            OnnxClassifier(blobs.path(f"{folder}/{ONNX}")),
            int((audits.truth == SKIPPED).sum()),
        )
        readers = readers_of(run, images_by_number(run, state.pool.numbers[audits.rows].tolist()))
        guesses = np.array([exported.probabilities(read()).argmax() for read in readers])
        hits = {"service": audits.hits(model, state.pool.features), "exported": guesses == audits.truth}
        result["accuracy"] = {
            name: estimate_accuracy(int(right.sum()), skipped, len(audits)) for name, right in hits.items()
        }
    card = model_card(project, version, trained, classes, standalone, result["accuracy"])
    blobs.put_many({f"{folder}/{CARD}": card.encode()})
    return result, audit_predictions(
        model, state.pool, [named.id for named in state.project.outputs_of(version)]
    )


def _encoder_network(run: Run, snapshot: FeatureSnapshot) -> Network:
    encoder, settings = run.resources.encoder, run.backend.settings
    if encoder.version != snapshot.encoder_version:
        raise Conflict("This model was made with another encoder. Set FEWLABELS_ENCODER back to export it.")
    return load_backbone(settings.encoder, settings.cache_dir, encoder.input_size)
