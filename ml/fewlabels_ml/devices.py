"""Which processor runs the models."""

import logging
import platform
import re
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

import torch

log = logging.getLogger(__name__)
Result = TypeVar("Result")
# There with NVIDIA's driver, on Linux and under WSL, whatever PyTorch makes of it.
NVIDIA_DRIVER = (Path("/dev/nvidiactl"), Path("/usr/lib/wsl/lib/libcuda.so"))


def choose_device(requested: str = "auto") -> torch.device:
    """`auto` takes a GPU that works, or else the CPU. Raises ValueError for a device that does not work."""
    name = requested.strip().lower()
    if name == "auto":
        return automatic_device()[0]
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9]\d?))?", name):
        raise ValueError(f"unknown device {requested!r}; choose auto, cpu, cuda, cuda:N or mps")
    device = torch.device(name)
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise ValueError(
            "device 'mps' is not available: it needs a Mac with Apple silicon; choose auto or cpu"
        )
    if device.type == "cuda":
        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
        if (device.index or 0) >= count:
            raise ValueError(
                f"device {name!r} is not available: PyTorch finds {count} NVIDIA GPUs; choose auto or cpu"
            )
    if device.type != "cpu" and (fault := _fault_of(device)):
        raise ValueError(f"device {name!r} is not available: {fault}; choose auto or cpu")
    return device


@cache
def automatic_device() -> tuple[torch.device, str | None]:
    """And, if that is the CPU although the machine has a GPU, why."""
    with warnings.catch_warnings(record=True) as complaints:  # PyTorch only warns of a driver that is too old
        warnings.simplefilter("always")
        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    gpus = [f"cuda:{index}" if index else "cuda" for index in range(count)]
    cause = None
    for gpu in map(torch.device, gpus + ["mps"] * torch.backends.mps.is_available()):
        if (cause := _fault_of(gpu)) is None:
            return gpu, None
    if cause is None and any(path.exists() for path in NVIDIA_DRIVER):
        if not torch.backends.cuda.is_built():
            cause = f"PyTorch {torch.__version__} was built without CUDA"
        else:
            cause = _first_line(complaints[0].message) if complaints else "the driver shows PyTorch no GPU"
    if cause:
        log.warning("Running on the CPU, because the GPU cannot be used: %s", cause)
    return torch.device("cpu"), cause


def graph_device(device: str) -> str:
    """Where the graph and the heads are computed. MPS has neither sparse products nor float64."""
    return "cpu" if torch.device(device).type == "mps" else device


def where_it_fits(work: Callable[[str], Result], device: str) -> Result:
    """Does the work on the device, or on the CPU if a GPU has no room for it."""
    try:
        return work(device)
    except torch.OutOfMemoryError:
        if device == "cpu":
            raise
    log.warning("%s is out of memory, so this step runs on the CPU", device)
    torch.cuda.empty_cache()
    return work("cpu")


def is_bf16_gpu(device: torch.device) -> bool:
    """NVIDIA's Ampere and newer."""
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)


def _fault_of(gpu: torch.device) -> str | None:
    """PyTorch also lists a GPU that it has no kernels for. Only running one tells."""
    try:
        torch.ones(2, device=gpu).sum().item()
    except RuntimeError as error:
        return f"PyTorch {torch.__version__} cannot run on it ({_first_line(error)})"
    return None


def _first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0]


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{device} ({torch.cuda.get_device_name(device)})"
    return device.type


def describe_processor() -> str:
    facts = _processor_facts()
    name = facts.get("model name") or platform.machine()
    return f"{name} (family {facts['cpu family']}, model {facts['model']})" if "cpu family" in facts else name


def processor_features() -> list[str]:
    """Instruction set extensions as Linux names them; none elsewhere."""
    facts = _processor_facts()
    return sorted((facts.get("flags") or facts.get("Features") or "").split())


def _processor_facts() -> dict[str, str]:
    try:
        first_core = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    except OSError:
        return {}
    pairs = (line.partition(":") for line in first_core.splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}
