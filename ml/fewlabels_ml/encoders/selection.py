"""Choosing an engine once for each model and machine, and remembering the verdict."""

import hashlib
import json
import logging
import platform
from collections.abc import Callable, Collection, Mapping, Sized
from contextlib import ExitStack, suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import TypeVar

import torch
from filelock import FileLock

from fewlabels_ml.devices import describe_device, describe_processor, processor_features
from fewlabels_ml.encoders.engines import REFERENCE
from fewlabels_ml.encoders.trial import Tried, fastest_sound_engine, try_engines

log = logging.getLogger(__name__)
Engine = TypeVar("Engine", bound=Tried)
# Raise it when an engine's speed or rounding changes, so that every machine holds a new trial.
_ENGINES_REVISION = 3


def verdict_path(cache_dir: Path, model_version: str, device: torch.device) -> Path:
    """Named after all that a verdict depends on, so that machines can share a cache folder."""
    machine = [platform.system(), describe_processor(), processor_features(), describe_device(device)]
    libraries = [_installed_version(name) for name in ("torch", "onnxruntime", "llvmlite")]
    key = json.dumps([_ENGINES_REVISION, model_version, machine, libraries])
    return cache_dir / "engines" / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"


def choose_engine(
    candidates: Mapping[str, Callable[[], Engine]],
    samples: Callable[[], Sized],
    device: torch.device,
    verdict: Path,
) -> Engine:
    """Of several processes that start at once, one holds the trial and the others wait for its verdict."""
    name = _remembered(verdict, candidates)
    if name is None:
        with ExitStack() as held:
            with suppress(OSError):  # a read-only cache only means a trial at every start
                verdict.parent.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(verdict.with_suffix(".lock")))
            name = _remembered(verdict, candidates) or _decide(candidates, samples(), device, verdict)
    try:
        return candidates[name]()
    except Exception as error:  # each library has error types of its own
        if name == REFERENCE:
            raise
        log.warning("The %s engine no longer starts (%s); using %s", name, error, REFERENCE)
        return candidates[REFERENCE]()


def _remembered(verdict: Path, candidates: Collection[str]) -> str | None:
    """A half-written or damaged file counts as none."""
    try:
        name = str(json.loads(verdict.read_bytes())["engine"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return name if name in candidates else None


def _decide(
    candidates: Mapping[str, Callable[[], Tried]], samples: Sized, device: torch.device, verdict: Path
) -> str:
    outcomes = try_engines(candidates, samples, device)
    for name, outcome in outcomes.items():
        if outcome.problem:
            log.warning("The %s engine is not used on this machine: %s", name, outcome.problem)
    chosen = fastest_sound_engine(outcomes)
    record = {"engine": chosen, "trial": {name: asdict(outcome) for name, outcome in outcomes.items()}}
    try:
        verdict.write_text(json.dumps(record, indent=2))
    except OSError as error:
        log.warning("The choice of engine cannot be saved, so every start repeats it: %s", error)
    return chosen


def _installed_version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
