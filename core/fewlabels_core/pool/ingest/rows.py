"""Gives stored files their rows: an image for new bytes, and a path for every name."""

import random
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from fewlabels_core.evaluation.reserve import RESERVE_SHARE, note_growth
from fewlabels_core.events.feed import announce_images
from fewlabels_core.jobs.kinds import EMBED
from fewlabels_core.pool.groups.setting import request_grouping
from fewlabels_core.pool.ingest.records import Candidate, Outcome
from fewlabels_core.pool.reembedding import open_reserve
from fewlabels_core.tables import Image, ImagePath, Project, new_id, now

_keys = random.SystemRandom()


def ids_by_hash(session: Session, project_id: str, hashes: Iterable[str]) -> dict[str, str]:
    # By hash alone: until PostgreSQL has counted a growing pool, it would read all the project's rows.
    query = select(Image.sha256, Image.id, Image.project_id).where(Image.sha256.in_(set(hashes)))
    return {sha256: image_id for sha256, image_id, owner in session.execute(query) if owner == project_id}


def add_rows(
    session: Session, project: Project, candidates: Sequence[Candidate], stream_score: float | None = None
) -> list[Outcome]:
    """Returns the outcomes of those that are now in the pool."""
    # Looked up again under the lock: another upload may have brought the same bytes meanwhile.
    ids = ids_by_hash(session, project.id, (candidate.sha256 for candidate in candidates))
    stored = select(ImagePath.image_id, ImagePath.path).where(ImagePath.image_id.in_(ids.values()))
    known_paths = {(image_id, path) for image_id, path in session.execute(stored)}
    images: list[dict[str, Any]] = []
    for candidate in candidates:
        if candidate.sha256 in ids:
            candidate.outcome.status = "duplicate"
        else:
            images.append(_image_row(candidate, project.id, project.pool.image_count + len(images)))
            ids[candidate.sha256] = images[-1]["id"]
        candidate.outcome.id = ids[candidate.sha256]
    if stream_score is not None:
        # It was chosen for being hard, so it must not measure the model.
        for image in images:
            image |= {"stream_score": stream_score, "random_key": _keys.uniform(RESERVE_SHARE, 1)}
        project.pool.streamed_count += len(images)
    if images:
        note_growth(project)
        session.execute(insert(Image), images)
        project.pool.image_count += len(images)
        project.pool.reporting_count += sum(image["random_key"] < RESERVE_SHARE for image in images)
        announce_images(session, project.id, "images.added", [image["number"] for image in images])
        open_reserve(session, project)
        EMBED.ensure(session, project.id)
        request_grouping(session, project, "time")
    outcomes = [candidate.outcome for candidate in candidates]
    new_paths: set[tuple[str, str]] = set()
    for candidate in candidates:
        named = str(candidate.outcome.id), candidate.outcome.name
        if named not in known_paths and named not in new_paths:
            candidate.is_new_name = True
            new_paths.add(named)
    if new_paths:
        session.execute(insert(ImagePath), [{"image_id": i, "path": path} for i, path in new_paths])
        project.pool.path_revision += not {i for i, _ in new_paths} <= {image["id"] for image in images}
    removed = select(Image.id).where(Image.id.in_(ids.values()), Image.state == "removed")
    gone = set(session.scalars(removed)) if project.pool.removed_count else set()
    for outcome in outcomes:
        if outcome.id in gone:
            outcome.remark("it was removed from the pool; restore it in the gallery")
    return [outcome for outcome in outcomes if outcome.id not in gone]


def _image_row(candidate: Candidate, project_id: str, number: int) -> dict[str, Any]:
    assert candidate.facts
    return {
        "id": new_id(),
        "project_id": project_id,
        "number": number,
        "sha256": candidate.sha256,
        "name": candidate.outcome.name,
        "media_type": candidate.facts.media_type,
        "width": candidate.facts.width,
        "height": candidate.facts.height,
        "byte_size": len(candidate.data),
        "captured_at": candidate.facts.captured_at,
        "random_key": _keys.random(),
        "created_at": now(),
    }
