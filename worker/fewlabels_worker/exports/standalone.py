"""A model's encoders and head as one module, which needs no worker."""

from fewlabels_core.errors import Conflict
from fewlabels_core.projects.encoders import network_in
from fewlabels_ml.export import Frame, FramedNetwork, Standalone, TextStandalone
from fewlabels_ml.export.head import PortableHead
from fewlabels_ml.networks import Network, load_backbone
from fewlabels_worker.embedding import Embedder
from fewlabels_worker.embedding.networks import read_network
from fewlabels_worker.embedding.text_embedder import TextEmbedder
from fewlabels_worker.runtime.run import Run

# An ONNX file ends at 2 GiB, and also holds the graph and the metadata.
MOST_BYTES = 2**31 - 2**26


def standalone_of(run: Run, embedder: Embedder, head: PortableHead) -> Standalone | TextStandalone:
    parts = embedder.parts
    whole: Standalone | TextStandalone
    if texts := {name: each.network() for name, each in parts.items() if isinstance(each, TextEmbedder)}:
        whole = TextStandalone(texts, embedder.adapters, head)
    else:
        whole = Standalone(
            {name: _framed(run, each) for name, each in parts.items()}, embedder.adapters, head
        )
    if (size := sum(part.nbytes for part in whole.state_dict().values())) > MOST_BYTES:
        raise Conflict(
            f"This model has {size / 2**20:,.0f} MiB of weights, and an ONNX file holds "
            f"{MOST_BYTES / 2**20:,.0f} MiB. Choose fewer or smaller encoders."
        )
    return whole


def _framed(run: Run, embedder: Embedder) -> FramedNetwork:
    encoder, framing, settings = embedder.encoder, embedder.framing, run.backend.settings
    if network_id := network_in(encoder.version):
        network = read_network(run.backend, network_id)
    else:
        network = load_backbone(str(embedder.source), settings.cache_dir, encoder.input_size)
    assert isinstance(network, Network)
    frame = Frame(framing.canvas_side(encoder.input_size), framing.region, framing.tiles)
    return FramedNetwork(network, len(encoder.blocks[: embedder.blocks]), frame, embedder.background)
