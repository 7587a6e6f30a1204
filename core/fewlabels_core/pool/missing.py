"""Images whose file is gone or damaged. They keep their labels, and leave the queue until it is back."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from sqlalchemy import ColumnElement, select, true
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.errors import StorageUnavailable
from fewlabels_core.pool.linked.files import set_missing, set_states, settle
from fewlabels_core.pool.originals import FileGone, Original, read_original, read_stored
from fewlabels_core.projects import changing_project, get_project
from fewlabels_core.storage import original_key
from fewlabels_core.tables import EmbeddingShard, Image, Project

Item = TypeVar("Item")
Result = TypeVar("Result")
_READERS, _AT_ONCE = 8, 500
_SAMPLE, _TELLING_SAMPLE = 20, 10
log = logging.getLogger(__name__)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """For reading and hashing files, neither of which holds the interpreter."""
    with ThreadPoolExecutor(_READERS, "check") as threads:
        return list(threads.map(work, items))


def gone_among(backend: Backend, images: Iterable[Original]) -> list[FileGone]:
    """Reads each image's file whole."""

    def fault(image: Original) -> FileGone | None:
        try:
            read_original(backend, image)
        except FileGone as gone:
            return gone.with_traceback(None)
        return None

    return [gone for gone in in_threads(fault, images) if gone]


def mark_gone(backend: Backend, faults: Sequence[FileGone]) -> bool:
    """Whether any of them was not known to be missing. The caller must not be in a write transaction."""
    by_id, is_news = {gone.image.id: gone for gone in faults}, False
    for project_id, ids in _by_project(
        backend, list(by_id), lambda some: Image.id.in_(some) & ~Image.missing
    ):
        require_storage(backend, project_id)
        with changing_project(backend, project_id) as (session, project):
            set_states(session, project, [state for one in ids for state in by_id[one].states])
            set_missing(session, project, ids, true())
        log.warning("%s%s", by_id[ids[0]], f" So it is with {len(ids) - 1:,} more." if ids[1:] else "")
        # An upload may have put one right, and looked for its mark, since it was read.
        hashes = [by_id[one].image.sha256 for one in ids]
        is_back = in_threads(lambda sha256: bool(read_stored(backend, sha256)), hashes)
        mark_stored(backend, [sha256 for sha256, back in zip(hashes, is_back, strict=True) if back])
        is_news = True
    return is_news


def mark_stored(backend: Backend, hashes: Collection[str]) -> None:
    """The storage has these files whole, for every project that has the image."""
    for project_id, ids in _by_project(
        backend, list(hashes), lambda some: Image.sha256.in_(some) & Image.missing
    ):
        with backend.write(project_id) as session:
            settle(session, get_project(session, project_id, lock=True), ids, copied=True)


def require_storage(backend: Backend, project_id: str) -> None:
    """A storage with nothing of a project is the wrong one, or not mounted. That is no reason to rebuild."""
    with backend.read() as session:
        # Neither need have any file there. A text project's can all be made again from its rows.
        if (project := get_project(session, project_id)).linked_folder or project.is_text:
            return
        images = select(Image.sha256).filter_by(project_id=project_id).order_by(Image.sha256)
        shards = select(EmbeddingShard.blob_key).filter_by(project_id=project_id)
        keys = [
            *map(original_key, session.scalars(images.limit(_SAMPLE))),
            *session.scalars(shards.limit(_SAMPLE)),
        ]
    if len(keys) >= _TELLING_SAMPLE and not any(map(backend.blobs.exists, keys)):
        raise StorageUnavailable(
            "The storage holds none of this project's files. Is it the right one, and is it mounted? "
            "If they are lost, upload the images again."
        )


def missing_numbers(session: Session, project: Project) -> Sequence[int]:
    return session.scalars(select(Image.number).filter_by(project_id=project.id, missing=True)).all()


def _by_project(
    backend: Backend, values: list[str], condition: Callable[[list[str]], ColumnElement[bool]]
) -> Iterator[tuple[str, list[str]]]:
    """The ids of the images that meet a condition on some of the values, a few at a time."""
    for start in range(0, len(values), _AT_ONCE):
        wanted = select(Image.project_id, Image.id).join(Project).where(~Project.deleted)
        found = defaultdict(list)
        with backend.read() as session:
            for project_id, image_id in session.execute(
                wanted.where(condition(values[start : start + _AT_ONCE]))
            ):
                found[project_id].append(image_id)
        yield from found.items()
