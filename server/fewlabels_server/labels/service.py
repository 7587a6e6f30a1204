import hashlib

from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.errors import InvalidInput
from fewlabels_core.labels.log import Answer, append_answers
from fewlabels_core.projects import get_project
from fewlabels_core.tables import LabelBatch, User
from fewlabels_server.labels.schemas import NewLabels, Recorded
from fewlabels_server.queue.service import lease_end


def record(backend: Backend, caller: User, project_id: str, body: NewLabels, key: str | None) -> Recorded:
    # Without defaults, so that a retry still matches after a release has added an option.
    body_hash = hashlib.sha256(body.model_dump_json(exclude_defaults=True).encode()).hexdigest()
    identity = {"project_id": project_id, "user_id": caller.id, "idempotency_key": key}
    with backend.write() as session:
        project = get_project(session, project_id, lock=True)
        earlier = session.scalar(select(LabelBatch.body_hash).filter_by(**identity)) if key else None
        if earlier is None:
            batch = LabelBatch(source="person", body_hash=body_hash, **identity)
            answers = [Answer(label.image_id, label.kind, label.class_id) for label in body.labels]
            append_answers(session, project, batch, answers, lease_undone_until=lease_end(backend))
        elif earlier != body_hash:
            raise InvalidInput("This Idempotency-Key was used before with other labels. Nothing was saved.")
    return Recorded(recorded=len(body.labels))
