"""Model versions, and the rule by which old files go."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.blobs import BlobStore
from fewlabels_core.projects import get_project
from fewlabels_core.tables import FeatureSnapshot, ModelVersion, new_id
from fewlabels_ml.ranking import Model, load_model
from fewlabels_worker.stored.snapshots import features_key, snapshot_folder
from fewlabels_worker.stored.tensors import read_tensors, write_tensors

# Enough that a job which has just read "the current one" still finds its files.
RECENT_VERSIONS = 20
RECENT_SNAPSHOTS = 3


def write_weights(blobs: BlobStore, project_id: str, model: Model) -> str:
    key = f"projects/{project_id}/models/{new_id()}.safetensors"
    write_tensors(blobs, key, model.to_tensors())
    return key


def read_model(blobs: BlobStore, version: ModelVersion) -> Model:
    assert version.weights_key, "only pruned versions have no weights"
    return load_model(read_tensors(blobs, version.weights_key), version.recipe)


def add_version(session: Session, version: ModelVersion) -> int:
    last = session.scalar(select(func.max(ModelVersion.number)).filter_by(project_id=version.project_id))
    version.number = (last or 0) + 1
    session.add(version)
    return version.number


def prune(backend: Backend, project_id: str) -> None:
    """A head is made after every label, so only recent ones and those from train jobs keep their files."""
    keys = []
    with backend.write() as session:
        project = get_project(session, project_id, lock=True)
        with_weights = select(ModelVersion).filter_by(project_id=project_id)
        versions = session.scalars(with_weights.where(ModelVersion.weights_key > "")).all()
        recent_first = sorted(versions, key=lambda version: -version.number)
        for version in recent_first[RECENT_VERSIONS:]:
            if version.weights_key and not version.kept and version.number != project.model_version:
                keys.append(version.weights_key)
                version.weights_key = None

        needed = {version.snapshot_id for version in versions if version.weights_key}
        in_use = {version.snapshot_id for version in versions if version.number == project.model_version}
        snapshots = (
            select(FeatureSnapshot).filter_by(project_id=project_id).order_by(FeatureSnapshot.id.desc())
        )
        for snapshot in session.scalars(snapshots.offset(RECENT_SNAPSHOTS)).all():
            if snapshot.id == project.snapshot_id or snapshot.id in in_use:
                continue
            if snapshot.id in needed:
                keys.append(features_key(snapshot))
            else:
                keys.append(snapshot_folder(snapshot))
                session.delete(snapshot)
    for key in keys:
        backend.blobs.delete(key)
