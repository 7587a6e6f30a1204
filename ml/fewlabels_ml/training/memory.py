"""On a CPU, memory that runs out kills the process instead of raising an error. So a step counts its own."""

from contextlib import AbstractContextManager

from torch import Tensor
from torch.autograd.graph import saved_tensors_hooks

# The backward pass and the optimiser need the rest.
_ACTIVATIONS_SHARE = 0.5


def within_memory(free_bytes: int) -> AbstractContextManager[None]:
    """Raises MemoryError as soon as a forward pass keeps too much for the backward pass."""
    seen: set[int] = set()
    room = _ACTIVATIONS_SHARE * free_bytes

    def count(tensor: Tensor) -> Tensor:
        nonlocal room
        if (storage := tensor.untyped_storage()).data_ptr() not in seen:
            seen.add(storage.data_ptr())
            room -= storage.nbytes()
        if room < 0:
            raise MemoryError
        return tensor.detach()

    return saved_tensors_hooks(count, lambda tensor: tensor)
