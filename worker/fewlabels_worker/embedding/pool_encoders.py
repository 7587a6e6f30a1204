"""Encoders that are fitted on a project's own texts. The file of each fit is part of its name."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.catalog import POOL_ENCODERS
from fewlabels_core.evaluation.reserve import reserve_limit
from fewlabels_core.pool.removal import removals
from fewlabels_core.pool.texts import texts_by_number
from fewlabels_core.projects.encoders import chosen_as, fitted_key, fitted_name
from fewlabels_core.projects.framing import Framing
from fewlabels_core.storage import BlobStore
from fewlabels_core.storage.arrays import copy_arrays
from fewlabels_core.storage.keys import Fit
from fewlabels_core.tables import Image, Project, new_id
from fewlabels_ml.networks import Blueprint
from fewlabels_ml.text.loading import build_text_network
from fewlabels_ml.text.network import TextNetwork
from fewlabels_worker.runtime.run import Run
from fewlabels_worker.runtime.tensors import read_torch, write_torch

_MOST_TEXTS, _MOST_BYTES = 100_000, 64 * 2**20


def fit_those_in_use(run: Run, then: Project) -> bool:
    """Whether any of the project's encoders had yet to be fitted."""
    framing = Framing.of(then.model.framing)
    if (names := _fitted(run, framing.encoders)) is None:
        return False
    with run.publish() as session:
        if (model := run.project(session, lock=True).model).framing == then.model.framing:
            model.framing = replace(framing, encoders=tuple(names)).stored()
    return True


def fit_the_next(run: Run, then: Project) -> bool:
    """The same for those that it is moving to."""
    if (names := _fitted(run, then.model.next_encoders or ())) is None:
        return False
    with run.publish() as session:
        if (model := run.project(session, lock=True).model).next_encoders == then.model.next_encoders:
            model.next_encoders = names
    return True


def read_pool_encoder(blobs: BlobStore, key: str) -> TextNetwork:
    weights, blueprint = read_torch(blobs, key)
    # Copied: an encoder stays loaded for days, and must not change if its file does.
    return build_text_network(Blueprint(**blueprint), {name: part.clone() for name, part in weights.items()})


def copied_for(blobs: BlobStore, project_id: str, name: str) -> str:
    """The name under which another project can keep this encoder."""
    if (key := fitted_key(name)) is None:
        return name
    copy_arrays(blobs, key, own := Fit.of(key).key(project_id, new_id()))
    return fitted_name(chosen_as(name), own)


def _fitted(run: Run, names: Sequence[str]) -> list[str] | None:
    if not POOL_ENCODERS.keys() & set(names):
        return None
    from fewlabels_ml.text.from_pool import fit_on_pool  # its libraries are slow to import

    with run.backend.read() as session:
        project = run.project(session)
        texts, state = _sample(session, project), Fit(project.pool.size, removals(session, project))

    def fit(kind: str) -> str:
        network = run.gently(fit_on_pool, kind, texts, 0, run.resources.device)
        key = state.key(project.id, new_id())
        write_torch(run.backend.blobs, key, network.state_dict(), asdict(network.blueprint))
        return fitted_name(kind, key)

    return [fit(name) if name in POOL_ENCODERS else name for name in names]


def _sample(session: Session, project: Project) -> list[str]:
    """In random order, and without the reserve, which nothing learns from."""
    own = select(Image.number, Image.byte_size).where(
        Image.project_id == project.id, Image.state != "removed"
    )
    own = own.where(Image.random_key >= reserve_limit(project)).order_by(Image.sha256).limit(_MOST_TEXTS)
    numbers, room = list[int](), _MOST_BYTES
    for number, size in session.execute(own).all():
        if (room := room - size) < 0:
            break
        numbers.append(number)
    return texts_by_number(session, project.id, numbers) or [""]
