"""Which images a network can have seen, and whose labels it learned from.

None of the first may measure accuracy, and none of the second may weigh it among the views. Its recipe holds
both as a bit for each image number, packed and compressed.
"""

import base64
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from fewlabels_core.evaluation.reserve import RESERVE_SHARE, reserve_limit
from fewlabels_core.tables import Image, Label, LabelEvent, Project, TrainedNetwork
from fewlabels_core.training.gains import GAIN
from fewlabels_core.training.methods import FAMILIES

SEEN, LEARNED = "seen", "learned"
# What it learned in another project goes by content, since image numbers mean nothing here.
LEARNED_FILES = "learned_files"
_HASH_LENGTH = 12
Numbers = NDArray[np.int64]


def packed(numbers: Numbers) -> str:
    return base64.b64encode(zlib.compress(np.packbits(np.bincount(numbers) > 0).tobytes())).decode()


def _unpacked(record: str) -> Numbers:
    bits = zlib.decompress(base64.b64decode(record))
    return np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8)))


def settings_of(network: TrainedNetwork) -> dict[str, Any]:
    """Its recipe without the records that are kept in it."""
    records = (SEEN, LEARNED, LEARNED_FILES, GAIN)
    return {name: value for name, value in network.recipe.items() if name not in records}


def learned_by(session: Session, project: Project, network_id: str | None) -> Numbers:
    if (network := session.get(TrainedNetwork, network_id) if network_id else None) is None:
        return np.empty(0, np.int64)
    numbers: list[int] = []
    if LEARNED in network.recipe:
        numbers += _unpacked(network.recipe[LEARNED]).tolist()
    elif network.label_count and FAMILIES[network.method] != "pretraining":
        # One that was stored without the record: every image that had been answered by then.
        answered = select(Image.number).join(LabelEvent, LabelEvent.image_id == Image.id)
        earlier = LabelEvent.project_id == project.id, LabelEvent.created_at <= network.created_at
        numbers += session.scalars(answered.where(*earlier))
    if files := set(network.recipe.get(LEARNED_FILES, ())):
        labeled = select(Image.number, Image.sha256).join(Label).where(Label.project_id == project.id)
        numbers += [number for number, sha256 in session.execute(labeled) if sha256[:_HASH_LENGTH] in files]
    return np.unique(np.array(numbers, np.int64))


def learned_files(session: Session, project: Project, network: TrainedNetwork) -> list[str]:
    """The record for a copy of the network in another project."""
    learned = set(learned_by(session, project, network.id).tolist())
    answered = select(Image.number, Image.sha256).join(LabelEvent, LabelEvent.image_id == Image.id)
    found = session.execute(answered.where(LabelEvent.project_id == project.id, Image.state != "removed"))
    own = {sha256[:_HASH_LENGTH] for number, sha256 in found if number in learned}
    return sorted(own.union(network.recipe.get(LEARNED_FILES, ())))


def seen_by(session: Session, project: Project, network_id: str | None) -> Numbers:
    """Empty for one that had no labels, since it can give no answer away."""
    network = session.get(TrainedNetwork, network_id) if network_id else None
    if network is None or not network.label_count:
        return np.empty(0, np.int64)
    if SEEN in network.recipe:
        return _unpacked(network.recipe[SEEN])
    # One that was stored without the record: the pool of its day, less the reserve if that is still known.
    older = select(Image.number).where(Image.project_id == project.id, Image.created_at < network.created_at)
    if not (grouping := network.recipe.get("grouping")):
        older = older.where(func.coalesce(Image.own_key, Image.random_key) >= RESERVE_SHARE)
    elif grouping == project.pool.grouping:
        older = older.where(Image.random_key >= RESERVE_SHARE)
    return np.fromiter(session.scalars(older), np.int64)


def record_seen(session: Session, project: Project) -> None:
    """Before keys change, for networks without the record."""
    for network in session.scalars(select(TrainedNetwork).filter_by(project_id=project.id)).all():
        if network.label_count and SEEN not in network.recipe:
            network.recipe = network.recipe | {SEEN: packed(seen_by(session, project, network.id))}


def has_seen(session: Session, project: Project, network_id: str | None, numbers: Sequence[int]) -> bool:
    return bool(np.isin(numbers, seen_by(session, project, network_id)).any())


def reserve_numbers(session: Session, project: Project) -> Sequence[int]:
    own = select(Image.number).filter_by(project_id=project.id)
    return session.scalars(own.where(Image.random_key < reserve_limit(project))).all()


def has_seen_the_reserve(session: Session, project: Project, network_id: str | None) -> bool:
    return bool(network_id) and has_seen(session, project, network_id, reserve_numbers(session, project))
