"""Files about a whole pool, made by a worker when someone looks, and served meanwhile as they are.

The pool predictions come with suspect labels and groups of "none of these", and the pool map with
near-duplicates and outliers. zero-shot: predictions from the class names; names: the same for texts. A warm
start's guesses come from another project's model. density: the outliers under the latest `flow`. copies: the
near-duplicates alone, for a split. arrivals: the images that are unlike those of earlier days. Their arrays
go by image number.
"""

import hashlib
import json
from datetime import timedelta
from typing import Any, Final, Literal, NamedTuple

from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.jobs import states
from fewlabels_core.jobs.kinds import KINDS
from fewlabels_core.media.stretch import tag_of
from fewlabels_core.projects.damage import report_damage
from fewlabels_core.projects.framing import Framing
from fewlabels_core.storage.arrays import Arrays, read_arrays
from fewlabels_core.storage.integrity import DamagedFile
from fewlabels_core.tables import PoolAnalysis, Project, now

# As stored. Each but the density is made by the job of the same name.
Kind = Literal["survey", "atlas", "zero-shot", "names", "inherit", "density", "copies", "arrivals"]
POOL_PREDICTIONS: Final = "survey"
POOL_MAP: Final = "atlas"
WARM_START_GUESSES: Final = "inherit"
# In place of a class position or a group.
NOTHING = -1
# Only training makes a density, so none is ever stale.
DENSITY_STAMP = "trained"
# A slow analysis takes at most a fifth of a worker's time.
_REST, _QUICK_SECONDS, _RETRY_SECONDS = 4, 1, 60
# In labels a class: for how long the class names suggest in the head's place, and for how long they teach it.
_NAMES_SUGGEST_UNTIL, NAMES_TEACH_UNTIL = 2, 5


class Analysis(NamedTuple):
    """Empty until the first is made."""

    arrays: Arrays
    facts: dict[str, Any]
    is_stale: bool = False
    error: str | None = None


def stamp_of(project: Project, kind: Kind) -> str | None:
    """None while there is nothing to make it from."""
    if kind in (POOL_MAP, "copies", "arrivals"):
        return project.model.snapshot_id
    if kind == "density":
        return DENSITY_STAMP
    if kind == WARM_START_GUESSES:
        return project.model.snapshot_id if project.model.warm_start else None
    if kind == POOL_PREDICTIONS:
        seen = project.model.snapshot_id, project.model.model_version, project.queue.ranked_label_revision
        return f"{seen} {setup}" if (setup := project.queue.ranked_setup_revision) else None
    listed = json.dumps([(named.position, named.name) for named in project.classes])
    names = hashlib.sha256(listed.encode()).hexdigest()
    if kind == "names":
        is_wanted = project.model.snapshot_id and (names_know_better(project) or names_teach(project))
        return f"{project.model.snapshot_id} {names}" if is_wanted else None
    if not project.model.text_search or not project.pool.image_count:
        return None
    return f"{project.pool.image_count} {names}{tag_of(Framing.of(project.model.framing).stretches)}"


def zero_shot_kind(project: Project) -> Kind:
    return "names" if project.is_text else "zero-shot"


def names_know_better(project: Project) -> bool:
    """A head never suggests a class that has no label."""
    classes, labels = project.classes, project.labels
    if project.is_multi_label and (labels.done_count or labels.partial_count):  # names give one class alone
        return False
    few = labels.labeled_count < _NAMES_SUGGEST_UNTIL * len(classes)
    return project.understands_words and few and not all(named.label_count for named in classes)


def names_teach(project: Project) -> bool:
    few = project.labels.labeled_count < NAMES_TEACH_UNTIL * len(project.classes)
    return project.is_text and few and not project.is_multi_label


def stored_analysis(backend: Backend, session: Session, project: Project, kind: Kind) -> Analysis:
    """`session` must not be writing."""
    stamp = stamp_of(project, kind)
    return Analysis({}, {}) if stamp is None else last_made(backend, session, project, kind, stamp)


def last_made(
    backend: Backend, session: Session, project: Project, kind: Kind, stamp: str | None = None
) -> Analysis:
    """Even if the project has no more use for it. It is stale unless it has this stamp."""
    if (row := session.get(PoolAnalysis, (project.id, kind))) is None:
        return Analysis({}, {}, kind != "density")
    try:
        return Analysis(read_arrays(backend.blobs, row.blob_key), row.facts, row.stamp != stamp)
    except DamagedFile:
        report_damage(backend, row.blob_key)
        return Analysis({}, {}, kind != "density")


def wanted_analysis(backend: Backend, session: Session, project: Project, kind: Kind) -> Analysis:
    """The stored one. If that is stale, a worker is asked for the next. `session` must not be writing."""
    analysis = stored_analysis(backend, session, project, kind)
    if not analysis.is_stale:
        return analysis
    if is_due(session, project, kind):
        with backend.write(durable=False) as writing:
            KINDS[kind].ensure(writing, project.id)
    job = KINDS[kind].latest(session, project.id)
    return analysis._replace(error=job.error if job else None)


def is_due(session: Session, project: Project, kind: Kind) -> bool:
    """Whether a stale analysis may be made again now."""
    job, row = KINDS[kind].latest(session, project.id), session.get(PoolAnalysis, (project.id, kind))
    if job is None or job.state in states.ACTIVE or (job.state == "cancelled" and kind == "zero-shot"):
        return job is None
    rest = _REST * row.seconds if row and row.seconds > _QUICK_SECONDS else 0
    return now() >= job.touched_at + timedelta(seconds=rest if job.state == "done" else _RETRY_SECONDS)
