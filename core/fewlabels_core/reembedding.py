"""Changes after which a project's embeddings, or its trained network, no longer hold."""

from dataclasses import asdict, replace

from sqlalchemy.orm import Session

from fewlabels_core.framing import Framing
from fewlabels_core.jobs.states import ensure_job
from fewlabels_core.tables import Project
from fewlabels_core.training.promotion import end_comparison


def set_framing(session: Session, project: Project, framing: Framing) -> None:
    if framing != replace(Framing.of(project.framing), backdrop=None):
        project.framing = asdict(framing)
        embed_afresh(session, project, None, "What the model sees of each picture was changed.")


def embed_afresh(session: Session, project: Project, network_id: str | None, reason: str) -> None:
    """With this network, or the installation's encoder. The last ranking serves until there is a new one."""
    end_comparison(session, project, "closed", reason)
    if project.network_id != network_id:
        project.network_id, project.method = network_id, "head"
        session.expire(project, ["network"])
        session.flush()
    project.encoder_version, project.embedded_count, project.curve = None, 0, None
    if project.image_count:
        ensure_job(session, "embed", project.id)
