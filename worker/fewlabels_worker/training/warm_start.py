"""Takes over another project's model, and keeps its guesses about this pool up to date."""

import time
from typing import Any

import numpy as np
import torch

from fewlabels_core.analyses import NOTHING, WARM_START_GUESSES
from fewlabels_core.errors import Conflict
from fewlabels_core.pool.reembedding import embed_afresh
from fewlabels_core.projects.encoders import NETWORK_PREFIX, network_in
from fewlabels_core.projects.framing import Framing
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.storage import project_folder
from fewlabels_core.storage.arrays import Arrays, copy_arrays
from fewlabels_core.storage.keys import network_key
from fewlabels_core.tables import FeatureSnapshot, ModelVersion, Project, TrainedNetwork, new_id
from fewlabels_core.training.exposure import LEARNED_FILES, learned_files, settings_of
from fewlabels_ml.blocks import BLOCKS_TAG, MAIN, TRAINED, by_encoder
from fewlabels_ml.export.head import PortableHead, portable_head
from fewlabels_ml.space.views import in_parts
from fewlabels_worker.embedding.encoders import Encoders
from fewlabels_worker.embedding.pool_encoders import copied_for
from fewlabels_worker.embedding.shards import read_shards
from fewlabels_worker.embedding.tile_backgrounds import background_without_removed
from fewlabels_worker.models.versions import read_model
from fewlabels_worker.models.without_removed import without_removed
from fewlabels_worker.runtime.analyses import publish_analysis
from fewlabels_worker.runtime.run import Run
from fewlabels_worker.runtime.tensors import read_torch, write_torch

_ANCHORS = 5000


def warm_start(run: Run) -> None:
    with run.backend.read() as session:
        project = run.project(session)
        snapshot = session.get(FeatureSnapshot, project.model.snapshot_id or "")
    origin, started = project.model.warm_start or {}, time.monotonic()
    if "head_key" not in origin:
        return _take_over(run, origin)
    if snapshot and (main := _stands_for_main(origin["encoder_version"], snapshot.encoder_version)):
        head = PortableHead(*read_torch(run.backend.blobs, origin["head_key"]))
        arrays = run.gently(_guesses, run, head, main, snapshot, project.pool.image_count)
        publish_analysis(run, WARM_START_GUESSES, snapshot.id, arrays, {}, started, last=False)
    with run.publish() as session:
        setup_changed(session, now := run.project(session, lock=True))
        if now.model.snapshot_id == project.model.snapshot_id:
            run.finish(session)
        else:
            run.continue_later(session)


def _stands_for_main(then: str, now: str) -> str | None:
    """Which of today's encoders gives what the head knew as the main one. None if it cannot read them."""
    if now == then:
        return MAIN
    if network_in(then):
        return TRAINED if now.startswith(f"{then}+") else None
    return (
        MAIN
        if now.rpartition("+")[2].removesuffix(BLOCKS_TAG) in (then, then.removesuffix(BLOCKS_TAG))
        else None
    )


def _take_over(run: Run, origin: dict[str, Any]) -> None:
    """Copies, so that the other project may be deleted afterwards."""
    blobs, folder = run.backend.blobs, project_folder(run.project_id)
    with run.backend.read() as session:
        source = session.get(Project, origin["project_id"])
        if source is None or source.deleted or source.model.model_version is None:
            raise Conflict("The project to begin from is gone, or has no model any more.")
        version = session.get_one(ModelVersion, (source.id, source.model.model_version))
        made_with = session.get_one(FeatureSnapshot, version.snapshot_id).encoder_version
        network = session.get(TrainedNetwork, version.network_id or "")
        learned = learned_files(session, source, network) if network else []
        names = [named.name for named in source.outputs_of(version)]
    left = run.gently(without_removed, run, source, read_model(blobs, version), version.snapshot_id)
    head_key, copy = f"{folder}/inherited/{new_id()}.safetensors", None
    head = portable_head(left.model, left.space, np.empty(0, np.int64), _ANCHORS)
    write_torch(blobs, head_key, head.state_dict(), head.facts)
    framing = _with_own_background(run, source, source.model.framing)
    if "encoders" in framing:
        framing = framing | {
            "encoders": [copied_for(blobs, run.project_id, name) for name in framing["encoders"]]
        }
    if network:
        trained_on = _with_own_background(run, source, network.recipe.get("framing", {}))
        recipe = settings_of(network) | {"framing": trained_on, LEARNED_FILES: learned}
        parts = {"method": network.method, "blueprint": network.blueprint, "losses": [], "label_count": 0}
        copy = TrainedNetwork(
            id=new_id(), project_id=run.project_id, recipe=recipe | {"from": source.name}, **parts
        )
        copy_arrays(blobs, network_key(source.id, network.id), network_key(run.project_id, copy.id))
    own = run.gently(run.kept(Encoders).embedder, None, Framing.of(framing)).version
    if copy:
        own = NETWORK_PREFIX + copy.id + (f"+{own}" if "+" in made_with else "")
    with run.publish() as session:
        project = run.project(session, lock=True)
        project.model.warm_start = origin | {"head_key": head_key, "classes": names, "encoder_version": own}
        if copy:
            session.add(copy)
        if copy or project.model.framing != framing:
            project.model.framing = framing
            embed_afresh(
                session, project, copy.id if copy else None, "It began from another project's model."
            )
        run.continue_later(session)


def _with_own_background(run: Run, source: Project, framing: dict[str, Any]) -> dict[str, Any]:
    if not Framing.of(framing).tile_background:
        return framing
    key = f"{project_folder(run.project_id)}/backdrops/{new_id()}.safetensors"
    embedder = run.gently(run.kept(Encoders).embedder, None, Framing.of(framing))
    background = run.gently(background_without_removed, run, source, embedder)
    assert background
    write_torch(run.backend.blobs, key, background)
    return framing | {"backdrop": key}


def _guesses(run: Run, head: PortableHead, main: str, snapshot: FeatureSnapshot, size: int) -> Arrays:
    """By image number. A class is its place among the other project's."""
    embedded, best = read_shards(run.backend, snapshot), []
    for some in in_parts(embedded):
        parts = {name: torch.tensor(part) for name, part in by_encoder(some).items()}
        best.append(head(parts | {MAIN: parts[main]})[0].max(1))
    classes, confidence = np.full(size, NOTHING, np.int16), np.zeros(size, np.float16)
    classes[embedded.numbers] = torch.cat([part.indices for part in best]).numpy()
    confidence[embedded.numbers] = torch.cat([part.values for part in best]).numpy()
    return {"classes": classes, "confidence": confidence}
