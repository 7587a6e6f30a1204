"""The files that a project reads today, other than its images."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.certificates.certificates import IN_FORCE, cover_key, granted_key
from fewlabels_core.projects.encoders import fitted_files, network_in, parts_in
from fewlabels_core.projects.framing import Framing
from fewlabels_core.storage.keys import graph_key, network_key
from fewlabels_core.tables import (
    Certificate,
    EmbeddingShard,
    FeatureSnapshot,
    ModelVersion,
    PinnedExport,
    PoolAnalysis,
    Project,
    TextTable,
    TrainedNetwork,
)


def files_of(session: Session, project: Project) -> set[str]:
    """Their keys, without the feature caches."""
    own = {"project_id": project.id}
    shards = session.execute(select(EmbeddingShard.blob_key, EmbeddingShard.encoder_version).filter_by(**own))
    encoder_of = dict(shards.all())
    keys: set[str | None] = {
        *encoder_of,
        *(graph_key(project.id, one) for one in session.scalars(select(FeatureSnapshot.id).filter_by(**own))),
        *session.scalars(select(ModelVersion.weights_key).filter_by(**own).distinct()),
        *session.scalars(select(PoolAnalysis.blob_key).filter_by(**own)),
        *session.scalars(select(PinnedExport.blob_key).filter_by(**own)),
        *session.scalars(select(TextTable.blob_key).filter_by(**own)),
        Framing.of(project.model.framing).tile_background,
        *fitted_files([*Framing.of(project.model.framing).encoders, *(project.model.next_encoders or ())]),
        *fitted_files(name for version in set(encoder_of.values()) for name in parts_in(version)),
        (project.model.warm_start or {}).get("head_key"),
        (project.model.vectors or {}).get("key"),
    }
    in_use = {*map(network_in, encoder_of.values()), project.model.network_id}
    for network in session.scalars(select(TrainedNetwork).filter_by(**own)):
        if network.id in in_use:
            keys |= files_of_network(network)
    for certificate in session.scalars(select(Certificate).filter_by(**own)):
        if certificate.cover_id:
            keys.add(cover_key(certificate))
        if certificate.granted_id and certificate.state in (*IN_FORCE, "qualified", "suspended"):
            keys.add(granted_key(certificate))
    return {key for key in keys if key}


def files_of_network(network: TrainedNetwork) -> set[str]:
    background = Framing.of(network.recipe.get("framing", {})).tile_background
    return {network_key(network.project_id, network.id), *([background] if background else [])}
