"""Weighs a text's words for a class, by whatever made the suggestion, while the server waits."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from fewlabels_core.analyses import names_know_better
from fewlabels_core.jobs.kinds import Explanation
from fewlabels_core.pool.texts import texts_by_number
from fewlabels_core.tables import ModelVersion, Project
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_ml.analysis.occlusion import Scorer, weighed_pieces
from fewlabels_ml.text.zero_shot import name_vectors
from fewlabels_worker.embedding.in_use import embedder_of, reader_of_names
from fewlabels_worker.embedding.snapshots import Pools
from fewlabels_worker.embedding.text_embedder import readers_for
from fewlabels_worker.models.versions import read_model
from fewlabels_worker.runtime.run import Run

_SUREST = 1e-6


def explain_text(run: Run[Explanation]) -> None:
    with run.backend.read() as session:
        project = run.project(session)
        [text] = texts_by_number(session, project.id, [run.params.number])
        version = session.get(ModelVersion, (project.id, project.model.model_version or 0))
        readout = Readout.of(project, version) if version else None
        by_names = names_know_better(project) and not project.model.warm_start
    if by_names:
        score = _by_names(run, project)
    else:
        score = _by_model(run, project, version, readout) if version and readout else None
    pieces = weighed_pieces(text, score) if score else [(text, 0.0)]
    run.end({"lengths": [len(piece) for piece, _ in pieces], "weights": [weight for _, weight in pieces]})


def _by_model(run: Run[Explanation], project: Project, version: ModelVersion, readout: Readout) -> Scorer:
    embedder, model = embedder_of(run, project, version.snapshot_id), read_model(run.backend.blobs, version)
    space = run.kept(Pools).of(project.id, version.snapshot_id).space

    def log_odds(texts: Sequence[str]) -> NDArray[np.floating]:
        chances = readout.chances(model.predict_new(space, embedder.embed(readers_for(texts))))
        odds: NDArray[np.floating] = logit(chances[:, run.params.position].clip(_SUREST, 1 - _SUREST))
        return odds

    return log_odds


def _by_names(run: Run[Explanation], project: Project) -> Scorer | None:
    positions, snapshot_id = [named.position for named in project.classes], project.model.snapshot_id
    reader = reader_of_names(embedder_of(run, project, snapshot_id)) if snapshot_id else None
    if reader is None or run.params.position not in positions:
        return None
    encoder = reader[1].encoder
    names = name_vectors(encoder, [named.name for named in project.classes])
    direction = names[positions.index(run.params.position)] - names.mean(0)

    def lead(texts: Sequence[str]) -> NDArray[np.floating]:
        ahead: NDArray[np.floating] = encoder.embed(texts)[:, 0] @ direction
        return ahead

    return lead
