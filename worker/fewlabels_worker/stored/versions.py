"""Model versions, and the rule by which old files go."""

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from fewlabels_core.arrays import write_arrays
from fewlabels_core.backend import Backend
from fewlabels_core.blobs import BlobStore
from fewlabels_core.projects import get_project
from fewlabels_core.tables import FeatureSnapshot, ModelVersion, new_id
from fewlabels_ml.ranking import Model, load_model
from fewlabels_worker.stored.snapshots import features_key, snapshot_folder
from fewlabels_worker.stored.tensors import read_tensors

# Enough that a job which has just read "the current one" still finds its files.
RECENT_VERSIONS = 20
RECENT_SNAPSHOTS = 3


def write_weights(blobs: BlobStore, project_id: str, model: Model) -> str:
    key = f"projects/{project_id}/models/{new_id()}.safetensors"
    write_arrays(blobs, key, model.to_tensors())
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
    """A head is made after every label, so only recent ones and the kept ones keep their files."""
    with backend.read() as session:
        project = get_project(session, project_id)
        with_weights = select(ModelVersion).filter_by(project_id=project_id)
        versions = session.scalars(with_weights.where(ModelVersion.weights_key > "")).all()
        snapshots = (
            select(FeatureSnapshot).filter_by(project_id=project_id).order_by(FeatureSnapshot.id.desc())
        )
        older = session.scalars(snapshots.offset(RECENT_SNAPSHOTS)).all()

    recent_first = sorted(versions, key=lambda version: -version.number)
    gone = [v for v in recent_first[RECENT_VERSIONS:] if not v.kept and v.number != project.model_version]
    needed = {version.snapshot_id for version in versions if version not in gone}
    in_use = {project.snapshot_id, *(v.snapshot_id for v in versions if v.number == project.model_version)}
    idle = [snapshot for snapshot in older if snapshot.id not in in_use]
    unneeded = [snapshot for snapshot in idle if snapshot.id not in needed]
    weights = []
    if gone or unneeded:
        with backend.write() as session:
            for version in gone:
                # An admin may have asked for it since it was read.
                row = update(ModelVersion).filter_by(project_id=project_id, number=version.number, kept=False)
                if session.scalar(row.values(weights_key=None).returning(ModelVersion.number)):
                    weights.append(str(version.weights_key))
                else:
                    unneeded = [snapshot for snapshot in unneeded if snapshot.id != version.snapshot_id]
            for snapshot in unneeded:
                session.execute(delete(FeatureSnapshot).filter_by(id=snapshot.id))
    for key in (*weights, *map(features_key, idle), *map(snapshot_folder, unneeded)):
        backend.blobs.delete(key)
