"""Keeps removed images out of what leaves a project. Predictions use the same model as an export."""

from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.errors import Conflict
from fewlabels_core.pool.removal import predates_a_removal, removals
from fewlabels_core.tables import FeatureSnapshot, Image, Project
from fewlabels_ml.export.remainder import Remainder, remainder_of
from fewlabels_ml.heads.model import Model
from fewlabels_ml.space.space import Space
from fewlabels_ml.space.views import Rows
from fewlabels_worker.embedding.shards import read_shards
from fewlabels_worker.embedding.snapshots import Pool, Pools
from fewlabels_worker.runtime.run import Run


@dataclass
class _Held:
    removal_revision: int
    remainder: Remainder | None
    # The latest, with what it was made from. Kernel terms are too slow to fit again for each request.
    adapted: tuple[object, Model] | None = None


# For as long as the pool itself is in memory.
_held = WeakKeyDictionary[Pool, _Held]()


class Left(NamedTuple):
    model: Model
    space: Space
    # The snapshot's row for each of the features'.
    rows: Rows


def without_removed(run: Run, project: Project, model: Model, snapshot_id: str) -> Left:
    pool = run.kept(Pools).of(project.id, snapshot_id)
    if (held := _held.get(pool)) is None or held.removal_revision != project.pool.removal_revision:
        held = _held[pool] = _Held(project.pool.removal_revision, _remainder(run, pool, snapshot_id))
    if (remainder := held.remainder) is None:
        return Left(model, pool.space, np.arange(len(pool.space)))
    source = model.recipe, model.columns.numpy().tobytes()
    if held.adapted is None or held.adapted[0] != source:
        held.adapted = source, remainder.adapted(model)
    if not (model := held.adapted[1]).taught.any():
        raise Conflict(f"Every labeled {project.pool.media} of this model has been removed.")
    return Left(model, remainder.space, remainder.rows)


def _remainder(run: Run, pool: Pool, snapshot_id: str) -> Remainder | None:
    with run.backend.read() as session:
        snapshot = session.get_one(FeatureSnapshot, snapshot_id)
        numbers = select(Image.number).filter_by(project_id=snapshot.project_id, state="removed")
        removed = pool.marked(session.scalars(numbers).all())
    if not removed.any():
        return None
    if removed.all():
        raise Conflict("All that this model knows has been removed.")
    embeddings = read_shards(run.backend, snapshot)
    return remainder_of(pool.space, embeddings, removed, run.resources.device)


def begin_export(run: Run) -> None:
    """Before it reads anything, so that `predates_a_removal` misses none."""
    with run.publish() as session:
        stamp = removals(session, run.project(session))
        run.job(session).params = run.job(session).params | {"removals": stamp}


def finish_export(run: Run, session: Session, result: dict[str, Any]) -> None:
    if predates_a_removal(session, run.job(session)):
        run.continue_later(session)
    else:
        run.finish(session, result)
