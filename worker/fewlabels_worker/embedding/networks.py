"""The weights of trained networks."""

from fewlabels_core.backend import Backend
from fewlabels_core.storage.keys import network_key
from fewlabels_core.tables import TrainedNetwork
from fewlabels_ml.networks import Blueprint
from fewlabels_ml.text.loading import build_any_network
from fewlabels_ml.text.network import AnyNetwork
from fewlabels_worker.runtime.tensors import read_torch, write_torch


def write_network(backend: Backend, row: TrainedNetwork, network: AnyNetwork) -> None:
    write_torch(backend.blobs, network_key(row.project_id, row.id), network.state_dict())


def read_network(backend: Backend, network_id: str) -> AnyNetwork:
    with backend.read() as session:
        row = session.get_one(TrainedNetwork, network_id)
    weights, _ = read_torch(backend.blobs, network_key(row.project_id, row.id))
    # Copied: a network stays loaded for days, and must not change if its file does.
    copies = {name: part.clone() for name, part in weights.items()}
    return build_any_network(Blueprint(**row.blueprint), copies)
