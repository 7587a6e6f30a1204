import hashlib

from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.labels.answers import Answer
from fewlabels_core.labels.log import Batch, append_answers
from fewlabels_core.tables import User
from fewlabels_server.access import require_reviewer, role_in
from fewlabels_server.labels.schemas import NewLabels, Recorded
from fewlabels_server.queue.service import lease_end


def record(backend: Backend, caller: User, project_id: str, body: NewLabels, key: str | None) -> Recorded:
    # Without defaults, so that a retry still matches after a release has added an option.
    body_hash = hashlib.sha256(body.model_dump_json(exclude_defaults=True).encode()).hexdigest()
    batch = Batch(project_id, caller.id, "person", key, body_hash, body.via, by_admin=caller.role == "admin")
    answers = [Answer(**dict(label)) for label in body.labels]
    # The gallery holds no leases, so it would never give these back.
    until = None if body.via == "gallery" else lease_end(backend)

    def append(session: Session) -> list[str]:
        if body.via == "dispute":
            require_reviewer(role_in(session, caller, project_id))
        return append_answers(session, batch, answers, lease_undone_until=until)

    left_out = backend.write_grouped(project_id, append)
    return Recorded(recorded=len(answers) - len(left_out), already_answered=left_out or None)
