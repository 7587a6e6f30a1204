"""What follows from a file that cannot be computed again, and what an admin can do."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.maintenance.inventory import files_of_network
from fewlabels_core.pool.reembedding import set_network_aside
from fewlabels_core.storage.integrity import DamagedFile
from fewlabels_core.storage.keys import role_of
from fewlabels_core.tables import ModelVersion, Project

_OLD_MODELS = "Older models that rest on it cannot be exported or put in use."
_CONSEQUENCES = {
    "trained network": "Its models cannot be used, and the project goes on without them. Train again, or",
    "tile background": "The network that was trained on it cannot be used. Train again, or",
    "uploaded vectors": "New arrivals and networks cannot be embedded. Upload all the vectors again, or",
    "warm-start model": "New arrivals get no suggestions from it. To have them,",
    "analysis": "The gallery lacks the outliers by density. Train `flow` again, or",
    "pinned export": "Nobody can fetch it. Delete it, or",
    "uploaded table": "Its texts are safe, but no export can give it back. Upload it again, or",
    "machine labels": "They cannot be shown or exported. Revoke the certificate, or",
    "certificate's ledger": "Its spot checks cannot be judged. Revoke the certificate, or",
}


def loss_in_words(session: Session, project: Project, key: str) -> str:
    consequence = _CONSEQUENCES.get(role_of(key), f"{_OLD_MODELS} To have them,")
    if number := session.scalar(
        select(ModelVersion.number).filter_by(project_id=project.id, weights_key=key)
    ):
        consequence = f"Model {number} cannot be exported. Put it in use to fit it on today's labels, or"
    return (
        f"{DamagedFile(key)} It cannot be computed again. {consequence} take the file from a backup with "
        "`fewlabels doctor --from-backup DIR`."
    )


def leave_a_lost_network(session: Session, project: Project, lost: set[str]) -> None:
    """New images could not be embedded."""
    if project.model.network and files_of_network(project.model.network) & lost:
        set_network_aside(session, project, "The file of the network in use was lost.")
