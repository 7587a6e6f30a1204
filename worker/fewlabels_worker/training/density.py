"""The images that a trained flow finds least likely."""

import time

import torch

from fewlabels_core.digests import DENSITY_STAMP
from fewlabels_core.tables import FeatureSnapshot
from fewlabels_ml.exploring import outlier_count
from fewlabels_ml.training.methods.flow import Flow
from fewlabels_worker.project_state import ProjectState
from fewlabels_worker.run import Run
from fewlabels_worker.stored.digests import publish_digest
from fewlabels_worker.stored.shards import read_shards


def publish_outliers(run: Run, state: ProjectState, flow: Flow) -> None:
    started = time.monotonic()
    with run.backend.read() as session:
        embedded = read_shards(run.backend, session.get_one(FeatureSnapshot, state.snapshot_id))
    density = run.resources.gently(flow.log_density, torch.from_numpy(embedded.embeddings))
    outliers = embedded.numbers[density.argsort()[: outlier_count(len(density))].numpy()]
    publish_digest(run, "density", DENSITY_STAMP, {"outliers": outliers}, {}, started, last=False)
