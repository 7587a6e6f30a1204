import numpy as np
from numpy.typing import NDArray

from fewlabels_core.analyses import NOTHING
from fewlabels_core.backend import Backend
from fewlabels_core.certificates.certificates import merged_positions
from fewlabels_core.pool.texts import texts_by_id
from fewlabels_server.gallery.index import IMPORT, NONE, PARTIAL, PERSON
from fewlabels_server.gallery.pool import PoolView
from fewlabels_server.gallery.service import describe
from fewlabels_server.queue.schemas import Suggestion
from fewlabels_server.review.schemas import Suspect, Suspects


def waiting_suspects(pool: PoolView) -> NDArray[np.int64]:
    """Places in the list of suspects: those whose label is still the one judged, and is not reviewed."""
    predictions, answers = pool.predictions, pool.answers
    if not predictions.arrays:
        return np.empty(0, np.int64)
    numbers = predictions.arrays["suspects"]
    instead = merged_positions(pool.project)[predictions.arrays["suspect_classes"]]
    waits = np.isin(answers.standing[numbers], (PERSON, IMPORT, NONE, PARTIAL)) & ~answers.reviewed[numbers]
    waits &= (answers.events[numbers] <= predictions.facts["label_revision"]) & (instead != NOTHING)
    waits &= (
        (instead != answers.classes[numbers]) & (answers.classes[numbers] != NOTHING) & ~pool.drawn[numbers]
    )
    return np.flatnonzero(waits)


def list_suspects(backend: Backend, project_id: str, start: int, limit: int) -> Suspects:
    with backend.read() as session:
        pool = PoolView(backend, session, project_id)
        waiting, arrays, items = waiting_suspects(pool), pool.predictions.arrays, []
        places = waiting[start : start + limit]
        images = pool.images([int(arrays["suspects"][place]) for place in places])
        texts = texts_by_id(session, [image.id for image in images])
        for place, image in zip(places, images, strict=True):
            named = pool.project.all_classes[pool.taxonomy.heirs[arrays["suspect_classes"][place]]]
            instead = Suggestion(
                class_id=named.id, name=named.name, confidence=arrays["suspect_confidence"][place]
            )
            shown = None if pool.asked_blind[image.number] else instead
            applies = not shown or not pool.label_of(image.number).yes >> named.position & 1
            items.append(
                Suspect(**dict(describe(pool, image, texts.get(image.id))), suggestion=shown, applies=applies)
            )
        next_cursor = str(start + limit) if start + limit < len(waiting) else None
        return Suspects(items=items, next_cursor=next_cursor, total=len(waiting), **pool.freshness)
