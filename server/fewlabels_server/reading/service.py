from itertools import accumulate, pairwise

from fastapi.concurrency import run_in_threadpool
from sqlalchemy.orm import Session

from fewlabels_core.analyses import NOTHING
from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict, NotFound
from fewlabels_core.jobs.kinds import EXPLAIN, Explanation
from fewlabels_core.pool.originals import get_image
from fewlabels_core.projects import get_project
from fewlabels_core.projects.encoders import NO_VECTOR
from fewlabels_core.queue.sources import WITHOUT_SUGGESTION
from fewlabels_core.tables import Image, Lease, Text, User
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_server.gallery.pool import PoolView
from fewlabels_server.jobs.awaiting import awaited_result, require_worker
from fewlabels_server.reading.schemas import ExplanationView, Piece, TextView


def get_text(backend: Backend, caller: User, image_id: str) -> TextView:
    with backend.read() as session:
        return TextView(text=_text_of(session, caller, get_image(session, image_id)))


def _text_of(session: Session, caller: User, image: Image) -> str:
    if (text := session.get(Text, image.id)) is None:
        raise Conflict("This is an image, and has no text.")
    if image.state == "removed" and caller.role != "admin":
        raise NotFound("This text was removed from the pool.")
    return text.content


async def explain(backend: Backend, caller: User, image_id: str, class_id: str) -> ExplanationView:
    project_id, text, params = await run_in_threadpool(_question, backend, caller, image_id, class_id)
    result = await awaited_result(backend, EXPLAIN, project_id, caller.id, lambda _job_id: params)
    spans = zip(pairwise(accumulate(result["lengths"], initial=0)), result["weights"], strict=True)
    return ExplanationView(
        pieces=[Piece(text=text[start:end], weight=weight) for (start, end), weight in spans]
    )


def _question(backend: Backend, caller: User, image_id: str, class_id: str) -> tuple[str, str, Explanation]:
    with backend.read() as session:
        text = _text_of(session, caller, image := get_image(session, image_id))
        project = get_project(session, image.project_id)
        position = Taxonomy.of(project).position_of(class_id)
        if project.pool.vector_count:
            raise Conflict(NO_VECTOR)
        if not _may_know(backend, session, caller, image):
            raise Conflict("No suggestion is shown for this text, so none is explained.")
        require_worker(backend, session)
    return project.id, text, Explanation(number=image.number, position=position)


def _may_know(backend: Backend, session: Session, caller: User, image: Image) -> bool:
    """The weights would sway a blind answer as a suggestion does."""
    if lease := session.get(Lease, (image.id, caller.id)):
        return lease.picked_by not in WITHOUT_SUGGESTION and bool(
            lease.suggested_class_id or lease.suggested_set
        )
    if caller.role != "admin":
        return False
    return bool(PoolView(backend, session, image.project_id).predicted[image.number] != NOTHING)
