import json
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.torch import load_file
from safetensors.torch import save_file as save_torch_file
from torch import Tensor

from fewlabels_core.blobs import BlobStore

Tensors = dict[str, NDArray[Any]]


def read_tensors(blobs: BlobStore, key: str) -> Tensors:
    """The arrays are mapped from the file, so that workers share one copy of a large pool."""
    # Only the torch loader maps; the numpy one copies.
    return {name: tensor.numpy() for name, tensor in load_file(blobs.path(key)).items()}


def write_torch(blobs: BlobStore, key: str, tensors: Mapping[str, Tensor], facts: object = None) -> None:
    """`facts` is plain JSON."""
    with blobs.writing(key) as path:
        dense = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
        save_torch_file(dense, path, {"facts": json.dumps(facts)})


def read_torch(blobs: BlobStore, key: str) -> tuple[dict[str, Tensor], Any]:
    with safe_open(blobs.path(key), "pt") as file:
        return load_file(blobs.path(key)), json.loads(file.metadata()["facts"])
