"""Leases images that are chosen from a view of the whole pool, and not from the ranking."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, func, select

from fewlabels_core.backend import Backend
from fewlabels_core.projects import lock_project
from fewlabels_core.queue.leasing import free_images, hold
from fewlabels_core.queue.picks import Pick
from fewlabels_core.tables import Lease, User
from fewlabels_server.gallery.pool import PoolView
from fewlabels_server.queue.schemas import Leased
from fewlabels_server.queue.service import lease_end, leased

# For those that others lease between the look at the pool and the lock.
_SPARE = 400


class Page(NamedTuple):
    # The images that are wanted, the first first.
    numbers: NDArray[np.intp]
    # What must still hold of one under the lock.
    condition: ColumnElement[bool]
    # Gives a pick its suggestion, if it is to have one.
    suggest: Callable[[int, Pick], Pick] | None = None


def lease_first_free(
    backend: Backend,
    caller: User,
    project_id: str,
    picked_by: str,
    count: int,
    choose: Callable[[PoolView], Page],
) -> Leased:
    with backend.read() as session:
        numbers, condition, suggest = choose(pool := PoolView(backend, session, project_id))
        held = session.scalar(select(func.count()).where(Lease.project_id == project_id)) or 0
        wanted = numbers[: count + held + _SPARE].tolist()
        version = pool.predictions.facts.get("model_version") if suggest else None
    with backend.write(project_id, durable=False) as session:
        project = lock_project(session, project_id)._replace(model_version=version)
        free = free_images(session, project, wanted, picked_by, condition)
        chosen = [number for number in wanted if number in free][:count]
        picks = [suggest(number, free[number]) if suggest else free[number] for number in chosen]
        hold(session, project, caller.id, picks, lease_end(backend))
        return leased(backend, session, project, picks)
