"""Searches by image or text, which a worker answers. Recent answers are kept for the pages that follow."""

import time
from typing import Any

from fastapi.concurrency import run_in_threadpool

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict, InvalidInput
from fewlabels_core.jobs.kinds import SEARCH, Search
from fewlabels_core.projects import reading_project
from fewlabels_core.projects.encoders import NO_VECTOR
from fewlabels_core.tables import Image
from fewlabels_server.gallery.schemas import Filters
from fewlabels_server.jobs.awaiting import awaited_result

_KEPT, _KEPT_SECONDS = 64, 30
_recent: dict[str, tuple[float, dict[str, Any]]] = {}


async def search(backend: Backend, project_id: str, filters: Filters) -> dict[str, Any] | None:
    if not filters.similar_to and not filters.text:
        return None
    params, snapshot_id = await run_in_threadpool(_params, backend, project_id, filters)
    key = f"{project_id} {snapshot_id} {params}"
    if key not in _recent or _recent[key][0] < time.monotonic() - _KEPT_SECONDS:
        result = await awaited_result(backend, SEARCH, project_id, None, lambda _job_id: params)
        _recent[key] = time.monotonic(), result
        if len(_recent) > _KEPT:
            del _recent[min(_recent, key=lambda held: _recent[held][0])]
    return _recent[key][1]


def _params(backend: Backend, project_id: str, filters: Filters) -> tuple[Search, str | None]:
    with reading_project(backend, project_id) as (session, project):
        if filters.text:
            if project.is_text and project.pool.vector_count:
                raise Conflict(NO_VECTOR)
            if not project.understands_words:
                raise Conflict(
                    "Search by text is off in this project. Turn on `text_search` in its settings."
                )
            return Search(text=filters.text), project.model.snapshot_id if project.is_text else None
        image = session.get(Image, filters.similar_to)
        if image is None or image.project_id != project.id:
            raise InvalidInput(f"similar_to: this project has no image {filters.similar_to!r}.")
        return Search(number=image.number), project.model.snapshot_id
