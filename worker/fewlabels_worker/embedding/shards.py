"""Embeddings, in the order that they were made. Rows are only ever appended."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.pool.linked.files import count_missing
from fewlabels_core.pool.originals import PoolImage
from fewlabels_core.storage import BlobStore
from fewlabels_core.storage.arrays import write_arrays
from fewlabels_core.tables import EmbeddingShard, FeatureSnapshot, Image, Project, new_id
from fewlabels_ml.blocks import MAIN, Embeddings, by_encoder, side_by_side
from fewlabels_worker.runtime import Outdated
from fewlabels_worker.runtime.tensors import Tensors, mapped_tensors, read_tensors

_NUMBERS_AT_ONCE = 10_000


class Shards:
    """The rows of some shards, read as they are asked for. A large pool's do not fit in memory."""

    def __init__(self, blobs: BlobStore, shards: Sequence[EmbeddingShard]) -> None:
        self._blobs, self._keys = blobs, [shard.blob_key for shard in shards]
        self._starts = np.cumsum([0, *(shard.row_count for shard in shards)])
        self._checked: set[str] = set()

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, rows: slice | NDArray[np.int64]) -> Embeddings:
        rows = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        homes, found = np.searchsorted(self._starts, rows, "right") - 1, None
        for home in np.unique(homes).tolist() or [0]:
            places, tensors = np.flatnonzero(homes == home), self._read(self._keys[home])
            own = {
                name.partition(".")[2] or MAIN: part
                for name, part in tensors.items()
                if name.startswith("embeddings")
            }
            inside = rows[places] - self._starts[home]
            # A slice saves a copy.
            at = slice(inside[0], inside[-1] + 1) if len(inside) and (np.diff(inside) == 1).all() else inside
            some = side_by_side({name: part[at] for name, part in own.items()})
            found = np.empty((len(rows), *some.shape[1:]), some.dtype) if found is None else found
            found[places] = some
        assert found is not None
        return found

    # Each row's image number and its own random key, so that ranking never has to read the pool's rows.
    @cached_property
    def numbers(self) -> NDArray[np.int64]:
        return np.concatenate([self._read(key)["numbers"].copy() for key in self._keys])

    @cached_property
    def keys(self) -> NDArray[np.float64]:
        return np.concatenate([self._read(key)["keys"].copy() for key in self._keys])

    def of(self, numbers: Sequence[int] | NDArray[np.int64]) -> Embeddings | None:
        """None unless it has them all."""
        order = self._by_number
        rows = order[np.searchsorted(self.numbers, numbers, sorter=order).clip(max=len(order) - 1)]
        return self[rows] if np.array_equal(self.numbers[rows], numbers) else None

    @cached_property
    def _by_number(self) -> NDArray[np.int64]:
        return np.argsort(self.numbers)

    def _read(self, key: str) -> Tensors:
        if key in self._checked:
            with suppress(FileNotFoundError):
                return mapped_tensors(self._blobs.path(key))
        tensors = read_tensors(self._blobs, key)
        self._checked.add(key)
        return tensors


def write_shard(
    blobs: BlobStore,
    project_id: str,
    images: Sequence[Image | PoolImage],
    embeddings: Embeddings,
    key: str | None = None,
) -> str:
    """A `key` is that of a damaged shard with the same images."""
    key = key or f"projects/{project_id}/embeddings/{new_id()}.safetensors"
    numbers = np.array([image.number for image in images], np.int64)
    keys = np.array([image.own_key or image.random_key for image in images], np.float64)
    parts = {
        "embeddings" if n == MAIN else f"embeddings.{n}": part for n, part in by_encoder(embeddings).items()
    }
    write_arrays(blobs, key, parts | {"numbers": numbers, "keys": keys})
    return key


def add_shard(session: Session, project: Project, images: Sequence[Image | PoolImage], key: str) -> None:
    session.add(
        EmbeddingShard(
            project_id=project.id,
            encoder_version=project.model.encoder_version,
            first_row=project.model.embedded_count,
            row_count=len(images),
            blob_key=key,
        )
    )
    session.execute(update(Image).where(Image.id.in_([image.id for image in images])).values(embedded=True))
    project.model.embedded_count += len(images)
    if project.pool.missing_count or project.pool.unembeddable_count:
        count_missing(session, project)


def shards_of(backend: Backend, snapshot: FeatureSnapshot) -> Sequence[EmbeddingShard]:
    with backend.read() as session:
        shards = session.scalars(
            select(EmbeddingShard)
            .filter_by(project_id=snapshot.project_id, encoder_version=snapshot.encoder_version)
            .where(EmbeddingShard.first_row < snapshot.row_count)
            .order_by(EmbeddingShard.first_row)
        ).all()
    if sum(shard.row_count for shard in shards) != snapshot.row_count:
        raise Outdated
    return shards


def read_shards(backend: Backend, snapshot: FeatureSnapshot) -> Shards:
    return Shards(backend.blobs, shards_of(backend, snapshot))


def all_embedded(backend: Backend, project_id: str, encoder_version: str) -> Shards | None:
    with backend.read() as session:
        rows = stored_rows(session, project_id, encoder_version)
    extent = FeatureSnapshot(project_id=project_id, encoder_version=encoder_version, row_count=rows)
    return read_shards(backend, extent) if rows else None


def stored_rows(session: Session, project_id: str, encoder_version: str) -> int:
    total = select(func.sum(EmbeddingShard.row_count))
    return session.scalar(total.filter_by(project_id=project_id, encoder_version=encoder_version)) or 0


def embedded_numbers(backend: Backend, project_id: str, encoder_version: str) -> NDArray[np.int64]:
    with backend.read() as session:
        own = select(EmbeddingShard.blob_key).filter_by(
            project_id=project_id, encoder_version=encoder_version
        )
        keys = session.scalars(own).all()
    return np.concatenate([np.empty(0, np.int64), *(read_tensors(backend.blobs, k)["numbers"] for k in keys)])


def use_encoder(session: Session, project: Project, version: str, embedded: NDArray[np.int64]) -> None:
    """Switch to an encoder version, which has embedded these images."""
    project.model.encoder_version, project.model.embedded_count = version, len(embedded)
    in_project = update(Image).filter_by(project_id=project.id)
    if not len(embedded):
        session.execute(in_project.filter_by(embedded=True).values(embedded=False))
        return count_missing(session, project)
    session.execute(in_project.filter_by(embedded=False).values(embedded=True))
    missing = np.setdiff1d(np.arange(project.pool.image_count), embedded, assume_unique=True).tolist()
    for start in range(0, len(missing), _NUMBERS_AT_ONCE):
        some = missing[start : start + _NUMBERS_AT_ONCE]
        session.execute(in_project.where(Image.number.in_(some)).values(embedded=False))
    count_missing(session, project)
