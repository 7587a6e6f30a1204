"""Writes a version as ONNX and safetensors, and measures the ONNX file for its model card."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from fewlabels_core.errors import Conflict
from fewlabels_core.exports.onnx_model import OnnxClassifier
from fewlabels_core.jobs.kinds import Version
from fewlabels_core.pool.encoder_choice import refit_if_due, with_removed_words
from fewlabels_core.projects.encoders import parts_in, vector_files
from fewlabels_core.projects.framing import Framing
from fewlabels_core.storage import job_folder
from fewlabels_core.tables import FeatureSnapshot, ModelVersion, TrainedNetwork
from fewlabels_core.tables.project_parts import IMAGE, TEXT
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_ml.export import save_onnx, save_safetensors
from fewlabels_ml.export.head import portable_head
from fewlabels_worker.embedding.encoders import Encoders
from fewlabels_worker.embedding.originals import images_by_number, readers_of
from fewlabels_worker.embedding.shards import read_shards
from fewlabels_worker.embedding.tile_backgrounds import background_without_removed
from fewlabels_worker.exports.model_card import model_card
from fewlabels_worker.exports.standalone import standalone_of
from fewlabels_worker.models.evaluation import AuditSample, audit_predictions
from fewlabels_worker.models.new_images import accuracy_on_new_images
from fewlabels_worker.models.project_state import ProjectState, read_state
from fewlabels_worker.models.versions import read_model
from fewlabels_worker.models.without_removed import begin_export, finish_export, without_removed
from fewlabels_worker.runtime.run import Run

FILES = ONNX, SAFETENSORS, CARD = "model.onnx", "model.safetensors", "README.md"
MOST_AUDITS = 500
_OTHER_ENCODER = {
    IMAGE: "This model was made with another encoder or framing. Set FEWLABELS_ENCODER, or the project's "
    "framing, back to export it.",
    TEXT: "This model was made with another encoder. Set FEWLABELS_SENTENCE_ENCODER, or whichever setting "
    "named it, back to export it.",
}


def export_model(run: Run[Version]) -> None:
    begin_export(run)
    result, predictions = run.gently(_write_files, run)
    with run.publish() as session:
        session.get_one(ModelVersion, (run.project_id, run.params.number)).audit_predictions = predictions
        finish_export(run, session, result)


def _write_files(run: Run[Version]) -> tuple[dict[str, Any], dict[str, Any] | None]:
    blobs, folder = run.backend.blobs, job_folder(run.job_id)
    with run.backend.read() as session:
        project = run.project(session)
        version = session.get_one(ModelVersion, (project.id, run.params.number))
        trained = session.get(TrainedNetwork, version.network_id) if version.network_id else None
        snapshot = session.get_one(FeatureSnapshot, version.snapshot_id)
        classes = [named.name for named in project.outputs_of(version)]
    if vector_files(parts_in(snapshot.encoder_version)):
        raise Conflict(
            "This model reads your own vectors, which no exported file could compute for anything new. "
            "Export the pool's predictions, or choose encoders without the vectors."
        )
    with run.publish() as session:
        now = run.project(session, lock=True)
        if knows_too_much := with_removed_words(session, now, parts_in(snapshot.encoder_version)):
            refit_if_due(session, now)
    if knows_too_much:
        raise Conflict(
            "This model's encoder was fitted before texts were removed, and would give away their words. "
            "Export the model that is in use once the project has moved to a new fit."
        )
    state, model = read_state(run, (version.network_id, snapshot.id)), read_model(blobs, version)
    assert state
    audits = _spot_checks_of(version, state)
    embedder = run.kept(Encoders).embedder(
        version.network_id, Framing.of(project.model.framing), snapshot.encoder_version
    )
    if embedder.version != snapshot.encoder_version:
        raise Conflict(_OTHER_ENCODER[project.pool.media])
    left = without_removed(run, project, model, snapshot.id)
    if len(measuring := np.flatnonzero(np.isin(left.rows, audits.rows))) == len(left.rows):
        item = project.pool.media
        raise Conflict(f"Every {item} that this model knows has been removed, but for those that measure it.")
    main = replace(embedder, background=background_without_removed(run, project, embedder))
    standalone = standalone_of(run, main, portable_head(left.model, left.space, measuring))
    stretches = embedder.framing.stretches
    facts = {"stretches": json.dumps([*map(asdict, stretches)])} if stretches else {}
    readout, on_new = Readout.of(state.project, version), None
    facts |= {} if readout.taxonomy.is_flat else {"parents": json.dumps(readout.parents.tolist())}
    if audits:
        # As near to its own labels as today's come.
        labels, embeddings = state.labels.take(slice(version.label_count)), read_shards(run.backend, snapshot)
        on_new = accuracy_on_new_images(
            model,
            state.pool.space,
            embeddings,
            audits,
            labels,
            state.rejected,
            readout,
            run.resources.device,
        )
    if on_new:
        facts["accuracy_on_new_images"] = json.dumps(on_new)
    with blobs.writing(f"{folder}/{SAFETENSORS}") as path:
        save_safetensors(standalone, classes, path, **facts)
    with blobs.writing(f"{folder}/{ONNX}") as path:
        save_onnx(standalone, classes, path, **facts)
    run.check_claim()

    result: dict[str, Any] = {"model_version": version.number, "files": list(FILES), "accuracy": None}
    if len(audits):
        exported = OnnxClassifier(blobs.path(f"{folder}/{ONNX}"))
        images = images_by_number(run, state.pool.numbers[audits.rows].tolist())
        readers = readers_of(run, images, embedder.source_side, stretches)
        probabilities, outcomes = zip(*(exported.judge(read()) for read in readers), strict=True)
        said = {
            "service": readout.labels(*model.judge_rows(state.pool.space, audits.rows)),
            "exported": readout.labels(np.array(probabilities), np.array(outcomes)),
        }
        result["accuracy"] = {name: audits.accuracy(each) for name, each in said.items()}
    result["accuracy_on_new_images"] = on_new
    card = model_card(project, version, trained, readout, standalone, result, embedder)
    blobs.put_many({f"{folder}/{CARD}": card.encode()})
    if _knows_its_checks(version, state):
        return result, version.audit_predictions
    return result, audit_predictions(model, state.pool, readout)


def _knows_its_checks(version: ModelVersion, state: ProjectState) -> bool:
    """An earlier version may have learned from images that entered the reserve since. Its record has none."""
    return version.audit_predictions is not None and version.number != state.project.model.model_version


def _spot_checks_of(version: ModelVersion, state: ProjectState) -> AuditSample:
    checks = state.reporting
    if _knows_its_checks(version, state):
        known = list(map(int, version.audit_predictions or ()))
        checks = checks.take(np.isin(state.pool.numbers[checks.rows], known))
    return checks.take(slice(MOST_AUDITS))
