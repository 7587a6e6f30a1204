from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from safetensors.torch import load_file

from fewlabels_core.blobs import BlobStore

Tensors = dict[str, NDArray[Any]]


def write_tensors(blobs: BlobStore, key: str, tensors: Mapping[str, NDArray[Any]]) -> None:
    with blobs.writing(key) as path:
        # safetensors writes an array's memory as it lies, whatever its strides.
        save_file({name: np.asarray(array, order="C") for name, array in tensors.items()}, path)


def read_tensors(blobs: BlobStore, key: str) -> Tensors:
    """The arrays are mapped from the file, so that workers share one copy of a large pool."""
    # Only the torch loader maps; the numpy one copies.
    return {name: tensor.numpy() for name, tensor in load_file(blobs.path(key)).items()}
