"""Moves a project to other encoders, or from two-block embeddings to today's, while the old ones serve."""

from dataclasses import replace

import numpy as np
from sqlalchemy.orm import Session

from fewlabels_core.jobs.kinds import EMBED, WARM_START
from fewlabels_core.pool.encoder_choice import (
    adopt_next,
    refit_if_due,
    start_afresh_with_next,
    wanted_encoders,
)
from fewlabels_core.pool.groups.setting import request_grouping
from fewlabels_core.pool.reembedding import drop_network
from fewlabels_core.projects.framing import Framing
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import FeatureSnapshot, Project
from fewlabels_core.training.promotion import end_comparison
from fewlabels_worker.embedding import Embedder
from fewlabels_worker.embedding.encoders import Encoders, OtherEncoder
from fewlabels_worker.embedding.estimating import estimate_missing, require_files
from fewlabels_worker.embedding.pool_encoders import fit_the_next
from fewlabels_worker.embedding.reembedding import embed_missing, snapshot_of_all
from fewlabels_worker.embedding.shards import embedded_numbers, use_encoder
from fewlabels_worker.embedding.tile_backgrounds import make_background
from fewlabels_worker.models.project_state import read_state
from fewlabels_worker.models.versions import add_version
from fewlabels_worker.ranking.rounds import publish_round, run_round, write_version
from fewlabels_worker.runtime.run import Run
from fewlabels_worker.runtime.stages import SWITCHING


def change_encoders(run: Run) -> None:
    then = run.read_project()
    if then.model.next_encoders is None:
        with run.publish() as session:
            is_done = run.project(session, lock=True).model.next_encoders is None
            return run.finish(session) if is_done else run.continue_later(session)
    if fit_the_next(run, then):
        with run.publish() as session:
            return run.continue_later(session)
    # Loaded first, so that a model that cannot be used changes nothing.
    network_id, embedder = run.gently(_wanted, run, then)
    if _settles_at_once(run, then, embedder):
        return
    require_files(then, embedder)
    if embedder.framing.tiles > 1 and embedder.background is None:
        make_background(run, then, embedder)
        with run.publish() as session:
            return run.continue_later(session, soon=False)
    for _ in embed_missing(run, embedder, np.arange(then.pool.image_count), SWITCHING):
        with run.publish() as session:
            if run.others_are_waiting(session) or _setup(run.project(session)) != _setup(then):
                return run.continue_later(session)
    estimate_missing(run, str(then.model.encoder_version), embedder)
    _switch(run, then, network_id, embedder.version)


def _wanted(run: Run, project: Project) -> tuple[str | None, Embedder]:
    """A trained network stays as a view, unless it is an adapter for an encoder that goes."""
    framing = replace(Framing.of(project.model.framing), encoders=wanted_encoders(project))
    try:
        return project.model.network_id, run.kept(Encoders).embedder(project.model.network_id, framing)
    except OtherEncoder:
        return None, run.kept(Encoders).embedder(None, framing)


def _setup(project: Project) -> tuple[object, ...]:
    model = project.model
    return model.next_encoders, model.framing, model.network_id, model.method, model.encoder_version


def _settles_at_once(run: Run, then: Project, embedder: Embedder) -> bool:
    """If so, this run has ended."""
    framing = Framing.of(then.model.framing)
    needs_other_background = framing.tiles > 1 and framing.encoders[0] != wanted_encoders(then)[0]
    is_unchanged = embedder.version == then.model.encoder_version
    has_nothing_to_keep = then.model.snapshot_id is None or then.model.encoder_version is None
    if not (is_unchanged or has_nothing_to_keep or needs_other_background):
        return False
    with run.publish() as session:
        if _setup(project := run.project(session, lock=True)) != _setup(then):
            run.continue_later(session)
            return True
        if is_unchanged or (
            project.model.encoder_version is None and framing.encoders == wanted_encoders(then)
        ):
            adopt_next(project)
        else:
            start_afresh_with_next(session, project)
        run.finish(session)
    return True


def _switch(run: Run, then: Project, network_id: str | None, version: str) -> None:
    """Embeddings, head, queue and accuracy change in one transaction."""
    state = run.gently(read_state, run, (network_id, snapshot_of_all(run, version)))
    assert state
    method = then.model.method if network_id == then.model.network_id else "head"
    seed = state.project.labels.label_revision
    ranked = run.gently(run_round, run, state, method, seed)
    refit = write_version(run, state, ranked.model, method, seed, kept=False) if ranked.model else None
    embedded = embedded_numbers(run.backend, then.id, version)
    with run.publish() as session:
        project = run.project(session, lock=True)
        if _setup(project) != _setup(then) or project.pool.grouping != state.project.pool.grouping:
            return run.continue_later(session)
        if wanted_encoders(project) != Framing.of(project.model.framing).encoders:
            end_comparison(session, project, "closed", "The project's encoders were changed.")
        if network_id != project.model.network_id:
            drop_network(session, project)
        adopt_next(project)
        use_encoder(session, project, version, embedded)
        _use_snapshot(session, project, session.get_one(FeatureSnapshot, state.snapshot_id))
        publish_round(session, project, ranked, add_version(session, refit) if refit else None)
        if project.queue.certificate_id:  # it decides what is asked
            setup_changed(session, project)
        setup_changed(session, project)
        run.finish(session, {"embedded": len(embedded), "model_version": project.model.model_version})
        refit_if_due(session, project)  # the pool may have changed during the move


def _use_snapshot(session: Session, project: Project, snapshot: FeatureSnapshot) -> None:
    earlier = session.get(FeatureSnapshot, project.model.snapshot_id or "")
    project.model.snapshot_id, project.model.curve = snapshot.id, None
    # Otherwise the groups stay as they are, and with them the reserve and what has been measured on it.
    if earlier is None or earlier.row_count < snapshot.row_count:
        request_grouping(session, project, "duplicates")
    if snapshot.row_count < project.pool.embeddable_count:
        EMBED.ensure(session, project.id)
    if project.model.warm_start and "head_key" in project.model.warm_start:
        WARM_START.ensure(session, project.id)
