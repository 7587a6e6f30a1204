"""One heavy job holds a GPU at a time, and leaves room for ranking and predicting."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from filelock import FileLock, Timeout

MEMORY_SHARE = 0.75
_SPARE_SHARE = 0.2


class GpuBusy(Exception):
    pass


def has_room_to_spare(device: torch.device, size: int) -> bool:
    """Whether a GPU can keep so many bytes without taking much from the batch."""
    return device.type == "cuda" and size <= _SPARE_SHARE * torch.cuda.mem_get_info(device)[0]


@contextmanager
def holding_gpu(device: str, lock_folder: Path) -> Iterator[None]:
    """Raises GpuBusy if another process has it. The system frees the lock however a process ends."""
    chosen = torch.device(device)
    if chosen.type != "cuda":
        yield
        return
    index = chosen.index or 0
    # By UUID, since each process may number the GPUs differently.
    lock = FileLock(lock_folder / f"gpu-{torch.cuda.get_device_properties(index).uuid}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise GpuBusy from None
    try:
        torch.cuda.set_per_process_memory_fraction(MEMORY_SHARE, index)
        yield
    finally:
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.set_per_process_memory_fraction(1.0, index)
        lock.release()
