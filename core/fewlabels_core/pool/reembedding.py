"""Changes after which a project's embeddings, or its trained network, no longer hold."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.evaluation.reserve import MIN_POOL
from fewlabels_core.jobs.kinds import EMBED
from fewlabels_core.projects.framing import Framing
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import ModelVersion, Project
from fewlabels_core.training.exposure import has_seen, reserve_numbers
from fewlabels_core.training.promotion import end_comparison


def set_framing(session: Session, project: Project, framing: Framing) -> None:
    """The encoders stay as they are."""
    current = replace(Framing.of(project.model.framing), tile_background=None)
    if (framing := replace(framing, encoders=current.encoders)) != current:
        project.model.framing = framing.stored()
        embed_afresh(session, project, None, "What the model sees of each picture was changed.")


def open_reserve(session: Session, project: Project) -> None:
    """If the pool has none yet, and is large enough."""
    if not project.pool.has_reserve and project.pool.image_count >= MIN_POOL:
        project.pool.has_reserve = True
        entered_the_reserve(session, project, reserve_numbers(session, project))
        setup_changed(session, project)


def entered_the_reserve(session: Session, project: Project, numbers: Sequence[int]) -> None:
    """No model is scored on images that it can have learned from: in use, as a candidate or kept."""
    entering = set(map(str, numbers))
    scored = select(ModelVersion).filter_by(project_id=project.id, kept=True)
    for version in session.scalars(scored).all() if entering else ():
        known = version.audit_predictions or {}
        version.audit_predictions = {number: said for number, said in known.items() if number not in entering}
    reason = "Items that it can have learned from now measure accuracy."
    candidate = session.get(ModelVersion, (project.id, project.model.candidate_version or 0))
    if candidate and has_seen(session, project, candidate.network_id, numbers):
        end_comparison(session, project, "closed", reason)
    if has_seen(session, project, project.model.network_id, numbers):
        set_network_aside(session, project, "The network in use was set aside.")


def set_network_aside(session: Session, project: Project, reason: str) -> None:
    """A rollback returns to it once the reason is gone."""
    if current := session.get(ModelVersion, (project.id, project.model.model_version or 0)):
        current.kept, project.model.previous_version = True, current.number
    embed_afresh(session, project, None, reason)


def drop_network(session: Session, project: Project, successor: str | None = None) -> None:
    project.model.network_id, project.model.method = successor, "head"
    session.expire(project.model, ["network"])
    session.flush()


def embed_afresh(session: Session, project: Project, network_id: str | None, reason: str) -> None:
    """With this network beside the encoders, or none. The last ranking serves until there is a new one."""
    end_comparison(session, project, "closed", reason)
    if project.model.network_id != network_id:
        drop_network(session, project, network_id)
    project.model.encoder_version, project.model.embedded_count, project.model.curve = None, 0, None
    if project.pool.image_count:
        EMBED.ensure(session, project.id)
